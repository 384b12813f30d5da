"""`madbench engines`: pycobench's runner, without its faults."""
import csv
import os
import shutil
import signal
import subprocess

import pytest

from cluster import wait_until
from workspace import CPUS, PROJECT, is_alive, read_csv, read_yaml

ENGINES = ["engines", "-c", "c.yaml", "-o", "out.tasks"]


@pytest.fixture(autouse=True)
def without_a_workspace(ws):
    (ws.root / "madbench.yml").unlink()


def rows(ws, name="out.tasks"):
    """Read with the settings of pycobench's own tabulator, and the escapes undone."""
    with open(ws.root / name, newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=";", escapechar="\\", doublequote=False))


def results(ws, name="out.tasks"):
    return sorted(row for row in rows(ws, name) if row[0] != "execute")


def engines(ws, config, instances, *words, script=None, status=0):
    ws.write("c.yaml", config)
    if script:
        ws.program("e", script)
    return ws.madbench(*ENGINES, *ws.options, *words, input=instances, status=status)


def test_the_tasks_file_lists_every_task_and_then_its_result(anywhere):
    ws = anywhere
    done = engines(ws, "defaults: {cmd: ./e $1}\nb:\na: {return_codes: {7: {status: finished, "
                   "result: no}}}", "0\n7\n", "-j", "1",
                   script='echo " nodes: 4"; echo depth: 6; printf oops >&2; exit "$1"')
    assert (ws.root / "out.tasks").read_bytes().startswith(
        b"execute;b;0\r\nexecute;a;0\r\nexecute;b;7\r\nexecute;a;7\r\nfinished;b;0;0;")
    assert [row[:6] + row[8:] for row in rows(ws)[4:]] == [
        [status, engine, code, code, "nodes: 4###depth: 6", "oops", answer]
        for status, engine, code, answer in [("finished", "b", "0", ""), ("error", "a", "0", ""),
                                             ("error", "b", "7", ""), ("finished", "a", "7", "no")]]
    assert all(float(row[6]) < 1 and int(row[7]) > 500 for row in results(ws))
    last = [line for line in done.stdout.splitlines() if line.startswith("4/4")][0].split("\t")
    assert last[:5] + last[6:] == ["4/4", "a", "[./e 7]:", "FINISHED", "Result: 7", "Answer: no"]


@pytest.mark.parametrize("codes, script, expected", [
    ("", "exit 1", ["finished", "1"]),
    ("", "exit 2", ["error", "2"]),
    ("", "printf half >&2; kill -SEGV $$", ["crash", "139"]),
    ("", "exit 139", ["error", "139"]),
    ("return_codes: {'*': finished}", "exit 9", ["finished", "9"]),
    ("return_codes: {'*': finished}", "kill -ABRT $$", ["crash", "134"]),
    ("return_codes: {-6: memout}", "kill -ABRT $$", ["memout", "134"]),
    ("return_codes: {134: finished}", "kill -ABRT $$", ["finished", "134"]),
    ("accepted_return_codes: [3]", "exit 3", ["finished", "3"]),
    ("", "sleep 600 & exit 0", ["finished", "0"]),
    ("", "cat", ["finished", "0"]),
])
def test_statuses_come_from_how_the_run_really_ended(ws, codes, script, expected):
    done = engines(ws, f"x:\n  cmd: ./e\n  {codes}", "i\n", script=script)
    assert [[row[0], row[3]] for row in results(ws)] == [expected]
    assert ("exited with 1" in done.stderr) == (script == "exit 1")


def test_a_timeout_keeps_what_was_printed_and_limits_can_be_per_engine(anywhere):
    ws = anywhere
    engines(ws, "a: {cmd: ./e}\nb: {cmd: ./e, timeout: 2}", "i\n", "-t", "1.5",
            script="trap 'echo bye; exit 0' TERM; echo so far: 1; sleep 600 & wait")
    assert results(ws) == [["timeout", name, "i", "", "so far: 1###bye", "", limit, "", ""]
                           for name, limit in (("a", "1.5"), ("b", "2"))]


