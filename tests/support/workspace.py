"""A temporary workspace in which tests run the real madbench and read what it wrote."""
import csv
import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path

import yaml

from cluster import wait_until

PROJECT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MADBENCH_BUILD", PROJECT / "build/release"))
MADBENCH = BUILD / "bin/madbench"
PROGRAMS = BUILD / "tests"
SHARED_DATA = PROJECT.parent / "shared/data"
CPUS = sorted(os.sched_getaffinity(0))

FOREIGN_VARIABLES = ("SLURM", "SBATCH", "SRUN", "MADBENCH_", "HWLOC_", "CUDA_", "ROCR_", "HIP_")


def read_csv(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def read_yaml(path):
    return yaml.safe_load(Path(path).read_text())


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Run:
    """A run's folder under results/."""

    def __init__(self, workspace, path):
        self.dir = Path(path)
        self.logs = workspace.root / "logs" / self.dir.parent.name / self.dir.name

    def __fspath__(self):
        return str(self.dir)

    def rows(self, number=0):
        path = self.dir / f"try_{number}/results.csv"
        return read_csv(path) if path.exists() else []

    def column(self, name, number=0):
        return [row[name] for row in self.rows(number)]

    def measurements(self, number=0):
        return read_csv(self.dir / f"try_{number}/measurements.csv")

    def summary(self):
        return read_csv(self.dir / "summary.csv")

    def record(self, number=0):
        return read_yaml(self.dir / f"try_{number}/try.yml")

    def failures(self, number=0):
        return read_yaml(self.dir / f"try_{number}/failed.yml")["failures"]

    def tries(self):
        return range(len(list(self.dir.glob("try_*"))))

    def successes(self):
        """Each successful row of every try, so that a duplicate shows."""
        return sorted((row["invocation_id"], row["repetition"]) for number in self.tries()
                      for row in self.rows(number) if row["exit_code"] == "0")

    def stdout(self, invocation=1, repetition=1, number=0):
        return (self.logs / f"try_{number}/invocation_{invocation:03}/{repetition:02}"
                / "stdout.log").read_text()

    def main_log(self, number=0):
        return (self.logs / f"try_{number}/main.log").read_text()


class Workspace:
    def __init__(self, root):
        self.root = root
        self.write("madbench.yml", "")
        self.env = {name: value for name, value in os.environ.items()
                    if not name.startswith(FOREIGN_VARIABLES)}
        # Tools that a test fakes come first. No test reaches a cluster but its own.
        self.env.update(PATH=f"{root}/bin:/usr/bin:/bin", SLURM_CONF=str(root / "no-slurm.conf"),
                        XDG_CONFIG_HOME=str(root / "config"), ROOT=str(root),
                        PROGRAMS=str(PROGRAMS))
        self.options = []
        self.started = []

    def write(self, name, text, mode=0o644):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        path.chmod(mode)
        return path

    def copy_from(self, source):
        """Public data may be read-only, so the copy is made writable and executable."""
        shutil.copytree(source, self.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for path in [self.root, *self.root.rglob("*")]:
            path.chmod(0o755)

    def program(self, name, body):
        return self.write(name, "#!/bin/bash\n" + textwrap.dedent(body), 0o755)

    def define(self, keys="args: {}", script="true"):
        """Writes tests/t.yml, whose own keys start on line 3, and its script."""
        self.program("scripts/s.sh", script)
        return self.write("tests/t.yml", "name: t\nscript: s.sh\n" + textwrap.dedent(keys))

    def start(self, *words, prefix=(), **keywords):
        keywords = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                    "stderr": subprocess.PIPE, "cwd": self.root, **keywords}
        process = subprocess.Popen([*prefix, MADBENCH, *words], env=self.env, text=True,
                                   errors="replace", start_new_session=True, **keywords)
        self.started.append(process)
        return process

    def madbench(self, *words, status=0, input=None, **keywords):
        if input is not None:
            keywords["stdin"] = subprocess.PIPE
        process = self.start(*words, **keywords)
        out, err = process.communicate(input, timeout=200)
        assert process.returncode == status, f"{out}\n{err}"
        return subprocess.CompletedProcess(words, status, out, err)

    def json(self, *words, **keywords):
        return json.loads(self.madbench(*words, "--json", **keywords).stdout)

    def run(self, *words, **keywords):
        done = self.madbench("run", "tests/t.yml", "--json", *self.options, *words, **keywords)
        run = Run(self, json.loads(done.stdout)["run_dir"])
        run.state, run.stderr = json.loads(done.stdout), done.stderr
        return run

    def runs(self, name="t"):
        return [Run(self, path) for path in sorted(self.root.glob(f"results/{name}/*"))]

    def refusal(self, *words, **keywords):
        """The message of a run that must be refused without creating anything."""
        done = self.madbench("run", "tests/t.yml", *self.options, *words, status=2, **keywords)
        assert not list(self.root.glob("results/*")) + list(self.root.glob("scratch/*"))
        return done.stderr

    def await_file(self, name, seconds=60):
        path = self.root / name
        wait_until(lambda: path.exists() and path.read_text().endswith("\n"), name, seconds)
        return path.read_text()

    def use(self, cluster):
        self.env["SLURM_CONF"] = str(cluster.conf)
        self.options = ["--backend", "slurm"]

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()
