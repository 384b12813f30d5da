"""What a pipeline runs, what its scripts receive, and what it records."""
import hashlib
import json
import os
import tarfile
from pathlib import Path

import pytest

from pipelines import PipelineRun, define, run_pipeline, take_started, without_times
from workspace import CPUS, read_yaml

PRINTS_ARGUMENTS = r'printf "%s\n" "$@"'


@pytest.mark.parametrize("backend", ["local", "slurm"])
def test_the_python_tools_pipeline_gives_its_tables_and_mends(ws, shared_data, request, backend):
    if backend == "slurm":
        request.getfixturevalue("cluster")
    ws.copy_from(shared_data / "python-workspace")
    stored = PipelineRun(ws, next(ws.root.glob("results/pipeline/*")))
    state = ws.json("run", "tests/pipeline.yml", *ws.options, status=1)
    run = PipelineRun(ws, state["run_dir"])
    for name in ("results_build", "results_measure", "summary_measure", "step_timings"):
        for attempt in (None, 0):
            assert without_times(run.table(name, attempt)) == without_times(stored.table(name))
    assert list(run.report()) == list(stored.report())
    for ours, theirs in zip(run.report()["steps"], stored.report()["steps"], strict=True):
        assert list(ours) == list(theirs)
        for key in ("dimensions", "outputs", "blocked_by", "exit_code"):
            assert ours[key] == theirs[key]
        assert ([artifact["sha256"] for artifact in ours["artifacts"].values()]
                == [artifact["sha256"] for artifact in theirs["artifacts"].values()])
    assert (state["n_total"], state["n_successful"], state["n_failed"]) == (11, 8, 3)

    script = ws.root / "scripts/build.sh"
    script.write_text(script.read_text().replace("exit 4", "true"))
    assert ws.json("retry", run)["n_successful"] == 11
    assert run.cells("build", "backend", 1) == ["broken"]
    assert [row["n_successful"] for row in run.table("summary_measure")] == list("202220")
    assert (run.dir / "artifacts/measure/none/02/broken-1.txt").read_text() == "broken 1\n"


def test_steps_run_once_per_value_of_the_dimensions_that_they_use(ws):
    define(ws, """
        matrix: {opt: [O0, O2], n: [1, 2, 2], m: [a, b, b], unused: [x, y], fixed: 5}
        zip: [n, m]
        steps:
          - {id: none, script: s.sh}
          - {id: a, script: s.sh, with: [opt, n]}
          - {id: b, script: s.sh, needs: [a], with: [fixed, m]}
        """, s="true")
    run = run_pipeline(ws)
    assert take_started(ws) == ["none"] + ["a"] * 4 + ["b"] * 4
    assert run.cells("none", "execution_id") == ["none-44136fa355b3"]
    assert run.cells("a", "execution_id")[3] == "a-35cc744dd430"
    assert run.executions("b")[1]["dimensions"] == {"opt": "O0", "n": 2, "m": "b", "fixed": 5}
    assert len(run.report()["matrix_points"]) == 12 and run.report()["zip"] == [["n", "m"]]


def test_ids_and_structured_arguments_are_pythons_json(ws):
    value = {"z": [1, True, None], "a": "é😀\"\n\x7f"}
    typed = json.dumps(value, ensure_ascii=False).replace("\x7f", r"\x7f")
    define(ws, f"matrix: {{v: [{typed}]}}\nsteps: [{{id: a, script: s.sh, with: [v]}}]",
           s='echo "$1"; cat "$MADBENCH_ARGS_FILE"')
    run = run_pipeline(ws)
    canonical = json.dumps({"v": value}, sort_keys=True, separators=(",", ":"))
    assert run.cells("a", "execution_id") == [
        "a-" + hashlib.sha256(canonical.encode()).hexdigest()[:12]]
    assert run.printed("a") == [
        json.dumps(value, separators=(",", ":")) + "\n" + json.dumps({"v": value}, indent=2)]
    assert (run.dir / "report.json").read_text() == json.dumps(run.report(), indent=2)