@pytest.mark.unsanitized
def test_memout_is_observed_and_not_guessed(anywhere):
    ws = anywhere
    engines(ws, "x: {cmd: ./e $1 $2}", "150;0\n90;3\n", "--memout", "100M",
            script='$PROGRAMS/occupy "$1" 0.3 1 4000; exit "$2"')
    assert [row[:3] for row in results(ws)] == [["error", "x", "90"], ["memout", "x", "150"]]


def test_wall_time_limits_commands_and_hardware_are_kept_beside_the_tasks_file(ws):
    engines(ws, "x: {cmd: sleep $1}", "0.2\n", "--memout", "4", "--note", "why")
    (measured,) = read_csv(ws.root / "out.tasks.run/try_0/measurements.csv")
    record = read_yaml(ws.root / "out.tasks.run/try_0/try.yml")
    assert float(measured["wall_s"]) >= 0.2 > float(results(ws)[0][6])
    assert (measured["engine"], measured["instance"]) == ("x", "0.2")
    assert record["definition"]["engines"] == {"x": {"cmd": "sleep $1", "timeout": 60, "memout": 4}}
    assert record["hardware"]["cpu_arch"] and len(record["programs"]["/usr/bin/sleep"]) == 64
    assert record["note"] == "why"


@pytest.mark.parametrize("cmd, instance, words", [
    ("--in=$1 'a  b' \"$1!\" '$1' $HOME \\d #x", "x y", "--in=x y|a  b|x y!|$1|$HOME|\\d|#x"),
    ("$10 ${1}0", ";".join("abcdefghij"), "j|a0"),
    ("$1 $2", '"a;""b""";$(touch pwned)', 'a;"b"|$(touch pwned)'),
    ("$1 d/*.b", "d/*.a", "d/1.a|d/2.a|d/1.b"),
    ("$1 \"$2\"", "[a-z]*x+;d/*", "[a-z]*x+|d/*"),
])
def test_cmd_has_quoting_and_patterns_but_no_shell(ws, cmd, instance, words):
    for name in ("2.a", "1.a", ".hidden.a", "1.b"):
        ws.write(f"d/{name}", "")
    engines(ws, f"x:\n  cmd: |\n    ./e {cmd}\n", instance + "\n", script='IFS="|"; echo "$*"')
    assert results(ws)[0][-5] == words
    assert not (ws.root / "pwned").exists()


def test_a_wrapper_without_a_first_line_runs_as_it_did(ws):
    ws.write("wrap", "echo ran: $1\n", 0o755)
    engines(ws, "x: {cmd: ./wrap $1}", "i\n")
    assert results(ws)[0][4] == "ran: i"


