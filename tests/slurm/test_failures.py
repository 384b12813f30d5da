"""Time limits, requeues, and nodes, steps and controllers that fail."""
import os
import signal
import subprocess

import pytest

from cluster import wait_until

# The first time that it gets the number in $BLOCK, it leaves a mark and waits to be ended.
BLOCKS_ONCE = """
    [ -z "$(ls -A)" ] || exit 9
    touch mark
    if [ "$1" = "$BLOCK" ] && mkdir "$ROOT/once" 2>/dev/null; then
        trap 'exit 0' TERM
        echo "$SLURMD_NODENAME $SLURM_JOB_ID.$SLURM_STEP_ID" >"$ROOT/blocked"
        sleep 600 & wait
    fi
    [ "$1" != "$FAIL" ]
    """


def start_blocked(ws, *words, block="3", fail=""):
    ws.env.update(BLOCK=block, FAIL=fail)
    ws.define("args: {n: [1, 2, 3, 4, 5]}", BLOCKS_ONCE)
    run = ws.run("--detach", *words)
    node, step = ws.await_file("blocked").split()
    return run, node, step


def each_once(count):
    return [(f"invocation_{n:03}", "01") for n in range(1, count + 1)]


def warn(cluster, run):
    cluster.run("scancel", "--batch", "--signal=USR1", run.state["job_id"])


def test_a_warning_hands_the_unfinished_but_not_the_failed_to_a_new_job(ws, cluster):
    run, _, _ = start_blocked(ws, "--note", "long", fail="1")
    warn(cluster, run)
    state = ws.json("wait", run, status=1)
    assert (state["state"], state["n_failed"]) == ("finished", 1)
    assert state["job_id"] != run.state["job_id"]
    assert run.column("exit_code") == ["1", "0", "-2"] and run.column("n", 1) == ["3", "4", "5"]
    assert (run.record()["ended"], run.record(1)["note"]) == ("time_limit", "long")
    assert [(entry["args"]["n"], entry["exit_code"]) for entry in run.failures(1)] == [(1, 1)]


def test_a_job_that_finished_nothing_is_not_followed_by_another(ws, cluster):
    run, _, _ = start_blocked(ws, block="1")
    warn(cluster, run)
    state = ws.json("wait", run, status=1)
    assert state["state"] == "stopped" and "finished nothing" in state["reason"]
    assert len(cluster.job_ids()) == 1


@pytest.mark.slow
def test_a_real_time_limit_is_outlasted_by_a_chain_of_jobs(ws, cluster):
    run, _, _ = start_blocked(ws, "--partition", "short")
    assert ws.json("wait", run)["n_tries"] == 2
    assert run.successes() == each_once(5)


@pytest.mark.parametrize("launch", ["step", "packed"])
def test_a_requeued_job_opens_a_new_try_and_repeats_nothing(ws, cluster, launch):
    run, _, _ = start_blocked(ws, "--launch", launch)
    follower = ws.start("wait", run)
    cluster.run("scontrol", "requeue", run.state["job_id"])
    assert follower.wait() == 0
    assert run.successes() == each_once(5)
    assert [run.record(n)["slurm"]["job_id"] for n in run.tries()] == [run.state["job_id"]] * 2


@pytest.mark.parametrize("launch", ["step", "packed"])
@pytest.mark.parametrize("how", [[], ["--signal=TERM"]], ids=["kill", "term"])
def test_a_lost_step_runs_once_more_in_a_fresh_folder_with_one_row(ws, cluster, launch, how):
    run, _, step = start_blocked(ws, "--launch", launch)
    cluster.run("scancel", *how, step)
    ws.madbench("wait", run)
    assert run.column("exit_code") == ["0"] * 5
    assert step != run.measurements()[2]["slurm_step"]


@pytest.mark.parametrize("launch", ["step", "packed"])
def test_a_script_that_beats_the_cancellation_to_the_worker_is_no_success(ws, cluster, launch):
    # strace holds slurmstepd up after each signal that it sends, as a busy node may by chance.
    ws.define("args: {n: [1, 2]}", """
        mkdir "$ROOT/once" 2>/dev/null || exit 0
        trap 'exit 0' TERM
        read -r _ _ _ step_daemon _ </proc/$PPID/stat
        echo "$step_daemon $SLURM_JOB_ID.$SLURM_STEP_ID" >"$ROOT/blocked"
        sleep 600 & wait
        exit 0
        """)
    run = ws.run("--detach", "--launch", launch)
    step_daemon, step = ws.await_file("blocked").split()
    with subprocess.Popen(["strace", "-f", "-o/dev/null", "-ekill", "-einject=kill:delay_exit=1s",
                           f"-p{step_daemon}"], stderr=subprocess.PIPE, text=True) as tracer:
        if "attached" not in (answer := tracer.stderr.readline()):
            pytest.skip(answer)
        # On 24.11, scancel sends the signal and then complains that the step is gone.
        cluster.run("scancel", "--signal=TERM", step, check=False)
        ws.madbench("wait", run)
        tracer.terminate()
    assert run.column("exit_code") == ["0"] * 2
    assert step not in [row["slurm_step"] for row in run.measurements()]


def test_a_repetition_that_is_lost_twice_is_recorded_as_lost(ws, cluster):
    ws.define("args: {n: [1, 2]}", '[ "$1" = 2 ] || { echo >>"$ROOT/starts"; kill -KILL $PPID; }')
    run = ws.run(status=1)
    assert [row["status"] for row in run.measurements()] == ["lost", "finished"]
    assert (ws.root / "starts").read_text() == "\n\n"


