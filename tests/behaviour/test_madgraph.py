"""Process generation: with a stand-in that can fail in each way, and with MadGraph itself."""
import hashlib

import pytest

from real_madgraph import with_madgraph
from workspace import PROJECT, Run, Workspace

STAND_IN = """
    echo "$PWD" >>"$ROOT/generations"
    read -r _ _ folder < <(grep ^output "$1")
    case $(grep -o 'fault .*' "$1") in
    "fault status") mkdir "$folder"; exit 1 ;;
    "fault words") mkdir "$folder"; echo 'Command "x" interrupted with error:' >&2 ;;
    "fault silence") ;;
    *) mkdir "$folder"; echo "made $folder" ;;
    esac
    """


def generations(ws):
    return len((ws.root / "generations").read_text().splitlines())


def test_each_card_is_generated_once_per_version_and_kept(anywhere):
    ws = anywhere
    card = ws.write("a/x.dat", "output standalone one\n")
    ws.write("b/x.dat", "output standalone two\n")
    for version in "vw":
        ws.program(f"MadGraph/{version}/bin/mg5_aMC", STAND_IN)
    ws.define("args: {}\nmg_version: [v, w]\nproc_cards: [a/x.dat, b/x.dat]\nrepeat: 2",
              'test -d "$MADBENCH_PROCESSES/one" -a -d "$MADBENCH_PROCESSES/two"')
    run = ws.run()
    logs = run.logs / "try_0/w/proc_gen"
    assert generations(ws) == 4
    assert (logs / "x.stdout.log").read_text() == "made one\n"
    assert (logs / "x.2.stdout.log").read_text() == "made two\n"
    assert (logs / "x.card").read_bytes() == card.read_bytes()
    assert run.record()["proc_cards_sha256"]["a/x.dat"] == hashlib.sha256(
        card.read_bytes()).hexdigest()


@pytest.mark.parametrize("fault", ["status", "words", "silence"])
def test_a_failed_generation_blocks_its_version_until_it_is_mended(ws, fault):
    ws.program("MadGraph/v/bin/mg5_aMC", STAND_IN)
    ws.write("first.dat", "output standalone one\n")
    ws.write("second.dat", "output standalone two\n")
    ws.define("args: {}\nmg_version: v\nproc_cards: [first.dat, second.dat]", "exit 1")
    run = ws.run(status=1)
    ws.write("first.dat", f"# fault {fault}\noutput standalone one\n")
    ws.madbench("retry", run, status=1)
    assert (run.column("exit_code", 1), run.column("wall_time", 1)) == (["-3"], ["0.0"])
    assert run.measurements(1)[0]["status"] == "blocked" and generations(ws) == 3
    ws.write("first.dat", "output standalone one\n")
    ws.program("scripts/s.sh", "true")
    ws.madbench("retry", run)


def test_a_missing_madgraph_or_card_gives_minus_three_for_that_version_alone(ws):
    ws.program("MadGraph/here/bin/mg5_aMC", STAND_IN)
    card = ws.write("card.dat", "output standalone one\n")
    ws.define("args: {}\nmg_version: [absent, here, none]\nproc_cards: [card.dat]")
    assert "MadGraph/absent/bin/mg5_aMC" in ws.madbench("run", "tests/t.yml", "--dry-run").stderr
    assert ws.run(status=1).column("exit_code") == ["-3", "0", "-3"]
    card.unlink()
    run = ws.run(status=1)
    assert run.column("exit_code") == ["-3"] * 3 and "card.dat does not exist" in run.stderr


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["local", "slurm"])
def test_real_madgraph_gives_the_known_matrix_elements(ws, shared_data, request, backend):
    with_madgraph(ws, shared_data / "madgraph")
    if backend == "slurm":
        request.getfixturevalue("cluster")
    run = Run(ws, ws.json("run", "tests/matrix_element.yml", *ws.options)["run_dir"])
    known = {"eemumu": 0.006658438366295044, "ggtt": 0.5926261009035223}
    assert [float(row["me"]) for row in run.rows()] == pytest.approx(
        [known[row["process"]] for row in run.rows()], rel=1e-12)
    assert len(run.rows()) == 8


@pytest.mark.slow
def test_real_madgraph_with_an_unknown_particle_gives_minus_three(ws):
    with_madgraph(ws)
    ws.write("card.dat", "generate e+ e- > unicorn mu-\noutput standalone x\n")
    ws.define("args: {}\nmg_version: v3.5.7\nproc_cards: [card.dat]")
    run = ws.run(status=1)
    assert run.column("exit_code") == ["-3"] and "unicorn" in run.stderr


@pytest.mark.slow
def test_real_madgraph_below_a_path_with_a_space_fails_with_that_cause(tmp_path):
    ws = Workspace(tmp_path / "my workspace")
    with_madgraph(ws, PROJECT / "examples/madgraph")
    message = ws.madbench("run", "tests/build_and_evaluate.yml", status=1).stderr
    assert "path with a space" in message


@pytest.mark.slow
def test_the_madgraph_example_runs(ws):
    with_madgraph(ws, PROJECT / "examples/madgraph")
    run = Run(ws, ws.json("run", "tests/build_and_evaluate.yml")["run_dir"])
    assert float(run.summary()[3]["matrix_element_mean"]) == pytest.approx(0.5926261009035223)
