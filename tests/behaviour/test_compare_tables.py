"""`madbench compare` on engine tables."""
import pytest


def write(ws, name, times, engine="e"):
    ws.write(name, f"name;{engine}-runtime\n" + "".join(
        f"i{number};{time}\n" for number, time in enumerate(times)))
    return name


def test_means_medians_and_failures_are_laid_out_as_pycobench_does(ws):
    ws.write("a.csv", "name;fast-runtime;fast-maxrss;fast-result\na;0.25;5000;sat\nb;0.5;5000;sat\n"
                      "c;3;5000;sat\nd;TO;TO;TO\n")
    ws.write("b.csv", "name;fast-runtime;fast-maxrss\na;1.5; 6000\nb;2.5; 6200\nc;TO;TO\nd;ERR;ERR")
    assert ws.madbench("compare", "a.csv", "b.csv").stdout.splitlines()[:8] == [
        "metric          target (avg)    target (med)    baseline (avg)    baseline (med)",
        "------------  --------------  --------------  ----------------  ----------------",
        "fast-maxrss         5000.000        5000.000          6100.000          6100.000",
        "fast-runtime           1.250           0.500             2.000             2.000",
        "",
        "metric          target (timeouts)    target (errors)    baseline (timeouts)"
        "    baseline (errors)",
        "------------  -------------------  -----------------  ---------------------"
        "  -------------------",
        "fast-runtime                    1                  0                      1"
        "                    1"]


def test_one_file_and_many(ws):
    name = write(ws, "a.csv", [1, 2])
    assert ws.madbench("compare", name).stdout.endswith(
        "\n\nNo timeouts, memouts, errors or crashes.\n")
    assert "| base2 (avg) |" in ws.madbench("compare", name, name, name, "--markdown").stdout


def test_instances_are_matched_by_name(ws):
    write(ws, "a.csv", [1, 2, 4, "TO", "MO"])
    ws.write("b.csv", "name;e-runtime\ni4;ERR\ni3;5\ni2;TO\ni1;3\ni0;3\nother;1\n")
    comparison = ws.json("compare", "a.csv", "b.csv", "--timeout", "10")
    assert comparison["pairs"] == [{
        "engine": "e", "baseline": "baseline:e", "instances": 5, "both": 2, "only_target": 1,
        "only_baseline": 1, "faster": 2, "slower": 0, "speedup": 2, "median_speedup": 2.25,
        "target_par2": 47 / 5, "baseline_par2": 51 / 5, "disagreements": 0}]
    assert "the 5 in both are matched" in comparison["notes"][0]


@pytest.mark.parametrize("times, message", [
    ([1, 9.5], None), ([1, 11], "1.2 times the runtime"), ([1, "TO"], "finishes 1 instances"),
    ([1, "MISSING"], "finishes 1 instances"), (["TO", "TO"], "finishes 0 instances")])
def test_timing_out_more_never_passes_the_threshold(ws, times, message):
    done = ws.madbench("compare", write(ws, "a.csv", times, "new"), write(ws, "b.csv", [1, 9]),
                       "--threshold", "1.1", status=1 if message else 0)
    assert ("REGRESSION: " in done.stdout) == bool(message) and (message or "") in done.stdout


def test_missing_cells_and_absent_columns_remove_nothing(ws):
    ws.write("a.csv", "name;e-runtime;e-maxrss;e-ok;e-n\na;1;100;true;TO\n"
                      "b;MISSING;MISSING;false;TO")
    write(ws, "b.csv", [2])
    columns = ws.json("compare", "a.csv", "b.csv", "--timeout", "60")["files"][0]["columns"]
    assert {name: column["mean"] for name, column in columns.items()} == {
        "e-runtime": 1, "e-maxrss": 100, "e-ok": 0.5, "e-n": None}
    assert "e-maxrss" in ws.madbench("compare", "b.csv", "a.csv").stdout


def test_another_metric_and_different_answers(ws):
    ws.write("a.csv", "name;e-runtime;e-maxrss;e-result\na;1;300;sat\n")
    ws.write("b.tasks", "execute;e;a\nfinished;e;a;20;;;1.0;100;unsat\n")
    comparison = ws.json("compare", "a.csv", "b.tasks", "--metric", "maxrss", "--threshold", "2",
                         status=1)
    assert "3 times the maxrss" in comparison["regressions"][0]
    assert "answer differently on 1 instance" in comparison["notes"][0]


@pytest.mark.parametrize("text, message", [
    ("name,e-runtime\na,1\n", "a.csv:1: expected a table's header"), ("", "expected a table's"),
    ("name;e-runtime\na;1,5\n", "a.csv:2: e-runtime is '1,5'"),
    ("name;e-runtime\na;x;1\n", "a.csv:2: this row has 3 cells"),
    ("name;e-runtime\n", "no rows"), ("name;e-runtime;\nother;1;\n", "nothing to check")])
def test_bad_tables_are_refused(ws, text, message):
    ws.write("a.csv", text)
    assert message in ws.madbench("compare", "a.csv", write(ws, "b.csv", [1]), "--threshold", "1.1",
                                  status=2).stderr


@pytest.mark.parametrize("name", ["elevator", "mata-cox-diff"])
def test_a_published_table_equals_its_tasks_file(ws, shared_data, name):
    pair = shared_data / "pycobench/pairs" / name
    comparison = ws.json("compare", pair.with_suffix(".tasks"), pair.with_suffix(".csv"),
                         "--threshold", "1")
    assert len(comparison["pairs"]) > 1 and not comparison["notes"]
    assert all(pair["faster"] == pair["only_target"] == 0 for pair in comparison["pairs"])
