"""A mistake is refused before anything is created, with its place and its fix."""
import pytest

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 10))
TEN = str(list(range(10)))


@pytest.mark.parametrize("keys, line, words", [
    ("args: {}\nrepeats: 5", 4, "did you mean 'repeat'?"),
    ("args: {}\nmg-version: v", 4, "did you mean 'mg_version'?"),
    ("args: {}\nrepeat: 1\nrepeat: 2", 5, "also on line 4"),
    ("args: {}\nrepeat: 0", 4, "whole number from 1"),
    ("args: {}\nrepeat: true", 4, "whole number"),
    ("description: d", 1, "lacks 'args'"),
    ("args: [1, 2]", 3, "must be a mapping"),
    ("args:\n  n: []", 4, "empty list"),
    ("args: {a: [1, 2], b: [1]}\nzip: [a, b]", 4, "same length"),
    ("args: {cores: [1]}\nzip: [[core]]", 4, "did you mean 'cores'?"),
    ("args: {a: [1], b: [1]}\nzip: [[a], b]", 4, "[[a, b], [c, d]]"),
    ("args: {a: [1]}\nzip: [[a], [a]]", 4, "twice"),
    ("args: {n: 1}\noutputs: [n]", 4, "both an arg and an output"),
    ("args: {exit_code: 0}", 3, "built-in"),
    ("args: {x_mean: 0}\noutputs: [x]", 4, "x_mean"),
    ("args: {}\noutputs: x", 4, "write outputs: [x]"),
    ("args: {}\noutputs: [rate]\nstats: [rat]", 5, "did you mean 'rate'?"),
    ("args: {}\nmg_version: [a, a]", 4, "twice"),
    ("args: {}\nmg_version: [../a]", 4, "names a folder"),
    ("args: {}\nmg_version: try_0", 4, "rename"),
    ("args: {}\ninputs: [absent/*]", 4, "matches nothing"),
    ("args: {}\ninputs: [../x]", 4, "leaves the workspace"),
    ("args: {}\ninputs: [.]", 4, "scratch folder"),
    ("args: {}\nproc_cards: [/etc/x]", 4, "leaves the workspace"),
    ("args: {}\nartifacts: [../x]", 4, "leaves the work folder"),
    ("args: {}\nartifacts: [/etc/hosts]", 4, "leaves the work folder"),
    ("args: {d: [a, ..]}\nartifacts: ['{d}/x']", 4, "'../x' leaves"),
    ("args: {}\nartifacts: ['a{']", 4, "unbalanced brace"),
    ("args: {seed: 1}\nartifacts: ['{sed}']", 4, "did you mean 'seed'?"),
    ("args: {seed: 1}\nartifacts: [g_{seed}/o]", 4, "quote"),
    ("args: {s: x}\nartifacts: ['{s:03d}']", 4, "cannot format"),
    ("args:\n\tn: 1", 4, "spaces, not tabs"),
    ("args:\n\xa0\xa0n: 1", 4, "no-break space"),
    ("args: {}\nrepeat:\xa02\nplot: p", 4, "no-break space"),
    ("args: {}\ndescription: 'open", 4, "close the quotation"),
    ("args: {}\n---\nargs: {}", 5, "second document"),
    ("args: {}\nresources: {core: 1}", 4, "did you mean 'cores'?"),
    ("args: {}\ncores: 1", 4, "under 'resources'"),
    ("args: {n: [1, many]}\nresources: {cores: '{n}'}", 4, "not many"),
    ("args: {}\nresources: {memory: 4}", 4, "with a unit"),
    ("args: {}\ntimeout: soon", 4, "10m"),
    ("args: {n: [1, 2]}\nexclude: [{n: 3}]", 4, "matches no point"),
    ("args: {n: 1}\nexclude: [{n: 1}]", 4, "nothing would run"),
    ("args: {}\nslurm: {partiton: p}", 4, "did you mean 'partition'?"),
    ("args: {}\nslurm: {time: long}", 4, "2h"),
    ("args: {}\nworkdir: $UNSET_PLACE/x", 4, "$UNSET_PLACE"),
    ("args: {" + ", ".join(f"a{n}: {TEN}" for n in range(30)) + "}", 3, "limit of 10000000"),
    ("args: " + "[" * 100000, 3, "64 levels"),
    ("args: &a [*a]", 3, "anchor"),
    (BOMB, 9, "64 MiB"),
], ids=lambda value: str(value)[:30])
@pytest.mark.parametrize("mode", [[], ["--dry-run"]], ids=["run", "dry"])
def test_a_mistake_in_a_test_names_its_line_and_fix(ws, keys, line, words, mode):
    ws.define(keys)
    message = ws.refusal(*mode)
    assert f"tests/t.yml:{line}:" in message and words in message


@pytest.mark.parametrize("contents, mode, words", [
    (b"#!/bin/sh\n", 0o644, "chmod +x scripts/s.sh"),
    (b"echo hello\n", 0o755, "no '#!' line"),
    (b"#!/bin/sh\r\necho\r\n", 0o755, "CRLF"),
    (b"\xef\xbb\xbf#!/bin/sh\n", 0o755, "byte order mark"),
    (b"#!/no/such/shell\n", 0o755, "/no/such/shell"),
])
def test_a_script_that_cannot_be_executed_is_refused_with_the_cause(ws, contents, mode, words):
    ws.define()
    ws.write("scripts/s.sh", contents, mode)
    message = ws.refusal()
    assert "tests/t.yml:2:9" in message and words in message


def test_a_name_cannot_leave_the_results_folder(ws):
    ws.write("tests/t.yml", "{name: ../x, script: /bin/true, args: {}}")
    assert "names a folder" in ws.refusal()
    ws.write("tests/t.yml", "{name: 12, script: /bin/true, args: }")
    assert ws.run().dir.parent.name == "12"


def test_a_file_in_another_encoding_names_the_line(ws):
    ws.write("tests/t.yml", "name: t\ndescription: café au lait\n".encode("latin-1"))
    assert "tests/t.yml:2:" in ws.refusal() and "UTF-8" in ws.refusal()


def test_other_unknown_keys_warn(ws):
    ws.define("args: {}\nauthor: someone")
    run = ws.run()
    assert "tests/t.yml:4:1: unknown key 'author'" in run.stderr
    assert "unknown key 'author'" in run.main_log()


@pytest.mark.parametrize("words, message", [
    (["--backend", "pbs"], "local or slurm"),
    (["-j0"], "whole number"),
    (["--partition", "p"], "add --backend slurm"),
    (["--cpu-affinity", "3-1"], "0-3,8"),
    (["--dryrun"], "did you mean --dry-run?"),
    (["extra"], "unexpected argument"),
    (["--site", "nowhere"], "cpu-cluster"),
    (["--backend", "slurm"], "no-slurm.conf"),
])
def test_a_bad_command_line_is_refused(ws, words, message):
    ws.define()
    assert message in ws.refusal(*words)


def test_outside_a_workspace_the_fix_is_named(ws):
    assert "madbench init" in ws.madbench("status", status=2, cwd=ws.root.parent).stderr
