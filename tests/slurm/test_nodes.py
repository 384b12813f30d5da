"""Several nodes, packed steps, and nodes that differ."""
import pytest

from workspace import CPUS

SLOTS = min(2, len(CPUS))


@pytest.mark.parametrize("launch", ["step", "packed"])
def test_every_slot_of_every_node_is_kept_full_and_no_more(ws, cluster, launch):
    ws.define("args: {}\nrepeat: 12\ntimeout: 60\nresources: {cores: 1}", f"""
        slot=$SLURMD_NODENAME-$MADBENCH_CPUS
        mkdir "$ROOT/busy-$slot" || exit 9
        touch "$ROOT/seen-$slot"
        until [ "$(ls "$ROOT" | grep -c ^seen-)" = {2 * SLOTS} ]; do sleep 0.02; done
        rmdir "$ROOT/busy-$slot"
        """)
    run = ws.run("--nodes", "2", "-j", str(SLOTS), "--launch", launch)
    rows = run.measurements()
    assert len({row["slurm_step"] for row in rows}) == (12 if launch == "step" else 2 * SLOTS)
    assert {row["node"] for row in rows} == {"n1", "n2"}
    assert [(node["name"], "cpu_arch" in node["hardware"]) for node in run.record()["nodes"]] == [
        ("n1", True), ("n2", True)]


@pytest.mark.parametrize("launch", ["step", "packed"])
def test_arguments_and_outputs_that_slurm_relays_in_many_pieces_arrive_whole(ws, cluster, launch):
    texts = ["".join(f"w{n}" for n in range(count)) for count in (1, 300, 5000)]
    ws.define(f"args: {{text: {texts}}}\noutputs: [echo]\nrepeat: 4",
              r"""printf '\n\n{"echo":\n"%s"}\n\n' "$1" >"$MADBENCH_OUTPUT_FILE" """)
    run = ws.run("--launch", launch)
    assert sorted(run.column("echo")) == sorted(texts * 4)
    assert "lost" not in run.stderr


@pytest.mark.cluster(extra="MaxStepCount=20")
def test_a_sweep_beyond_the_step_limit_is_packed_with_a_notice(ws, cluster):
    ws.define("args: {}\nrepeat: 30")
    run = ws.run()
    assert "--launch packed" in run.stderr and "MaxStepCount" in run.stderr
    assert len({row["slurm_step"] for row in run.measurements()}) == 1


@pytest.mark.cluster(nodes=3)
def test_unequal_nodes_never_enter_one_mean_unless_forced(ws, cluster):
    ws.program("bin/nvidia-smi", '[ "$SLURMD_NODENAME" != n1 ] || echo "0, Odd, 100"')
    ws.define("args: {}\nrepeat: 6")
    run = ws.run("--nodes", "3")
    assert {row["node"] for row in run.measurements()} == {"n2", "n3"}
    assert "node n1 is left out" in run.stderr and "--constraint rack2" in run.stderr
    assert "Odd" in run.record()["nodes"][2]["left_out"]
    forced = ws.run("--nodes", "3", "--force")
    assert {row["node"] for row in forced.measurements()} == {"n1", "n2", "n3"}


@pytest.mark.skipif(len(CPUS) < 2, reason="this machine has a single CPU")
def test_unequal_shares_of_equal_nodes_are_not_mixed_either(ws, cluster):
    cluster.allocate("--nodelist=n2", "--ntasks=1", "--mem=100")
    ws.env["SLURM_JOB_ID"] = cluster.allocate("--nodes=2", f"--ntasks={2 * len(CPUS) - 1}",
                                              "--mem=100")
    ws.define("args: {}\nrepeat: 4")
    run = ws.run()
    assert {row["node"] for row in run.measurements()} == {"n1"}
    assert "share of CPUs" in run.stderr


def test_what_a_task_prolog_prints_does_not_disturb_the_outcomes(ws, request):
    prolog = ws.program("prolog", "echo 'print Welcome to the cluster'")
    request.applymarker(pytest.mark.cluster(extra=f"TaskProlog={prolog}"))
    request.getfixturevalue("cluster")
    ws.define("args: {}\noutputs: [x]", """echo '{"x": 1}' >"$MADBENCH_OUTPUT_FILE" """)
    assert ws.run().column("x") == ["1"]
