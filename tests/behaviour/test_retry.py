"""The retry contract."""
import shutil

import pytest
import yaml

from workspace import Run, read_yaml

FLAKY = """
    echo "$MG_VERSION $1 $MADBENCH_REPETITION" >>"$ROOT/calls"
    echo "{\\"x\\": $((10#$MADBENCH_REPETITION))}" >"$MADBENCH_OUTPUT_FILE"
    [[ " $BROKEN " != *" $MG_VERSION:$1:$MADBENCH_REPETITION "* ]]
    """


def calls(ws):
    made = (ws.root / "calls").read_text().splitlines()
    (ws.root / "calls").unlink()
    return made


def edit_yaml(path, change):
    document = read_yaml(path)
    change(document)
    path.write_text(yaml.safe_dump(document, sort_keys=False))


@pytest.fixture
def failed(ws):
    ws.define("args: {n: [1, 2], nothing: ~}\nmg_version: [a, b]\nrepeat: 3\noutputs: [x]\n"
              "stats: [x]", FLAKY)
    ws.env["BROKEN"] = "b:1:02 b:2:03"
    run = ws.run("--note", "first", status=1)
    calls(ws)
    ws.env["BROKEN"] = ""
    return run


def test_retry_runs_only_the_failures_and_the_latest_row_wins(ws, failed):
    before = {path: path.read_bytes() for path in [*failed.dir.glob("try_0/*"),
                                                   *failed.logs.parent.glob("*.gz")]}
    (ws.root / "tests/t.yml").unlink()
    shutil.rmtree(ws.root / "scratch")
    ws.env["BROKEN"] = "b:2:03"
    assert ws.json("retry", failed, status=1)["n_failed"] == 1
    assert calls(ws) == ["b 1 02", "b 2 03"]
    assert read_yaml(failed.dir / "try_1/failed.yml")["retry_of"] == "try_0/failed.yml"
    ws.env["BROKEN"] = ""
    ws.madbench("retry", failed)
    assert calls(ws) == ["b 2 03"]
    record = failed.record(2)
    assert (record["retry_of"], record["note"], record["mg_versions"]) == (
        "try_1/failed.yml", "first", ["b"])
    assert not (ws.root / "scratch/a").exists() and not (failed.dir / "try_2/failed.yml").exists()
    assert [(row["x_mean"], row["n_successful"]) for row in failed.summary()] == [("2.0", "3")] * 4
    assert all(path.read_bytes() == contents for path, contents in before.items())
    assert len(list(failed.logs.parent.glob("*.tar.gz"))) == 3
    assert read_yaml(failed.dir / "metadata.yml")["hardware_index"][0]["tries"] == [
        "try_0", "try_1", "try_2"]
    assert "Nothing to retry" in ws.madbench("retry", failed).stdout
    assert len(failed.tries()) == 3


@pytest.mark.parametrize("key, value", [
    ("hostname", "other"), ("cpu_model", "Other CPU"), ("cpu_count_physical", 999),
    ("gpus", [{"vendor": "nvidia", "name": "A100", "memory_mb": 1}])])
def test_other_hardware_needs_force_and_splits_the_manifest(ws, failed, key, value):
    edit_yaml(failed.dir / "try_0/try.yml", lambda record: record["hardware"].update({key: value}))
    message = ws.madbench("retry", failed, status=2).stderr
    assert "hardware differs" in message and "--force" in message
    assert len(failed.tries()) == 1
    ws.madbench("retry", failed, "--force")
    assert [group["tries"] for group in read_yaml(failed.dir / "metadata.yml")["hardware_index"]] \
        == [["try_0"], ["try_1"]]


def test_retry_dry_run_lists_what_is_left(ws, failed):
    preview = ws.json("retry", failed, "--dry-run")
    assert (preview["n_planned"], len(preview["points"]), len(failed.tries())) == (2, 2, 1)


def test_edits_to_failed_yml_are_honoured_and_never_mixed_into_one_mean(ws, failed):
    def edit(document):
        document["failures"][0]["args"]["n"] = 5
        document["failures"].append({"invocation_id": "invocation_001", "repetition": "01",
                                     "mg_version": "a", "args": {"n": 1, "nothing": None}})
    edit_yaml(failed.dir / "try_0/failed.yml", edit)
    ws.madbench("retry", failed)
    assert calls(ws) == ["a 1 01", "b 5 02", "b 2 03"]
    assert [(row["n"], row["n_successful"]) for row in failed.summary()[2:]] == [
        ("1", "2"), ("5", "1"), ("2", "3")]


def test_a_bad_entry_in_failed_yml_is_named(ws, failed):
    edit_yaml(failed.dir / "try_0/failed.yml", lambda file: file["failures"][1]["args"].pop("n"))
    assert "failed.yml:14:3: this entry's args lack 'n'" in ws.madbench("retry", failed,
                                                                        status=2).stderr


