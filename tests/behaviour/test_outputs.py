"""Nothing that a script writes to its output file aborts the sweep or corrupts a number."""
import subprocess

import pytest

COPY = 'cp "$ROOT/output" "$MADBENCH_OUTPUT_FILE"'


@pytest.mark.parametrize("written, cell, mean", [
    (b"9007199254740993", "9007199254740993", "9007199254740992.0"),
    (b"1.50", "1.50", "1.5"),
    (b"1e-7", "1e-7", "1e-07"),
    (b'" 12 "', " 12 ", "12.0"),
    (b"true", "True", "1.0"),
    (b"null", "", ""),
    (b"NaN", "nan", ""),
    (b"-Infinity", "-inf", ""),
    (b"1" + b"0" * 400, "1" + "0" * 400, ""),
    (b'{"a": [1.0, true, null]}', "{'a': [1.0, True, None]}", ""),
    (b'"caf\xe9"', "caf\ufffd", ""),
    (b'1, "x": 2', "2", "2.0"),
], ids=lambda value: repr(value)[:16])
def test_values_keep_their_digits_and_only_numbers_are_averaged(ws, written, cell, mean):
    ws.write("output", b'\xef\xbb\xbf{"x": ' + written + b"}\r\n")
    ws.define("args: {}\noutputs: [x]\nstats: [x]\nrepeat: 2", COPY)
    run = ws.run()
    assert run.column("x") == [cell, cell]
    assert (run.summary()[0]["x_mean"], run.summary()[0]["n_successful"]) == (mean, "2")
    assert run.main_log().count("WARN: cannot aggregate stats column 'x'") == (mean == "")


@pytest.mark.parametrize("script, cause", [
    ("true", "was not written"),
    (': >"$F"', "empty"),
    ("""echo '{"x": .5}' >"$F" """, "bc prints"),
    ("""echo '{"x": 1,5}' >"$F" """, "decimal comma"),
    ("""echo '{"x": 1,}' >"$F" """, "remove the comma"),
    ("""echo '{"x": }' >"$F" """, "value is missing"),
    ("""echo '{"x": 1}{"x": 2}' >"$F" """, "exactly one"),
    ('echo "[1]" >"$F"', "a list"),
    ('head -c 100000 /dev/zero | tr "\\0" "[" >"$F"', "deeper"),
    ('mkfifo "$F"', "not a regular file"),
    ('mkdir "$F"', "not a regular file"),
    ('truncate -s 10G "$F"', "4 MiB"),
])
def test_a_bad_output_file_gives_a_warning_and_blank_cells(ws, script, cause):
    ws.define("args: {}\noutputs: [x]\nrepeat: 2\nstats: []", "F=$MADBENCH_OUTPUT_FILE; " + script)
    run = ws.run()
    assert (run.column("x"), run.column("exit_code")) == (["", ""], ["0", "0"])
    assert cause in run.stderr and cause in run.main_log()


def test_missing_and_undeclared_keys_are_named(ws):
    ws.write("output", '{"x": 1, "X": 2, "z": 3}')
    ws.define("args: {}\noutputs: [x, y]", COPY)
    run = ws.run()
    assert (run.column("x"), run.column("y")) == (["1"], [""])
    assert "left blank: 'y'" in run.stderr and "dropped: 'X', 'z'" in run.stderr


def test_a_large_output_travels_whole(anywhere):
    anywhere.write("output", '{"x": "' + "ab" * 60000 + '",\n"y": 1}')
    anywhere.define("args: {}\noutputs: [x, y]\nstats: [y]", COPY)
    row = anywhere.run().rows()[0]
    assert (row["x"], row["y"]) == ("ab" * 60000, "1")


def test_summary_has_the_digits_of_exact_arithmetic(ws):
    ws.define("args: {}\noutputs: [x, label]\nrepeat: 3",
              'echo "{\\"x\\": 0.${MADBENCH_REPETITION#0}, \\"label\\": \\"a\\"}"'
              '>"$MADBENCH_OUTPUT_FILE"')
    run = ws.run()
    assert (run.summary()[0]["x_mean"], run.summary()[0]["x_std"]) == ("0.2", "0.09999999999999999")
    assert "'stats' is not set" in run.main_log()


def test_a_decimal_comma_locale_changes_nothing(ws):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", ws.root / "de_DE.UTF-8"], check=True)
    ws.env.update(LOCPATH=str(ws.root), LC_ALL="de_DE.UTF-8")
    ws.write("output", '{"x": 1.5}')
    ws.define("args: {}\noutputs: [x]\ntimeout: 90.5s", "printf '%.1f' 1;" + COPY)
    run = ws.run()
    assert run.stdout() == "1,0"
    assert run.summary()[0]["x_mean"] == "1.5"
    assert float(run.measurements()[0]["wall_s"]) > 0
