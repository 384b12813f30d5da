"""`madbench compare` on run folders."""
import random
import statistics

import pytest

from stored_runs import HARDWARE, store_run


def of_samples(ws, samples, second=0, **keys):
    """A point for each list of values of x."""
    def measure(n, repetition, **_):
        return {"x": samples[n][repetition - 1]} if repetition <= len(samples[n]) else None
    return store_run(ws, measure, {"n": list(range(len(samples)))}, second=second,
                     repeat=max(map(len, samples)), **keys)


def compare_samples(ws, target, baseline, *words, **keywords):
    return ws.json("compare", of_samples(ws, target, 1), of_samples(ws, baseline), "--metric", "x",
                   *words, **keywords)


def steady(level):
    return [level * factor for factor in (0.999, 1.0, 1.001, 1.0)]


def test_p_values_agree_with_scipy(ws):
    from scipy import stats
    draw = random.Random(1)

    def sample(mean):
        spread = 10 ** draw.uniform(-2, 1)
        return [draw.gauss(mean, spread) for _ in range(draw.choice([2, 3, 5, 10, 40, 300]))]
    target = [sample(100 + draw.choice([0, 0.01, 1, 30])) for _ in range(200)]
    baseline = [sample(100) for _ in range(200)]
    rows = compare_samples(ws, target, baseline)["rows"]
    expected = [stats.ttest_ind(a, b, equal_var=False).pvalue for a, b in zip(target, baseline)]
    assert [row["p"] for row in rows] == pytest.approx(expected, rel=1e-8, abs=1e-300)
    holm = 0
    for rank, row in enumerate(sorted(rows, key=lambda row: row["p"])):
        holm = max(holm, min(1, row["p"] * (200 - rank)))
        assert row["p_adjusted"] == pytest.approx(holm)
    for row, a, b in zip(rows, target, baseline):
        assert row["ratio"] == pytest.approx(statistics.mean(a) / statistics.mean(b))
        assert not row["ci"] or (row["ci"][0] < 1 < row["ci"][1]) == (row["p"] > 0.05)


def test_a_slowdown_of_a_tenth_is_found_among_a_hundred_points(ws):
    draw = random.Random(2)
    target, baseline = ([[draw.gauss(slow if n == 17 else 1, 0.02) for _ in range(10)]
                         for n in range(100)] for slow in (1.1, 1))
    comparison = compare_samples(ws, target, baseline, "--threshold", "1.05", status=1)
    assert [row["point"] for row in comparison["rows"] if row["verdict"] != "same"] == [{"n": 17}]
    assert len(comparison["regressions"]) == 1


def test_verdicts_follow_the_direction(ws):
    target, baseline = [steady(2), steady(1), steady(0.5), [9], [3, 3]], [steady(1)] * 4 + [[3, 3]]
    for words, verdicts in ([[], ["worse", "same", "better"]],
                            [["--higher-is-better", "x"], ["better", "same", "worse"]]):
        rows = compare_samples(ws, target, baseline, *words)["rows"]
        assert [row["verdict"] for row in rows] == verdicts + ["unknown", "same"]
        assert rows[0]["higher_is_better"] == bool(words) and rows[3]["p"] is None


@pytest.mark.parametrize("threshold, status", [
    ("1.05", 1), ("5%", 1), ("0.05", 1), ("1.2", 0), ("20%", 0)])
def test_the_threshold_lets_small_changes_pass(ws, threshold, status):
    comparison = compare_samples(ws, [steady(1.1), [1, 9]], [steady(1), [1, 1.1]],
                                 "--threshold", threshold, status=status)
    assert len(comparison["regressions"]) == status


@pytest.mark.parametrize("outcome", [{"exit_code": 3}, None])
def test_a_point_that_no_longer_succeeds_fails_the_threshold(ws, outcome):
    baseline = store_run(ws, lambda **_: {"x": 1}, {"n": [1, 2]})
    target = store_run(ws, lambda n, **_: outcome if n == 2 else {"x": 1}, {"n": [1, 2]}, second=1)
    assert "Note: n=2: succeeded in" in ws.madbench("compare", target, baseline).stdout
    assert "REGRESSION: n=2: succeeded in" in ws.madbench(
        "compare", target, baseline, "--threshold", "2", status=1).stdout