def test_retry_warns_of_what_has_changed_since_the_first_try(ws):
    ws.write("inputs/a", "1")
    ws.define("args: {}\ninputs: [inputs/a]", "exit 1")
    run = ws.run(status=1)
    assert "differ" not in ws.madbench("retry", run, status=1).stderr
    ws.write("inputs/a", "2")
    ws.program("scripts/s.sh", 'cat "$MADBENCH_INPUTS/inputs/a"')
    ws.write("madbench.yml", "defaults: {workdir: moved}")
    warnings = ws.madbench("retry", run).stderr
    for change in ("script differs", "inputs differ", "scratch folder differs"):
        assert change in warnings
    assert run.stdout(number=2) == "2"


def test_retry_keeps_the_settings_of_the_try_before(ws):
    ws.define(script="exit 1")
    run = ws.run("-j", "3", "--no-bind", status=1)
    ws.madbench("retry", run, status=1)
    ws.madbench("retry", run, "-j", "5", status=1)
    assert [run.record(number)["settings"] for number in (1, 2)] == [
        {"backend": "local", "jobs": jobs, "bind": False} for jobs in (3, 5)]


def test_a_torn_last_row_is_redone_even_in_a_complete_try(ws):
    ws.define("args: {n: 1}\nrepeat: 10", FLAKY)
    run = ws.run()
    calls(ws)
    results = run.dir / "try_0/results.csv"
    results.write_bytes(results.read_bytes()[:-2])
    ws.madbench("retry", run)
    assert calls(ws) == ["none 1 10"]


def test_a_folder_that_is_no_run_is_refused(ws, failed):
    assert "results/TEST/HOST_TIMESTAMP" in ws.madbench("retry", "scripts", status=2).stderr


@pytest.mark.parametrize("operand", ["t", "tests/t.yml", "results/t", "{run}/try_0",
                                     "{run}/try_0/failed.yml"])
def test_a_test_stands_for_its_latest_run_and_a_try_for_its_own(ws, operand):
    ws.define(script='[ -e "$ROOT/mended" ]')
    ws.run(status=1)
    latest = ws.run(status=1)
    ws.write("mended", "")
    operand = operand.format(run=latest.dir)
    assert ws.json("status", operand)["run_dir"] == str(latest.dir)
    assert "warning" not in ws.madbench("retry", operand).stderr
    assert [len(run.tries()) for run in ws.runs()] == [1, 2]


def test_retrying_an_edited_test_says_that_the_edit_is_not_used(ws):
    ws.define("args: {n: 1}", "false")
    run = ws.run(status=1)
    ws.define("args: {n: 2}")
    assert "tests/t.yml has changed" in ws.madbench("retry", "t").stderr
    assert run.column("n", 1) == ["1"]


@pytest.fixture
def python_run(ws, shared_data):
    ws.copy_from(shared_data / "python-workspace")
    return Run(ws, next(ws.root.glob("results/flaky/*")))


def test_force_completes_a_run_of_the_python_tool(ws, python_run):
    stored = python_run.summary()
    assert ws.json("status", python_run)["n_failed"] == 2
    ws.madbench("retry", python_run, status=2)
    assert ws.json("retry", python_run, "--force")["n_successful"] == 36
    assert [(row["repetition"], row["label"]) for row in python_run.rows(2)] == [
        ("08", "two words")] * 2
    assert python_run.record(2)["note"] == "before the driver update"
    assert python_run.summary()[0] == stored[0]
    assert [row["n_successful"] for row in python_run.summary()] == ["9"] * 4


def test_a_python_run_from_this_machine_needs_no_force(ws, python_run):
    ws.define()
    here = ws.run().record()["hardware"]
    edit_yaml(python_run.dir / "try_0/try.yml", lambda record: record.update(hardware=here))
    assert ws.json("retry", python_run)["n_failed"] == 0


def test_a_python_run_is_retried_with_the_arguments_that_its_script_received(ws):
    ws.program("scripts/s.sh", 'echo "$@" >>"$ROOT/calls"')
    folder = "results/t/old_20260101T000000"
    ws.write(f"{folder}/test.yml",
             "{name: t, script: s.sh, args: {v: 3.10, on_: OFF, tiny: 1.0e-5}, repeat: 3}")
    ws.write(f"{folder}/try_0/results.csv", (
        b"timestamp,mg_version,v,on_,tiny,exit_code,wall_time,invocation_id,repetition\r\n"
        b"20260101T000000,none,3.1,False,1e-05,0,1.0,invocation_001,01\r\n"
        b"20260101T000001,none,3.1,False,1e-05,-9,1.0,invocation_001,02\r\n"))
    ws.write(f"{folder}/try_0/failed.yml", """
        failures:
        - {invocation_id: invocation_001, repetition: '02', mg_version: none, exit_code: -9,
           args: {v: 3.1, on_: false, tiny: 1.0e-05}}
        """)
    ws.madbench("retry", folder)
    assert calls(ws) == ["3.1 False 1e-05"] * 2
    assert [row["n_successful"] for row in ws.runs()[0].summary()] == ["3"]
