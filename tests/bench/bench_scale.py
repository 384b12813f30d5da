"""Start-up, growth, memory, large files, idling and file-system calls."""
import random
import re
import resource
import shutil
import subprocess
from collections import Counter

from bench_sweeps import build_floor, define
from stored_runs import store_run
from timing import compare
from workspace import MADBENCH


def bench_start_up(ws):
    for n in range(50):
        subprocess.run(define(ws, 10, 3, f"t{n}"), cwd=ws.root, env=ws.env, check=True,
                       stdout=subprocess.DEVNULL)
    ws.write("one.yml", "{name: one, script: /bin/true, args: {}}")
    ws.write("many.yml", f"{{name: many, script: s.sh, args: {{a: {list(range(100))}, "
                         f"b: {list(range(100))}}}}}")
    probes = " ".join(f"{tool['path']} --version >/dev/null 2>&1 &" for name, tool in
                      ws.json("run", "one.yml", "--dry-run")["software"].items()
                      if name != "madbench")
    compare(ws, "Start-up", {
        "/bin/true": ["/bin/true"],
        "the toolchain probes, side by side": ["sh", "-c", probes + " wait"],
        "one trivial repetition": [MADBENCH, "run", "one.yml"],
        "status over 50 tests": [MADBENCH, "status"],
        "--dry-run of 10,000 points": [MADBENCH, "run", "many.yml", "--dry-run"],
    }, rounds=31)


def tenfold(ws, title, command, rounds=5):
    compare(ws, f"Ten times the {title}", {"1x": command(1), "10x": command(10)}, rounds)


def bench_reading_growth(ws):
    draw = random.Random(1)

    def stored(name, points, repeat, runs=1):
        return [store_run(ws, lambda **_: {"x": draw.gauss(9, 1), "wall_s": draw.gauss(1, 0.01)},
                          {"n": list(range(points))}, versions=["a", "b"], repeat=repeat,
                          name=name, second=second) for second in range(runs)]

    rows = {times: stored(f"rows{times}", 100 * times, 100)[0] for times in (1, 10)}
    runs = {times: stored(f"runs{times}", 100, 20, 5 * times) for times in (1, 10)}
    for words in (["status"], ["export"], ["compare", "--by", "mg_version"], ["plot"]):
        tenfold(ws, f"20,000 rows: {words[0]}", lambda times: [MADBENCH, *words, rows[times]])
    for word in ("export", "plot"):
        tenfold(ws, f"5 runs: {word}", lambda times: [MADBENCH, word, *runs[times]])
    for times in (1, 10):
        ws.write(f"{times}.tasks", "".join(
            f"execute;e;i{n}\r\nfinished;e;i{n};0;nodes: {n}###result: sat;;0.5;100;\r\n"
            for n in range(20000 * times)).encode())
    tenfold(ws, "20,000 rows: table", lambda times: [MADBENCH, "table", f"{times}.tasks"])


def bench_retry_growth(ws):
    def failed(name, repeat, tries=1):
        ws.program(f"scripts/{name}.sh", "exit 1")
        ws.write("t.yml", f"{{name: {name}, script: {name}.sh, args: {{}}, repeat: {repeat}}}")
        run = ws.json("run", "t.yml", status=1)["run_dir"]
        for _ in range(tries - 1):
            ws.madbench("retry", run, status=1)
        return ["sh", "-c", '"$0" retry "$1"; [ $? = 1 ]', MADBENCH, run]

    tenfold(ws, "500 failures: retry", lambda times: failed(f"f{times}", 500 * times), 3)
    tenfold(ws, "20 tries: retry", lambda times: failed(f"t{times}", 1, 20 * times), 3)


def bench_long_sweep(ws):
    ws.write("t.yml", f"{{name: t, script: /bin/true, args: {{n: {list(range(1000))}}}, "
                      "repeat: 100}")
    peak_kb = ws.madbench("run", "t.yml", prefix=["/usr/bin/time", "-f%M"],
                          stdout=subprocess.DEVNULL).stderr.split()[-1]
    per_second = list(Counter(row["timestamp"] for row in ws.runs()[0].rows()).values())[1:-1]
    print(f"\n100,000 repetitions: a peak of {int(peak_kb) / 1024:.1f} MB; "
          f"{sum(per_second[:10]) // 10} a second at first, {sum(per_second[-10:]) // 10} at last")


