"""`madbench plot`: what the figures hold, and that a browser draws them."""
import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from stored_runs import HARDWARE, store_run

MARKUP = "</script><b id=injected>%{x}&amp;"


def scaling(ws, **keys):
    def measure(mg_version, repetition, cores, size, mode):
        if (cores, size, mode, repetition) == (8, 10, "a", 5):
            return {"exit_code": 3}
        return {"x": size * cores + repetition / 100, "wall_s": size / cores,
                "foreign_cpu": 0.5 if (cores, repetition) == (1, 2) else 0}
    return store_run(ws, measure, {"mode": ["a", MARKUP], "size": [10, 20, 30],
                                   "cores": [1, 2, 4, 8]}, versions=["v1", "v2"], repeat=5, **keys)


def solvers(ws):
    return ws.write("r.csv", f'name;p-runtime;p-result;<i>q-runtime;<i>q-result\n"{MARKUP}";0.0;'
                             "sat;2;unsat\nb;30;sat;TO;TO\nc;4;sat;1;sat\n")


def report(ws, *words, with_plotly=False):
    ws.env["MADBENCH_PYTHON"] = "/usr/bin/python3" if with_plotly else "/bin/false"
    return Path(ws.json("plot", *words)["report"]).read_text()


def figures(page):
    found = re.findall(r'<(?:h3|summary)>([^<]*)<.*?"application/json">(.*?)</script>', page, re.S)
    return {title: json.loads(text) for title, text in found}


def section(page, heading):
    return page.split(f"<h2>{heading}</h2>")[1].split("<h2>")[0]


def test_figures_are_chosen_from_the_data(ws):
    drawn = figures(report(ws, scaling(ws)))
    assert {title for title in drawn if "wall_time" not in title} == {
        "x against cores", "x against size", "x against mode"}
    data, layout = drawn["x against cores"].values()
    means, singles = data[:2]
    assert [trace["name"] for trace in data if trace["showlegend"]] == ["v1", "v2"]
    assert means["x"] == [1, 2, 4, 8] and means["y"][:2] == pytest.approx([10.03, 20.03])
    assert means["error_y"]["array"][0] == pytest.approx(0.0158, abs=1e-4)
    assert len(singles["y"]) == 19 and len(layout["annotations"]) == 6
    assert layout["xaxis"]["type"] == "log"
    assert drawn["x against size"]["layout"]["xaxis"]["type"] == "linear"
    assert drawn["x against mode"]["data"][0]["type"] == "bar"
    speedup = drawn["Speed-up in wall_time against cores"]["data"]
    assert (speedup[0]["name"], speedup[0]["y"]) == ("ideal", [1, 8])
    assert next(trace["y"] for trace in speedup if trace["name"] == "v1") == [1, 2, 4, 8]


def test_tables_read_without_javascript(ws):
    page = report(ws, scaling(ws))
    assert section(page, "Summary").count("<tr>") == 49
    assert section(page, "Failures").count("error (exit 3)") == 2
    assert section(page, "Noisy repetitions").count("lost 50% of its CPUs") == 12
    assert "<td>Model A</td>" in section(page, "What ran where")
    assert "<b id" not in page


def test_series_are_hosts_for_a_test_and_runs_when_they_are_named(ws):
    runs = [store_run(ws, lambda n, **_: {"x": n}, {"n": [1, 2]}, second=second,
                      record={"hardware": {**HARDWARE, "hostname": host}})
            for second, host in enumerate("aab")]
    for operands, names in ((["t"], ["a", "b"]), (runs[:2], [run.name for run in runs[:2]])):
        data = figures(report(ws, *operands))["x against n"]["data"]
        assert [trace["name"] for trace in data if trace["showlegend"]] == names


@pytest.mark.parametrize("outcome, n_figures", [({"x": 1}, 2), ({"exit_code": 1}, 0), (None, 0)])
def test_a_run_with_one_point_or_no_success(ws, outcome, n_figures):
    assert len(figures(report(ws, store_run(ws, lambda **_: outcome, {}, repeat=1)))) == n_figures


