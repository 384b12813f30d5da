"""Pipelines as batch jobs."""
import shutil

import pytest

from pipelines import define, run_pipeline, take_started, write_script

BUILD_AND_TIME = """
    matrix: {n: [1, 2, 3, 4]}
    steps:
      - {id: build, script: build.sh, artifacts: {tool: tool}}
      - {id: check, script: check.sh, with: [n]}
      - {id: time, script: time.sh, needs: [check],
         with: {tool: "${{ steps.build.artifacts.tool }}", n: "${{ matrix.n }}"}}
    """
HANGS_ONCE = 'if mkdir "$ROOT/once" 2>/dev/null; then echo >"$ROOT/hangs"; sleep 600; fi'


def reach_time_limit(ws, cluster, run):
    ws.await_file("hangs")
    job_id = ws.json("status", run)["job_id"]
    cluster.run("scancel", "--batch", "--signal=USR1", job_id)
    return ws.json("wait", run, status=1)


def test_a_new_job_carries_on_after_a_time_limit_with_what_was_built(ws, cluster):
    define(ws, BUILD_AND_TIME, build="touch tool", check='[ "$1" != 1 ]',
           time=f'if [ "$2" = 3 ]; then {HANGS_ONCE}; fi; test -e "$1"')
    run = run_pipeline(ws, "--detach")
    state = reach_time_limit(ws, cluster, run)
    assert (state["state"], state["n_tries"], state["n_failed"]) == ("finished", 2, 2)
    assert run.record()["ended"] == "time_limit" and run.cells("time", "n", 1) == ["3", "4"]
    assert run.cells("time", "status") == ["blocked"] + ["success"] * 3
    assert take_started(ws) == ["build"] + ["check"] * 4 + ["time"] * 4


def test_a_job_that_only_rebuilt_is_not_followed_by_another(ws, cluster):
    define(ws, BUILD_AND_TIME, build="touch tool", check="true", time="exit 1")
    run = run_pipeline(ws, status=1)
    shutil.rmtree(run.record()["scratch_dir"])
    write_script(ws, "time", HANGS_ONCE)
    ws.madbench("retry", run, "--detach")
    assert "finished nothing" in reach_time_limit(ws, cluster, run)["reason"]
    assert run.cells("build", "status", 1) == ["success"]


def test_a_job_covers_its_largest_step_and_spreads_each_over_its_nodes(ws, cluster):
    define(ws, """
        matrix: {n: [1, 2, 3, 4]}
        slurm: {exclusive: false}
        steps:
          - {id: build, script: s.sh, with: [n], resources: {cores: 2}, cache: true}
          - {id: time, script: s.sh, needs: [build], resources: {cores: 1, gpus: 1}}
        """, s='echo "$MADBENCH_NCPUS"')
    run = run_pipeline(ws, "--nodes", "2", "-j", "2")
    assert (run.printed("build"), run.printed("time")) == (["2\n"] * 4, ["1\n"] * 4)
    timed = [row for row in run.table("measurements", 0) if row["step_id"] == "time"]
    assert len({(row["node"], row["gpus"]) for row in timed}) == 4
    assert run_pipeline(ws).cells("build", "cache") == ["hit"] * 4


@pytest.mark.slow
def test_a_pipeline_outlasts_a_real_time_limit(ws, cluster):
    define(ws, BUILD_AND_TIME, build="touch tool", check="true",
           time=f'if [ "$2" = 3 ]; then {HANGS_ONCE}; fi; test -e "$1"')
    run = run_pipeline(ws, "--detach", "--partition", "short")
    assert ws.json("wait", run)["n_tries"] == 2
    assert run.cells("time", "status") == ["success"] * 4
    assert take_started(ws).count("build") == 1
