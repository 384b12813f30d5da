"""What the CUDA runtime makes of the GPUs that madbench assigns. Needs an idle NVIDIA GPU."""
import os
import shutil
import subprocess

import pytest

TOOLS = [shutil.which("nvidia-smi"), shutil.which("nvcc")]

pytestmark = pytest.mark.skipif(not all(TOOLS), reason="needs an NVIDIA GPU and nvcc")

# usage: user GPU_MB HOST_MB SECONDS
CUDA_USER = r"""
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

__global__ void answer(int *value) { *value = 42; }

int main(int, char **argv)
{
    int n = 0, value = 0, *on_gpu;
    size_t host_bytes = atol(argv[2]) << 20;
    char bus[32] = "", *pinned;

    if (cudaGetDeviceCount(&n) != cudaSuccess)
        n = 0;
    if (n) {
        if (cudaMalloc(&on_gpu, atol(argv[1]) << 20) || cudaMallocHost(&pinned, host_bytes))
            return 1;
        memset(pinned, 1, host_bytes);
        answer<<<1, 1>>>(on_gpu);
        cudaMemcpy(&value, on_gpu, sizeof value, cudaMemcpyDeviceToHost);
        cudaDeviceGetPCIBusId(bus, sizeof bus, 0);
    }
    printf("{\"n\": %d, \"value\": %d, \"bus\": \"%s\"}\n", n, value, bus);
    fflush(stdout);
    sleep(atoi(argv[3]));
}
"""


def ask(*fields):
    """What nvidia-smi says of the first GPU."""
    return subprocess.check_output(
        ["nvidia-smi", "--id=0", f"--query-gpu={','.join(fields)}",
         "--format=csv,noheader,nounits"], text=True).strip().split(", ")


@pytest.fixture(scope="module")
def cuda_user(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuda")
    (folder / "user.cu").write_text(CUDA_USER)
    subprocess.run(["nvcc", "-arch=native", "user.cu", "-o", "user"], cwd=folder, check=True)
    return folder / "user"


@pytest.fixture
def ws(ws, cuda_user):
    ws.env["PATH"] = os.pathsep.join([*map(os.path.dirname, TOOLS), ws.env["PATH"]])
    ws.env["CUDA_USER"] = str(cuda_user)
    return ws


def define(ws, keys, args="gpu_mb: 1, host_mb: 1, seconds: 0"):
    ws.define(f"outputs: [n, value, bus]\nstats: []\nargs: {{{args}}}\n{keys}",
              '"$CUDA_USER" "$@" | tee "$ROOT/said" >"$MADBENCH_OUTPUT_FILE"; exit $PIPESTATUS')


def test_the_record_holds_what_the_driver_reports(ws):
    name, memory, driver, capability = ask("name", "memory.total", "driver_version", "compute_cap")
    define(ws, "")
    record = ws.run().record()
    assert record["hardware"]["gpus"][0] == {
        "vendor": "nvidia", "index": 0, "name": name, "memory_mb": int(memory),
        "driver_version": driver, "compute_cap": capability}
    assert record["software"]["nvcc"]["version"] in subprocess.getoutput("nvcc --version")


@pytest.mark.parametrize("mask", ["unset", "index", "uuid", "short uuid"])
def test_a_kernel_runs_on_the_assigned_gpu(ws, mask):
    uuid, bus = ask("uuid", "pci.bus_id")
    token = {"uuid": uuid, "short uuid": uuid[:12]}.get(mask, "0")
    if mask != "unset":
        ws.env["CUDA_VISIBLE_DEVICES"] = token
    define(ws, "resources: {gpus: 1, cores: 1}")
    run = ws.run()
    (row,) = run.rows()
    assert (row["n"], row["value"]) == ("1", "42")
    assert row["bus"] and bus.upper().endswith(row["bus"].upper())
    assert run.measurements()[0]["gpus"] == token


def test_no_gpus_hides_them_from_cuda(ws):
    define(ws, "resources: {gpus: 0}")
    assert ws.run().column("n") == ["0"]


def test_more_gpus_than_there_are_is_refused(ws):
    count = int(ask("count")[0])
    define(ws, f"resources: {{gpus: {count + 1}}}")
    assert f" {count} available" in ws.refusal()


def test_the_memory_limit_counts_the_host_and_not_the_gpu(ws):
    define(ws, "resources: {gpus: 1, memory: 1G}", "gpu_mb: 2048, host_mb: [1, 2048], seconds: 1")
    assert [row["status"] for row in ws.run(status=1).measurements()] == ["finished", "memout"]


def test_a_timeout_frees_the_gpu_for_the_next_repetition(ws):
    most = int(ask("memory.free")[0]) * 2 // 3
    define(ws, "resources: {gpus: 1}\ntimeout: 8", f"gpu_mb: {most}, host_mb: 1, seconds: [99, 0]")
    run = ws.run(status=1)
    assert [row["status"] for row in run.measurements()] == ["timeout", "finished"]
    assert run.column("value")[1] == "42"
