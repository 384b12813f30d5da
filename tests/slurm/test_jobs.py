"""Submitting, following, retrying and cancelling batch jobs on a real cluster."""
import re
import shutil
import signal

import pytest

from cluster import wait_until
from workspace import CPUS, Run, is_alive, read_yaml

BLOCKS_AT_TWO = """
    [ "$1" != 2 ] || [ -e "$ROOT/go" ] || {
        echo $$ >"$ROOT/blocked"; trap 'exit 0' TERM
        until [ -e "$ROOT/go" ]; do sleep 0.05; done
    }
    """


def hold_queue(cluster, state="DOWN"):
    cluster.run("scontrol", "update", "PartitionName=main", f"State={state}")


def test_each_repetition_is_a_step_and_retry_is_a_new_job(ws, cluster):
    ws.define("args: {n: [1, 2, 3]}\nrepeat: 2\nslurm: {time: 5m, constraint: rack2}",
              'echo "$SLURM_JOB_ID.$SLURM_STEP_ID"; [ "$1" != 2 ] || [ -e "$ROOT/mended" ]')
    run = ws.run("--note", "n", status=1)
    steps = [row["slurm_step"] for row in run.measurements()]
    assert len(set(steps)) == 6 and steps[0] == run.stdout().strip()
    assert {step.split(".")[0] for step in steps} == {str(run.state["job_id"])}
    assert "6/6" in run.stderr and "is queued" in run.stderr

    ws.write("mended", "")
    again = ws.json("retry", run)
    assert (again["n_successful"], again["state"]) == (6, "finished")
    assert again["job_id"] > run.state["job_id"]
    job = cluster.job(again["job_id"])
    assert (job["TimeLimit"], job["Features"], job["OverSubscribe"]) == ("00:05:00", "rack2", "NO")
    assert job["MinMemoryNode"] == "0"
    assert [row["node"] for row in run.measurements(1)] == ["n2", "n2"]
    assert run.record(1)["note"] == "n"


def test_a_job_asks_for_its_gpus_and_describes_the_compute_node(ws, cluster):
    ws.program("bin/nvidia-smi", 'echo "0, Card of ${SLURMD_NODENAME:-login}, 100"')
    ws.define("args: {i: [1, 2]}\nresources: {gpus: 1}", 'echo "$CUDA_VISIBLE_DEVICES"')
    run = ws.run("-j", "2", "--no-bind")
    assert {run.stdout(1), run.stdout(2)} == {"0\n", "1\n"}
    assert run.record()["hardware"]["gpus"][0]["name"] == "Card of n1"


def test_a_shared_node_is_used_only_as_far_as_it_was_granted(ws, cluster):
    cluster.allocate("--nodelist=n1", "--ntasks=1", "--mem=100", "--gres=gpu:1")
    ws.define("args: {}\nresources: {cores: 1, gpus: 1, memory: 200M}\n"
              "slurm: {exclusive: false, constraint: rack1}", "nproc")
    (row,) = ws.run().measurements()
    assert row["gpus"] == "1" and row["cpus"] != str(CPUS[0])


def test_the_hardware_check_happens_on_the_node_and_ignores_its_name(ws, cluster):
    ws.program("bin/nvidia-smi", '[ "$SLURMD_NODENAME" != n2 ] || echo "0, Odd, 100"')
    ws.define(script="exit 1")
    run = ws.run("--constraint", "rack1", status=1)
    path = run.dir / "try_0/try.yml"
    path.write_text(re.sub("(hostname|fqdn): .*", r"\1: twin", path.read_text()))
    ws.madbench("retry", run, status=1)
    message = ws.madbench("retry", run, "--constraint", "rack2", status=2).stderr
    assert "hardware differs" in message and "--constraint rack1" in message
    assert len(run.tries()) == 2
    ws.madbench("retry", run, "--constraint", "rack2", "--force", status=1)
    assert [group["tries"] for group in read_yaml(run.dir / "metadata.yml")["hardware_index"]] == [
        ["try_0", "try_1"], ["try_2"]]


def test_a_queued_run_shows_why_uses_its_snapshot_and_refuses_a_retry(ws, cluster):
    hold_queue(cluster)
    ws.write("inputs/a", "as submitted")
    ws.define("args: {}\ninputs: [inputs/a]", 'cat "$MADBENCH_INPUTS/inputs/a"')
    run = ws.run("--detach")
    ws.write("inputs/a", "edited")
    ws.write("tests/t.yml", "name: t\nscript: s.sh\nargs: {edited: 1}")
    assert run.state["state"] == "queued"
    wait_until(lambda: "PartitionDown" in ws.madbench("status", run).stdout, "the queue's reason")
    assert "is queued" in ws.madbench("status").stdout
    assert "queued already" in ws.madbench("retry", run, status=2).stderr
    hold_queue(cluster, "UP")
    assert ws.json("wait", run)["state"] == "finished"
    assert run.stdout() == "as submitted" and "edited" not in run.rows()[0]


