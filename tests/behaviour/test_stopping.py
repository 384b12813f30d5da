"""However madbench or a script ends, nothing keeps running and no finished work is lost."""
import os
import signal

import pytest

from cluster import wait_until
from workspace import is_alive

HANGS_AT_THREE = """
    if [ "$1" = 3 ] && [ ! -e "$ROOT/mended" ]; then
        setsid bash -c 'trap "" TERM; echo $$ >"$ROOT/grandchild"; exec sleep 600' &
        trap 'exit 0' TERM
        sleep 600 & wait
    fi
    echo "$1" >>"$ROOT/calls"
    """


def start_hanging(ws, *words):
    ws.define("args: {n: [1, 2, 3, 4, 5]}", HANGS_AT_THREE)
    process = ws.start("run", "tests/t.yml", *ws.options, *words)
    return process, int(ws.await_file("grandchild"))


def finish(ws):
    ws.write("mended", "")
    run = ws.runs()[0]
    ws.madbench("retry", run, "--backend", "local", "--force")
    assert (ws.root / "calls").read_text().split() == ["1", "2", "3", "4", "5"]
    return run


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_closes_the_try_and_retry_runs_exactly_the_rest(anywhere, number):
    process, grandchild = start_hanging(anywhere)
    os.killpg(process.pid, number)
    out, _ = process.communicate()
    assert process.returncode == 128 + number and not is_alive(grandchild)
    run = anywhere.runs()[0]
    assert [row["status"] for row in run.measurements()] == ["finished", "finished", "interrupted"]
    assert [(entry["args"]["n"], entry["exit_code"]) for entry in run.failures()] == [
        (3, -2), (4, -2), (5, -2)]
    assert f"madbench retry results/t/{run.dir.name}" in out
    assert anywhere.json("status", run)["state"] == "stopped"
    finish(anywhere)


def test_kill_9_leaves_no_process_and_retry_completes_the_files(anywhere):
    process, grandchild = start_hanging(anywhere)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    wait_until(lambda: not is_alive(grandchild), "the script's child to end")
    assert anywhere.json("status", anywhere.runs()[0])["state"] == "stopped"
    run = finish(anywhere)
    assert [entry["args"]["n"] for entry in run.failures()] == [3, 4, 5]
    assert (run.logs.parent / f"{run.dir.name}_try0.tar.gz").exists()


def test_interrupting_a_retry_forgets_nothing(ws):
    ws.define("args: {n: [1, 2, 3, 4, 5]}", "exit 1")
    run = ws.run(status=1)
    ws.program("scripts/s.sh", HANGS_AT_THREE)
    process = ws.start("retry", run)
    ws.await_file("grandchild")
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    finish(ws)


def test_a_local_run_can_be_detached_watched_and_cancelled(ws):
    ws.define("args: {n: [1, 2, 3, 4, 5]}", HANGS_AT_THREE)
    run = ws.run("--detach")
    grandchild = int(ws.await_file("grandchild"))
    state = ws.json("status", run)
    assert (state["state"], state["n_successful"], state["n_failed"]) == ("running", 2, 0)
    assert "is running" in ws.madbench("status").stdout
    assert "running already" in ws.madbench("retry", run, status=2).stderr
    waiter = ws.start("wait", run)
    assert ws.json("cancel", run)["state"] == "stopped"
    assert waiter.wait() == 1 and not is_alive(grandchild)
    assert len(run.failures()) == 3
    finish(ws)
    assert ws.json("wait", run)["state"] == "finished"


def test_scripts_read_nothing_from_our_stdin(anywhere):
    anywhere.define("args: {}\nrepeat: 2", "cat; readlink /proc/self/fd/0; ls /proc/$$/fd | wc -l")
    assert anywhere.run(input="not for the script\n").stdout().splitlines()[0] == "/dev/null"


def test_background_children_end_with_their_repetition_but_may_finish_writing(anywhere):
    anywhere.define("args: {}\nrepeat: 2", """
        [ ! -e "$ROOT/child" ] || [ ! -e "/proc/$(<"$ROOT/child")" ] || exit 9
        exec > >(cat)
        setsid sleep 600 >/dev/null & echo $! >"$ROOT/child"
        echo last words
        """)
    assert anywhere.run().stdout() == "last words\n"


@pytest.mark.parametrize("script, status, code", [
    ("kill -INT $$", "crash", "130"),
    ("exec sh -c 'kill -QUIT $$'", "crash", "131"),
    ("kill -KILL $$", "crash", "137"),
    ("kill -PIPE $$", "crash", "141"),
    ("kill 0", "crash", "143"),
    ("exit 139", "error", "139"),
    ('rm -rf "$ROOT/scratch"', "finished", "0"),
    ("kill $PPID; sleep 600", "interrupted", "-2"),
    ('sleep 600 & echo $! >"$ROOT/orphan"; kill -KILL $PPID; wait', "lost", "-2"),
])
def test_nothing_that_a_script_does_aborts_the_sweep(ws, script, status, code):
    ws.define("args: {n: [1, 2]}", f'[ "$1" = 2 ] || {{ {script}; }}')
    run = ws.run(status=int(code != "0"))
    assert run.column("exit_code") == [code, "0"]
    assert run.measurements()[0]["status"] == status
    if status == "lost":
        assert not is_alive(int(ws.await_file("orphan")))


def test_a_script_that_vanishes_midway_gets_127(ws):
    ws.define("args: {n: [1, 2]}", 'rm "$0"')
    run = ws.run(status=1)
    assert run.column("exit_code") == ["0", "127"]
    assert "cannot execute" in (run.logs / "try_0/invocation_002/01/stderr.log").read_text()


def stop_after_the_first(ws):
    """The first artifact cannot be kept, so the run stops between two repetitions."""
    ws.define("args: {n: [1, 2]}\nartifacts: [made]", """
        touch made
        ls ../.. "$ROOT"/logs/t/*/try_0 >"$ROOT/seen"
        touch "$(echo "$ROOT"/results/t/*)/invocation_001"
        """)


def test_a_repetition_that_never_began_leaves_no_folder(anywhere):
    stop_after_the_first(anywhere)
    anywhere.madbench("run", "t", *anywhere.options, status=2)
    assert "invocation_001" in anywhere.await_file("seen")
    assert "invocation_002" not in anywhere.await_file("seen")
    assert len(list(anywhere.root.glob("scratch/**/invocation_001/01/made"))) == 1
    assert not list(anywhere.root.rglob("invocation_002"))


def test_a_retry_leaves_the_work_of_a_failure_alone_until_its_turn(ws):
    ws.define("args: {n: [1, 2]}\nartifacts: [made]", "touch evidence; exit 1")
    run = ws.run(status=1)
    stop_after_the_first(ws)
    ws.madbench("retry", run, status=2)
    assert [path.parts[-3] for path in ws.root.glob("scratch/**/evidence")] == ["invocation_002"]
