"""`madbench export`: one tidy row per repetition."""
import csv
import io
import json

import pytest

from stored_runs import store_run


def exported(ws, *operands):
    return json.loads(ws.madbench("export", *operands, "--format", "json").stdout)


def test_the_latest_try_wins_and_measurements_are_joined(ws):
    ws.define("args: {n: [1, 2]}\noutputs: [x]", """
        [[ $1 == 1 || -e $ROOT/fixed ]] || exit 3
        echo "{\\"x\\": $1.50}" >"$MADBENCH_OUTPUT_FILE"
        """)
    run = ws.run("--note", "first", status=1)
    assert [row["status"] for row in exported(ws, run)] == ["finished", "error"]
    ws.write("fixed", "")
    ws.madbench("retry", run)
    rows = list(csv.DictReader(io.StringIO(ws.madbench("export", "tests/t.yml").stdout)))
    assert [(row["n"], row["try"], row["x"], row["note"]) for row in rows] == [
        ("1", "0", "1.50", "first"), ("2", "1", "2.50", "first")]
    assert rows[1]["wall_s"] == run.measurements(1)[0]["wall_s"]
    assert rows[1]["host"] == run.record()["hardware"]["hostname"]


def test_runs_whose_columns_differ_are_united(ws):
    first = store_run(ws, lambda **_: {"x": 1}, {"n": [1]}, repeat=1)
    store_run(ws, lambda **_: {"y": 2}, {"m": [5]}, repeat=1, outputs=["y"], second=1)
    for operands in (["t"], ["results/t/"], [first, "t"]):
        assert [[row[name] for name in "nmxy"] for row in exported(ws, *operands)] == [
            [1, None, 1, None], [None, 5, None, 2]]


def test_json_is_typed(ws):
    outputs = {"big": 9007199254740993, "flag": True, "text": 'é"\n', "odd": "nan", "blank": None}
    run = store_run(ws, lambda **_: outputs, {"tag": ["10"]}, repeat=1, versions=["3.10"],
                    outputs=list(outputs))
    (row,) = exported(ws, run)
    assert row.items() >= {
        **outputs, "odd": None, "tag": "10", "mg_version": "3.10", "repetition": 1, "cpus": "3",
        "git_sha": "1234567", "gpu_model": "G1", "cpu_model": "Model A", "maxrss_kb": 2048,
        "run": run.name}.items()


def test_a_tests_own_column_keeps_its_name(ws):
    (row,) = exported(ws, store_run(ws, lambda **_: {}, {"cpus": [4]}, repeat=1))
    assert (row["cpus"], row["madbench_cpus"]) == (4, "3")


def test_a_run_without_rows_gives_an_empty_table(ws):
    run = store_run(ws, lambda **_: None, {"n": [1]})
    assert exported(ws, run) == [] and ws.madbench("export", run).stdout.count("\n") == 1


def test_a_torn_row_is_named(ws):
    run = store_run(ws, lambda **_: {"x": 1}, {"n": [1]})
    path = run / "try_0/results.csv"
    path.write_bytes(path.read_bytes()[:-3])
    done = ws.madbench("export", run)
    assert done.stdout.count("\n") == 3 and "results.csv:4: this row lacks its line" in done.stderr


@pytest.mark.parametrize("words, kind, message", [
    (["tests/t.yml"], "not_found", "has no runs"), (["tests/u.yml"], "not_found", "tests/u.yml"),
    (["t", "--format", "xml"], "invalid", "csv or json"), (["t", "--frob"], "invalid", "--frob")])
def test_errors_are_documents_too(ws, words, kind, message):
    ws.define()
    answer = ws.json("export", *words, status=2)
    assert answer["kind"] == kind and message in answer["error"]


def test_a_pipelines_attempts_are_joined(ws):
    run = "results/p/node1_20260101T000000"
    ws.write(f"{run}/test.yml", "{name: p, matrix: {n: [1, 2, 3]}, steps: [{id: s, script: s.sh}]}")
    ws.write(f"{run}/results_s.csv", """\
        n,repetition,x,status,exit_code,cache,execution_time,materialization_time,total_time,\
execution_id
        1,1,7,success,0,miss,0.5,,0.6,s-1
        2,1,,failed,-4,miss,9.0,,9.1,s-2
        3,1,8,success,0,hit,,0.1,0.1,s-3
        """)
    header = "step_id,execution_id,repetition,status,wall_s\n"
    for number, rows in enumerate(["s,s-1,1,error,0.1\ns,s-2,1,timeout,9.0\ns,s-3,1,error,1\n",
                                   "s,s-1,1,finished,0.500001\n"]):
        ws.write(f"{run}/attempts/try_{number}/measurements.csv", header + rows)
        ws.write(f"{run}/attempts/try_{number}/try.yml", f"hardware: {{hostname: h{number}}}")
    assert [[row[name] for name in ("x", "status", "wall_s", "try", "host")]
            for row in exported(ws, run)] == [
        [7, "finished", 0.500001, 1, "h1"], [None, "timeout", 9, 0, "h0"],
        [8, "finished", None, 0, "h0"]]


def test_folders_of_the_python_tool_are_read(ws, shared_data):
    rows = exported(ws, *sorted(shared_data.glob("python-workspace/results/*/*")))
    flaky = [row for row in rows if row["test"] == "flaky"]
    assert len(flaky) == 36 and sum(row["status"] == "error" for row in flaky) == 2
    assert sorted(row["rate"] for row in rows if row["rate"]) == [11, 11, 12, 12, 21, 22]
    assert {row["cpu_model"] for row in rows} == {"AMD EPYC"}
