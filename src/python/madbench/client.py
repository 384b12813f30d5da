"""One method for each command. Keywords are the command's options: jobs=4 is --jobs 4."""
from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from .program import StrPath, call
from .results import RunResult

if TYPE_CHECKING:
    import pandas


class MadBench:
    """The workspace at or above the folder `workspace`, by default the current one."""

    def __init__(self, workspace: StrPath | None = None) -> None:
        start = None if workspace is None else Path(workspace)
        self.root = Path(call("status", [], {}, start)["workspace"])

    def _call(self, command: str, paths: Sequence[StrPath], **options: object) -> Any:
        # The program runs in the root, where a path that is not found here is looked for.
        operands = [os.path.abspath(path) if os.path.exists(path) else path for path in paths]
        site = options.get("site")
        if isinstance(site, (str, os.PathLike)) and os.path.isfile(site):
            options["site"] = os.path.abspath(site)
        return call(command, operands, options, self.root)

    def run(self, test_path: StrPath, dry_run: bool = False, note: str | None = None,
            **options: object) -> RunResult:
        """Repetitions that fail are counted in the result, and raise nothing."""
        return RunResult.from_document(
            self._call("run", [test_path], dry_run=dry_run, note=note, **options))

    def retry(self, result_dir: StrPath, force: bool = False, **options: object) -> RunResult:
        return RunResult.from_document(self._call("retry", [result_dir], force=force, **options))

    def status(self, run: StrPath) -> RunResult:
        return RunResult.from_document(self._call("status", [run]))

    def wait(self, run: StrPath) -> RunResult:
        return RunResult.from_document(self._call("wait", [run]))

    def cancel(self, run: StrPath) -> RunResult:
        return RunResult.from_document(self._call("cancel", [run]))

    def list_tests(self) -> list[dict[str, Any]]:
        """Each has name, path, has_results and has_plot; and error, if its file is invalid."""
        return cast("list[dict[str, Any]]", self._call("status", [])["tests"])

    def compare(self, target: StrPath, *baselines: StrPath, **options: object) -> dict[str, Any]:
        return cast("dict[str, Any]", self._call("compare", [target, *baselines], **options))

    def plot(self, *sources: StrPath, output: StrPath | None = None, **options: object) -> Path:
        """Writes the report, and returns its path."""
        path = None if output is None else os.path.abspath(output)
        return Path(self._call("plot", sources, output=path, **options)["report"])

    def load(self, *sources: StrPath) -> pandas.DataFrame:
        return _frame(self._call("export", sources))


def load(*sources: StrPath) -> pandas.DataFrame:
    """One row per repetition of the given tests or runs, as `madbench export` has them."""
    return _frame(call("export", sources, {}, None))


def _frame(rows: list[dict[str, Any]]) -> pandas.DataFrame:
    import pandas

    return pandas.DataFrame(rows)
