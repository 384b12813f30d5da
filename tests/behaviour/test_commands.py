"""init, status, help, site profiles, doctor, the terminal, and installing."""
import os
import pty
import shutil
import subprocess

import pytest

from workspace import BUILD, PROJECT


def test_init_creates_a_workspace_and_later_only_tops_it_up(ws):
    new = ws.root / "a/new one"
    ws.madbench("init", new)
    assert sorted(path.name for path in new.iterdir()) == [
        ".gitignore", "MadGraph", "README.md", "analysis", "gridpacks", "inputs", "logs",
        "madbench.yml", "plots", "results", "scratch", "scripts", "tests"]
    assert "results" not in (new / ".gitignore").read_text()
    assert ws.madbench("status", cwd=new).stdout.startswith("No tests")
    (new / "scratch").rmdir()
    (new / "madbench.yml").write_text("# mine\n")
    assert ws.madbench("init", cwd=new).stdout.splitlines()[:-1] == ["Created scratch/"]
    assert (new / "madbench.yml").read_text() == "# mine\n"


def test_status_lists_every_test_even_beside_broken_ones(ws):
    ws.define("args: {}\nplot: p")
    ws.write("plots/p.py", "")
    run = ws.run()
    ws.write("tests/a.yml", "name: [unclosed")
    ws.write("tests/b.yml", "{name: 7, script: s.sh, args: {}}")
    ws.write("results/7/host_20260101T000000/test.yml", "{name: 7, script: s.sh, args: {}}")
    lines = ws.madbench("status").stdout.splitlines()
    assert f"  {'a':30}  [no results] [ERROR: malformed YAML]" in lines
    assert f"  {'7':30}  [no results]" in lines
    assert lines[-3:] == [f"  {'t':30}  [has results] [has plot]", f"    {ws.root}/tests/t.yml",
                          f"    latest: results/t/{run.dir.name} is finished: 1/1 succeeded"]
    assert ws.json("status")["tests"][2]["latest_run"]["run_dir"] == str(run.dir)


def test_a_run_can_be_read_away_from_any_workspace(ws, tmp_path):
    ws.define()
    copy = shutil.copytree(ws.run().dir, tmp_path / "renamed")
    assert ws.json("status", copy, cwd=tmp_path)["n_successful"] == 1


def test_every_command_has_help_with_an_example(ws):
    overview = ws.madbench("--help").stdout
    names = [line.split()[0] for line in overview.splitlines() if line.startswith("  ")]
    assert {"init", "run", "retry", "status", "wait", "cancel", "doctor"} <= set(names)
    for name in names:
        assert f"madbench {name}" in ws.madbench(name, "-h").stdout.split("Example:")[1]
    assert "did you mean 'retry'" in ws.madbench("retyr", status=2).stderr
    assert ws.madbench("help", "run").stdout == ws.madbench("run", "--help").stdout


def test_a_test_is_run_by_its_name_and_a_slip_is_named(ws):
    ws.define().rename(ws.root / "tests/scaling.yaml")
    assert ws.json("run", "scaling")["n_successful"] == 1
    assert "did you mean 'scaling'" in ws.madbench("run", "scalng", status=2).stderr
    assert "is a script; name a test" in ws.madbench("run", "scripts/s.sh", status=2).stderr


def test_the_closing_report_shows_each_failing_point_once(ws):
    ws.define("args: {n: [1, 2]}\nrepeat: 3", 'echo "bad $1" >&2; exit 1')
    said = ws.madbench("run", "t", status=1).stdout
    assert [line for line in said.splitlines() if "| bad" in line] == ["  | bad 1", "  | bad 2"]


