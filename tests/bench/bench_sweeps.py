"""What madbench itself costs when it runs sweeps."""
import statistics
import subprocess
from pathlib import Path

from cluster import Cluster
from timing import compare
from workspace import MADBENCH, SHARED_DATA

TRIVIAL = 'echo "{\\"x\\": $1}" >"$MADBENCH_OUTPUT_FILE"'


def define(ws, points, repeat, name="t"):
    ws.program("scripts/s.sh", TRIVIAL)
    ws.write(f"tests/{name}.yml", f"""
        name: {name}
        script: s.sh
        args: {{n: {list(range(1, points + 1))}}}
        outputs: [x]
        stats: [x]
        repeat: {repeat}
        """)
    return [MADBENCH, "run", f"tests/{name}.yml"]


def build_floor(ws):
    """The least that any runner must do per repetition, if its source is at hand."""
    source = SHARED_DATA.parent / "tools/floor.c"
    if not source.exists():
        print(f"\nSkipped, since {source} is absent")
        return None
    subprocess.run(["gcc", "-O2", source, "-o", ws.root / "floor"], check=True)
    return ws.root / "floor"


def bench_floor(ws):
    floor, run, script = build_floor(ws), define(ws, 100, 30), ws.root / "scripts/s.sh"
    if floor:
        compare(ws, "3,000 repetitions of a trivial bash script", {
            "floor.c": lambda n: [floor, f"floor_{n}", script, 100, 30],
            "madbench": run,
            "madbench -j 2": run + ["-j", "2"],
        }, rounds=5)


def bench_parallel(ws):
    floor, run, script = build_floor(ws), define(ws, 100, 30), ws.root / "scripts/s.sh"

    def parallel(output, *options):
        return lambda n: ["env", f"MADBENCH_OUTPUT_FILE={output}", "parallel", "-j1",
                          *(option.format(round=n) for option in options),
                          script, ":::", *range(100), ":::", *range(30)]

    compare(ws, "The same beside GNU parallel", {
        "madbench": run,
        **({"floor.c": lambda n: [floor, f"floor_{n}", script, 100, 30]} if floor else {}),
        "parallel --results, logs only": parallel("/dev/null", "--results=bare_{round}/"),
        "parallel --results, the same work": parallel(
            "out.json", "--results=full_{round}/", "--joblog=log_{round}",
            "--workdir=work_{round}/{{#}}"),
    }, rounds=5)


def bench_growth(ws):
    compare(ws, "Ten times the work", {
        "3,000 repetitions": define(ws, 100, 30, "small"),
        "30,000, as ten times the points": define(ws, 1000, 30, "wide"),
        "30,000, as ten times the repeats": define(ws, 100, 300, "deep"),
    }, rounds=3)


def bench_steps(ws):
    echo = ws.write("scripts/echo.sh", '#!/bin/sh\necho "{\\"x\\": \\"$2\\"}" '
                                       '>"$MADBENCH_OUTPUT_FILE"\n', 0o755)

    def sweep(name, program, text, launch):
        outputs = "[x]" if program == echo else "[]"
        ws.write(f"tests/{name}.yml", f"""
            {{name: {name}, script: {program}, args: {{n: {list(range(100))}, text: {text}}},
              outputs: {outputs}, stats: [], repeat: 10}}""")
        return [MADBENCH, "run", name, *ws.options, "--launch", launch]

    with Cluster(nodes=1) as cluster:
        ws.use(cluster)
        ws.env["SLURM_JOB_ID"] = cluster.allocate("--exclusive", "--mem=0")
        ws.env["MADBENCH_OUTPUT_FILE"] = "/dev/null"
        for name, program in (("true", "/bin/true"), ("sh", echo)):
            compare(ws, f"1,000 repetitions of {name} inside one allocation", {
                "loop of srun": ["bash", "-ec", "for n in {1..1000}; do "
                                 f"srun -N1 -n1 --overlap {program} $n a; done"],
                "madbench --launch step": sweep(f"{name}_step", program, "a", "step"),
                "madbench --launch packed": sweep(f"{name}_packed", program, "a", "packed"),
                # Slurm relays a step's streams in pieces of 1 kB.
                "the same with an argument of 3 kB": sweep(f"{name}_long", program, "a" * 3000,
                                                           "packed"),
            }, rounds=3)


def bench_accuracy(ws):
    print("\nwall_s beside hyperfine (mean ± standard deviation)")
    for seconds, count in (("0.01", 200), ("1", 10)):
        ws.write("tests/t.yml", f"{{name: t, script: /bin/sleep, args: {{s: {seconds}}}, "
                                f"repeat: {count}}}")
        ours = [float(row["wall_s"]) for row in ws.run().measurements()]
        subprocess.run(["hyperfine", "-N", f"--runs={count}", "--export-csv=h.csv",
                        f"/bin/sleep {seconds}"], cwd=ws.root, env=ws.env, check=True,
                       capture_output=True)
        _, mean, deviation, *_ = Path(ws.root / "h.csv").read_text().splitlines()[1].split(",")
        print(f"  sleep {seconds:5} madbench {statistics.mean(ours):.6f} ± "
              f"{statistics.stdev(ours):.6f} s, hyperfine {float(mean):.6f} ± "
              f"{float(deviation):.6f} s")