def bench_large_files(ws):
    draw = random.Random(1)
    text = "".join(f"INFO event {n} weight {draw.random():.8f} accepted\n" for n in range(400000))
    (ws.root / "logs-like").mkdir()
    with open(ws.root / "logs-like/big", "w") as file:
        for _ in range((1 << 30) // len(text)):
            file.write(text)
    ws.write("stage.yml", "{name: s, script: /bin/true, args: {}, inputs: [logs-like]}")
    ws.write("bundle.yml", "{name: b, script: link.sh, args: {}}")
    ws.program("scripts/link.sh", 'ln -f "$ROOT/logs-like/big" "$(readlink /proc/$$/fd/1)"')

    def afresh(*argv):
        def command(number):
            for name in ("copy", "scratch", "logs"):
                shutil.rmtree(ws.root / name, ignore_errors=True)
            return argv
        return command

    compare(ws, "Staging 1 GB", {"cp -a": afresh("cp", "-a", "logs-like", "copy"),
                                 "madbench": afresh(MADBENCH, "run", "stage.yml")}, rounds=9)
    for n in range(25000):
        ws.write(f"tree/{n // 400}/{n // 20}/{n}.f", text[:draw.randrange(85000)].encode())
    ws.write("tree.yml", "{name: t, script: /bin/true, args: {}, inputs: [tree]}")
    compare(ws, "Staging 1 GB in 25,000 files", {
        "cp -a": afresh("cp", "-a", "tree", "copy"),
        "madbench": afresh(MADBENCH, "run", "tree.yml")}, rounds=9)
    compare(ws, "Bundling 1 GB of logs", {"tar czf": ["tar", "czf", "a.tgz", "logs-like"],
                                          "madbench": afresh(MADBENCH, "run", "bundle.yml")}, 3)
    for name in ("stage.yml", "tree.yml", "bundle.yml"):
        peak_kb = ws.madbench("run", name, prefix=["/usr/bin/time", "-f%M"]).stderr.split()[-1]
        print(f"  peak memory for {name}: {int(peak_kb) / 1024:.1f} MB")


def bench_idling(ws):
    def cpu_seconds(sleep):
        ws.write("t.yml", f"{{name: t, script: /bin/sleep, args: {{s: {sleep}}}}}")
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        ws.madbench("run", "t.yml")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    extra = cpu_seconds(30) - cpu_seconds(0)
    print(f"\nWhile a repetition runs for 30 s: {max(extra, 0) / 30:.3%} of a core")


def bench_file_calls(ws):
    floor = build_floor(ws)

    def calls(argv):
        """Those that name a path or use an open file, less the script's own."""
        trace = ws.root / "trace"
        shutil.rmtree(trace, ignore_errors=True)
        trace.mkdir()
        subprocess.run(["strace", "-ff", "-y", "-o", trace / "of", "-e", "%file,%desc", *argv],
                       cwd=ws.root, env=ws.env, check=True, stdout=subprocess.DEVNULL)
        total = 0
        for path in trace.iterdir():
            own = re.split(r'execve\("[^"]*/s\.sh"', path.read_text(errors="replace"))[0]
            total += sum("pipe:" not in line and "/dev/null" not in line and not
                         re.match(r"poll|pselect|\+\+\+|---", line) for line in own.splitlines())
        return total

    if floor:
        theirs = [calls([floor, f"floor{n}", ws.root / "scripts/s.sh", "10", str(n)])
                  for n in (10, 60) if define(ws, 10, n)]
        ours = [calls(define(ws, 10, n)) for n in (10, 60)]
        print(f"\nFile-system calls per repetition: floor.c {(theirs[1] - theirs[0]) / 500:.1f}, "
              f"madbench {(ours[1] - ours[0]) / 500:.1f}")
