"""Finds the madbench program, calls it with --json, and turns its errors into exceptions."""
from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Union

StrPath = Union[str, "os.PathLike[str]"]


class MadBenchError(RuntimeError):
    """The program ended without an answer."""


EXCEPTIONS: dict[str, type[Exception]] = {
    "invalid": ValueError,
    "not_found": FileNotFoundError,
    "permission": PermissionError,
    "unreachable": ConnectionError,
}


def find_program() -> str:
    """$MADBENCH_EXECUTABLE, or the program installed with this package, or the one on PATH."""
    chosen = os.environ.get("MADBENCH_EXECUTABLE")
    folders = [str(folder / "bin") for folder in Path(__file__).absolute().parents[2:5]]
    found = shutil.which(chosen or "madbench", path=os.pathsep.join(folders + os.get_exec_path()))
    if found is None:
        raise FileNotFoundError(f"cannot find the program {chosen or 'madbench'}; "
                                "put it on PATH, or set MADBENCH_EXECUTABLE to its path")
    return os.path.abspath(found)


def option_words(options: Mapping[str, object]) -> Iterator[str]:
    """True is a flag, None and False are left out, and a list repeats its option."""
    for name, value in options.items():
        option = "--" + name.replace("_", "-")
        for item in value if isinstance(value, (list, tuple)) else [value]:
            if item is True:
                yield option
            elif item is not None and item is not False:
                yield f"{option}={item}"


def call(command: str, operands: Sequence[StrPath], options: Mapping[str, object],
         folder: Path | None) -> Any:
    """The command's JSON document. Its progress and warnings go to our stderr."""
    argv = [find_program(), command, "--json", *option_words(options), "--",
            *(os.fspath(operand) for operand in operands)]
    with subprocess.Popen(argv, cwd=folder, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE) as process:
        try:
            output, _ = process.communicate()
        except KeyboardInterrupt:
            # A notebook interrupts only Python. Let the run complete its files either way.
            process.send_signal(signal.SIGINT)
            process.communicate()
            raise
    try:
        document = json.loads(output)
    except ValueError:
        raise MadBenchError(f"madbench {command} ended with status {process.returncode}; "
                            "its message is on stderr") from None
    if isinstance(document, dict) and "kind" in document and "error" in document:
        raise EXCEPTIONS.get(document["kind"], OSError)(document["error"])
    if process.returncode == 2:
        raise ValueError(document.get("reason", f"madbench {command} failed"))
    return document