@pytest.mark.parametrize("config, instances, words, message", [
    ("x: {cmd: no-such-solver $1}", "a\n", [], "c.yaml:1:10: the engine 'x' needs the program"),
    ("x: {cmd: echo $2}", "a;b\n\nc\n", [], "<stdin>:3: the engine 'x' uses $2"),
    ("x:\ny: {cmd: echo}", "a\n", ["-m", "y"], "c.yaml:1:1: the engine 'x' has no cmd"),
    ("x: {cmd: echo, return_code: {}}", "a\n", [], "did you mean 'return_codes'?"),
    ("x: {cmd: echo, return_codes: {0: timeout}}", "a\n", [], "status must be finished or"),
    ("x: {cmd: echo, return_codes: {ten: error}}", "a\n", [], "no return code"),
    ("x: {cmd: echo, return_codes: {0: {result: sat}}}", "a\n", [], "needs a status"),
    ("x: {cmd: echo}\nx: {cmd: cat}", "a\n", [], "repeated"),
    ("x: {cmd: echo $1 | wc}", "a\n", [], "not run by a shell"),
    ("x:\n  cmd: sh -c \"cat $1\"", "a\n", [], "parameter as code"),
    ("x: {cmd: echo $0}", "a\n", [], "count from $1"),
    ("x: {cmd: echo}", '"a\nb\n', [], "<stdin>:1:1: a \" is not closed"),
    ("x: {cmd: echo}", "\n", [], "lists no instance"),
    ("x: {cmd: echo}", "a\0\n\0", [], "UTF-16"),
    ("x: {cmd: echo}", "a\n", ["-m", "z"], "'z' is not an engine"),
    ("x: {cmd: echo}", "a\n", ["-t", "soon"], "--timeout: timeout must be"),
    ("x: {cmd: echo}", "a\n", ["--bind-to-cpu", "-j", "4000"], "for each of 4000"),
])
def test_a_mistake_is_refused_before_anything_is_touched(ws, config, instances, words, message):
    ws.write("out.tasks", "earlier")
    assert message in engines(ws, config, instances, *words, status=2).stderr
    assert sorted(path.name for path in ws.root.iterdir()) == ["c.yaml", "out.tasks"]
    assert (ws.root / "out.tasks").read_text() == "earlier"


def test_a_list_reads_the_same_however_it_was_saved(ws):
    ws.write("list", b"\xef\xbb\xbfa;1\r\n\r\n;\r\n \r\nb;2\r\na;1\r\nc;3")
    done = engines(ws, "x: {cmd: echo $1 $2}", "", "list")
    assert [row[5] for row in results(ws)] == ["a 1", "b 2", "c 3"]
    assert "list:6: this instance is listed before" in done.stderr


def test_methods_set_the_order_and_exclude_drops(ws):
    engines(ws, "defaults: {cmd: 'true'}\na:\nb:\nc:", "i\n", "-m", "c;;a;b", "--excl=b")
    assert [row[1] for row in rows(ws)[:2]] == ["c", "a"] and len(rows(ws)) == 4


def test_awkward_output_stays_in_its_field(ws):
    engines(ws, "x: {cmd: ./e}", "i\n", script=r"""printf 'k: "v";w\\\n\xff\0\nrule: a###b\n'""")
    (row,) = results(ws)
    assert row[4].split("###")[:2] == ['k: "v";w\\', "\ufffd\ufffd"]
    assert len(row) == 9 and len(row[4].split("###")) == 3


@pytest.mark.unsanitized
def test_keys_come_from_the_whole_output_in_bounded_memory(ws):
    ws.write("c.yaml", "x: {cmd: ./e}")
    ws.program("e", """
        echo first: 1; yes 'progress: on' | head -n 200000; seq -f 'key%g: 1' 50000
        echo s SATISFIABLE; echo result: sat; head -c 100M /dev/zero | tr '\\0' x; echo
        yes 'v 1 2 3' | head -n 300000; echo last: 2
        """)
    done = ws.madbench(*ENGINES, input="i\n", prefix=["/usr/bin/time", "-f%M"])
    lines = results(ws)[0][4].split("###")
    assert {"first: 1", "key1: 1", "s SATISFIABLE", "result: sat", "v 1 2 3"} <= set(lines)
    assert lines[-1] == "last: 2" and "left out" in done.stderr
    assert int(done.stderr.split()[-1]) < 40_000
    assert not list(ws.root.rglob("*.stdout"))


def test_verbose_prints_the_whole_output(ws):
    done = engines(ws, "x: {cmd: seq $1}", "9000\n", "-v")
    assert "stdout of seq 9000:\n1\n2\n" in done.stdout


