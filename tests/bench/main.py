"""Runs the named benchmarks, or all. Each bench_*.py module has functions named bench_NAME(ws)."""
import importlib
import sys
import tempfile
from pathlib import Path

from workspace import Workspace


def benchmarks():
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        for name, function in vars(importlib.import_module(path.stem)).items():
            if name.startswith("bench_"):
                yield name.removeprefix("bench_"), function


def main(wanted):
    known = dict(benchmarks())
    if not set(wanted) <= set(known):
        sys.exit(f"the benchmarks are: {' '.join(known)}")
    for name in wanted or known:
        with tempfile.TemporaryDirectory() as folder:
            known[name](Workspace(Path(folder).resolve()))


if __name__ == "__main__":
    main(sys.argv[1:])