def test_a_panel_without_a_success_is_left_out(ws):
    run = store_run(ws, lambda mode, **_: {"x": 1, "exit_code": int(mode == "b")},
                    {"n": [1, 2], "mode": ["a", "b", "c"]}, versions=["v1", "v2"])
    data, layout = figures(report(ws, run))["x against n"].values()
    assert [label["text"] for label in layout["annotations"]] == ["mode = a", "mode = c"]
    assert {trace["xaxis"] for trace in data} == {"x", "x2"}


def test_an_engine_table_gives_cactus_and_scatter_plots(ws):
    page = report(ws, solvers(ws), "--timeout", "60")
    cactus, scatter = figures(page).values()
    assert [trace["y"] for trace in cactus["data"]] == [[1, 4, 30], [1, 2]]
    finished, failed = scatter["data"][-2:]
    assert (finished["y"], failed["x"]) == ([2, 1], [30]) and failed["y"][0] > 30
    assert "PAR-2" in page and "p says sat" in section(page, "Different answers")


def test_without_plotly_the_report_links_to_it_and_says_so(ws):
    ws.env["MADBENCH_PYTHON"] = "/bin/false"
    assert "CDN" in ws.madbench("plot", solvers(ws)).stderr
    assert '<script src="https://cdn.plot.ly/' in (ws.root / "r-report.html").read_text()


def test_a_plot_module_adds_its_figure(ws):
    run = store_run(ws, lambda **_: {}, {}, plot="mine")
    ws.write("plots/mine.py", """
        def plot(result_path):
            print("drawing")
            return {"data": [{"type": "bar", "y": [1], "name": result_path.name}]}
        """)
    assert figures(report(ws, run, with_plotly=True))["mine.py"]["data"][0]["name"] == "t"
    ws.write("plots/mine.py", "def plot(result_path):\n    return 1 / 0\n")
    page = report(ws, run, with_plotly=True)
    assert "gave no figure: ZeroDivisionError" in page and "wall_time" in figures(page)


def test_the_browser_opens_on_a_desktop(ws):
    ws.program("bin/xdg-open", 'echo "$1" >"$ROOT/opened"')
    ws.env.update(DISPLAY=":99", MADBENCH_PYTHON="/bin/false")
    ws.env.pop("SSH_CONNECTION", None)
    ends = pty.openpty()
    ws.madbench("plot", solvers(ws), stdout=ends[1])
    for end in ends:
        os.close(end)
    assert ws.await_file("opened") == f"{ws.root}/r-report.html\n"


def render(path):
    """The page once its scripts have run, and what they wrote to the console."""
    done = subprocess.run(
        ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         *(["--no-sandbox"] if os.geteuid() == 0 else []), f"--user-data-dir={path}.profile",
         "--enable-logging=stderr", "--virtual-time-budget=5000", "--dump-dom", path.as_uri()],
        capture_output=True, text=True, check=True, timeout=200)
    return (re.sub(r"<script.*?</script>", "", done.stdout, flags=re.S),
            re.findall(r".*:CONSOLE.*", done.stderr))


@pytest.mark.slow
@pytest.mark.parametrize("source, label", [(scaling, "&lt;b id=injected&gt;%{x}&amp;amp;"),
                                           (solvers, "&lt;i&gt;q (2)")])
def test_chromium_draws_every_figure_offline(ws, source, label):
    page = report(ws, source(ws), "--metric", "wall_time" if source is scaling else "runtime",
                  with_plotly=True)
    assert "<script src=" not in page
    opener = "<script>for (const d of document.querySelectorAll('details')) d.open = true</script>"
    dom, console = render(ws.write("page.html", (page + opener).encode()))
    drawn = dom.split('<div class="figure')[1:]
    assert console == [] and len(drawn) == len(figures(page))
    assert all('class="point' in figure for figure in drawn)
    assert re.search(re.escape(label) + "[^<]*</text>", dom) and 'id="injected"' not in dom