def test_an_existing_file_is_kept_under_a_backup_name(ws):
    ws.write("out.tasks", "by hand")
    engines(ws, "x: {cmd: echo $1}", "first\n")
    assert "kept as out.tasks.2.bak" in engines(ws, "x: {cmd: echo $1}", "second\n").stderr
    assert (ws.root / "out.tasks.1.bak").read_text() == "by hand"
    assert (results(ws, "out.tasks.2.bak")[0][2], results(ws)[0][2]) == ("first", "second")
    assert ws.json("status", "out.tasks.2.bak")["state"] == "finished"


MASK = "sed -n 's/^Cpus_allowed_list:\\s*//p' /proc/self/status"


def test_by_default_there_is_a_job_per_cpu_and_a_taskset_is_kept(ws):
    engines(ws, "x: {cmd: ./e}", "i\n", script=MASK)
    settings = read_yaml(ws.root / "out.tasks.run/try_0/try.yml")["settings"]
    assert (settings["jobs"], settings["bind"]) == (len(CPUS), False)
    ws.madbench(*ENGINES, input="i\n", prefix=["taskset", "-c", str(CPUS[-1])])
    assert results(ws)[0][4] == str(CPUS[-1])


@pytest.mark.parametrize("separator", [" ", ","])
def test_bind_to_cpu_gives_each_run_one_of_the_listed_cpus(ws, separator):
    listed = [str(cpu) for cpu in CPUS[:2]]
    ws.write("list", "a\nb\nc\n")
    engines(ws, "x: {cmd: ./e}", "", "--bind-to-cpu", "--cpu-affinity",
            *separator.join(listed).split(), "list", script=MASK)
    assert len(results(ws)) == 3 and {row[4] for row in results(ws)} <= set(listed)


HANGS_AT_C = """
    echo "$1$2" >>calls
    [ -e mended ] || case $1$2 in b1) exit 5 ;; c1) echo $$ >hanging; exec sleep 600 ;; esac
    """


def start_hanging(ws, *words):
    ws.write("c.yaml", "x: {cmd: ./e $1 $2}")
    ws.write("list", "a;1\na;2\nb;1\nc;1\nd;1\n")
    ws.program("e", HANGS_AT_C)
    process = ws.start(*ENGINES, "list", "-j", "1", *ws.options, *words)
    return process, int(ws.await_file("hanging"))


def assert_completed_by(ws, *words, name="out.tasks"):
    ws.write("mended", "")
    ws.write("calls", "")
    ws.madbench(*words)
    assert sorted((ws.root / "calls").read_text().split()) == ["b1", "c1", "d1"]
    assert [row[0] for row in results(ws, name)] == ["finished"] * 5


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("words", [["engines", "-c", "c.yaml", "-f"], ["engines", "-f"], ["retry"]],
                         ids=" ".join)
def test_resuming_after_any_kill_runs_what_has_not_finished(ws, number, words):
    process, engine = start_hanging(ws)
    assert "running already" in ws.madbench(*ENGINES, "list", status=2).stderr
    os.killpg(process.pid, number)
    process.wait()
    wait_until(lambda: not is_alive(engine), "the engine to end")
    with open(ws.root / "out.tasks", "a") as file:
        file.write('finished;x;c;1;0;"torn')
    assert ws.json("status", "out.tasks")["state"] == "stopped"
    assert_completed_by(ws, *words, "out.tasks")
    assert "error;x;b;1;5" in (ws.root / "out.tasks.run/try_1/before.tasks").read_text()
    assert "Nothing to retry" in ws.madbench(*words, "out.tasks").stdout


@pytest.mark.parametrize("output", ["old.tasks", "new.tasks"])
def test_a_classic_file_of_pycobench_can_be_finished(ws, output):
    classic = "".join(f"execute;x;{name}\r\n" for name in ("a;1", "a;2", "b;1", "c;1", "d;1")) + (
        "finished;x;a;2;0;k: 1;;0.5\r\ntimeout;x;b;1\r\n"
        "finished;x;a;1;0;;;0.1\r\nerror;x;c;1;no\r\n")
    ws.write("old.tasks", classic.encode())
    ws.write("c.yaml", "x: {cmd: ./e $1 $2}")
    ws.program("e", HANGS_AT_C)
    assert_completed_by(ws, "engines", "-c", "c.yaml", "-f", "old.tasks", "-o", output, name=output)
    assert results(ws, output)[1] == ["finished", "x", "a", "2", "0", "k: 1", "", "0.5"]
    kept = "old.tasks.1.bak" if output == "old.tasks" else "old.tasks"
    assert (ws.root / kept).read_bytes() == classic.encode()


