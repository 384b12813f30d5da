"""What madbench itself costs when it runs pipelines."""
from bench_sweeps import define as define_sweep
from timing import compare
from workspace import MADBENCH


def define(ws, points, repeat, name):
    ws.write(f"tests/{name}.yml", f"""
        name: {name}
        matrix: {{n: {list(range(1, points + 1))}}}
        steps:
          - {{id: measure, script: s.sh, with: [n], outputs: {{x: number}}, repeat: {repeat}}}
        """)
    return [MADBENCH, "run", f"tests/{name}.yml"]


def bench_pipeline_cost(ws):
    compare(ws, "1,500 runs of a trivial bash script", {
        "as a one-script test": define_sweep(ws, 100, 15),
        "as a pipeline": define(ws, 100, 15, "small"),
    })


def bench_pipeline_growth(ws):
    sweep = define_sweep(ws, 1000, 15)
    compare(ws, "Ten times the executions", {
        "1,500 executions": define(ws, 100, 15, "small"),
        "15,000, as ten times the points": define(ws, 1000, 15, "wide"),
        "15,000, as ten times the repeats": define(ws, 100, 150, "deep"),
        "15,000 as a one-script test": sweep,
    }, rounds=3)
