"""What a one-script test runs, and the files that it leaves."""
import hashlib
import platform
import re
import socket
import subprocess
import tarfile

import pytest

from cluster import wait_until
from workspace import read_csv, read_yaml

PRINT_ARGS = 'printf "%s\\n" "$@"'


def test_repetition_is_outermost_then_version_then_point(ws):
    ws.define("""
        args: {a: [1, 2], b: [x, y], c: [p, q], d: 7}
        zip: [c, a, d]
        mg_version: [v1, v2]
        repeat: 2
        """, 'echo "$MADBENCH_REPETITION $MG_VERSION $*" >>"$ROOT/calls"')
    run = ws.run()
    points = ["1 x p 7", "1 y p 7", "2 x q 7", "2 y q 7"]
    assert (ws.root / "calls").read_text().splitlines() == [
        f"{rep} {version} {point}" for rep in ("01", "02") for version in ("v1", "v2")
        for point in points]
    assert run.column("invocation_id")[:5] == [f"invocation_00{n}" for n in (1, 2, 3, 4, 1)]


def test_scalars_reach_the_script_as_typed(ws):
    typed = ["3.10", "010", "OFF", "1:30", "no", "1e3", "0x1F", "2026-05-15T14:00:00Z"]
    converted = {"true": "True", "FALSE": "False", "~": "None", "250_000": "250000", '""': "",
                 '"true"': "true", "{a: 1, b: x}": "{'a': 1, 'b': 'x'}",
                 "[[1, a, null]]": "[1, 'a', None]"}
    ws.define("args:\n  no: key\n" + "".join(
        f"  a{n}: {text}\n" for n, text in enumerate(typed + list(converted))), PRINT_ARGS)
    run = ws.run()
    assert run.stdout().splitlines() == ["key"] + typed + list(converted.values())
    row = run.rows()[0]
    assert (row["no"], row["a0"], row["a10"]) == ("key", "3.10", "")


def test_merged_keys_come_first(ws):
    ws.define("base: &b {x: 1, y: 2}\nargs: {z: 9, <<: *b, x: 5}", PRINT_ARGS)
    run = ws.run()
    assert run.stdout().split() == ["5", "2", "9"]
    assert "warning" not in run.stderr


def test_script_gets_its_seven_variables_and_its_work_folder(anywhere):
    ws = anywhere
    ws.define("args: {}\nmg_version: 3.10", "env | grep -E '^(MADBENCH|MG)_'; echo CWD=$PWD")
    run = ws.run()
    scratch = f"{ws.root}/scratch/3.10/t_{run.dir.name.rsplit('_', 1)[1]}"
    log = (run.logs / "try_0/3.10/invocation_001/01/stdout.log").read_text()
    assert dict(line.split("=", 1) for line in log.splitlines()) == {
        "MADBENCH_WORKDIR": f"{scratch}/invocation_001/01",
        "CWD": f"{scratch}/invocation_001/01",
        "MADBENCH_INPUTS": f"{scratch}/staged",
        "MADBENCH_PROCESSES": f"{scratch}/processes",
        "MADBENCH_OUTPUT_FILE": f"{scratch}/invocation_001/01/.madbench_output.json",
        "MADBENCH_REPETITION": "01",
        "MG_VERSION": "3.10",
        "MG_BIN": f"{ws.root}/MadGraph/3.10/bin/mg5_aMC",
    }


def test_a_run_leaves_exactly_the_documented_files(ws):
    test = ws.define("args: {n: [1, 2]}  # kept\noutputs: [x]\nartifacts: [a]",
                     'touch a; echo "{\\"x\\": $1}" >"$MADBENCH_OUTPUT_FILE"; exit $(($1 - 1))')
    run = ws.run("--note", "before: the 'update'", status=1)
    assert sorted(str(p.relative_to(run.dir)) for p in run.dir.rglob("*") if p.is_file()) == [
        "invocation_001/01/a", "invocation_002/01/a", "metadata.yml", "summary.csv", "test.yml",
        "try_0/failed.yml", "try_0/measurements.csv", "try_0/results.csv", "try_0/try.yml"]
    assert (run.dir / "test.yml").read_bytes() == test.read_bytes()
    assert list(run.rows()[0]) == ["timestamp", "mg_version", "n", "x", "exit_code", "wall_time",
                                   "invocation_id", "repetition"]
    assert run.column("x") == ["1", "2"]
    assert list(run.summary()[0]) == ["timestamp", "mg_version", "n", "x_mean", "x_std",
                                      "wall_time_mean", "wall_time_std", "n_successful",
                                      "invocation_id"]
    assert [(row["n_successful"], row["x_mean"]) for row in run.summary()] == [("1", "1.0"),
                                                                               ("0", "")]
    assert run.summary()[0]["wall_time_mean"] == repr(float(run.measurements()[0]["wall_s"]))
    assert read_yaml(run.dir / "try_0/failed.yml") == {
        "test_name": "t", "timestamp": run.record()["timestamp"], "hostname": socket.gethostname(),
        "n_total": 2, "n_failed": 1,
        "failures": [{"invocation_id": "invocation_002", "repetition": "01", "mg_version": "none",
                      "exit_code": 1, "args": {"n": 2}}]}
    assert read_yaml(run.dir / "metadata.yml") == {
        "test_name": "t", "n_tries": 1,
        "hardware_index": [{"hardware": run.record()["hardware"], "tries": ["try_0"]}]}
    assert run.record()["note"] == "before: the 'update'"
    assert {key: run.state[key] for key in ("state", "n_total", "n_successful", "n_failed")} == {
        "state": "finished", "n_total": 2, "n_successful": 1, "n_failed": 1}


