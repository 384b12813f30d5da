"""`madbench table`: from tasks files of every age to a table."""
import csv
import io
import json
import re
import shutil
import subprocess

import pytest

from workspace import PROJECT


def tasks(*rows):
    return "".join(row + "\r\n" for row in rows)


def cells(text):
    return list(csv.reader(io.StringIO(text), delimiter=";", escapechar="\\", doublequote=False))


def table(ws, text, *words, **keywords):
    path = ws.write("in.tasks", text if isinstance(text, bytes) else text.encode())
    return ws.madbench("table", *words, path, **keywords)


def rows(ws, text, *words):
    done = table(ws, text, "--csv", *words)
    header, *body = cells(done.stdout)
    assert all(len(row) == len(header) for row in body)
    return [dict(zip(header, row)) for row in body], done.stderr


def one_run(output, answer=""):
    return tasks("execute;e;a", f"finished;e;a;0;{output};;0.5;100;{answer}")


FIVE_STATUSES = tasks(
    *(f"execute;dpll;{name}" for name in "abcdef"),
    "timeout;dpll;e;;nodes: 7;;1.5;;", "error;dpll;b;3;;bad header;0.0;1800;",
    "finished;dpll;a;10;nodes: 41###depth: 6;;0.37;5120;sat", "crash;dpll;c;139;;;1.2;90312;",
    "memout;dpll;d;134;;no memory;8.41;1003220;")


def test_csv_has_a_group_of_columns_per_engine(ws):
    table(ws, FIVE_STATUSES, "--csv", "--tick", "-o", "out.csv")
    assert (ws.root / "out.csv").read_bytes().decode() == tasks(
        "T;name;dpll-runtime;dpll-nodes;dpll-depth;dpll-maxrss;dpll-result",
        "T;a;0.37;41;6;5120;sat", "T;b" + ";ERR" * 5, "T;c" + ";CRASH" * 5, "T;d" + ";MO" * 5,
        "T;e" + ";TO" * 5, "F;f" + ";MISSING" * 5)


def test_concatenated_files_on_stdin_give_an_aligned_text_table(ws):
    first = tasks("execute;p;a.cnf", "execute;p;b.cnf", "finished;p;a.cnf;0;result: sat;;0.5",
                  "finished;p;b.cnf;0;result: unsat;;10")
    second = tasks("execute;q;a.cnf", "execute;q;b.cnf", "timeout;q;b.cnf",
                   "finished;q;a.cnf;0;;;12.25")
    assert ws.madbench("table", input=first + second).stdout.splitlines() == [
        "name      p-runtime  p-result    q-runtime",
        "------  -----------  ----------  -----------",
        "a.cnf           0.5  sat         12.25",
        "b.cnf          10    unsat       TO"]


def test_html_wins_over_other_formats_and_keeps_text_as_text(ws):
    html = table(ws, one_run("k: <b>&"), "--csv", "--html", "--text").stdout
    assert html.startswith("<table>\n<thead>\n") and "<td>&lt;b&gt;&amp;</td>" in html
    assert '<td style="text-align: right;">0.5</td>' in html


@pytest.mark.parametrize("style", ["--text", "--html"])
def test_numbers_keep_their_digits(ws, style):
    assert "1234567.5" in table(ws, one_run("k: 1234567.5"), style).stdout


@pytest.mark.parametrize("row, cell", [
    ("timeout;e;a", "TO"), ("timeout;e;a;-1;;;60", "TO"), ("timeout;e;a;0;k: 1;;60", "TO"),
    ("error;e;a;real 1###user 1", "ERR"), ("finished;e;a;1;;;2.5", "2.5")])
def test_older_rows_are_read(ws, row, cell):
    assert rows(ws, tasks("execute;e;a", row)) == ([{"name": "a", "e-runtime": cell}], "")


def test_escaping_is_undone(ws):
    (row,), _ = rows(ws, one_run(r'"k: \"v\";w\\x"'))
    assert (row["e-k"], row["e-runtime"]) == ('"v";w\\x', "0.5")


def test_escaped_hashes_are_no_line_break(ws):
    (row,), _ = rows(ws, one_run("k: a%{23}%{23}%{23}b: c"))
    assert row["e-k"] == "a###b: c" and "e-b" not in row


def test_the_latest_row_wins_over_duplicates_and_retries(ws):
    text = tasks("execute;e;a", "execute;e;a", "timeout;e;a", "finished;e;a;0;;;1.0", "execute;e;a")
    assert rows(ws, text) == ([{"name": "a", "e-runtime": "1.0"}], "")


