"""Timeouts, memory limits and accounting, the same locally and on Slurm."""
import json
import subprocess

import pytest

from workspace import CPUS, PROGRAMS, is_alive


def only(run):
    (row,) = run.measurements()
    return row


def test_a_timeout_ends_the_whole_tree_before_the_next_repetition(anywhere):
    anywhere.define("args: {n: [1, 2]}\ntimeout: 2s", """
        [ "$1" = 1 ] || { [ ! -e "/proc/$(<"$ROOT/grandchild")" ]; exit; }
        setsid bash -c 'trap "" TERM; echo $$ >"$ROOT/grandchild"; exec sleep 600' &
        trap 'echo cleaned up; exit 0' TERM
        sleep 600 & wait
        """)
    run = anywhere.run(status=1)
    assert run.column("exit_code") == ["-4", "0"]
    assert run.measurements()[0]["status"] == "timeout"
    assert run.stdout() == "cleaned up\n"
    assert not is_alive(int(anywhere.await_file("grandchild")))


@pytest.mark.unsanitized
@pytest.mark.parametrize("script, status, code", [
    ("occupy 200 600 1 & wait", "memout", "-5"),
    ("occupy 200 0 1; exit 0", "memout", "-5"),
    ("for n in 1 2 3; do occupy 60 600 1 & done; wait", "memout", "-5"),
    ("occupy 60 0.5 4", "finished", "0"),
    ("occupy 10 0.2 1 8000", "finished", "0"),
    ("kill -KILL $$", "crash", "137"),
], ids=["child", "spike", "sum", "shared pages", "address space", "suicide"])
def test_memory_limits_what_the_tree_really_uses(anywhere, script, status, code):
    anywhere.define("args: {}\nresources: {memory: 100M}", "PATH=$PROGRAMS:$PATH; " + script)
    run = anywhere.run(status=int(code != "0"))
    assert (only(run)["status"], run.column("exit_code")) == (status, [code])
    assert run.record()["memory_limit_method"] == "watch"


def test_a_cgroup_that_was_not_delegated_is_refused(ws):
    ws.env["MADBENCH_CGROUP"] = str(ws.root)
    ws.define("args: {}\nresources: {memory: 1G}")
    assert "cgroup.subtree_control" in ws.refusal()


def test_cpu_time_covers_children_that_were_never_waited_for_or_were_killed(anywhere):
    anywhere.define(script="""
        $PROGRAMS/burn 0.3
        mkfifo done
        for n in 1 2; do (setsid bash -c '$PROGRAMS/burn 0.3; echo; sleep 600' >done &); done
        head -n 2 done
        """)
    row = only(anywhere.run())
    assert 0.9 <= float(row["user_s"]) + float(row["sys_s"]) < 1.2


@pytest.mark.unsanitized
def test_peak_memory_is_the_repetitions_own_whatever_ran_before(anywhere):
    anywhere.write("tests/t.yml", json.dumps({
        "name": "t", "script": str(PROGRAMS / "occupy"),
        "args": {"mb": [200, 0, 30], "seconds": 0, "processes": 1}}))
    ours = [int(row["maxrss_kb"]) for row in anywhere.run().measurements()]
    theirs = [int(subprocess.run(["/usr/bin/time", "-f%M", PROGRAMS / "occupy", mb, "0", "1"],
                                 capture_output=True, check=True).stderr)
              for mb in ("200", "0", "30")]
    assert ours == pytest.approx(theirs, abs=1024)


@pytest.mark.unsanitized
def test_peak_memory_does_not_depend_on_the_size_of_the_sweep(ws):
    def first_peak(points):
        ws.write("tests/t.yml", json.dumps({
            "name": "t", "script": "/bin/true", "args": {"n": list(range(points))},
            "exclude": [{"n": [0]}]}))
        process = ws.start("run", "tests/t.yml")
        while "[OK]" not in process.stdout.readline():
            assert process.poll() in (None, 0)
        process.terminate()
        process.communicate()
        return int(ws.runs()[-1].measurements()[0]["maxrss_kb"])

    assert first_peak(2) == pytest.approx(first_peak(100_000), abs=512)


def test_foreign_cpu_shows_a_competitor_and_the_end_of_the_run_names_it(anywhere):
    anywhere.define("args: {s: [0.5, 0]}\nresources: {cores: 1}", '$PROGRAMS/burn "$1"')
    with subprocess.Popen(["taskset", "-c", str(CPUS[0]), PROGRAMS / "burn", "600"]) as competitor:
        try:
            run = anywhere.run("--cpu-affinity", str(CPUS[0]))
        finally:
            competitor.kill()
    disturbed, brief = run.measurements()
    assert 0.2 < float(disturbed["foreign_cpu"]) <= 1
    assert brief["foreign_cpu"] == "" or float(brief["wall_s"]) >= 0.25
    assert "Noise: invocation_001 rep=01 lost" in run.stderr


def test_foreign_cpu_never_counts_the_repetitions_own_time(ws):
    ws.define("args: {}\nresources: {cores: 1}", "$PROGRAMS/burn 0.5")
    row = only(ws.run())
    own_share = (float(row["user_s"]) + float(row["sys_s"])) / float(row["wall_s"])
    assert float(row["foreign_cpu"]) == pytest.approx(1 - own_share, abs=0.1)
    assert only(ws.run("--no-bind"))["foreign_cpu"] == ""


def test_wide_spreads_and_outliers_are_named(ws):
    ws.define("args: {}\noutputs: [steady, wide, spiked]\nstats: [steady, wide, spiked]\nrepeat: 6",
              """
        n=$((10#$MADBENCH_REPETITION))
        printf '{"steady": %d, "wide": %d, "spiked": %d}' $((1000 + n)) $n \\
            $((n == 4 ? 5000 : 1000 + n)) >"$MADBENCH_OUTPUT_FILE"
        """)
    said = ws.run().stderr
    assert "invocation_001 has a wide spread: wide" in said
    assert "invocation_001 rep=04 is an outlier: spiked" in said
    assert ": steady" not in said