def test_logs_are_kept_loose_and_bundled(ws):
    ws.define("args: {n: [0, 7]}\nmg_version: é", 'echo out; echo err >&2; exit "$1"')
    run = ws.run(status=1)
    script = ws.root / "scripts/s.sh"
    assert f"=== Running (2/2): {script} 7 [invocation_002 rep=01 mg_version=é] ===" \
        in run.main_log()
    assert f"  [FAILED (exit 7)] invocation_002 rep=01 mg_version=é  {script} 7  (" \
        in run.main_log()
    audit = read_yaml(run.logs / "try_0/try.yml")
    assert audit["commands"] == [f"{script} 0", f"{script} 7"]
    assert [result["exit_code"] for result in audit["results"]] == [0, 7]
    assert audit["csv_path"] == str(run.dir / "try_0/results.csv")
    assert audit["test_definition"]["args"] == {"n": [0, 7]}
    top = f"{run.dir.name}_try0"
    with tarfile.open(run.logs.parent / f"{top}.tar.gz") as bundle:
        assert bundle.extractfile(f"{top}/main.log").read().decode() == run.main_log()
        assert bundle.extractfile(f"{top}/é/invocation_002/01/stderr.log").read() == b"err\n"
        assert f"{top}/try.yml" in bundle.getnames()