def on_terminal(ws, *words):
    ours, theirs = pty.openpty()
    ws.env["TERM"] = "xterm"
    process = ws.start(*words, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    try:
        while chunk := os.read(ours, 65536):
            shown += chunk
    except OSError:
        process.wait()
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_a_bar_and_a_pipe_plain_lines(ws):
    ws.define("args: {n: [1, 2, 3]}", r"""
        sleep 0.15; [ "$1" != 2 ] || { printf 'early\n\033[2Jbad luck\n' >&2; exit 3; }
        """)
    terminal = on_terminal(ws, "run", "tests/t.yml")
    piped = ws.madbench("run", "tests/t.yml", status=1).stdout
    assert "2/3, 1 failed, " in terminal and "s left" in terminal and "[###" in terminal
    assert "2/3 [FAILED (exit 3)] invocation_002" in piped
    assert "\r" not in piped and "\x1b" not in piped
    for text in (terminal, piped):
        assert "wall_time" in text and "| \\x1b[2Jbad luck" in text
        assert "madbench retry results/t/" in text


def settings(ws, *words):
    return ws.json("run", "tests/t.yml", "--dry-run", *words)["settings"]


def test_settings_go_from_command_line_over_test_site_and_defaults_to_sbatch_variables(ws):
    ws.env.update(SBATCH_ACCOUNT="env", SBATCH_QOS="env", SBATCH_PARTITION="env")
    ws.write("madbench.yml", "defaults: {site: s, slurm: {qos: defaults, partition: defaults}}")
    ws.write("site/s.yml", "{backend: slurm, slurm: {partition: site, constraint: site}}")
    ws.define("args: {}\nslurm: {constraint: test, reservation: test}")
    assert settings(ws, "--reservation", "typed")["slurm"] == {
        "account": "env", "qos": "defaults", "partition": "site", "constraint": "test",
        "reservation": "typed"}


def test_a_site_is_looked_up_in_workspace_then_home_then_installation(ws):
    ws.define()
    ws.env["MADBENCH_SITE"] = "laptop"
    assert settings(ws)["jobs"] == 1
    ws.write("config/madbench/site/laptop.yml", "{jobs: 2, bind: false}")
    assert settings(ws)["jobs"] == 2
    ws.write("site/laptop.yml", "{jobs: 3, bind: false}")
    assert settings(ws)["jobs"] == 3
    ws.write("own.yml", "jbos: 4")
    assert "own.yml:1:1: unknown key 'jbos'; did you mean 'jobs'?" in ws.refusal("--site=own.yml")


@pytest.mark.parametrize("typed, minutes", [
    ("10:00:00", 600), ("2h", 120), ("90", 90), ("1-12", 2160), ("30:00", 30), ("61s", 2)])
def test_time_limits_mean_what_they_do_to_slurm(ws, typed, minutes):
    ws.define(f"args: {{}}\nslurm: {{time: {typed}}}")
    job = ws.json("run", "tests/t.yml", "--dry-run", "--backend=slurm")["job"]
    assert job["minutes"] == minutes


def test_doctor_passes_a_laptop_and_says_how_to_mend_a_finding(ws):
    ws.program("bin/nvidia-smi", "exit 9")
    findings = {item["check"]: item for item in ws.json("doctor", status=1)["findings"]}
    assert findings["topology"]["status"] == "ok"
    assert findings["GPU tools"]["status"] == "warning"
    assert findings["controller"]["status"] == "problem" and findings["controller"]["fix"]
    assert "SLURM_CONF" in findings["controller"]["message"]


@pytest.mark.unsanitized
def test_an_installed_tree_can_be_moved(ws, tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path / "old"], check=True)
    program = (tmp_path / "old").rename(tmp_path / "new place") / "bin/madbench"
    (ws.root / "link").symlink_to(program)
    shutil.copytree(PROJECT / "examples/hello", ws.root, dirs_exist_ok=True)
    subprocess.run([ws.root / "link", "run", "tests/compress.yml", "--site", "laptop"],
                   cwd=ws.root, env=ws.env, check=True)
    assert [row["n_successful"] for row in ws.runs("compress")[0].summary()] == ["5"] * 4


@pytest.mark.slow
def test_the_portable_build_without_slurm_runs_sweeps(ws, tmp_path):
    build = tmp_path / "build"
    subprocess.run(["cmake", "-S", PROJECT, "-B", build, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None",
                    "-DMADBENCH_WITH_SLURM=OFF", "-DMADBENCH_LINUX=OFF"], check=True)
    subprocess.run(["ninja", "-C", build], check=True)
    ws.define("args: {n: [0, 600]}\ntimeout: 2s", 'sleep "$1"')

    def run(*words):
        return subprocess.run([build / "bin/madbench", "run", "tests/t.yml", *words], text=True,
                              cwd=ws.root, env=ws.env, capture_output=True)

    assert "built without Slurm" in run("--backend", "slurm").stderr
    assert run().returncode == 1
    assert ws.runs()[0].column("exit_code") == ["0", "-4"]
