"""What a repetition is really bound to, and which GPUs it sees."""
import json

import pytest

from workspace import CPUS

REPORT = """
    printf '{"mask": "%s", "told": "%s", "n": "%s", "policy": "%s", "gpus": "%s", "cuda": "%s"}' \\
        "$(sed -n 's/^Cpus_allowed_list:\\s*//p' /proc/self/status)" "${MADBENCH_CPUS-unset}" \\
        "$(nproc)/${MADBENCH_NCPUS-unset}" "$(cut -d' ' -f2 /proc/self/numa_maps | head -n 1)" \\
        "${MADBENCH_GPUS-unset}" "${CUDA_VISIBLE_DEVICES-unset}" >"$MADBENCH_OUTPUT_FILE"
    """
OUTPUTS = "outputs: [mask, told, n, policy, gpus, cuda]\nstats: []\n"
# Each of two repetitions waits for the other, so the test hangs unless they run at once.
MEET = 'touch "$ROOT/in$1"; until [ -e "$ROOT/in1" -a -e "$ROOT/in2" ]; do sleep 0.02; done\n'

NVIDIA_SMI = r"""
    [ "$1" != -L ] || exec cat "$ROOT/listing"
    [[ $1 != *"${UNKNOWN_FIELD:-none}"* ]] || { echo 'Field is not valid'; exit 2; }
    for ((i = 0; i < ${N_GPUS:-8}; i++)); do
        sed "s/.*=//; s/index/$i/; s/name/Card X/; s/memory.total/${MEMORY:-81920}/
             s/driver_version/550.54/; s/compute_cap/8.0/; s/uuid/GPU-${i}abc-def/
             s/pci.bus_id/$(sed -n "$((i + 1))p" "$ROOT/addresses" 2>/dev/null)/; s/,/, /g" <<<"$1"
    done
    """


@pytest.fixture
def two_cores(ws):
    ws.define()
    if "only 1 available" in ws.refusal("--dry-run", "-j", "4000"):
        pytest.skip("this machine has a single core")


def test_swept_cores_are_what_the_script_gets(anywhere, two_cores):
    anywhere.define(OUTPUTS + "args: {c: [1, 2, 1]}\nresources: {cores: {c}}", REPORT)
    run = anywhere.run()
    assert run.column("n") == ["1/1", "2/2", "1/1"]
    assert run.column("mask") == run.column("told") == [row["cpus"] for row in run.measurements()]
    assert all(policy.startswith("bind:") for policy in run.column("policy"))


def test_without_cores_a_repetition_has_the_whole_node_and_every_gpu(anywhere):
    anywhere.env["MADBENCH_CPUS"] = "stale"
    anywhere.define(OUTPUTS + "args: {}", REPORT)
    row = anywhere.run().rows()[0]
    assert (row["n"], row["told"], row["policy"], row["cuda"], row["gpus"]) == (
        f"{len(CPUS)}/unset", "unset", "default", "0,1", "unset")


def test_jobs_run_at_once_on_disjoint_cores_and_gpus(anywhere, two_cores):
    anywhere.define(OUTPUTS + "args: {i: [1, 2]}\nresources: {cores: 1, gpus: 1}\ntimeout: 60",
                    MEET + REPORT)
    run = anywhere.run("-j", "2")
    assert len(set(run.column("mask"))) == 2
    assert sorted(run.column("cuda")) == sorted(run.column("gpus")) == ["0", "1"]
    assert [row["gpus"] for row in run.measurements()] == run.column("gpus")


def test_swept_gpus_under_jobs_run_as_many_at_once_as_fit(anywhere):
    anywhere.define(OUTPUTS + "args: {i: [1, 2, 3, 4], g: [1, 1, 2, 0]}\nzip: [i, g]\n"
                    "resources: {gpus: '{g}'}\ntimeout: 60", MEET + """
        for gpu in ${MADBENCH_GPUS//,/ }; do mkdir "$ROOT/using$gpu" || exit 9; done
        sleep 0.2
        for gpu in ${MADBENCH_GPUS//,/ }; do rmdir "$ROOT/using$gpu"; done
        """ + REPORT)
    run = anywhere.run("-j", "3", "--no-bind")
    assert sorted(run.column("cuda")) == ["", "0", "0,1", "1"]


def test_an_inherited_mask_is_respected(ws, two_cores):
    last = str(CPUS[-1])
    ws.define(OUTPUTS + "args: {}\nresources: {cores: 2}", REPORT)
    message = ws.refusal(prefix=["taskset", "-c", last])
    assert "asked for 2 physical cores" in message and f"only 1 available (CPUs {last})" in message
    assert "available" in ws.refusal("-c", str(CPUS[0]), prefix=["taskset", "-c", last])
    assert ws.run("--no-bind", prefix=["taskset", "-c", last]).column("told") == ["unset"]
    ws.define(OUTPUTS + "args: {}\nresources: {cores: 1}", REPORT)
    assert ws.run(prefix=["taskset", "-c", last]).column("mask") == [last]