def test_every_kind_of_reference_reaches_the_script(anywhere):
    ws = anywhere
    source = ws.write("in/cat.json", '{"lo": {"items": [{"id": "mu", "n": {"k": 7}}]}, "run": [1]}')
    ws.write("in/mu.dat", "data")
    define(ws, """
        inputs: [{id: cat, path: in/cat.json}, in/*.dat]
        matrix:
          p: {from: {json: "${{ inputs.cat }}", field: lo.items}}
          typed: [3.10]
        steps:
          - {id: a, script: a.sh, outputs: {x: number}, artifacts: {made: "out/*.bin"}}
          - id: b
            script: b.sh
            with:
              member: ${{ matrix.p.n.k }}
              inside: n${{ matrix.typed }}-${{matrix.p.id}}-${{ steps.a.outputs.x }}
              nested: {list: ["${{ steps.a.outputs.x }}", true]}
              loaded: {from: {json: "${{ inputs.cat }}", field: run}}
              flag: false
              nothing: null
              labelled: ${{ inputs.cat }}
              by_name: {input: "in/${{ matrix.p.id }}.dat"}
              artifact: ${{ steps.a.artifacts.made }}
        """, a="""mkdir out; touch out/1.bin; emit '{"x": 1.50}'""", b=PRINTS_ARGUMENTS)
    run = run_pipeline(ws)
    staged = Path(run.record()["scratch_dir"]) / "staged"
    assert run.printed("b")[0].splitlines() == [
        "7", "n3.10-mu-1.50", '{"list":[1.50,true]}', "[1]", "False", "None",
        f"{staged}/in/cat.json", f"{staged}/in/mu.dat",
        run.executions("a")[0]["workdir"] + "/out/1.bin"]
    assert run.cells("b", "p") == ["mu"]
    digest = hashlib.sha256(source.read_bytes()).hexdigest()
    assert run.report()["matrix_sources"] == {"p": {
        "source": "in/cat.json", "field": "lo.items", "sha256": digest,
        "retained_path": "matrix_inputs/in/cat.json"}}
    assert run.report()["staged_inputs"][0] == {"path": "in/cat.json", "sha256": digest}
    assert (run.dir / "matrix_inputs/in/cat.json").read_bytes() == source.read_bytes()


def test_scripts_get_the_documented_environment_and_no_stdin(ws):
    ws.env["MADBENCH_PROCESSES"] = "stale"
    ws.program("MadGraph/new/bin/madgraph", "true")
    define(ws, "matrix: {mg_version: [none, old, new]}\nsteps: [{id: a, script: s.sh}]",
           s="cat; env | grep -E '^(MADBENCH_|MG_|PWD)'")
    run = run_pipeline(ws, input="typed=ahead\n")
    seen = [dict(line.split("=", 1) for line in text.splitlines()) for text in run.printed("a")]
    scratch, execution = run.record()["scratch_dir"], run.cells("a", "execution_id")[0]
    work = f"{scratch}/steps/a/{execution}/01"
    assert seen[0] == {
        "PWD": work, "MADBENCH_WORKDIR": work, "MADBENCH_INPUTS": f"{scratch}/staged",
        "MADBENCH_OUTPUT_FILE": f"{work}/.madbench_output.json", "MADBENCH_REPETITION": "01",
        "MADBENCH_ARGS_FILE": f"{work}/.madbench_args.json", "MADBENCH_STEP_ID": "a",
        "MADBENCH_EXECUTION_ID": execution, "MG_VERSION": "none", "MG_BIN": ""}
    assert [env["MG_BIN"] for env in seen[1:]] == [
        f"{ws.root}/MadGraph/old/bin/mg5_aMC", f"{ws.root}/MadGraph/new/bin/madgraph"]


def test_what_a_condition_skips_and_cuts_off_is_no_failure(ws):
    define(ws, """
        matrix: {p: [{id: a, n: -1}, {id: b, n: 2}]}
        steps:
          - {id: a, script: s.sh, if: "${{ matrix.p.n > -1 and true }}"}
          - {id: always, script: s.sh}
          - {id: b, script: s.sh, needs: [always, a]}
        """, s="true")
    run = run_pipeline(ws)
    assert run.cells("a", "status") == ["skipped", "success"]
    assert [entry["blocked_by"] for entry in run.executions("b")] == [["a"], []]
    assert run.cells("a", "p")[0] == "{'id': 'a', 'n': -1}"
    assert "Nothing to retry" in ws.madbench("retry", run).stdout


