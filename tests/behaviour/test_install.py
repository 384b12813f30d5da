"""Each way to install gives a madbench that runs a sweep, with its sources and build gone."""
import importlib.util
import json
import os
import shutil
import subprocess
import sys

import pytest

from workspace import BUILD, PROJECT

pytestmark = pytest.mark.slow

# Debian 12 has no scikit-build-core; `./dev test` fetches it to here if it can.
PIP_BACKEND = PROJECT / "build/pip-backend"
UNOPTIMISED = "None"
SHARED_FILES = ["madbench/test.schema.json", "man/man1/madbench.1", "doc/madbench/LICENSE",
                "doc/madbench/docs/tests.md", "bash-completion/completions/madbench"]


def output_of(*argv, **keywords):
    return subprocess.run(argv, check=True, text=True, stdout=subprocess.PIPE, **keywords).stdout


@pytest.fixture
def sources(tmp_path):
    return shutil.copytree(PROJECT, tmp_path / "sources",
                           ignore=shutil.ignore_patterns(".git", "build", "__pycache__"))


def check_installation(ws, prefix, packages, python=sys.executable):
    """Runs a sweep with the program, and another with the Python package."""
    shutil.copytree(PROJECT / "examples/hello", ws.root, dirs_exist_ok=True)
    ws.env["PYTHONPATH"] = str(packages)
    output_of(prefix / "bin/madbench", "run", "tests/compress.yml", "--site", "laptop",
              cwd=ws.root, env=ws.env)
    assert [row["n_successful"] for row in ws.runs("compress")[0].summary()] == ["5"] * 4
    ws.define("args: {n: [1, 2]}")
    script = ("from madbench import MadBench, program;"
              "print(program.find_program(), MadBench().run('tests/t.yml').n_successful)")
    said = output_of(python, "-Bc", script, cwd=ws.root, env=ws.env)
    assert said == f"{prefix}/bin/madbench 2\n"
    assert [name for name in SHARED_FILES if not (prefix / "share" / name).is_file()] == []


def test_cmake_installs_into_a_prefix_of_ones_own(ws, sources, tmp_path):
    prefix = tmp_path / "my prefix"
    output_of("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_INSTALL_PREFIX={prefix}",
              f"-DCMAKE_BUILD_TYPE={UNOPTIMISED}", cwd=sources)
    output_of("cmake", "--build", "build", cwd=sources)
    output_of("cmake", "--install", "build", cwd=sources)
    installed = (sources / "build/install_manifest.txt").read_text().splitlines()
    assert [path for path in installed if not path.startswith(f"{prefix}/")] == []
    shutil.rmtree(sources)
    check_installation(ws, prefix, *prefix.glob("lib/python3*/site-packages"))
    assert (prefix / "share/zsh/site-functions/_madbench").is_file()
    assert (prefix / "libexec/madbench/madbench-slurm").is_file()


def pack(generator, folder):
    output_of("cpack", "-G", generator, "--config", BUILD / "CPackConfig.cmake", "-B", folder,
              umask=0o077)
    return folder


def test_the_tarball_runs_wherever_it_is_unpacked(ws, tmp_path):
    [tarball] = pack("TGZ", tmp_path / "packed").glob("*.tar.gz")
    output_of("tar", "-xf", tarball, "-C", tmp_path)
    [prefix] = tmp_path.glob("madbench-*")
    check_installation(ws, prefix, *prefix.glob("lib/python3*/site-packages"))
    assert "slurm" not in output_of("ldd", prefix / "bin/madbench")


def related(package, field):
    return [item.split()[0] for item in output_of("dpkg-deb", "-f", package, field).split(",")
            if item.strip()]


def test_the_debian_packages_bring_slurm_only_to_those_who_ask(ws, cluster, tmp_path):
    packed, root = pack("DEB", tmp_path / "packed"), tmp_path / "root"
    [main], [slurm] = packed.glob("madbench_*.deb"), packed.glob("madbench-slurm_*.deb")
    pulled_in = " ".join(related(main, "Depends") + related(main, "Recommends"))
    for library in ("libc6", "libglib2.0", "libyaml", "libcjson", "libhwloc", "libarchive"):
        assert library in pulled_in
    assert "slurm" not in pulled_in and "madbench-slurm" in related(main, "Suggests")
    assert {"madbench", "slurm-client"} < set(related(slurm, "Depends"))
    assert any(name.startswith("libslurm") for name in related(slurm, "Depends"))
    assert "------" not in output_of("dpkg", "-c", main)

    output_of("dpkg", "-x", main, root)
    assert os.listdir(root) == ["usr"] and not list(root.rglob("madbench-slurm"))
    assert (root / "usr/share/zsh/vendor-completions/_madbench").is_file()
    check_installation(ws, root / "usr", root / "usr/lib/python3/dist-packages")

    output_of("dpkg", "-x", slurm, root)
    job = json.loads(output_of(root / "usr/bin/madbench", "run", "tests/t.yml", "--json",
                               *ws.options, cwd=ws.root, env=ws.env))
    assert job["job_id"] and job["n_successful"] == 2


def commit(sources):
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Everything"]):
        output_of("git", "-c", "user.name=test", "-c", "user.email=", *words, cwd=sources,
                  env={**os.environ, "GIT_CONFIG_GLOBAL": os.devnull})


@pytest.mark.skipif(not PIP_BACKEND.is_dir() and not importlib.util.find_spec("scikit_build_core"),
                    reason=f"scikit-build-core is neither installed nor in {PIP_BACKEND}")
@pytest.mark.parametrize("requirement", ids=["folder", "git"], argvalues=[
    ".[plot]", "madbench[plot] @ git+file://localhost{sources}"])
def test_pip_installs_the_program_and_the_package(ws, sources, tmp_path, requirement):
    venv = tmp_path / "venv"
    python = venv / "bin/python"
    commit(sources)
    # The system's pip, plotly and pandas stand in for an index.
    output_of(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", venv)
    said = output_of(python, "-m", "pip", "--isolated", "install", "--no-index", "--no-cache-dir",
                     "--no-build-isolation", requirement.format(sources=sources), cwd=sources,
                     env={**ws.env, "PYTHONPATH": str(PIP_BACKEND),
                          "SKBUILD_CMAKE_BUILD_TYPE": UNOPTIMISED})
    assert "satisfied: plotly" in said and "satisfied: pandas" in said
    assert "installed madbench-" + ws.madbench("--version").stdout.split()[1] in said
    shutil.rmtree(sources)
    check_installation(ws, venv, "", python)

    ws.define("args: {}\nplot: mine")
    ws.write("plots/mine.py", """
        import sys
        import madbench
        def plot(result_path):
            return {"data": [], "layout": {"title": f"{madbench.__name__} in {sys.prefix[-4:]}"}}
        """)
    output_of(venv / "bin/madbench", "plot", "tests/t.yml", "-o", "report.html", cwd=ws.root,
              env=ws.env)
    assert "madbench in venv" in (ws.root / "report.html").read_text()

    output_of(python, "-m", "pip", "--isolated", "uninstall", "-y", "madbench", env=ws.env)
    assert [path for path in venv.rglob("*madbench*") if path.is_file()] == []