def test_cpu_affinity_confines_a_test_without_cores(anywhere):
    anywhere.define(OUTPUTS + "args: {}", REPORT)
    run = anywhere.run("--cpu-affinity", str(CPUS[-1]))
    assert run.column("mask") == [str(CPUS[-1])]
    assert run.record()["hardware"]["cpu_affinity"] == [CPUS[-1]]


@pytest.mark.parametrize("keys, words, message", [
    ("resources: {cores: 5000}", [], "asked for 5000 physical cores"),
    ("", ["-j", "4000"], "for each of 4000 at once"),
    ("resources: {gpus: 3}", [], "asked for 3 GPUs, but there are 2"),
    ("resources: {gpus: 1}", ["-j", "3", "--no-bind"], "for each of 3 at once"),
])
def test_nothing_is_oversubscribed(anywhere, keys, words, message):
    anywhere.define("args: {}\n" + keys)
    assert message in anywhere.refusal(*words)


def visible(ws, jobs=2):
    ws.define(f"args: {{i: {list(range(1, jobs + 1))}}}\nresources: {{gpus: 1}}\ntimeout: 60",
              (MEET if jobs > 1 else "") + "env | grep -E '^(CUDA|ROCR|HIP|GPU)_'")
    run = ws.run("-j", str(jobs), "--no-bind")
    return [dict(line.split("=") for line in run.stdout(n).splitlines())
            for n in range(1, jobs + 1)]


