"""The cache saves work, and never gives a result that running the step would not."""
import io
import json
import shutil
import tarfile

import pytest

from pipelines import define, run_pipeline, take_started, write_script

PIPELINE = """
    inputs: [in/staged.txt]
    matrix: {mg_version: v, n: 1}
    steps:
      - {id: source, script: source.sh, outputs: [v], artifacts: {tree: tree}}
      - id: build
        script: build.sh
        with:
          option: --from=${{ steps.source.artifacts.tree }}
          n: ${{ matrix.n }}
          file: ROOT/in/named.txt
        outputs: {size: integer}
        artifacts: {out: {path: out, publish: out}}
        cache: {inputs: [src/**], env: [FLAVOUR], version: 1}
    """
SOURCE = """mkdir tree; cp -p "$ROOT/in/source.txt" tree; emit "{\\"v\\": ${V:-1}}" """
BUILD = """
    mkdir -p out/empty; echo tool >out/tôol; chmod 750 out/tôol
    ln out/tôol out/hard; ln -s tôol out/soft; ln -s gone out/dangling
    emit '{"size": 4}'
    """


@pytest.fixture
def cached(ws):
    for name in ("in/staged.txt", "in/named.txt", "in/source.txt", "src/deep/a.c",
                 "MadGraph/v/models/sm.py"):
        ws.write(name, "one")
    define(ws, PIPELINE.replace("ROOT", str(ws.root)), source=SOURCE, build=BUILD)
    assert cache_use(ws) == "miss"
    return ws


def cache_use(ws):
    (use,) = run_pipeline(ws).cells("build", "cache")
    assert ("build" in take_started(ws)) == (use != "hit")
    return use


def entries(ws):
    return list(ws.root.glob("scratch/.madbench-cache/t/*/*"))


def edit_test(ws, old, new):
    test = ws.root / "tests/t.yml"
    test.write_text(test.read_text().replace(old, new))


def test_a_hit_restores_outputs_modes_and_links(cached):
    cached.write("MadGraph/v/models/__pycache__/sm.pyc", "compiled")
    cached.env["UNRELATED"] = "1"
    run = run_pipeline(cached)
    (row,) = run.table("results_build")
    assert (row["cache"], row["size"], row["exit_code"], row["execution_time"]) == (
        "hit", "4", "0", "")
    assert row["materialization_time"] and take_started(cached) == ["source"]
    out = run.dir / "artifacts/build/v/01/out"
    assert (out / "tôol").stat().st_mode & 0o777 == 0o750 and (out / "empty").is_dir()
    assert (out / "hard").read_text() == "tool\n" and (out / "dangling").is_symlink()