def test_resuming_under_other_limits_says_so(ws):
    engines(ws, "x: {cmd: 'false', return_codes: {0: finished}}", "i\n", "-t", "5")
    assert "'timeout': 9" in ws.madbench("engines", "-f", "out.tasks", "-t", "9").stderr


def test_the_tasks_file_is_the_run_of_a_detached_job(ws, cluster):
    process, _ = start_hanging(ws, "--detach")
    assert "madbench wait out.tasks" in process.communicate()[0]
    state = ws.json("status", "out.tasks")
    assert (state["state"], state["n_successful"], state["n_failed"]) == ("running", 2, 1)
    assert ws.json("cancel", "out.tasks")["state"] == "stopped"
    assert_completed_by(ws, "engines", "-f", "out.tasks", "--nodes", "2", "--launch", "packed")
    assert len(cluster.job_ids()) == 2


def test_a_time_limit_carries_on_without_redoing_failures(ws, cluster):
    process, _ = start_hanging(ws)
    ws.write("mended", "")
    cluster.run("scancel", "--batch", "--signal=USR1", cluster.job_ids()[0])
    assert process.wait() == 0
    assert [row[0] for row in results(ws)] == ["error"] + ["finished"] * 4


def test_a_program_may_come_from_the_jobs_setup_lines(ws, cluster):
    ws.program("modules/solver", "echo found: yes")
    ws.write("s.yml", "slurm: {setup: ['PATH=$PWD/modules:$PATH']}")
    engines(ws, "x: {cmd: solver}", "i\n", "--site", "s.yml")
    assert results(ws)[0][4] == "found: yes"


@pytest.mark.parametrize("config, instances", [
    ("smt", "omark"), ("ba-compl", "regex-quoted"),
    ("mata-bool-comb-ere", "mata-two-params-glob")])
def test_public_configs_and_lists_work_unchanged(ws, shared_data, config, instances):
    config = shared_data / f"pycobench/configs/{config}.yaml"
    instances = shared_data / f"pycobench/inputs/{instances}.input"
    (ws.root / "here").mkdir()
    for engine in read_yaml(config).values():
        program = engine["cmd"].split()[0]
        ws.program(os.path.normpath(f"here/{program}" if "/" in program else f"bin/{program}"), "")
    preview = ws.json("engines", "-c", config, instances, "--dry-run", cwd=ws.root / "here")
    with open(instances, newline="") as file:
        listed = dict.fromkeys(tuple(row) for row in csv.reader(file, delimiter=";"))
    assert [(point["engine"], tuple(point["parameters"])) for point in preview["points"]] == [
        (engine, instance) for instance in listed for engine in read_yaml(config)]


def test_the_example_runs_two_real_solvers(anywhere):
    ws = anywhere
    shutil.copytree(PROJECT / "examples/solvers", ws.root, dirs_exist_ok=True)
    instances = subprocess.check_output(["./generate.sh"], cwd=ws.root, text=True)
    engines(ws, (ws.root / "config.yaml").read_text(), instances, "-t", "3", "--memout", "500M")
    for solver in ("minisat", "cadical"):
        assert {row[2][18:-4]: row[8] or row[0] for row in results(ws) if row[1] == solver} == {
            "5-5": "sat", "10-10": "sat", "20-20": "sat", "5-4": "unsat", "7-6": "unsat",
            "8-7": "unsat", "16-15": "timeout"}
