"""The JSON Schema of test files, held against the parser, the examples and the manual."""
import json
import re

import jsonschema
import pytest
import yaml

from workspace import PROJECT, read_yaml

SCHEMA = json.loads((PROJECT / "packaging/test.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
SWEEP = "name: t\nscript: s.sh\nargs: {n: [1, 2], m: [3, 4]}\n"
PIPELINE = "name: t\nmatrix: {n: [1, 2]}\nsteps: [{id: a, script: s.sh}]\n"


def step(keys):
    return ("name: t\nmatrix: {n: [1, 2]}\nsteps:\n- {id: a, script: s.sh}\n"
            f"- {{id: b, script: s.sh, {keys}}}")


def axis(value):
    return PIPELINE.replace("[1, 2]", value)


def complaints(document):
    return [error.message for error in VALIDATOR.iter_errors(document)]


def test_the_schema_is_a_valid_one():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    assert set(re.findall(r"#/definitions/(\w+)", json.dumps(SCHEMA))) == set(SCHEMA["definitions"])


@pytest.mark.parametrize("definition, source", [
    ("sweep", "config/sweep_test.c"), ("slurm", "config/settings.c"), ("resources", "plan/needs.c"),
    ("pipeline", "config/pipeline_test.c"), ("labelled_input", "config/pipeline_test.c"),
    ("step", "config/pipeline_step.c"), ("artifact", "config/pipeline_step.c"),
    ("cache", "config/pipeline_step.c"), ("from", "config/reference.c")])
def test_the_schema_has_exactly_the_keys_that_the_parser_knows(definition, source):
    arrays = re.findall(r"\[\] = \{([^{}]*)\}", (PROJECT / "src" / source).read_text())
    key_lists = [sorted(re.findall(r'"(\w+)"', array)) for array in arrays]
    assert sorted(SCHEMA["definitions"][definition]["properties"]) in key_lists


def test_the_examples_and_the_manuals_tests_are_valid():
    tests = {str(path): read_yaml(path) for path in PROJECT.glob("examples/*/tests/*.yml")}
    for page in [PROJECT / "README.md", *PROJECT.glob("docs/*.md")]:
        for block in re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.M | re.S):
            if re.search(r"^name:", block, re.M):
                tests[block] = yaml.safe_load(block)
    assert {"steps" in test for test in tests.values()} == {True, False}
    for origin, test in tests.items():
        assert complaints(test) == [], origin


ACCEPTED = [
    "{name: 7, script: s.sh, args: }",
    SWEEP + "zip: [n, m]\nrepeat: '3'\nwarmup: 0\nmg_version: v1\ndescription:",
    SWEEP + "zip: [[n, m]]\nmg_version: [3.5, v2]\nexclude: [{n: 1}]\nworkdir: ~/w",
    SWEEP + "outputs: [a, b]\nstats: [a]\nhigher_is_better: [b]\nartifacts: ['{n}/*.log']",
    SWEEP + "resources: {cores: 1, smt: 'no', gpus: 0, memory: 1.5G}\ntimeout: 1.5",
    SWEEP + "resources: {memory: '{n}G'}\ntimeout: '{m}m'\nwarmup: '{n}'\ninputs: [p.json]",
    SWEEP + "slurm: {time: 1-12:00:00, nodes: 2, exclusive: no, launch: packed, setup: [a b]}",
    "x-shared: &shared {script: s.sh, args: {}}\nname: t\n<<: *shared",
    PIPELINE + "inputs: [p.json, {id: list, path: p.json}]\nslurm: {partition: 1}",
    axis("{from: {json: p.json, field: items}}"),
    step("with: [n], needs: [a], outputs: [x], cache: true, if: '${{ matrix.n > 1 }}'"),
    step("with: {k: '${{ matrix.n }}'}, outputs: {x: number, y: }, timeout: '${{ matrix.n }}'"),
    step("artifacts: {a: out, b: {path: log, publish: b.log, allow_external_symlinks: true}}"),
    step("cache: {enabled: true, version: 2, inputs: [p.json], env: [CC], path: kept}, repeat: 2"),
]
REFUSED = [
    "[]", "{name: t, script: s.sh}", "{name: t, args: {}}", "{name: a/b, script: s.sh, args: {}}",
    "{name: t, script: s.sh, args: [1]}", "{name: t, script: s.sh, args: {n: []}}",
    *(SWEEP + keys for keys in [
        "repeat: 0", "repeat: 1.5", "repeat: many", "repeat: 10000001", "repaet: 2", "cores: 2",
        "warmup: -1", "timeout: 0", "timeout: soon", "outputs: a", "outputs: [a, a]", "zip: n",
        "inputs: [../p.json]", "inputs: [/p.json]", "inputs: [{id: a, path: p.json}]",
        "mg_version: a/b", "exclude: [1]", "resources: {cores: 0}", "resources: {memory: 4}",
        "resources: {smt: maybe}", "resources: {threads: 1}", "slurm: {launch: srun}",
        "slurm: {nodes: 0}", "slurm: {time: long}", "slurm: {setup: a}", "matrix: {}"]),
    "{name: t, steps: []}", "{steps: [{id: a, script: s.sh}]}", "{name: t, steps: [{id: a}]}",
    "{name: t, steps: [{script: s.sh}]}", "{name: t, steps: [{id: 1a, script: s.sh}]}",
    "{name: t, steps: [{id: a, action: other}]}",
    PIPELINE + "repeat: 2", PIPELINE + "args: {}", PIPELINE + "inputs: [{id: a}]",
    axis("[]"), axis("{from: {json: p.json}}"),
    *map(step, [
        "action: madgraph/cards", "args: {}", "with: n", "needs: a", "outputs: {x: float}",
        "artifacts: [a]", "artifacts: {a: {publish: b}}", "artifacts: {a: ../b}",
        "artifacts: {a: {path: b, publish: true}}", "cache: maybe", "cache: {env: CC}",
        "repeat: 0", "if: [a]", "if: matrix.n > 1"]),
]


@pytest.mark.parametrize("texts, status", [(ACCEPTED, 0), (REFUSED, 2)], ids=["valid", "invalid"])
def test_the_schema_and_the_parser_agree(ws, texts, status):
    ws.define()
    ws.write("p.json", '{"items": [{"id": "one"}]}')
    for text in texts:
        ws.write("tests/t.yml", text)
        print(text)
        ws.madbench("run", "tests/t.yml", "--dry-run", status=status)
        found = complaints(yaml.safe_load(text))
        assert bool(found) == bool(status), found