@pytest.mark.parametrize("fault, message", [
    ("exit 7", None),
    ("rm $MADBENCH_OUTPUT_FILE", "was not written"),
    ("emit '{'", "invalid JSON"),
    ("emit '{}'", "lacks the output 'x'"),
    ("""emit '{"x": 1, "y": 2}'""", "has 'y'"),
    ("""emit '{"x": 2.0}'""", "declared as integer"),
    ("""emit '{"x": true}'""", "declared as integer"),
    ("rm -r out", "'out' is missing"),
    ("mv out real; ln -s real out", "is a link"),
    ("ln -s /etc/passwd out/link", "leads out of its artifact"),
    ("ln -s ../../absent out/link", "leads out of its artifact"),
])
def test_one_bad_execution_fails_alone_and_blocks_only_its_own_branch(ws, fault, message):
    define(ws, """
        matrix: {n: [1, 2, 3]}
        steps:
          - {id: a, script: a.sh, with: [n], outputs: {x: integer}, artifacts: {out: out}}
          - {id: b, script: b.sh, needs: [a]}
          - {id: c, script: b.sh, needs: [b]}
        """, a=f"""mkdir out; emit '{{"x": 1}}'; [ $1 != 2 ] || {{ {fault}; }}""", b="true")
    run = run_pipeline(ws, status=1)
    assert run.cells("a", "status") == ["success", "failed", "success"]
    assert run.cells("a", "exit_code")[1] == ("0" if message else "7")
    assert run.cells("a", "x") == ["1", "", "1"]
    assert run.cells("c", "status") == ["success", "blocked", "success"]
    assert run.table("measurements", 0)[1]["status"] == "error"
    assert (message or "exit code 7") in ws.madbench("status", run).stdout


@pytest.mark.parametrize("value, message", [
    ("'${{ matrix.p.file }}'", "'file' is not a member of p"),
    ("{input: '${{ matrix.p.id }}'}", "not among the staged files"),
    ("{input: '${{ matrix.p.way }}'}", "leaves the staged inputs"),
    ("{from: {json: a, field: '${{ matrix.p.id }}'}}", "'b' is not a member of a"),
])
def test_an_argument_that_cannot_be_resolved_fails_its_execution_alone(ws, value, message):
    ws.write("a", '{"a": 1}')
    define(ws, f"""
        inputs: [a]
        matrix: {{p: [{{id: b, way: ../staged/a}}, {{id: a, way: a, file: f}}]}}
        steps: [{{id: s, script: s.sh, with: {{v: {value}}}}}]
        """, s="true")
    run = run_pipeline(ws, status=1)
    assert run.cells("s", "status") == ["failed", "success"] and message in run.stderr


def test_a_statistic_that_is_not_a_number_blanks_its_cells(ws):
    define(ws, "steps: [{id: a, script: s.sh, repeat: 3, outputs: {x: , y: integer, z: string}}]",
           s=r'emit "{\"x\": NaN, \"y\": $((10#$MADBENCH_REPETITION)), \"z\": \"a,\\\"b\"}"')
    run = run_pipeline(ws)
    (summary,) = run.table("summary_a")
    assert list(summary.items())[:5] == [
        ("x_mean", ""), ("x_std", ""), ("y_mean", "2.0"), ("y_std", "1.0"), ("n_successful", "3")]
    assert (run.cells("a", "x")[0], run.cells("a", "z")[0]) == ("nan", 'a,"b')


def test_a_folder_is_published_with_its_links_and_has_the_documented_digest(ws):
    ws.write("outside", "far")
    define(ws, """
        matrix: {mg_version: v1}
        steps:
          - id: a
            script: s.sh
            artifacts:
              tree: {path: t, publish: deep/t}
              open: {path: o, publish: o, allow_external_symlinks: true}
        """, s="""
        mkdir -p t/a t/empty o; echo -n 1 >t/a/b; echo -n 2 >t/a.c
        ln -s a/b t/in; ln -s gone t/off; ln -s "$ROOT/outside" o/link""")
    run = run_pipeline(ws)
    tree = run.executions("a")[0]["artifacts"]["tree"]
    assert tree["sha256"] == hashlib.sha256(b"a/b1a.c2link\0ina/blink\0offgone").hexdigest()
    copies = run.dir / "artifacts/a/v1/01"
    assert tree["published_path"] == str(copies / "deep/t")
    assert [os.readlink(copies / "deep/t" / name) for name in ("in", "off")] == ["a/b", "gone"]
    assert (copies / "o/link").read_text() == "far" and not (copies / "o/link").is_symlink()


