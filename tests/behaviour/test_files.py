"""Inputs going in, and artifacts coming out."""
import os


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*")
                  if path.is_symlink() or not path.is_dir())


def staged(ws):
    return next(ws.root.glob("scratch/t_*/staged"))


def test_inputs_keep_their_paths_modes_and_times(ws):
    for name in ("cards/a.dat", "cards/.hidden", "deep/1/2/b.txt", "deep/1/c.dat", "whole/x/y"):
        ws.write(f"inputs/{name}", name)
    os.utime(ws.write("inputs/tool", "", 0o750), (1000, 1000))
    ws.define("args: {}\ninputs: [inputs/cards/*, 'inputs/deep/**/*.txt', inputs/whole/, "
              "inputs/tool, inputs/cards/a.dat]")
    ws.run()
    assert listing(staged(ws) / "inputs") == ["cards/.hidden", "cards/a.dat", "deep/1/2/b.txt",
                                              "tool", "whole/x/y"]
    copy = (staged(ws) / "inputs/tool").stat()
    assert (copy.st_mode & 0o777, copy.st_mtime) == (0o750, 1000)


def test_a_linked_input_is_staged_under_the_listed_name(ws):
    ws.write("../other-disk/pack/grid", "far")
    ws.write("inputs/v2.dat", "near")
    (ws.root / "inputs/pack").symlink_to(ws.root.parent / "other-disk/pack")
    (ws.root / "inputs/latest.dat").symlink_to("v2.dat")
    ws.define("args: {}\ninputs: [inputs/pack, inputs/latest.dat]",
              'cd "$MADBENCH_INPUTS/inputs"; cat pack/grid latest.dat')
    assert ws.run().stdout() == "farnear"
    assert not any(path.is_symlink() for path in staged(ws).rglob("*"))


def test_artifacts_take_arguments_formats_and_globs(anywhere):
    anywhere.define("""
        args: {seed: 7, tag: "a[1]"}
        artifacts: ["g_{seed:03d}/out", "*.log", "{{x}}", "{tag}*.txt", absent]
        """, "mkdir g_007; touch g_007/out g_007/other a.log b.log '{x}' 'a[1]b.txt' a1b.txt")
    run = anywhere.run()
    assert listing(run.dir / "invocation_001/01") == ["a.log", "a[1]b.txt", "b.log", "g_007/out",
                                                      "{x}"]
    assert "missing from the work folder: absent" in run.main_log()


def test_artifact_links_outlive_the_scratch_folder(ws):
    ws.write("outside/data", "outer")
    ws.define("args: {}\nartifacts: [d, pipe]", """
        mkdir -p d/sub; echo inner >d/file; mkfifo pipe d/pipe
        ln -s ../file d/sub/relative; ln -s "$PWD/d/file" d/absolute; ln -s nowhere d/dangling
        ln -s "$ROOT/outside" d/outside; ln -s . d/loop; ln -s / d/everything
        """)
    run = ws.run()
    kept = run.dir / "invocation_001/01/d"
    assert {path.name: os.readlink(path) for path in [*kept.iterdir(), kept / "sub/relative"]
            if path.is_symlink()} == {"relative": "../file", "absolute": "file", "loop": ".",
                                      "dangling": "nowhere", "everything": "/"}
    assert (kept / "outside/data").read_text() == "outer"
    assert "neither a file nor a folder" in run.stderr
    assert run.column("exit_code") == ["0"]


def test_a_repetition_with_nothing_to_keep_gets_no_folder(ws):
    ws.define("args: {}\nartifacts: [absent]")
    assert not (ws.run().dir / "invocation_001").exists()


def test_a_retry_replaces_artifacts_and_work_folder_whole(ws):
    ws.define("args: {n: [1, 2]}\nartifacts: [out]", """
        ls -A; mkdir -p out/locked; touch "out/$STAGE" out/locked/x; chmod 555 out/locked
        [ "$1$STAGE" != 2first ]
        """)
    ws.env["STAGE"] = "first"
    run = ws.run(status=1)
    ws.env["STAGE"] = "second"
    ws.madbench("retry", run)
    assert run.stdout(2, number=1) == ""
    assert listing(run.dir / "invocation_001/01/out") == ["first", "locked/x"]
    assert listing(run.dir / "invocation_002/01/out") == ["locked/x", "second"]


def test_a_retry_never_deletes_through_a_link_in_the_run(ws):
    precious = ws.write("elsewhere/01/thesis", "years of work")
    ws.define("args: {}\nartifacts: [a]", "exit 1")
    run = ws.run(status=1)
    (run.dir / "invocation_001").symlink_to(ws.root / "elsewhere")
    assert "is a link" in ws.madbench("retry", run, status=2).stderr
    assert precious.exists()
