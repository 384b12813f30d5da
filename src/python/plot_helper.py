"""Run by `madbench plot`. Prints plotly.js; or, given a plot module and a test's results folder,
the figure that the module makes, as JSON."""
import os
import runpy
import sys
from pathlib import Path

import plotly.io
import plotly.offline


def print_figure(module: Path, results: Path) -> None:
    # Whatever the module prints must not mix with the figure.
    with open(os.dup(1), "w", encoding="utf-8") as answer:
        os.dup2(2, 1)
        sys.path.insert(0, str(module.parent))
        plot = runpy.run_path(str(module)).get("plot")
        if plot is None:
            sys.exit("it has no function plot(result_path)")
        figure = plot(results)
        if figure is None:
            sys.exit("plot() returned None; return the Plotly figure")
        answer.write(plotly.io.to_json(figure))


if len(sys.argv) > 1:
    print_figure(Path(sys.argv[1]), Path(sys.argv[2]))
else:
    sys.stdout.buffer.write(plotly.offline.get_plotlyjs().encode())