@pytest.mark.parametrize("tokens", [["2", "5"], ["GPU-3abc", "MIG-0f-1e"]])
def test_only_granted_gpus_are_handed_out_under_their_own_tokens(ws, tokens):
    ws.program("bin/nvidia-smi", NVIDIA_SMI)
    ws.env["CUDA_VISIBLE_DEVICES"] = ",".join(tokens)
    assert visible(ws) == [{"CUDA_VISIBLE_DEVICES": token, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
                           for token in tokens]


@pytest.mark.parametrize("mask", ["", "-1", "NoDevFiles"])
def test_an_empty_mask_grants_no_gpu(ws, mask):
    ws.program("bin/nvidia-smi", NVIDIA_SMI)
    ws.env["CUDA_VISIBLE_DEVICES"] = mask
    ws.define("args: {}\nresources: {gpus: 1}")
    assert "there are 0 available" in ws.refusal()


def test_a_split_gpu_is_handed_out_as_its_mig_instances(ws):
    ws.program("bin/nvidia-smi", NVIDIA_SMI)
    ws.env["N_GPUS"] = "2"
    ws.write("listing", """\
        GPU 0: Card X (UUID: GPU-0abc-def)
          MIG 2g.35gb     Device  0: (UUID: MIG-aa)
          MIG 1c.3g.40gb  Device  1: (UUID: MIG-bb)
        GPU 1: Card X (UUID: GPU-1abc-def)
        """)
    assert [env["CUDA_VISIBLE_DEVICES"] for env in visible(ws, 3)] == ["MIG-aa", "MIG-bb", "1"]


@pytest.mark.parametrize("masks", [{"ROCR": "4,5", "HIP": "0,1"}, {"ROCR": "4,5", "HIP": "4,5"},
                                   {"ROCR": "3,4,5", "HIP": "1,2"}, {"HIP": "4,5"}], ids=str)
def test_amd_masks_do_not_stack_to_nothing(ws, masks):
    ws.env.update({f"{name}_VISIBLE_DEVICES": value for name, value in masks.items()})
    assert [[env["ROCR_VISIBLE_DEVICES"].split(",")[int(position)]
             for position in env["HIP_VISIBLE_DEVICES"].split(",")]
            for env in visible(ws)] == [["4"], ["5"]]


@pytest.mark.parametrize("quirk, differences", [
    ({}, {}),
    ({"UNKNOWN_FIELD": "compute_cap"}, {"compute_cap": "absent"}),
    ({"MEMORY": "[N\\/A]"}, {"memory_mb": None}),
], ids=["recent", "old driver", "no memory figure"])
def test_nvidia_gpus_are_recorded(ws, quirk, differences):
    ws.program("bin/nvidia-smi", NVIDIA_SMI)
    ws.env.update(quirk, N_GPUS="1", CUDA_VISIBLE_DEVICES="0")
    ws.define()
    hardware = ws.run().record()["hardware"]
    expected = {"vendor": "nvidia", "index": 0, "name": "Card X", "memory_mb": 81920,
                "driver_version": "550.54", "compute_cap": "8.0", **differences}
    assert hardware["gpus"] == [{key: value for key, value in expected.items()
                                 if value != "absent"}]
    assert hardware["cuda_visible_devices"] == "0"


@pytest.mark.parametrize("tool, answer", [
    ("rocm-smi", {"card0": {"Card Series": "Big", "VRAM Total Memory (B)": "2147484000"},
                  "system": {"Driver version": "6.3"}}),
    ("rocm-smi", {"card0": {"Card series": "N/A", "Card model": "Big",
                            "VRAM Total Memory": "2147484000"},
                  "system": {"Kernel version": "6.3"}}),
    ("amd-smi", {"gpu_data": [{"gpu": 0, "asic": {"market_name": "Big"}, "bus": "N/A",
                               "vram": {"size": {"value": 2048}}, "driver": {"version": "6.3"}}]}),
])
def test_amd_gpus_are_recorded_and_assigned(ws, tool, answer):
    ws.program(f"bin/{tool}", f"echo 'WARNING: something'; echo '{json.dumps(answer)}'")
    assert visible(ws, 1) == [{"ROCR_VISIBLE_DEVICES": "0", "HIP_VISIBLE_DEVICES": "0"}]
    assert ws.runs()[0].record()["hardware"]["gpus"] == [
        {"vendor": "amd", "index": 0, "name": "Big", "memory_mb": 2048, "driver_version": "6.3"}]


def slots(ws, shared_data, machine, resources, jobs):
    ws.env["HWLOC_XMLFILE"] = str(next(shared_data.glob(f"topologies/*{machine}*.xml")))
    ws.define(f"args: {{}}\nresources: {{{resources}}}")
    preview = ws.json("run", "tests/t.yml", "--dry-run", "-j", str(jobs),
                      prefix=["taskset", "-c", str(CPUS[0])])
    return [" ".join([slot["cpus"], slot["numa"], *slot["gpus"]])
            for slot in preview["points"][0]["slots"]]


@pytest.mark.parametrize("machine, resources, expected", [
    ("Epyc", "cores: 8", ["0-7 0", "96-103 1", "8-15 0", "104-111 1"]),
    ("Epyc", "cores: 2, smt: true", ["0-1,192-193 0", "96-97,288-289 1", "8-9,200-201 0"]),
    ("Epyc", "cores: 12", ["0-11 0", "96-107 1", "16-27 0"]),
    ("Epyc", "", ["0-95,192-287 0", "96-191,288-383 1"]),
    ("Epyc", "cores: 100", ["0-99 0-1"]),
    ("RaptorLake", "cores: 3", ["0,2,4 0", "6,8,10 0"]),
    ("RaptorLake", "cores: 4", ["12-15 0", "16-19 0"]),
    ("RaptorLake", "", ["0-5 0", "6-11 0"]),
    ("RaptorLake", "", ["0-19 0"]),
    ("DGX2", "cores: 1, gpus: 4", ["0 0 0 1 2 3", "24 1 8 9 10 11", "1 0 4 5 6 7",
                                   "25 1 12 13 14 15"]),
    ("2n8c2t", "cores: 2, gpus: 1", ["0-1 0 0", "8-9 1 1", "10-11 1 2"]),
    ("2n8c2t", "smt: false", ["0-3 0", "8-11 1", "4-7 0"]),
    ("cgroup2", "cores: 2", ["0-1 0", "4-5 1"]),
])
def test_slots_on_real_machines(ws, shared_data, machine, resources, expected):
    assert slots(ws, shared_data, machine, resources, len(expected)) == expected


def test_a_slots_cores_are_next_to_the_gpu_that_the_vendors_tool_names(ws, shared_data):
    ws.program("bin/nvidia-smi", NVIDIA_SMI)
    ws.write("addresses", "00000000:84:00.0\n00000000:03:00.0\n")
    ws.env.update(N_GPUS="2", CUDA_VISIBLE_DEVICES="GPU-0a")
    assert slots(ws, shared_data, "2n8c2t", "cores: 2, gpus: 1", 1) == ["8-9 1 GPU-0a"]


def test_kinds_of_core_are_never_mixed_and_the_kind_is_shown(ws, shared_data):
    slots(ws, shared_data, "RaptorLake", "cores: 1", 1)
    ws.define("args: {c: [2, 8]}\nresources: {cores: '{c}'}")
    done = ws.madbench("run", "tests/t.yml", "--dry-run", "-j", "2")
    assert "core_kind=fastest" in done.stdout and "fastest [ 0 0 1 1 . . ]" in done.stdout
    assert "slower cores" in done.stderr
    ws.define("args: {}\nresources: {cores: 9}")
    assert "6 + 8" in ws.refusal("--dry-run")


def test_a_real_run_refuses_a_topology_that_is_not_this_systems(ws):
    ws.define()
    ws.env["HWLOC_SYNTHETIC"] = "package:2 core:4 pu:2"
    assert "not this system's" in ws.refusal()
    ws.env["HWLOC_XMLFILE"] = "absent.xml"
    assert "cannot load" in ws.refusal("--dry-run")