def test_a_queued_run_shows_when_slurm_expects_it_to_start(ws, cluster):
    hold_queue(cluster)
    ws.define()
    run = ws.run("--detach")
    job, = cluster.job_ids()
    cluster.run("scontrol", "update", f"JobId={job}", "StartTime=now+2days")
    hold_queue(cluster, "UP")
    wait_until(lambda: cluster.job(job)["StartTime"] != "Unknown", "Slurm to name a start")
    start = cluster.job(job)["StartTime"].replace("T", " ")[:-len(":00")]
    assert ws.json("status", run)["expected_start"] == start
    assert f"expected start: {start}" in ws.madbench("status", run).stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_stops_only_the_following(ws, cluster, number):
    ws.define("args: {n: [1, 2, 3]}", BLOCKS_AT_TWO)
    follower = ws.start("run", "tests/t.yml", *ws.options)
    ws.await_file("blocked")
    follower.send_signal(number)
    out, _ = follower.communicate()
    assert follower.returncode == 128 + number
    assert "madbench wait results/t/" in out and "madbench cancel results/t/" in out
    run = ws.runs()[0]
    assert ws.json("status", run)["state"] == "running"
    assert "running already" in ws.madbench("retry", run, status=2).stderr
    ws.write("go", "")
    assert ws.json("wait", run)["n_successful"] == 3


@pytest.mark.parametrize("launch", ["step", "packed"])
@pytest.mark.parametrize("how", ["cancel", "scancel"])
def test_cancelling_leaves_a_complete_try_and_submits_nothing(ws, cluster, how, launch):
    ws.define("args: {n: [1, 2, 3]}", BLOCKS_AT_TWO)
    run = ws.run("--detach", "--launch", launch)
    script = int(ws.await_file("blocked"))
    if how == "cancel":
        ws.madbench("cancel", run)
    else:
        cluster.run("scancel", run.state["job_id"])
    assert ws.json("wait", run, status=1)["state"] == "stopped"
    assert run.column("exit_code") == ["0", "-2"] and len(run.failures()) == 2
    assert cluster.job_ids() == [str(run.state["job_id"])]
    wait_until(lambda: not is_alive(script), "the script to end")
    ws.write("go", "")
    ws.madbench("retry", run)
    assert run.column("n", 1) == ["2", "3"]


@pytest.mark.parametrize("how", ["cancel", "scancel"])
def test_a_job_that_never_started_can_be_retried(ws, cluster, how):
    hold_queue(cluster)
    ws.define("args: {n: [1, 2]}")
    run = ws.run("--detach")
    if how == "cancel":
        ws.madbench("cancel", run)
        assert len(run.failures()) == 2
    else:
        cluster.run("scancel", run.state["job_id"])
    assert ws.json("status", run)["state"] == "stopped"
    hold_queue(cluster, "UP")
    assert ws.json("retry", run)["n_successful"] == 2


def test_a_run_whose_job_slurm_does_not_know_is_stopped(ws, cluster):
    hold_queue(cluster)
    ws.define()
    run = ws.run("--detach")
    path = run.dir / "try_0/try.yml"
    path.write_text(re.sub(r"job_id: \d+", "job_id: 99999", path.read_text()))
    assert "its job is gone" in ws.json("wait", run, status=1)["reason"]


@pytest.mark.parametrize("keys, words, reason", [
    ("", ["--partition", "nowhere"], "Invalid partition"),
    ("", ["--nodes", "9"], "nodes=9"),
    ("", ["--constraint", "nothing"], "Invalid feature"),
    ("", ["--partition", "short", "--time", "2h"], "PartitionTimeLimit"),
    ("resources: {gpus: 9}", [], "gpus=9"),
    ("resources: {cores: 999}", [], "cores=999"),
    ("slurm: {setup: ['false']}", [], "line 1 of slurm.setup failed"),
    # This names another folder in every process, as a node's own /tmp does.
    ("workdir: /proc/self/cwd/own", [], "all nodes share"),
])
def test_what_cannot_run_is_refused_and_leaves_no_run(ws, cluster, keys, words, reason):
    ws.define("args: {}\n" + keys)
    assert reason in ws.refusal(*words)