@pytest.mark.parametrize("cut", ["finished;e;b;0;;;1", "finished;e;b", 'finished;e;b;0;"x;', "fin"])
@pytest.mark.parametrize("then", ["", tasks("execute;f;a", "execute;f;b", "timeout;f;a")])
def test_a_cut_off_row_is_skipped_with_a_warning(ws, cut, then):
    body, warnings = rows(ws, tasks("execute;e;a", "execute;e;b", "timeout;e;a") + cut + then)
    assert [row["e-runtime"] for row in body] == ["TO", "MISSING"]
    assert "in.tasks:4: " in warnings and body[0].get("f-runtime") == ("TO" if then else None)


def test_an_unknown_status_counts_as_no_result(ws):
    (row,), warnings = rows(ws, tasks("execute;e;a", "paused;e;a"))
    assert row["e-runtime"] == "MISSING" and "unknown run status 'paused'" in warnings


def test_parameters_are_counted_from_the_execute_rows(ws):
    text = tasks("execute;e;a;1", "execute;e;a;2", "execute;e;b", "error;e;b;oops",
                 "finished;e;a;2;0;;;0.1", "timeout;e;a;1")
    assert cells(table(ws, text, "--csv").stdout) == [
        ["name", "name2", "e-runtime"], ["a", "1", "TO"], ["a", "2", "0.1"], ["b", "", "ERR"]]


def test_without_execute_rows_the_count_must_be_given(ws):
    text = tasks("finished;e;a;x;0;;;0.1")
    assert "--params-num" in table(ws, text, status=2).stderr
    assert rows(ws, text, "--params-num", "2")[0] == [
        {"name": "a", "name2": "x", "e-runtime": "0.1"}]


WITH_STATISTICS = tasks("execute;z3;d/a.smt2", "execute;z3;b", "execute;z3;c", "timeout;z3;c",
                        "finished;z3;d/a.smt2;0;result: sat###(:time 0.01### :eqs 55);;0.1",
                        "finished;z3;b;0;result: sat;;0.1")


def test_statistics_are_hidden_unless_asked_for(ws):
    assert list(rows(ws, WITH_STATISTICS)[0][0]) == ["name", "z3-runtime", "z3-result"]
    for words in (["--stats"], ["--stats", "output_file"], ["--stats=output_file"]):
        assert [row["z3-stats"] for row in rows(ws, WITH_STATISTICS, *words)[0]] == [
            '{###  "eqs": "55.0",###  "time": "0.01"###}', "MISSING", "TO"]


def test_statistics_go_to_files_of_their_own(ws):
    table(ws, WITH_STATISTICS, "--stats", "separate_files")
    (path,) = ws.root.glob("stats/*/*")
    assert path.name == "z3-d_a_smt2-stats.json"
    assert json.loads(path.read_text()) == {"eqs": "55.0", "time": "0.01"}


@pytest.mark.parametrize("output, mapped, result, warns", [
    ("s SATISFIABLE", "", "sat", False), ("unsat", "", "unsat", False),
    ("s SATISFIABLE", "SAT", "SAT", False), ("sat###result: yes", "", "yes", False),
    ("result: unsat", "sat", "unsat", True), ("s UNSATISFIABLE", "sat", "unsat", True)])
def test_answers(ws, output, mapped, result, warns):
    (row,), warnings = rows(ws, one_run(output, mapped))
    assert row["e-result"] == result
    assert ("while its return code maps to 'sat'" in warnings) == warns


def test_warnings_and_models_make_no_columns(ws):
    (row,), _ = rows(ws, one_run("WARNING: x###(###  (define x a:b)###  (define y c:d)###)###k: 1"))
    assert list(row) == ["name", "e-runtime", "e-k", "e-maxrss"]


def test_keys_can_be_chosen_and_gaps_warn_once(ws):
    text = one_run("c built: today###k: 1") + tasks(
        *(f"finished;e;{name};0;k: 2;;0.1;100;" for name in "bcd"))
    assert rows(ws, text)[1].count("warning") == 1
    body, warnings = rows(ws, text, "--keys", "k")
    assert list(body[0]) == ["name", "e-runtime", "e-k"] and not warnings


def test_columns_do_not_depend_on_which_run_ended_first(ws):
    ends = ["finished;e;a;0;x: 1;;0.1", "finished;e;b;0;y: 1###x: 2;;0.1"]
    one, other = (table(ws, tasks("execute;e;a", "execute;e;b", *order)).stdout
                  for order in (ends, ends[::-1]))
    assert one == other


def test_repeated_and_clashing_keys(ws):
    (row,), warnings = rows(ws, one_run("n: 2###n: 3###w: a###w: b###runtime: 9###maxrss: 1"))
    assert row == {"name": "a", "e-runtime": "0.5", "e-n": "5.0", "e-w": "a,b",
                   "e-runtime_printed": "9", "e-maxrss": "100"}
    assert "'n' is printed more than once" in warnings


