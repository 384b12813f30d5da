"""Pipelines that are refused before anything is created, and files as people save them."""
import pytest

from pipelines import define, run_pipeline, without_times

STEP = "steps: [{id: a, script: s.sh}]"


def step(keys):
    return f"matrix: {{n: [1, 2], p: [{{id: x}}]}}\nsteps: [{{id: a, script: s.sh, {keys}}}]"


def source(field, extra=""):
    return f"matrix: {{p: {{from: {{json: c.json, field: {field}}}}}}}\n{extra}\n{STEP}"


@pytest.mark.parametrize("keys, message", [
    ("steps: []", "t.yml:2:8: steps must be a list"),
    (f"matirx: {{}}\n{STEP}", "t.yml:2:1: unknown key 'matirx'; did you mean 'matrix'?"),
    (f"repeat: 3\n{STEP}", "'repeat' belongs to the last step"),
    (f"mg_version: [a]\n{STEP}", "belongs under 'matrix'"),
    (f"args: {{}}\n{STEP}", "has no 'args'"),
    (f"matrix: {{n: []}}\n{STEP}", "empty list"),
    (f"matrix: {{status: [1]}}\n{STEP}", "the column 'status'"),
    (f"matrix: {{mg_version: [..]}}\n{STEP}", "names a folder"),
    (f"matrix: {{a: [1], b: [1, 2]}}\nzip: [a, b]\n{STEP}", "same length"),
    (f"inputs: [absent]\n{STEP}", "matches nothing"),
    (f"inputs: [../x]\n{STEP}", "leaves the workspace"),
    (f"inputs: [{{id: a, path: scripts}}]\n{STEP}", "is one file"),
    (f"inputs: [{{id: a, path: '*.json'}}]\n{STEP}", "without * ? ["),
    (f"inputs: [{{id: a, path: c.json}}, {{id: a, path: c.json}}]\n{STEP}", "two inputs"),
    (source("absent"), "'absent' is not a member of c.json"),
    (source("a..b"), "empty part"),
    (source("none"), "at least one object"),
    (source("twice"), "have the id 'x'"),
    (source("bare"), "item 1 of 'bare'"),
    (source("good", "zip: [p]"), "cannot be zipped"),
    (source("good").replace("c.json", "away.json"), "no link out of it"),
    ("steps: [{id: a, script: s.sh}, {id: b, script: absent.sh}]", "absent.sh does not exist"),
    ("steps: [{id: a, script: s.sh}, {id: a, script: s.sh}]", "two steps have the id"),
    ("steps: [{id: a, script: s.sh, repeat: 2}, {id: b, script: s.sh}]", "only the last step"),
    ("steps: [{id: a/b, script: s.sh}]", "a step's id must"),
    ("steps: [{script: s.sh}]", "lacks 'id'"),
    ("steps: [7]", "a step is a mapping"),
    ("steps: [{id: a}]", "either 'script' or 'action'"),
    ("steps: [{id: a, action: madgraph/launch}]", "action must be"),
    ("steps: [{id: a, action: madgraph/cards}]", "needs 'process'"),
    ("steps: [{id: a, action: madgraph/process, with: {proc_card: x}}]", "needs 'mg_version'"),
    (step("ouputs: [x]"), "did you mean 'outputs'?"),
    (step("cache: {verison: 2}"), "did you mean 'version'?"),
    (step("cache: {inputs: [absent]}"), "matches nothing"),
    (step("cache: {path: ~/cache}"), "are not expanded"),
    (step("needs: [a]"), "'a' is not an earlier step"),
    (step("with: [m]"), "'m' is not in the matrix"),
    (step("with: {v: '${{ env.HOME }}'}"), "is not a reference"),
    (step("with: {v: 'a${{ matrix.n'}"), "is not closed"),
    (step("with: {v: '${{ inputs.c }}'}"), "not the id of an input"),
    (step("with: {v: {input: /etc/passwd}}"), "leaves the staged inputs"),
    (step("}, {id: b, script: s.sh, with: {v: '${{ steps.a.outputs.x }}'}"), "not an output"),
    (step("outputs: {x: float}"), "number or integer"),
    (step("outputs: [x], stats: [y]"), "not an output of this step"),
    (step("with: [n], outputs: [n]"), "both a dimension and an output"),
    (step("if: matrix.n == 1"), "'if' must be"),
    (step("if: '${{ matrix.n == 1 && True }}'"), "at '&& True"),
    (step("if: '${{ matrix.n < \"a\" }}'"), "cannot order 1"),
    (step("if: '${{ matrix.p.kind }}'"), "not a member of p"),
    (step("if: false"), "nothing would run"),
    (step("timeout: '${{ matrix.p.id }}'"), "timeout must be a duration"),
    (step("resources: {cores: 60000}"), "60000"),
    (step("artifacts: {x: ../x}"), "leaves the work folder"),
    (step("artifacts: {x: {path: x, publsh: y}}"), "did you mean 'publish'?"),
    (step("artifacts: {x: {path: x, publish: /y}}"), "leaves the run's folder"),
    (step("artifacts: {x: {path: x, publish: .}}"), "give it a name"),
    (step("artifacts: {x: '${{ inputs.c }}'}"), "only ${{ matrix.NAME }}"),
    (step("with: [n], artifacts: {x: {path: x, publish: y}}"), "put ${{ matrix.n }} in the name"),
    (step("artifacts: {x: {path: x, publish: y/z}, y: {path: y, publish: ./y}}"), "collides"),
])
def test_a_faulty_pipeline_is_refused_with_its_place(ws, keys, message):
    ws.write("c.json", '{"good": [{"id": "x"}], "none": [], "bare": [1],'
                       '"twice": [{"id": "x"}, {"id": "x"}]}')
    (ws.root / "away.json").symlink_to(ws.write("../private.json", '{"good": [{"id": "x"}]}'))
    define(ws, keys, s="true")
    refusal = ws.refusal()
    assert message in refusal and "tests/t.yml:" in refusal


def test_other_unknown_keys_warn(ws):
    define(ws, step("cleanup: true"), s="true")
    assert "unknown key 'cleanup' is ignored" in run_pipeline(ws).stderr


def test_files_saved_on_windows_give_the_same_rows(ws):
    catalogue = ws.write("c.json", '{"good":\n [{"id": "é"}]}\n')
    test = define(ws, source("good").replace("s.sh", "s.sh, with: [p]"), s="true")
    clean = without_times(run_pipeline(ws).table("results_a"))
    for path in (catalogue, test):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert without_times(run_pipeline(ws).table("results_a")) == clean
    catalogue.write_bytes('{"good": [{"id": "x"}]}'.encode("utf-16"))
    assert "save it as UTF-8" in ws.madbench("run", "tests/t.yml", status=2).stderr
