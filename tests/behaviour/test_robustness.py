"""Sweeps, pipelines and engines under kills, full disks, huge inputs and foreign folders."""
import csv
import json
import os
import random
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from cluster import wait_until
from workspace import read_csv, read_yaml

N_POINTS = 40
N_KILLS = 100


class Sweep:
    """Each kind defines a run of N_POINTS * repeat tasks, and lists the successes on disk."""

    def define(self, ws, repeat, padding="x"):
        ws.write("tests/t.yml", json.dumps({
            "name": "t", "script": "s.sh", "repeat": repeat, "artifacts": ["a"],
            "args": {"n": list(range(N_POINTS)), "padding": padding}}))
        return ["run", "tests/t.yml"]

    def find(self, ws):
        return next((path.parent for path in ws.root.glob("results/t/*/test.yml")), None)

    def successes(self, run):
        return [(row["n"], row["repetition"]) for path in run.glob("try_*/results.csv")
                for row in read_csv(path) if row["exit_code"] == "0"]


class Pipeline(Sweep):
    def define(self, ws, repeat, padding="x"):
        ws.write("tests/t.yml", json.dumps({
            "name": "t", "matrix": {"n": list(range(N_POINTS)), "padding": padding},
            "steps": [{"id": "s", "script": "s.sh", "with": ["n", "padding"], "repeat": repeat}]}))
        return ["run", "tests/t.yml"]

    def successes(self, run):
        return [(row["n"], row["repetition"]) for path in run.glob("attempts/*/results_s.csv")
                for row in read_csv(path) if row["status"] == "success"]


class Engines:
    def define(self, ws, repeat, padding="x"):
        ws.write("c.yaml", "e: {cmd: scripts/s.sh}")
        ws.write("list", "".join(f"{n}{padding}\n" for n in range(N_POINTS * repeat)))
        return ["engines", "-c", "c.yaml", "-o", "results/out.tasks", "list"]

    def find(self, ws):
        started = (ws.root / "results/out.tasks.run/try_0/try.yml").exists()
        return ws.root / "results/out.tasks" if started else None

    def successes(self, run):
        with open(run, newline="") as file:
            return [row[2] for row in csv.reader(file, delimiter=";") if row[0] == "finished"]


@pytest.fixture(params=[Sweep, Pipeline, Engines])
def kind(request, ws):
    ws.write("scripts/s.sh", '#!/bin/sh\n: >a\necho >>"$ROOT/starts"\n', 0o755)
    (ws.root / "results").mkdir()
    return request.param()


def assert_complete(ws, kind, repeat):
    assert list(Counter(kind.successes(kind.find(ws))).values()) == [1] * N_POINTS * repeat
    for path in (ws.root / "results").rglob("[!.]*"):
        if path.suffix == ".yml":
            assert read_yaml(path)
        elif path.suffix == ".json":
            assert json.loads(path.read_text())
        elif path.suffix == ".csv":
            assert all(None not in row and None not in row.values() for row in read_csv(path))


def processes_of(ws):
    found = []
    for environ in Path("/proc").glob("[0-9]*/environ"):
        try:
            found += [environ] * (f"ROOT={ws.root}\0".encode() in environ.read_bytes())
        except OSError:
            continue
    return found


@pytest.mark.unsanitized
def test_kill_9_at_random_moments_loses_and_repeats_nothing(ws, kind):
    moments = random.Random(1)
    quiet = {"stdout": subprocess.DEVNULL}
    process = ws.start(*kind.define(ws, 50), "-j", "2", "--no-bind", **quiet)
    run = wait_until(lambda: kind.find(ws), "the run to begin")
    for _ in range(N_KILLS):
        process.kill()
        assert "error" not in process.communicate()[1]
        process = ws.start("retry", run, **quiet)
        time.sleep(moments.uniform(0, 0.07))
    assert "error" not in process.communicate()[1] and process.returncode == 0
    assert_complete(ws, kind, 50)
    # Only what was running at a kill may have been started twice.
    assert len((ws.root / "starts").read_text()) <= N_POINTS * 50 + 2 * N_KILLS
    wait_until(lambda: not processes_of(ws), "every process to end")


def test_a_full_disk_stops_with_the_cause_and_leaves_a_retryable_run(ws, kind):
    ws.write("scripts/s.sh", "#!/bin/sh\n: >a\nseq 50\n", 0o755)
    done = ws.madbench(*kind.define(ws, 3, "x" * 100), status=2,
                       prefix=["prlimit", "--fsize=16000"])
    assert "File too large" in done.stderr
    ws.madbench("retry", kind.find(ws))
    assert_complete(ws, kind, 3)


# Without its capabilities, root too must obey permissions.
AS_ORDINARY_USER = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []


def test_a_read_only_results_folder_stops_with_the_cause(ws, kind):
    words = kind.define(ws, 1)
    (ws.root / "results").chmod(0o555)
    assert "Permission denied" in ws.madbench(*words, status=2, prefix=AS_ORDINARY_USER).stderr
    assert not (ws.root / "starts").exists() and not list(ws.root.glob("scratch/*"))

    (ws.root / "results").chmod(0o755)
    script = (ws.root / "scripts/s.sh").rename(ws.root / "good.sh")
    ws.program("scripts/s.sh", "exit 3")
    ws.madbench(*words, status=int(not isinstance(kind, Engines)))
    script.rename(ws.root / "scripts/s.sh")
    subprocess.run(["chmod", "-R", "a-w", ws.root / "results"], check=True)
    assert "Permission denied" in ws.madbench("retry", kind.find(ws), status=2,
                                              prefix=AS_ORDINARY_USER).stderr
    subprocess.run(["chmod", "-R", "u+w", ws.root / "results"], check=True)
    ws.madbench("retry", kind.find(ws))
    assert_complete(ws, kind, 1)


@pytest.mark.parametrize("redirection", [">&-", "| true"])
def test_a_closed_stdout_loses_nothing(ws, kind, redirection):
    ws.madbench(*kind.define(ws, 1),
                prefix=["bash", "-o", "pipefail", "-c", f'"$@" {redirection}', "-"])
    assert_complete(ws, kind, 1)


def test_a_linked_try_never_leads_madbench_out_of_the_run(ws, kind):
    ws.program("scripts/s.sh", "exit 3")
    ws.madbench(*kind.define(ws, 1), status=int(not isinstance(kind, Engines)))
    inside = next((ws.root / "results").rglob("try.yml")).parent
    outside = inside.rename(ws.root / "elsewhere")
    inside.symlink_to(outside)
    (outside / "try.yml").write_text((outside / "try.yml").read_text().replace("ended:", "x:"))
    before = {path: path.read_bytes() for path in outside.iterdir()}
    assert "is a link" in ws.madbench("retry", kind.find(ws), status=2).stderr
    assert {path: path.read_bytes() for path in outside.iterdir()} == before


CAPPED = ["prlimit", f"--as={1 << 30}"]
HEAD = "name: t\nscript: /bin/true\n"
TENFOLD = {f"a{n}": list(range(10)) for n in range(9)}
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 8)}]\n" for n in range(1, 20))


@pytest.mark.unsanitized
@pytest.mark.parametrize("text", [
    lambda: HEAD + "#" * (17 << 20),
    lambda: HEAD + "args: {n: [" + "1," * (7 << 20) + "]}",
    lambda: HEAD + "args: " + "{a: " * 100000,
    lambda: HEAD + BOMB,
    lambda: HEAD + f"args: {TENFOLD}",
    lambda: HEAD + "args: {n: [1, 2]}\nrepeat: 9000000",
    lambda: f"name: t\nmatrix: {TENFOLD}\nsteps: [{{id: s, script: /bin/true}}]",
], ids=["size", "nodes", "depth", "aliases", "points", "repetitions", "matrix"])
def test_past_a_limit_comes_a_refusal_within_one_gigabyte(ws, text):
    ws.write("tests/t.yml", text().encode())
    assert "limit" in ws.refusal(prefix=CAPPED)


@pytest.mark.unsanitized
@pytest.mark.parametrize("lines", [3_000_000, 1_500_000])
def test_so_it_does_for_a_list_of_instances(ws, lines):
    ws.write("c.yaml", "e: {cmd: 'true'}")
    ws.write("list", "".join(f"{n}\n" for n in range(lines)).encode())
    assert "limit" in ws.madbench("engines", "-c", "c.yaml", "list", status=2, prefix=CAPPED).stderr


@pytest.mark.unsanitized
def test_just_within_the_limits_one_gigabyte_is_enough(ws):
    ws.write("output", ('{"x": 1, "y": [' + "[]," * 1_300_000 + "0]}").encode())
    ws.define("args: {}\noutputs: [x]", 'cp "$ROOT/output" "$MADBENCH_OUTPUT_FILE"')
    assert ws.run(prefix=CAPPED).column("x") == ["1"]
    ws.define(f"args: {dict(list(TENFOLD.items())[:7])}")
    assert "10000000 repetitions" in ws.madbench("run", "tests/t.yml", "--dry-run",
                                                 prefix=CAPPED).stdout


@pytest.mark.parametrize("encode", [
    lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n\r\n").encode(),
    lambda text: text.encode("utf-16"),
], ids=["notepad", "utf-16"])
def test_settings_and_configs_read_the_same_however_they_were_saved(ws, encode):
    ws.define()
    ws.write("madbench.yml", encode("workspace:\n  results_dir: \"l'été 2\"\n"))
    assert ws.run().dir.parent == ws.root / "l'été 2/t"
    ws.write("c é.yaml", encode("moteur:\n  cmd: echo clé\\ $1\n"))
    ws.madbench("engines", "-c", "c é.yaml", "-o", "l'été 2/o", input="à\n")
    assert "finished;moteur;à;0;clé à;" in (ws.root / "l'été 2/o").read_text()
