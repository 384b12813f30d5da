"""The Python package, against the real program."""
import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from workspace import BUILD


@pytest.fixture
def madbench(ws, monkeypatch):
    ws.define("args: {n: [1, 2]}\noutputs: [x]\nrepeat: 2", """
        [[ $1 == 1 || ! -e $ROOT/broken ]] || exit 3
        echo "{\\"x\\": $1}" >"$MADBENCH_OUTPUT_FILE"
        """)
    for name in set(os.environ) - set(ws.env):
        monkeypatch.delenv(name)
    for name, value in ws.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(ws.root)
    monkeypatch.syspath_prepend(BUILD / "lib/python")
    return importlib.import_module("madbench")


def test_the_manuals_example(ws, madbench):
    mb = madbench.MadBench()
    assert mb.run(Path("tests/t.yml"), dry_run=True).state == "planned" and not ws.runs()
    result = mb.run(Path("tests/t.yml"), note="-a note")
    assert result.ok and result.n_successful == 4 and result.run_dir == ws.runs()[0].dir
    assert ws.runs()[0].record()["note"] == "-a note"
    assert mb.list_tests()[0].items() >= {"name": "t", "path": str(ws.root / "tests/t.yml"),
                                          "has_results": True, "has_plot": False}.items()
    assert ws.madbench("--version").stdout.split()[1] == madbench.__version__


def test_failures_are_results_and_can_be_retried(ws, madbench, monkeypatch):
    monkeypatch.chdir(ws.root.parent)
    mb = madbench.MadBench("ws")
    broken = ws.write("broken", "")
    result = mb.run("tests/t.yml", backend="local", jobs=2, no_bind=True)
    assert not result.ok and result.n_failed == 2 and mb.status(result) == result
    assert ws.runs()[0].record()["settings"]["jobs"] in (2, "2")
    broken.unlink()
    assert mb.retry(result, force=True).ok


def test_results_are_loaded_compared_and_plotted(ws, madbench, monkeypatch):
    monkeypatch.setenv("MADBENCH_PYTHON", "/bin/false")
    mb = madbench.MadBench()
    result = mb.run("tests/t.yml")
    assert madbench.load("tests/t.yml").groupby("n").x.mean().to_dict() == {1: 1, 2: 2}
    assert mb.load(result).wall_s.dtype == float
    assert mb.compare(result, by="n", metric=["x"], threshold=1.5)["regressions"]
    assert "x against n" in mb.plot(result, output="r.html").read_text()


def test_errors_have_pythons_types(ws, madbench):
    mb = madbench.MadBench()
    with pytest.raises(FileNotFoundError):
        madbench.MadBench(ws.root.parent)
    with pytest.raises(FileNotFoundError, match="absent.yml"):
        mb.run("tests/absent.yml")
    with pytest.raises(ValueError, match="did you mean --backend"):
        mb.run("tests/t.yml", bakend="local")
    (ws.root / "scripts/s.sh").chmod(0o644)
    with pytest.raises(PermissionError):
        mb.run("tests/t.yml")
    ws.define("repeats: 2")
    with pytest.raises(ValueError, match="repeats"):
        mb.run("tests/t.yml")


def test_the_installed_package_finds_the_installed_program(ws):
    prefix = ws.root / "prefix"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True,
                   capture_output=True)
    (package,) = prefix.glob("lib/**/madbench/py.typed")
    code = "import madbench; print(madbench.program.find_program(), madbench.MadBench().root)"
    done = subprocess.run([sys.executable, "-c", code], cwd=ws.root, capture_output=True, text=True,
                          env={**ws.env, "PYTHONPATH": str(package.parents[1])}, check=True)
    assert done.stdout.split() == [str(prefix / "bin/madbench"), str(ws.root)]
    assert (prefix / "libexec/madbench/plot_helper.py").exists()
