"""Defines pipelines in a Workspace, and reads their runs."""
import json
import textwrap

from workspace import Run, read_csv, read_yaml

TIMES = ("execution_time", "materialization_time", "total_time")

# Logs each start to $ROOT/started, and gives `emit JSON` to write the outputs.
PRELUDE = """\
emit() { echo "$1" >"$MADBENCH_OUTPUT_FILE"; }
echo "$MADBENCH_STEP_ID" >>"$ROOT/started"
"""


class PipelineRun(Run):
    def folder(self, attempt):
        return self.dir if attempt is None else self.dir / f"attempts/try_{attempt}"

    def table(self, name, attempt=None):
        return read_csv(self.folder(attempt) / f"{name}.csv")

    def cells(self, step, column, attempt=None):
        return [row[column] for row in self.table(f"results_{step}", attempt)]

    def report(self, attempt=None):
        return json.loads((self.folder(attempt) / "report.json").read_text())

    def executions(self, step):
        return [entry for entry in self.report()["steps"] if entry["step_id"] == step]

    def printed(self, step):
        return [open(entry["stdout"]).read() for entry in self.executions(step)]

    def record(self, number=0):
        return read_yaml(self.folder(number) / "try.yml")


def write_script(ws, name, body):
    ws.program(f"scripts/{name}.sh", PRELUDE + textwrap.dedent(body))


def define(ws, keys, **scripts):
    """Writes tests/t.yml, whose own keys start on line 2, and scripts/NAME.sh for each script."""
    for name, body in scripts.items():
        write_script(ws, name, body)
    return ws.write("tests/t.yml", "name: t\n" + textwrap.dedent(keys).lstrip("\n"))


def run_pipeline(ws, *words, **keywords):
    plain = ws.run(*words, **keywords)
    run = PipelineRun(ws, plain.dir)
    run.state, run.stderr = plain.state, plain.stderr
    return run


def only_run(ws):
    (run,) = ws.runs()
    return PipelineRun(ws, run.dir)


def take_started(ws):
    """The steps that have started since the last call, once per start."""
    path = ws.root / "started"
    steps = path.read_text().split() if path.exists() else []
    path.unlink(missing_ok=True)
    return steps


def without_times(rows):
    """Keeps the order of the columns, and which times are blank."""
    return [[(name, bool(cell) if name in TIMES else cell) for name, cell in row.items()]
            for row in rows]
