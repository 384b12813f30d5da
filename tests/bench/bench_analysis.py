"""How fast results are read."""
import random

from stored_runs import store_run
from timing import compare
from workspace import MADBENCH, SHARED_DATA


def bench_table(ws):
    path = SHARED_DATA / "pycobench/large/full_str_int-z3strRE.tasks"
    if not path.exists():
        print(f"\ntable: skipped, since {path} is absent")
        return
    megabytes = path.stat().st_size / 1e6
    compare(ws, f"{megabytes:.2f} MB of 17,000 runs; 150 MB/s is {megabytes / 150:.4f} s", {
        "madbench table --csv": [MADBENCH, "table", "--csv", path],
        "madbench table": [MADBENCH, "table", path],
        "madbench table --html": [MADBENCH, "table", "--html", path],
    }, rounds=31)


def bench_million(ws):
    draw = random.Random(1)
    for points, repeat in ((1000, 500), (50000, 10)):
        run = store_run(ws, lambda **_: {"x": round(draw.gauss(1000, 10), 3),
                                         "wall_s": draw.gauss(1, 0.01)},
                        {"n": list(range(points))}, versions=["v1", "v2"], repeat=repeat,
                        name=f"t{points}")
        compare(ws, f"A million rows with their measurements, over {2 * points:,} points", {
            "madbench export": [MADBENCH, "export", run],
            "madbench export --format json": [MADBENCH, "export", run, "--format", "json"],
            "madbench compare --by mg_version": [MADBENCH, "compare", run, "--by", "mg_version"],
            "madbench plot": [MADBENCH, "plot", run],
        }, rounds=3)
