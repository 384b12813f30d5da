#!/usr/bin/env python3
"""A private Slurm cluster of real daemons, with all its state in one temporary folder.

    tests/support/cluster.py [COMMAND...]

starts one, runs the command (by default a shell) with SLURM_CONF set, and stops it again.
"""
import getpass
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PATH = os.environ["PATH"] + ":/usr/sbin"

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={port}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={dir}/munge.socket,cred_expire=5
CommunicationParameters={communication}
StateSaveLocation={dir}/state
SlurmdSpoolDir={dir}/spool/%n
SlurmctldPidFile={dir}/controller.pid
SlurmdPidFile={dir}/%n.pid
SlurmctldLogFile={dir}/controller.log
SlurmdLogFile={dir}/%n.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
KillWait=5
GresTypes=gpu
{extra}
{nodes}
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
PartitionName=short Nodes=ALL MaxTime=1 State=UP
"""

NODE = ("NodeName=n{number} NodeHostname={host} NodeAddr={address} Port={port} {shape} "
        "RealMemory=4000 Gres=gpu:2 Features=any,rack{number}")


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.02)
    return result


def is_free(port):
    with socket.socket() as probe:
        try:
            probe.bind(("", port))
        except OSError:
            return False
    return True


def free_ports(count):
    """Consecutive ports below those that the kernel hands out by itself."""
    while True:
        first = random.SystemRandom().randrange(10000, 32000, 10)
        if all(is_free(port) for port in range(first, first + count)):
            return first


class Cluster:
    def __init__(self, nodes=2, extra=""):
        self.dir = Path(tempfile.mkdtemp(prefix="slurm-"))
        self.conf = self.dir / "slurm.conf"
        self.names = [f"n{number}" for number in range(1, nodes + 1)]
        self.daemons = {}
        self.env = {name: value for name, value in os.environ.items()
                    if not name.startswith(("SLURM", "SBATCH", "SRUN", "SALLOC"))}
        self.env.update(SLURM_CONF=str(self.conf), PATH=PATH)
        self.extra = extra

    def __enter__(self):
        try:
            self._configure()
            self._start("munged", "munged", "--foreground", "--force", "--origin=127.0.0.1",
                        *(f"--{option}={self.dir}/munge.{option}"
                          for option in ("socket", "key-file", "pid-file", "seed-file")))
            wait_until((self.dir / "munge.socket").exists, "munged")
            self._start("controller", "slurmctld", "-D", "-c", "-i")
            wait_until(lambda: "UP" in self.run("scontrol", "ping", check=False), "slurmctld")
            for name in self.names:
                self.start_node(name)
            wait_until(lambda: self.run("sinfo", "-hN", "-pmain", "-o%t").split()
                       == ["idle"] * len(self.names), f"idle nodes; see {self.dir}")
        except BaseException:
            self._stop_daemons()
            raise
        return self

    def __exit__(self, *failure):
        self.signal("controller", signal.SIGCONT)
        self.run("scancel", "--user", getpass.getuser(), check=False)
        try:
            wait_until(lambda: not self.run("squeue", "-h", check=False), "jobs to end", 8)
        except TimeoutError:
            pass  # A job on a dead node never finishes completing.
        self._stop_daemons()
        shutil.rmtree(self.dir, ignore_errors=True)

    def _configure(self):
        host = socket.gethostname()
        port = free_ports(len(self.names) + 1)
        # With NoInAddrAny, srun listens only on the host name's address, but its steps answer to
        # 127.0.0.1. Where the two differ it must listen on all; munge guards those ports.
        own_address = socket.gethostbyname(host)
        communication = ["NoInAddrAny"] if own_address == "127.0.0.1" else []
        if own_address.startswith("127."):
            communication.append("NoCtldInAddrAny")
        controller = own_address if own_address.startswith("127.") else "127.0.0.1"
        real = dict(word.split("=") for word in self.run("slurmd", "-C").split())
        shape = (f"Sockets={real['SocketsPerBoard']} CoresPerSocket={real['CoresPerSocket']} "
                 f"ThreadsPerCore={real['ThreadsPerCore']}")
        short_host = host.split(".")[0]
        nodes = [NODE.format(number=number, host=short_host, address="127.0.0.1",
                             port=port + number, shape=shape)
                 for number in range(1, len(self.names) + 1)]
        self.conf.write_text(CONFIGURATION.format(
            host=short_host, address=controller, port=port, user=getpass.getuser(), dir=self.dir,
            communication=",".join(communication), extra=self.extra, nodes="\n".join(nodes)))

        for name in ["state"] + [f"spool/{name}" for name in self.names]:
            (self.dir / name).mkdir(parents=True)
        (self.dir / "gpu0").symlink_to("/dev/null")
        (self.dir / "gpu1").symlink_to("/dev/zero")
        (self.dir / "gres.conf").write_text(
            f"Name=gpu File={self.dir}/gpu[0-1] Flags=nvidia_gpu_env\n")
        # Neither touches the machine's cgroups. Releases before 24.05 cannot go without a plugin.
        release = int(self.run("slurmd", "-V").split()[-1].split(".")[0])
        (self.dir / "cgroup.conf").write_text(
            f"CgroupPlugin={'disabled' if release >= 24 else 'cgroup/v1'}\n")
        (self.dir / "munge.key-file").touch(mode=0o600)
        (self.dir / "munge.key-file").write_bytes(os.urandom(128))

    def _start(self, name, *command):
        with open(self.dir / f"{name}.out", "ab") as output:
            self.daemons[name] = subprocess.Popen(
                command, env=self.env, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                start_new_session=True)

    def _step_daemons(self, node):
        """A slurmstepd outlives its slurmd. Ours are those that have our node's log open."""
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "comm").read_text() == "slurmstepd\n" and any(
                        os.readlink(fd) == f"{self.dir}/{node}.log"
                        for fd in (process / "fd").iterdir()):
                    yield int(process.name)
            except OSError:
                continue

    def _stop_daemons(self):
        for node in self.names:
            self.kill_node(node)
        for daemon in self.daemons.values():
            if daemon.poll() is None:
                kill_tree(daemon.pid)
            daemon.wait()

    def start_node(self, name):
        self._start(name, "slurmd", "-D", "-N", name)

    def signal(self, daemon, number):
        self.daemons[daemon].send_signal(number)

    def kill_node(self, name):
        """As in a power cut: the daemon and everything that runs there."""
        if name in self.daemons:
            self.daemons[name].kill()
            self.daemons[name].wait()
        for pid in list(self._step_daemons(name)):
            kill_tree(pid)

    def run(self, *command, check=True):
        done = subprocess.run([str(word) for word in command], env=self.env, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
        if check and done.returncode != 0:
            raise RuntimeError(f"{command}: {done.stderr}")
        return done.stdout.strip()

    def allocate(self, *options):
        """Returns the id of a running job that does nothing."""
        job = self.run("sbatch", "--parsable", "--output=/dev/null", "--no-kill", *options,
                       "--wrap=exec sleep 3600")
        wait_until(lambda: self.job(job)["JobState"] == "RUNNING", f"job {job} to start")
        return job

    def job(self, job_id):
        words = self.run("scontrol", "--oneliner", "show", "job", job_id).split()
        return dict(word.split("=", 1) for word in words if "=" in word)

    def job_ids(self):
        return self.run("squeue", "-h", "--states=all", "--sort=i", "-o%i").split()


def kill_tree(root):
    found = [root]
    for pid in found:
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            try:
                found += map(int, children.read_text().split())
            except OSError:
                continue
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in found:
            try:
                os.kill(pid, number)
            except ProcessLookupError:
                continue


if __name__ == "__main__":
    with Cluster() as cluster:
        sys.exit(subprocess.call(sys.argv[1:] or [os.environ.get("SHELL", "sh")], env=cluster.env))