def test_record_describes_machine_toolchain_checkout_and_script(ws):
    ws.define()
    ws.program("bin/gfortran", "echo 'Some Fortran'; echo 'release 13.2.1 (x)' >&2; exit 3")
    git = ["git", "-C", ws.root, "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "t"]):
        subprocess.run(git + words, check=True)
    clean = ws.run().record()
    ws.define(script="echo changed")
    dirty = ws.run().record()
    assert clean["git_sha"] == subprocess.check_output(git + ["rev-parse", "--short", "HEAD"],
                                                       text=True).strip()
    assert (clean["git_dirty"], dirty["git_dirty"]) == (False, True)
    assert dirty["script_sha256"] == hashlib.sha256(
        (ws.root / "scripts/s.sh").read_bytes()).hexdigest() != clean["script_sha256"]
    assert clean["software"]["gfortran"] == {"version": "13.2.1", "raw": "release 13.2.1 (x)",
                                             "path": f"{ws.root}/bin/gfortran"}
    assert clean["hardware"]["fqdn"] == socket.getfqdn()
    assert clean["hardware"]["platform"] == platform.platform()


def test_equal_values_keep_their_own_summary_rows(ws):
    ws.define("args: {n: [1, 1]}")
    assert [row["invocation_id"] for row in ws.run().summary()] == ["invocation_001",
                                                                    "invocation_002"]


def test_summary_is_fresh_during_a_run_but_not_rewritten_per_repetition(ws):
    ws.define("args: {}\nrepeat: 200", """
        stat -c %y "$ROOT"/results/t/*/summary.csv >>"$ROOT/versions"
        [ "$MADBENCH_REPETITION" != 200 ] || { echo >"$ROOT/last"; exec sleep 600; }
        """)
    process = ws.start("run", "tests/t.yml")
    ws.await_file("last")
    summary = ws.runs()[0].dir / "summary.csv"
    wait_until(lambda: read_csv(summary)[0]["n_successful"] == "199", "a fresh summary")
    assert len(set((ws.root / "versions").read_text().splitlines())) < 100
    process.terminate()
    assert process.wait() == 143


def test_runs_started_in_the_same_second_stay_apart(ws):
    ws.define("args: {}\noutputs: [who]", 'echo "{\\"who\\": \\"$PWD\\"}" >"$MADBENCH_OUTPUT_FILE"')
    for process in [ws.start("run", "tests/t.yml") for _ in range(6)]:
        process.communicate()
        assert process.returncode == 0
    assert len({run.rows()[0]["who"] for run in ws.runs()}) == 6
    assert [len(run.rows()) for run in ws.runs()] == [1] * 6


def test_exclude_keeps_invocation_numbers(ws):
    ws.define("args: {n: [1, 16], backend: [cpu, cuda]}\nexclude: [{n: 1, backend: cuda}]")
    run = ws.run()
    assert run.column("invocation_id") == ["invocation_001", "invocation_003", "invocation_004"]
    assert run.state["n_total"] == 3
    assert "Nothing to retry" in ws.madbench("retry", run).stdout


@pytest.mark.parametrize("jobs", ["1", "3"])
def test_warmups_come_first_and_leave_no_trace(anywhere, jobs):
    ws = anywhere
    ws.define("args: {n: [1, 2]}\nrepeat: 2\nwarmup: 2", """
        [ -z "$(ls -A)" ] && touch used && echo "$1 ${MADBENCH_WARMUP:-real}" >>"$ROOT/calls"
        """)
    run = ws.run("-j", jobs, "--no-bind")
    calls = (ws.root / "calls").read_text().splitlines()
    for point in "12":
        assert [call[2:] for call in calls if call[0] == point] == ["1", "2", "real", "real"]
    assert run.column("exit_code") == ["0"] * 4


def test_workdir_expands_home_and_variables(ws):
    ws.env.update(HOME=str(ws.root / "home"), PLACE="there")
    ws.define("args: {}\nworkdir: ~/${PLACE}/$PLACE", "pwd")
    assert ws.run().stdout().startswith(f"{ws.root}/home/there/there/t_")


def test_workspace_is_found_from_below_and_its_folders_can_move(ws):
    ws.define()
    ws.write("madbench.yml", "workspace: {results_dir: out/r, scratch_dir: out/s}")
    state = ws.json("run", "t.yml", cwd=ws.root / "tests")
    assert state["run_dir"].startswith(f"{ws.root}/out/r/t/")
    assert len(list(ws.root.glob("out/s/t_*/invocation_001/01"))) == 1


def test_awkward_text_stays_text(anywhere):
    ws = anywhere
    words = ["$(touch pwned)", 'a"b,c', "two\nlines", "it's", "../x", "ünï", "x" * 40000]
    ws.define("args:\n" + "".join(f"  a{n}: {word!r}\n".replace("'two\\nlines'", '"two\\nlines"')
                                  for n, word in enumerate(words)),
              'printf "%s\\0" "$@"; exit 1')
    run = ws.run(status=1)
    assert run.stdout().split("\0")[:-1] == words
    assert [run.rows()[0][f"a{n}"] for n in range(len(words))] == words
    assert list(run.failures()[0]["args"].values()) == words
    assert not list(ws.root.rglob("pwned"))


@pytest.mark.parametrize("encode", [
    lambda text: b"\xef\xbb\xbf" + text.encode(),
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: text.encode("utf-16"),
    lambda text: f"---\n\n{text}\n\n---\n".encode(),
], ids=["bom", "crlf", "utf-16", "document markers"])
def test_a_test_reads_the_same_however_it_was_saved(ws, encode):
    test = ws.define("args:\n  label: é\n  n: [1, 2]\n")
    test.write_bytes(encode(test.read_text()))
    run = ws.run()
    assert (run.column("label"), run.column("n")) == (["é", "é"], ["1", "2"])


def test_dry_run_shows_the_commands_and_writes_nothing(ws):
    ws.define("args: {n: [1, 2], s: two words}\nmg_version: [a, b]\nrepeat: 3", "exit 9")
    before = sorted(ws.root.rglob("*"))
    text = ws.madbench("run", "--dry", "tests/t.yml", "--note=why").stdout
    points = ws.json("run", "tests/t.yml", "--dry-run")["points"]
    assert sorted(ws.root.rglob("*")) == before
    assert re.findall(r"^  /.*s\.sh (.*)", text, re.M) == ["1 two words", "2 two words"] * 2
    assert "12 repetitions" in text and "Note: why" in text
    assert {key: points[3][key] for key in ("invocation_id", "mg_version", "args", "command")} == {
        "invocation_id": "invocation_002", "mg_version": "b", "args": {"n": 2, "s": "two words"},
        "command": f"{ws.root}/scripts/s.sh 2 two words"}
