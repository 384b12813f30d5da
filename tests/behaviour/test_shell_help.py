"""The man page and the shells' completion, which both come from the program's --help."""
import fnmatch
import os
import re
import subprocess

import pytest

from workspace import BUILD, PROJECT

COMPLETION = PROJECT / "packaging/completion"

# Completion needs a line editor, so each shell runs on a terminal that zsh provides.
TYPE_AND_TAB = r"""
zmodload zsh/zpty
zpty shell $1
zpty -w shell "$2; PS1=; echo re''ady"
zpty -r shell output '*ready*'
shift 2
for line; do
    zpty -w shell "$line"$'\t\C-a'"echo '<''<' "$'\C-e'" '>''>'"
    zpty -r shell output '*<< *>>*'
    print -r -- ${${output##*<< }%% >>*}
done
zpty -d shell
"""
SHELLS = {
    "bash": ["bash --norc", f"source '{COMPLETION}/madbench.bash'"],
    "zsh": ["zsh -f",
            f"bindkey -e; fpath=('{COMPLETION}' $fpath); autoload compinit; compinit -uD"],
}


def options_by_command(ws):
    names = re.findall(r"^  (\w+)", ws.madbench("--help").stdout, re.M)
    return {name: re.findall(r"^  (?:-., )?(--[a-z-]+)", ws.madbench(name, "-h").stdout, re.M)
            for name in names}


def test_the_man_page_shows_every_command_with_its_options_and_example(ws):
    shown = subprocess.run(["man", "--warnings", "-l", BUILD / "madbench.1"], text=True, check=True,
                           capture_output=True, env={**ws.env, "MANWIDTH": "200", "LC_ALL": "C"})
    assert shown.stderr == ""
    assert ws.madbench("--version").stdout.strip() in shown.stdout
    sections = dict(re.findall(r"^   madbench (\w+) (.*?)(?=^ {0,3}\S)", shown.stdout, re.M | re.S))
    for name, options in options_by_command(ws).items():
        assert re.findall(r"^ {7}(?:-., )?(--[a-z-]+)", sections[name], re.M) == options
        assert ws.madbench(name, "-h").stdout.splitlines()[-1].strip() in sections[name]


def complete(ws, shell, lines):
    """What each line has become after a Tab at its end."""
    env = {**ws.env, "PATH": f"{BUILD}/bin:{ws.env['PATH']}", "TERM": "dumb", "HOME": str(ws.root),
           "INPUTRC": os.devnull}
    return subprocess.run(["zsh", "-fc", TYPE_AND_TAB, "zsh", *SHELLS[shell], *lines], env=env,
                          cwd=ws.root, text=True, check=True, stdout=subprocess.PIPE,
                          timeout=60).stdout.splitlines()


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_choices_and_files(ws, shell):
    ws.define()
    cases = {
        "ret": "retry",
        "--v": "--version",
        "run --dr": "run --dry-run",
        "run tests/t": "run tests/t.yml",
        "run --json tests/t": "run --json tests/t.yml",
        "run tests/t.yml --backend s": "run tests/t.yml --backend slurm",
        "run --launch=p": "run --launch=packed",
        "export -f j": "export -f json",
        "table --stats=sep": "table --stats=separate_files",
        "engines -c madb": "engines -c madbench.yml",
        "init --dr": "init --dr",
    }
    assert complete(ws, shell, [f"madbench {typed}" for typed in cases]) == [
        f"madbench {completed}" for completed in cases.values()]


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_knows_every_option(ws, shell):
    # Each option without its last letter, unless that could be another; zsh extends each part.
    lines = sorted({option: f"madbench {name} {option}"
                    for name, options in options_by_command(ws).items() for option in options
                    if len(fnmatch.filter(options, option[:-1].replace("-", "*-") + "*")) == 1
                    }.values())
    completed = complete(ws, shell, [line[:-1] for line in lines])
    assert [line.rstrip("=") for line in completed] == lines
