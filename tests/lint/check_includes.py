"""Fails if a file includes a header from a layer that is not below its own."""
import re
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]

DIRECTLY_BELOW = {
    "madbench": [],
    "base": ["madbench"],
    "worker": ["base"],
    "util": ["base"],
    "config": ["util"],
    "host": ["util"],
    "plan": ["config"],
    "store": ["plan"],
    "local": ["host"],
    "slurm": ["host"],
    "run": ["store", "local", "slurm"],
    "analysis": ["store", "host"],
    "cli": ["run", "analysis"],
}


def visible_from(layer):
    return {layer}.union(*(visible_from(lower) for lower in DIRECTLY_BELOW[layer]))


def violations():
    for top in ("src", "backends"):
        for path in sorted((PROJECT / top).rglob("*.[ch]")):
            layer = path.relative_to(PROJECT / top).parts[0]
            for included in re.findall(r'^#include "(\w+)/', path.read_text(), re.MULTILINE):
                if included not in visible_from(layer):
                    yield f"{path.relative_to(PROJECT)}: {layer} may not include from {included}"


if __name__ == "__main__":
    sys.exit("\n".join(violations()) or 0)
