"""Retrying a pipeline: after failures, lost scratch folders, signals, and the Python tool."""
import json
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from cluster import wait_until
from pipelines import PipelineRun, define, only_run, run_pipeline, take_started, write_script

CHAIN = """
    matrix: {n: [1, 2]}
    steps:
      - {id: gen, script: gen.sh, with: [n], artifacts: {src: src}}
      - id: build
        script: build.sh
        with: {src: "${{ steps.gen.artifacts.src }}"}
        artifacts: {tree: tree}
        cache: CACHED
      - id: time
        script: time.sh
        with: {tree: "${{ steps.build.artifacts.tree }}", n: "${{ matrix.n }}"}
        artifacts: {log: {path: log, publish: "${{ matrix.n }}"}}
        repeat: 2
    """
TIME = 'cp "$1/tool" log'


def fail_once(ws, cached="false"):
    """The run of CHAIN in which the second repetition of n=2 failed, with that mended since."""
    define(ws, CHAIN.replace("CACHED", cached), gen='echo "$1" >src',
           build='mkdir tree; cp "$1" tree/tool',
           time=TIME + '; [ "$2$MADBENCH_REPETITION" != 202 ]')
    run = run_pipeline(ws, status=1)
    write_script(ws, "time", TIME)
    take_started(ws)
    return run


def test_a_retry_reuses_what_is_there_and_merges_the_attempts(ws):
    run = fail_once(ws)
    first = (run.folder(0) / "report.json").read_bytes()
    assert "a script differs" in ws.madbench("retry", run).stderr
    assert take_started(ws) == ["time"]
    assert run.cells("time", "status") == ["success"] * 4
    assert (run.cells("time", "n", 1), run.cells("build", "n", 1)) == (["2"], [])
    assert [row["complete"] for row in run.table("summary_time", 1)] == ["False"]
    assert (run.folder(0) / "report.json").read_bytes() == first
    assert [attempt["id"] for attempt in run.report()["attempts"]] == ["try_0", "try_1"]
    assert (run.logs.parent / f"{run.dir.name}_try1.tar.gz").exists()


def artifact(run, step, name):
    return Path(run.executions(step)[1]["artifacts"][name]["path"])


@pytest.mark.parametrize("cached, lose, expected", [
    ("false", lambda run: artifact(run, "gen", "src").unlink(), ["time"]),
    ("false", lambda run: (artifact(run, "build", "tree") / "tool").unlink(), ["build", "time"]),
    ("false", lambda run: shutil.rmtree(run.record()["scratch_dir"]), ["gen", "build", "time"]),
    ("true", lambda run: shutil.rmtree(run.record()["scratch_dir"]), ["gen", "time"]),
])
def test_a_retry_rebuilds_just_the_artifacts_that_it_needs_and_lacks(ws, cached, lose, expected):
    run = fail_once(ws, cached)
    lose(run)
    ws.madbench("retry", run)
    assert take_started(ws) == expected
    assert (run.dir / "artifacts/time/none/02/2").read_text() == "2\n"


def test_work_done_inside_an_upstream_artifact_is_redone_with_it(ws):
    define(ws, """
        steps:
          - {id: gen, script: gen.sh, artifacts: {d: d}}
          - {id: make, script: make.sh, with: {d: "${{ steps.gen.artifacts.d }}"}}
          - {id: use, script: use.sh, needs: [make], with: {d: "${{ steps.gen.artifacts.d }}"}}
        """, gen="mkdir d", make='touch "$1/tool"', use="exit 1")
    run = run_pipeline(ws, status=1)
    write_script(ws, "use", 'test -e "$1/tool"')
    take_started(ws)
    ws.madbench("retry", run)
    assert take_started(ws) == ["gen", "make", "use"]


def test_a_retry_plans_from_the_runs_own_copy_of_the_matrix(ws):
    ws.write("c.json", '{"all": [{"id": "old"}]}')
    define(ws, "matrix: {p: {from: {json: c.json, field: all}}}\n"
               "steps: [{id: a, script: s.sh, with: [p]}]", s="exit 1")
    run = run_pipeline(ws, status=1)
    ws.write("c.json", '{"all": [{"id": "new"}]}')
    write_script(ws, "s", "true")
    ws.madbench("retry", run)
    assert (run.cells("a", "p"), run.cells("a", "status")) == (["old"], ["success"])


@pytest.mark.parametrize("how, status, rows", [
    (signal.SIGINT, 130, ["0", "-2"]), (signal.SIGKILL, -9, ["0"])])