CHANGES = {
    "script": lambda ws: write_script(ws, "build", BUILD + "# changed"),
    "version": lambda ws: edit_test(ws, "version: 1", "version: 2"),
    "dimension": lambda ws: edit_test(ws, "n: 1}\nsteps", "n: 2}\nsteps"),
    "staged input": lambda ws: ws.write("in/staged.txt", "two"),
    "file named by an argument": lambda ws: ws.write("in/named.txt", "two"),
    "upstream bytes": lambda ws: ws.write("in/source.txt", "two"),
    "upstream mode": lambda ws: ws.write("in/source.txt", "one", 0o755),
    "upstream output": lambda ws: ws.env.update(V="2"),
    "file deep in a matched folder": lambda ws: ws.write("src/deep/a.c", "two"),
    "MadGraph": lambda ws: ws.write("MadGraph/v/models/sm.py", "patched"),
    "MadGraph's flags": lambda ws: ws.write("MadGraph/v/Template/LO/Source/make_opts", "-O3"),
    "compiler": lambda ws: ws.program("bin/gfortran", "echo GNU Fortran 99.1.0"),
    "flags": lambda ws: ws.env.update(FFLAGS="-O3"),
    "listed variable": lambda ws: ws.env.update(FLAVOUR="top"),
    "hardware": lambda ws: ws.program(
        "bin/nvidia-smi", "[[ $1 != --query* ]] || echo '0, Other GPU, 1000, 1.0, 9.0'"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_whatever_bears_on_the_result_is_in_the_key(cached, change):
    CHANGES[change](cached)
    assert [cache_use(cached), cache_use(cached)] == ["miss", "hit"]


def repack(entry, *members):
    with tarfile.open(entry / "artifacts.tar.gz", "w:gz") as archive:
        for name, kind, target in members:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, target
            archive.addfile(info, io.BytesIO())


def truncate(path):
    path.write_bytes(path.read_bytes()[:60])


DAMAGE = {
    "cut archive": lambda entry, _: truncate(entry / "artifacts.tar.gz"),
    "no archive": lambda entry, _: (entry / "artifacts.tar.gz").unlink(),
    "no seal": lambda entry, _: (entry / "seal").unlink(),
    "other outputs": lambda entry, _: (entry / "outputs.json").write_text('{"size": 5}'),
    "other files": lambda entry, _: repack(entry, ("out/stray", tarfile.REGTYPE, "")),
    "absolute path": lambda entry, away: repack(entry, (f"{away}/x", tarfile.REGTYPE, "")),
    "dots": lambda entry, _: repack(entry, ("../" * 6 + "away/x", tarfile.REGTYPE, "")),
    "through a link": lambda entry, away: repack(
        entry, ("out", tarfile.SYMTYPE, str(away)), ("out/x", tarfile.REGTYPE, "")),
    "link for the folder": lambda entry, away: repack(
        entry, (".", tarfile.SYMTYPE, str(away)), ("x", tarfile.REGTYPE, "")),
    "hard link": lambda entry, away: repack(entry, ("out", tarfile.LNKTYPE, f"{away}/kept")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_a_miss_that_is_replaced_and_touches_nothing_else(cached, damage):
    kept = cached.write("away/kept", "kept")
    DAMAGE[damage](*entries(cached), kept.parent)
    assert [cache_use(cached), cache_use(cached)] == ["miss", "hit"]
    assert list(kept.parent.iterdir()) == [kept] and kept.stat().st_nlink == 1
    assert len(entries(cached)) == 1 and not list(cached.root.glob("results/**/stray"))


def test_an_entry_under_another_key_is_a_miss(cached):
    (first,) = entries(cached)
    cached.env["FLAVOUR"] = "top"
    cache_use(cached)
    (second,) = set(entries(cached)) - {first}
    shutil.copytree(first, second, dirs_exist_ok=True)
    assert cache_use(cached) == "miss"


def test_a_repeated_step_always_measures_afresh(ws):
    define(ws, "steps: [{id: a, script: s.sh, cache: true, repeat: 2}]", s="true")
    run_pipeline(ws)
    run = run_pipeline(ws)
    assert run.cells("a", "cache") == ["disabled"] * 2 and len(take_started(ws)) == 4
    assert "'cache' has no effect" in run.stderr and not entries(ws)


@pytest.mark.parametrize("body, status, message", [
    ("exit 1", 1, ""),
    ("""echo more >>"$1/f"; emit '{"v": 1}'""", 0, "changed while it ran"),
    ("""echo >>"$0"; emit '{"v": 1}'""", 0, "changed while it ran"),
    (r'emit "{\"v\": \"$PWD\"}"', 0, "names this run's scratch folder"),
])
def test_what_a_hit_could_not_reproduce_is_not_stored(ws, body, status, message):
    define(ws, """
        steps:
          - {id: a, script: a.sh, artifacts: {d: d}}
          - {id: b, script: b.sh, with: {d: "${{ steps.a.artifacts.d }}"}, outputs: [v],
             cache: true}
        """, a="mkdir d", b=body)
    assert message in run_pipeline(ws, status=status).stderr and not entries(ws)


def test_a_cache_that_cannot_be_written_only_warns(ws):
    ws.write("file", "")
    define(ws, "steps: [{id: a, script: s.sh, cache: {path: file/cache}}]", s="true")
    assert "is not stored in the cache" in run_pipeline(ws).stderr


def test_runs_at_the_same_time_share_one_cache(ws):
    define(ws, f"""
        matrix: {{n: {list(range(25))}}}
        steps:
          - {{id: a, script: a.sh, with: [n], artifacts: {{f: f}}, cache: {{path: shared}}}}
          - {{id: b, script: b.sh, with: {{f: "${{{{ steps.a.artifacts.f }}}}",
                                         n: "${{{{ matrix.n }}}}"}}}}
        """, a='seq "$1" 3000 >f', b='seq "$2" 3000 | cmp - "$1"')
    for process in [ws.start("run", "tests/t.yml", "--json") for _ in range(4)]:
        out, err = process.communicate()
        assert json.loads(out)["n_successful"] == 50 and "warning" not in err
    assert len(list((ws.root / "shared/t/a").iterdir())) == 25
    assert run_pipeline(ws).cells("a", "cache") == ["hit"] * 25