def test_a_step_that_slurm_reports_as_out_of_memory_is_memout(ws, cluster):
    # The real message needs a memory cgroup, so the step itself says it, on its own stderr.
    ws.define(script='echo "slurmstepd: error: Detected 1 oom_kill event in StepId=1.1." '
                     '>/proc/$PPID/fd/2; sleep 0.5; kill -KILL $PPID')
    run = ws.run(status=1)
    assert (run.measurements()[0]["status"], run.column("exit_code")) == ("memout", ["-5"])


def lose_node(cluster, name):
    """Tells the controller at once what it would find out by itself after SlurmdTimeout."""
    cluster.kill_node(name)
    cluster.run("scontrol", "update", f"NodeName={name}", "State=DOWN", "Reason=test")


@pytest.mark.slow
@pytest.mark.cluster(extra="SlurmdTimeout=30\nMessageTimeout=3")
@pytest.mark.parametrize("launch, how", [("step", "slurmd alone"), ("step", "everything"),
                                         ("packed", "everything")])
def test_the_job_survives_a_node(ws, cluster, launch, how):
    ws.define("args: {n: [1, 2, 3, 4, 5, 6]}", """
        [ -z "$(ls -A)" ] && touch mark || exit 9
        [ "$SLURMD_NODENAME" = n1 ] || { echo >"$ROOT/blocked"; sleep 600; }
        """)
    run = ws.run("--detach", "--nodes", "2", "--launch", launch)
    ws.await_file("blocked")
    if how == "everything":
        lose_node(cluster, "n2")
    else:
        cluster.signal("n2", signal.SIGKILL)
    assert ws.json("wait", run)["n_tries"] == 1
    assert len(run.rows()) == 6 and run.successes() == each_once(6)
    assert {row["node"] for row in run.measurements()} == {"n1"}


@pytest.mark.slow
def test_the_job_is_requeued_when_its_batch_host_dies(ws, cluster):
    run, node, _ = start_blocked(ws)
    lose_node(cluster, node)
    assert ws.json("wait", run)["n_tries"] == 2
    assert run.successes() == each_once(5)


@pytest.mark.slow
@pytest.mark.cluster(extra="JobRequeue=0")
def test_without_requeueing_a_dead_batch_host_shows_as_stopped(ws, cluster):
    run, node, _ = start_blocked(ws)
    lose_node(cluster, node)
    state = ws.json("wait", run, status=1)
    assert state["state"] == "stopped" and "NODE_FAIL" in state["reason"]
    ws.madbench("retry", run)
    assert run.successes() == each_once(5)


def test_when_the_allocation_ends_under_us_the_repetition_is_lost(ws, cluster):
    job = ws.env["SLURM_JOB_ID"] = cluster.allocate()
    ws.env.update(BLOCK="2", FAIL="")
    ws.define("args: {n: [1, 2, 3]}", BLOCKS_ONCE)
    process = ws.start("run", "tests/t.yml", *ws.options)
    ws.await_file("blocked")
    cluster.run("scancel", job)
    assert "no node is left" in process.communicate()[0] and process.returncode == 1
    assert [row["status"] for row in ws.runs()[0].measurements()] == ["finished", "lost"]


@pytest.mark.slow
@pytest.mark.cluster(extra="MessageTimeout=3")
def test_a_frozen_controller_delays_a_sweep_but_fails_nothing(ws, cluster):
    ws.define("args: {n: [1, 2, 3]}", """
        [ "$1" != 2 ] || { echo >"$ROOT/blocked"; until [ -e "$ROOT/go" ]; do sleep 0.05; done; }
        """)
    run = ws.run("--detach")
    ws.await_file("blocked")
    cluster.signal("controller", signal.SIGSTOP)
    ws.write("go", "")
    wait_until(lambda: "will be tried again" in run.main_log(), "a step to fail to start")
    assert ws.json("status", run)["state"] == "running"
    cluster.signal("controller", signal.SIGCONT)
    ws.madbench("wait", run)
    assert run.column("exit_code") == ["0"] * 3


@pytest.mark.slow
@pytest.mark.cluster(extra="MessageTimeout=3")
def test_a_frozen_controller_refuses_a_submission_and_leaves_nothing(ws, cluster):
    ws.define()
    cluster.signal("controller", signal.SIGSTOP)
    assert "does not answer" in ws.refusal()


@pytest.mark.slow
@pytest.mark.cluster(extra="MessageTimeout=3")
def test_a_submission_that_timed_out_is_found_again_and_not_repeated(ws, cluster):
    # git is asked between the check and the submission, which is the moment to freeze.
    controller = cluster.daemons["controller"].pid
    ws.program("bin/git", f'[ -n "$SLURM_JOB_ID" ] || kill -STOP {controller}')
    ws.define("args: {n: [1, 2]}")
    process = ws.start("run", "tests/t.yml", *ws.options)
    assert "looking for the job" in process.stderr.readline()
    cluster.signal("controller", signal.SIGCONT)
    process.communicate()
    assert process.returncode == 0 and len(cluster.job_ids()) == 1
    assert ws.runs()[0].successes() == each_once(2)


def test_a_record_that_appears_late_is_waited_for(ws, cluster):
    ws.define()
    run = ws.run()
    wait_until(lambda: cluster.job(run.state["job_id"])["JobState"] == "COMPLETED", "the job's end")
    record = run.dir / "try_0/try.yml"
    final = ws.write("final", record.read_text())
    record.write_text(record.read_text().replace("ended: finished\n", ""))
    cluster.run("sdiag", "--reset")
    follower = ws.start("wait", run)
    wait_until(lambda: "REQUEST_JOB_INFO_SINGLE" in cluster.run("sdiag"), "the follower's question")
    os.rename(final, record)
    assert "is finished" in follower.communicate()[0]