def test_a_stopped_run_says_so_and_a_retry_completes_it(ws, how, status, rows):
    define(ws, """
        matrix: {n: [1, 2, 3]}
        steps: [{id: a, script: a.sh, with: [n]}, {id: b, script: b.sh, needs: [a]}]
        """, a='[ "$1" != 2 ] || { echo >"$ROOT/hangs"; sleep 600; }', b="true")
    process = ws.start("run", "tests/t.yml")
    ws.await_file("hangs")
    run = only_run(ws)
    wait_until(lambda: run.cells("a", "n") == ["1"], "the first row to be shown")
    process.send_signal(how)
    assert process.wait() == status
    state = ws.json("status", run)
    assert (state["state"], state["n_successful"], state["n_unfinished"]) == ("stopped", 1, 5)
    write_script(ws, "a", "true")
    ws.madbench("retry", run)
    assert run.cells("a", "exit_code", 0) == rows and run.cells("a", "n", 1) == ["2", "3"]
    assert run.cells("b", "status") == ["success"] * 3


def test_killing_at_random_moments_loses_and_repeats_no_measurement(ws):
    define(ws, CHAIN.replace("CACHED", "true").replace("repeat: 2", "repeat: 100"),
           gen='echo "$1" >src', build='mkdir tree; cp "$1" tree/tool', time=TIME)
    moments = random.Random(1)
    process = ws.start("run", "tests/t.yml", stdout=subprocess.DEVNULL)
    wait_until(lambda: list(ws.root.glob("results/t/*/test.yml")), "the run's folder")
    run = only_run(ws)
    for _ in range(15):
        process.kill()
        process.communicate()
        process = ws.start("retry", run, "-j", "2", "--no-bind", stdout=subprocess.DEVNULL)
        time.sleep(moments.uniform(0, 0.2))
    process.communicate()
    assert process.returncode == 0
    assert [row["n_successful"] for row in run.table("summary_time")] == ["100"] * 2
    measured = [(row["execution_id"], row["repetition"])
                for path in run.dir.glob("attempts/*/measurements.csv")
                for row in run.table(path.relative_to(run.dir).with_suffix(""))
                if (row["step_id"], row["status"]) == ("time", "finished")]
    assert len(measured) == len(set(measured)) == 200
    assert len(list(run.dir.glob("artifacts/time/none/*/*"))) == 200


def test_a_torn_line_and_its_measurement_are_cut_off(ws):
    define(ws, "steps: [{id: a, script: s.sh, repeat: 3}]", s="true")
    run = run_pipeline(ws)
    record, log = run.folder(0) / "try.yml", run.folder(0) / "executions.jsonl"
    record.write_text(record.read_text().replace("ended: finished\n", ""))
    log.write_bytes(log.read_bytes()[:-20])
    ws.madbench("retry", run)
    assert len([json.loads(line) for line in log.read_text().splitlines()]) == 2
    assert [len(run.table("measurements", attempt)) for attempt in (0, 1)] == [2, 1]


def test_a_python_run_is_read_and_with_force_completed(ws, shared_data):
    ws.copy_from(shared_data / "python-workspace")
    run = PipelineRun(ws, next(ws.root.glob("results/pipeline/*")))
    before = {path: path.read_bytes() for path in run.folder(0).iterdir()}
    hardware, measured = run.report()["hardware"], run.table("results_measure")[0]
    state = ws.json("status", run)
    assert (state["state"], state["n_successful"], state["n_failed"]) == ("finished", 8, 3)
    ws.program("scripts/build.sh", """echo "$1" >tool; echo '{"size": 0}' >$MADBENCH_OUTPUT_FILE""")
    assert "node7" in ws.madbench("retry", run, status=2).stderr
    assert ws.json("retry", run, "--force")["n_successful"] == 11
    assert run.cells("build", "size") == ["3", "4", "0"]
    assert run.table("results_measure")[0] == measured and run.report()["hardware"] == hardware
    assert {path: path.read_bytes() for path in run.folder(0).iterdir()} == before


@pytest.mark.parametrize("inner", ["attempts", "attempts/try_0", "artifacts", "artifacts/time"])
def test_a_link_in_a_runs_folder_does_not_lead_a_retry_out_of_it(ws, inner):
    run = fail_once(ws)
    away = ws.root / "away"
    (run.dir / inner).rename(away)
    (run.dir / inner).symlink_to(away)
    before = sorted(away.rglob("*"))
    assert "is a link" in ws.madbench("retry", run, status=2).stderr
    assert sorted(away.rglob("*")) == before


def test_paths_in_a_record_are_not_believed(ws):
    run = fail_once(ws)
    log, scratch = run.folder(0) / "executions.jsonl", run.record()["scratch_dir"]
    shutil.move(scratch, ws.root / "away")
    log.write_text(log.read_text().replace(scratch, str(ws.root / "away")))
    before = sorted((ws.root / "away").rglob("*"))
    ws.madbench("retry", run)
    assert take_started(ws) == ["gen", "build", "time"]
    assert sorted((ws.root / "away").rglob("*")) == before