def test_a_node_that_cannot_see_the_workspace_is_named_as_the_cause(ws, cluster):
    hold_queue(cluster)
    ws.define()
    follower = ws.start("run", "tests/t.yml", *ws.options)
    wait_until(cluster.job_ids, "the job")
    shutil.rmtree(ws.root / "logs")
    ws.write("logs", "Recent releases would create a missing folder.")
    hold_queue(cluster, "UP")
    assert "cannot see the workspace" in follower.communicate()[1]
    assert follower.returncode == 2


def test_inherited_variables_do_no_harm(ws, cluster):
    ws.env.update(SLURM_JOB_ID="4242", SLURM_CPU_BIND="quiet,mask_cpu:0x100000",
                  SLURM_CPUS_PER_TASK="1", SLURM_MEM_PER_CPU="999999", SLURM_GPUS_PER_TASK="7",
                  SLURM_EXPORT_ENV="NONE", CUDA_VISIBLE_DEVICES="6", SBATCH_PARTITION="short",
                  SRUN_CPUS_PER_TASK="1", MINE="kept")
    ws.define(script='echo "$(nproc) $SLURM_JOB_PARTITION $MINE ${CUDA_VISIBLE_DEVICES/6/stale}"')
    words = ws.run().stdout().split()
    assert words[:3] == [str(len(CPUS)), "short", "kept"] and "stale" not in words


def test_setup_lines_run_first_and_their_secrets_stay_out_of_the_results(ws, cluster):
    ws.write("site/s.yml", "{backend: slurm, slurm: {setup: ['export TOKEN=hunter2']}}")
    ws.options = ["--site", "s"]
    ws.define(script='[ "$TOKEN" = hunter2 ] && [ -e "$ROOT/mended" ]')
    run = ws.run(status=1)
    ws.write("mended", "")
    ws.madbench("retry", run)
    assert not [path for path in run.dir.rglob("*.*") if b"hunter2" in path.read_bytes()]


def test_awkward_names_stay_text_in_the_job(ws, cluster):
    name = "a $(touch pwned) %j 'b"
    ws.write("tests/t.yml", f'{{name: "{name}", script: /bin/true, args: {{}}}}')
    assert ws.run().dir.parent.name == name
    assert not list(ws.root.rglob("pwned"))


@pytest.mark.parametrize("site", ["cpu-cluster", "gpu-cluster"])
def test_the_shipped_profiles_work_as_they_are(ws, cluster, site):
    ws.options = ["--site", site]
    ws.define("args: {}\nresources: {gpus: 1}" if site == "gpu-cluster" else "args: {}")
    assert cluster.job(ws.run().state["job_id"])["TimeLimit"] == "01:00:00"


def test_inside_an_allocation_only_shaping_options_and_retry_submit(ws, cluster):
    job = ws.env["SLURM_JOB_ID"] = cluster.allocate("--nodelist=n1", "--ntasks=1", "--mem=100")
    ws.define(script="exit 1")
    run = ws.run(status=1)
    assert str(run.state["job_id"]) == job and cluster.job_ids() == [job]
    assert f"Job {job} grants n1: 1 core" in run.stderr
    assert str(ws.json("retry", run, status=1)["job_id"]) != job
    assert str(ws.run("--time", "5", status=1).state["job_id"]) != job


def test_doctor_checks_the_cluster_and_the_profile(ws, cluster):
    text = ws.madbench("doctor").stdout
    assert "built with libslurm" in text and "GRES: gpu:2" in text and "local disk" in text
    ws.write("site/bad.yml", "slurm: {gpu_type: h100, constraint: nothing}")
    findings = ws.json("doctor", "--site", "bad", status=1)["findings"]
    assert [item["check"] for item in findings if item["status"] == "problem"] == ["GRES", "job"]


@pytest.mark.slow
def test_following_asks_the_controller_at_most_once_in_ten_seconds(ws, cluster):
    ws.define("args: {}\nrepeat: 250", "sleep 0.1")
    run = Run(ws, ws.run("--detach", "--launch", "packed").dir)
    wait_until(run.rows, "the first row")
    cluster.run("sdiag", "--reset")
    ws.madbench("wait", run)
    counts = re.findall(r"REQUEST_(?:JOB|NODE|PARTITION|BUILD)\w*_INFO\w* .*?count:(\d+)",
                        cluster.run("sdiag"))
    assert 1 <= sum(map(int, counts)) <= run.record()["total_wall_time"] / 10