def test_limits_and_warm_ups_belong_to_a_step_and_may_be_dimensions(anywhere):
    define(anywhere, """
        matrix: {limit: [0.2, 60], gpus: [1]}
        steps:
          - {id: slow, script: slow.sh, with: [limit], timeout: "${{ matrix.limit }}s"}
          - {id: b, script: b.sh, resources: {cores: 1, gpus: "${{ matrix.gpus }}"}, warmup: 2,
             repeat: 2}
        """, slow='[ "$1" = 60 ] || sleep 60',
           b='[ ! -e mark ] && touch mark && cat "$MADBENCH_ARGS_FILE" && nproc')
    run = run_pipeline(anywhere, status=1)
    assert run.cells("slow", "exit_code") == ["-4", "0"]
    assert run.cells("b", "gpus") == ["1", "1"]
    assert take_started(anywhere).count("b") == 4 and run.printed("b") == ["{}1\n"] * 2
    rows = run.table("measurements", 0)
    assert list(rows[0])[:5] == ["step_id", "execution_id", "repetition", "status", "wall_s"]
    assert [row["status"] for row in rows] == ["timeout"] + ["finished"] * 3
    assert [bool(row["gpus"]) for row in rows] == [False, False, True, True]


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
def test_executions_run_side_by_side_but_steps_never_do(ws):
    meets = """
        touch "$ROOT/$MADBENCH_STEP_ID.$1"
        until [ -e "$ROOT/$MADBENCH_STEP_ID.$((3 - $1))" ]; do sleep 0.01; done
        [ "$1" = 1 ] || sleep 0.2
        echo "end-$MADBENCH_STEP_ID" >>"$ROOT/started"
        """
    define(ws, """
        matrix: {n: [1, 2]}
        steps:
          - {id: a, script: s.sh, with: [n], timeout: 60}
          - {id: b, script: s.sh, with: [n], timeout: 60}
        """, s=meets)
    run_pipeline(ws, "-j", "2", "--no-bind")
    assert take_started(ws) == "a a end-a end-a b b end-b end-b".split()


def test_an_attempt_has_metadata_and_a_bundle_of_its_logs(ws):
    define(ws, "description: about\nsteps: [{id: a, script: s.sh}]", s="echo said")
    run = run_pipeline(ws, "--note", "noted")
    with tarfile.open(run.logs.parent / f"{run.dir.name}_try0.tar.gz") as bundle:
        names = [name.split("/", 1)[-1] for name in bundle.getnames()]
    assert {"main.log", "try.yml", "a/a-44136fa355b3/01/stdout.log"} <= set(names)
    assert "] [success] a (cache disabled" in run.main_log()
    assert read_yaml(run.dir / "metadata.yml")["hardware"] == run.report()["hardware"]
    assert (run.report()["description"], run.report()["note"]) == ("about", "noted")
    assert ws.json("status")["tests"][0]["latest_run"]["state"] == "finished"


def test_a_dry_run_describes_each_step_and_writes_nothing(ws):
    define(ws, """
        matrix: {n: [1, 2, 3]}
        steps:
          - {id: a, script: s.sh, cache: true, artifacts: {tool: t}}
          - {id: b, script: s.sh, needs: [a], if: "${{ matrix.n != 2 }}", repeat: 2}
        """, s="true")
    text = ws.madbench("run", "tests/t.yml", "--dry-run").stdout
    for line in ("Matrix points: 3", "Step a: script s.sh", "Cached: True", "Artifacts: tool",
                 "Upstream: a", "Runs: 6 (3 executions x 2): 4 eligible, 2 skipped"):
        assert line in text
    assert ws.json("run", "tests/t.yml", "--dry-run")["steps"][1]["dimensions"] == ["n"]
    assert not (ws.root / "results").exists() and not (ws.root / "scratch").exists()