def test_engines_that_disagree_are_reported(ws):
    answers = {"a": ("sat", "unsat"), "b": ("sat", "unknown"), "c": ("sat", "SAT")}
    text = tasks(*(f"finished;{engine};{name};0;result: {answer};;0.1"
                   for name, both in answers.items() for engine, answer in zip("pq", both)))
    assert re.findall("in .*", rows(ws, text)[1]) == [
        "in a the engines disagree: p says sat, q says unsat"]


@pytest.mark.parametrize("line_end", ["\n\n", "\r"])
def test_a_file_that_an_editor_saved_gives_the_same_table(ws, line_end):
    saved = "\ufeff" + FIVE_STATUSES.replace("\r\n", line_end) + "\n"
    assert rows(ws, saved) == rows(ws, FIVE_STATUSES)


@pytest.mark.parametrize("words, message", [
    (["absent.tasks"], "cannot read absent.tasks"), (["madbench.yml"], "holds no runs"),
    (["ok.tasks", "-o", "ok.tasks"], "is also the input"),
    (["ok.tasks", "-o", "no/such.csv"], "cannot write no/such.csv"),
    (["ok.tasks", "--stats=yaml"], "output_file or separate_files"),
    (["ok.tasks", "--params-num", "0"], "1 or more")])
def test_bad_input_is_refused(ws, words, message):
    ws.write("ok.tasks", one_run("").encode())
    assert message in ws.madbench("table", *words, status=2).stderr


def test_the_solvers_example_is_tabulated_compared_and_plotted(ws):
    shutil.copytree(PROJECT / "examples/solvers", ws.root, dirs_exist_ok=True)
    *easy, hard = subprocess.check_output("./generate.sh", cwd=ws.root, text=True).splitlines()
    for name, limit, instances in (("easy.tasks", "60", easy), ("hard.tasks", "0.1", [hard])):
        ws.madbench("engines", "-c", "config.yaml", "-t", limit, "--memout", "500M", "-o", name,
                    input="\n".join(instances) + "\n")
    body, warnings = rows(ws, b"".join(path.read_bytes()
                                       for path in sorted(ws.root.glob("*.tasks"))))
    assert [(row["minisat-result"], row["cadical-result"]) for row in body] == [
        (answer, answer) for answer in ["sat"] * 3 + ["unsat"] * 3 + ["TO"]]
    assert not warnings and ws.json("compare", "easy.tasks")["pairs"][0]["both"] == 6
    record = ws.root / "hard.tasks.run/try_0/try.yml"
    record.write_text(re.sub("cpu_arch: .*", "cpu_arch: other", record.read_text()))
    assert "hardware differs: cpu_arch" in ws.madbench("compare", "hard.tasks", "easy.tasks").stdout
    ws.env["MADBENCH_PYTHON"] = "/bin/false"
    assert "What ran where" in ws.madbench("plot", "easy.tasks", "-o", "-").stdout


def test_the_published_table_is_reproduced(ws, shared_data):
    pair = shared_data / "pycobench/pairs/elevator"
    published = cells(pair.with_suffix(".csv").read_text())
    assert cells(ws.madbench("table", "--csv", pair.with_suffix(".tasks")).stdout) == [
        [cell.strip() for cell in row] for row in published]


def test_the_mata_forks_table_has_the_same_runtimes(ws, shared_data):
    pair = shared_data / "pycobench/pairs/mata-cox-diff"
    _, *published = cells(pair.with_suffix(".csv").read_text())
    _, *ours = cells(ws.madbench("table", "--csv", pair.with_suffix(".tasks")).stdout)
    assert [[f"{a},{b}", *times] for a, b, *times in ours] == [
        [row[0], row[1], row[4]] for row in published]


def test_every_public_file_is_read(ws, shared_data):
    paths = list(shared_data.glob("pycobench/*/*.tasks"))
    assert len(paths) >= 6
    for path in paths:
        *whole, _ = path.read_bytes().split(b"\r\n")
        body, warnings = rows(ws, path.read_bytes(), "--stats")
        times = [cell for row in body for name, cell in row.items() if name.endswith("-runtime")]
        assert sum(cell != "MISSING" for cell in times) == sum(
            not line.startswith(b"execute;") for line in whole)
        assert ("does not count" in warnings) == ("cut-off" in path.name)
        if "escaped-quotes" in path.name:
            (row,) = (row for row in body if "instance51169" in row["name"])
            assert list(row.values())[1:] == ["2.14", "sat"]