def test_points_are_matched_by_their_values(ws):
    def measure(n, **_):
        return {"x": n}
    baseline = store_run(ws, measure, {"n": [1, 2, 3]}, versions=["3.9"])
    target = store_run(ws, measure, {"seed": [7], "n": [4, 3, 2]}, versions=["3.10"], second=1)
    comparison = ws.json("compare", target, baseline, "--threshold", "1")
    assert [(row["point"], row["metric"], row["ratio"]) for row in comparison["rows"]] == [
        ({"n": n}, metric, 1) for n in (3, 2) for metric in ("x", "wall_time")]
    assert [(entry["point"], entry["only_in"]) for entry in comparison["unmatched"]] == [
        ({"n": 4}, "target"), ({"n": 1}, "baseline")]
    text = ws.madbench("compare", target, baseline).stdout
    assert "Unmatched: n=4" in text and "mg_version is 3.10 in the target and 3.9" in text


def test_by_takes_the_first_value_as_the_baseline(ws):
    def measure(mg_version, repetition, **_):
        return {"x": steady({"z": 1, "a": 2, "m": 4}[mg_version])[repetition]}
    run = store_run(ws, measure, {"n": ["a|b", "c"]}, versions="zam", higher_is_better=["x"])
    rows = ws.json("compare", run, "--by", "mg_version", "--metric", "x")["rows"]
    assert [(row["target"], row["baseline"], row["ratio"], row["verdict"]) for row in rows] == [
        ("a", "z", 2, "better")] * 2 + [("m", "z", 4, "better")] * 2
    text = ws.madbench("compare", run, "--by", "mg_version").stdout
    assert "x ↑" in text and "wall_time ↓" in text and "│██████" in text
    assert "| a\\|b | x ↑ |" in ws.madbench("compare", run, "--by", "mg_version",
                                            "--markdown").stdout


def test_the_baseline_is_the_first_value_even_if_its_first_point_is_excluded(ws):
    run = store_run(ws, lambda n, m, **_: {"x": m} if (n, m) != (1, 5) else None,
                    {"n": [1, 2], "m": [5, 10]}, exclude=[{"n": 1, "m": 5}])
    assert ws.json("compare", run, "--by", "m")["rows"][0]["ratio"] == 2


def test_other_hardware_and_tools_are_mentioned(ws):
    baseline = of_samples(ws, [[1]], record={"software": {"gcc": {"version": "12"}}})
    target = of_samples(ws, [[1]], 1, record={"software": {"gcc": {"version": "13"}},
                                              "hardware": {**HARDWARE, "cpu_model": "Model B"}})
    text = ws.madbench("compare", target, baseline).stdout
    assert "hardware differs: cpu_model is Model B, not Model A" in text
    assert "toolchain differs: gcc is 13, not 12" in text
    assert not ws.json("compare", target, target)["notes"]


def test_rounding_in_an_older_run_is_no_regression(ws):
    target, baseline = (store_run(ws, lambda repetition, **_: {"wall_s": 0.014 + repetition * 1e-6},
                                  {"n": [1]}, second=second) for second in (1, 0))
    assert ws.json("compare", target, baseline)["rows"][0]["target_mean"] > 0.014
    (baseline / "try_0/measurements.csv").unlink()
    assert ws.json("compare", target, baseline, "--threshold", "1")["rows"][0]["ratio"] == 1
    just_over = store_run(ws, lambda **_: {"wall_s": 0.016}, {"n": [1]}, second=2, repeat=2)
    assert ws.json("compare", just_over, baseline)["rows"][0]["p"] > 0.01


@pytest.mark.parametrize("words, message", [
    ([], "name either a baseline"), (["--by", "m"], "choose from mg_version, n"),
    (["--by", "mg_version"], "fewer than two values"),
    (["--by", "n", "--metric", "y"], "no metric 'y'"),
    (["--by", "n", "--threshold", "lots"], "expected a ratio"), (["a.csv"], "not of one kind"),
    (["results/t/absent"], "results/t/absent")])
def test_bad_usage_is_refused(ws, words, message):
    ws.write("a.csv", "name\n")
    run = of_samples(ws, [[1], [2]])
    assert message in ws.json("compare", run, *words, status=2)["error"]


def test_a_test_alone_has_its_latest_run_compared_with_the_one_before(ws):
    for second, level in enumerate([1, 2, 8]):
        of_samples(ws, [steady(level)], second)
    assert ws.json("compare", "t", "--metric", "x")["rows"][0]["ratio"] == pytest.approx(4)


def test_folders_of_the_python_tool_are_compared(ws, shared_data):
    results = shared_data / "python-workspace/results"
    rows = ws.json("compare", results / "flaky", "--by", "ncores", "--metric", "throughput")["rows"]
    assert [(row["target_n"], row["baseline_mean"]) for row in rows] == [(8, 1035.5)] * 2
    comparison = ws.json("compare", results / "pipeline", "--by", "backend", "--metric", "rate")
    assert comparison["rows"][0]["point"] == {"step": "measure", "blocks": 1}
    assert [entry["target"] for entry in comparison["lost"]] == ["broken"] * 2
