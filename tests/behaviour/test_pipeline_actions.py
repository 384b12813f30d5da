"""The madgraph/cards and madgraph/process actions, with a stand-in and with MadGraph itself."""
import json
import os
from pathlib import Path

import pytest

from pipelines import PipelineRun, define, run_pipeline
from real_madgraph import with_madgraph
from workspace import PROJECT

GENERATES = """
    matrix:
      mg_version: [v3.5.7]
      p: {from: {json: c.json, field: all}}
    steps:
      - id: cards
        action: madgraph/cards
        with:
          process: ${{ matrix.p }}
          proc_card_preamble: [" set gauge unitary "]
          default_launch: {iseed: 7, nevents: 100}
      - id: gen
        action: madgraph/process
        with: {proc_card: "${{ steps.cards.artifacts.proc_card }}"}
        cache: true
    """
STAND_IN = """
    read -r _ folder < <(grep ^output "$1")
    case $folder in
    status) mkdir "$folder"; exit 1 ;;
    words) mkdir "$folder"; echo 'Command "x" interrupted with error:' >&2 ;;
    silence) ;;
    *) mkdir "${folder##* }" ;;
    esac
    """


def generate(ws, *processes, status=0):
    ws.write("c.json", json.dumps({"all": processes}))
    define(ws, GENERATES)
    return run_pipeline(ws, status=status)


def use_stand_in(ws):
    ws.program("MadGraph/v3.5.7/bin/mg5_aMC", STAND_IN)


@pytest.fixture
def madgraph(ws):
    with_madgraph(ws, PROJECT / "examples/madgraph")


def test_cards_are_written_and_madgraph_runs_in_the_process_workspace(anywhere):
    use_stand_in(anywhere)
    run = generate(
        anywhere,
        {"id": "mumu", "process": ["e+ e- > mu+ mu-"], "launch": {"on": True, "nevents": 500}},
        {"id": "tops", "model": "sm", "process": ["g g > t t~", " u u~ > t t~"],
         "output": "standalone", "proc_card_preamble": []})
    cards = [{name: Path(card["path"]).read_text() for name, card in entry["artifacts"].items()}
             for entry in run.executions("cards")]
    assert cards == [
        {"proc_card": "set gauge unitary\ngenerate e+ e- > mu+ mu-\noutput mumu\n",
         "launch_card": "set iseed 7\nset nevents 500\nset on True\n"},
        {"proc_card": "import model sm\ngenerate g g > t t~\nadd process u u~ > t t~\n"
                      "output standalone tops\n",
         "launch_card": "set iseed 7\nset nevents 100\n"}]
    made = run.executions("gen")[1]
    assert made["artifacts"]["process_workspace"]["path"] == made["workdir"] + "/process_workspace"
    assert os.listdir(made["workdir"] + "/process_workspace") == ["tops"]


@pytest.mark.parametrize("process, message", [
    ({"id": "a b", "process": ["x"]}, "the process's id must"),
    ({"id": "a"}, "lacks 'process'"),
    ({"id": "a", "process": [" "]}, "blank item"),
    ({"id": "a", "process": ["Add  Process x"]}, "the action adds them"),
    ({"id": "a", "process": ["x"], "launch": {"k": [1]}}, "must be one value"),
])
def test_a_bad_process_fails_alone(ws, process, message):
    use_stand_in(ws)
    run = generate(ws, process, {"id": "good", "process": ["x"]}, status=1)
    assert run.cells("gen", "status") == ["blocked", "success"] and message in run.stderr


def test_a_failed_generation_fails_even_with_status_zero_and_is_not_cached(ws):
    use_stand_in(ws)
    processes = [{"id": name, "process": ["x"]} for name in ("status", "words", "silence", "good")]
    generate(ws, *processes, status=1)
    run = generate(ws, *processes, status=1)
    assert run.cells("gen", "exit_code") == ["1", "-3", "-3", "0"]
    assert run.cells("gen", "cache") == ["miss", "miss", "miss", "hit"]


def test_a_new_madgraph_that_writes_its_settings_as_it_first_runs_is_cached_at_once(ws):
    settings = ws.write("MadGraph/v3.5.7/Template/LO/Source/make_opts", "as shipped")
    ws.program("MadGraph/v3.5.7/bin/mg5_aMC", f"    echo adjusted >{settings}" + STAND_IN)
    runs = [generate(ws, {"id": "a", "process": ["x"]}) for _ in range(2)]
    assert [run.cells("gen", "cache") for run in runs] == [["miss"], ["hit"]]


def test_a_missing_madgraph_fails_its_executions_until_it_is_there(ws):
    run = generate(ws, {"id": "a", "process": ["x"]}, status=1)
    assert run.cells("gen", "exit_code") == ["-3"] and "bin/mg5_aMC" in run.stderr
    use_stand_in(ws)
    ws.madbench("retry", run)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["local", "slurm"])
def test_the_example_gives_the_known_matrix_elements_and_then_hits(ws, madgraph, request, backend):
    known = {"eemumu": 0.006658438366295044, "ggtt": 0.5926261009035223}
    if backend == "slurm":
        request.getfixturevalue("cluster")
    for use in ("miss", "hit"):
        run = PipelineRun(ws, ws.json("run", "tests/pipeline.yml", *ws.options)["run_dir"])
        assert run.cells("generate", "cache") + run.cells("compile", "cache") == [use] * 6
        assert [float(cell) for cell in run.cells("measure", "matrix_element")] == pytest.approx(
            [known[name] for name in ("eemumu", "eemumu", "ggtt", "ggtt") * 3], rel=1e-12)


@pytest.mark.slow
def test_real_madgraph_with_an_unknown_particle_fails(ws, madgraph):
    run = generate(ws, {"id": "x", "process": ["e+ e- > unicorn mu-"]}, status=1)
    assert run.cells("gen", "exit_code") == ["-3"] and "unicorn" in run.stderr
    assert not (ws.root / "scratch/.madbench-cache").exists()
