"""Real MadGraph, for the tests that run it."""
import os

import pytest


def with_madgraph(ws, source=None):
    installation = os.environ.get("MADBENCH_TEST_MADGRAPH")
    if not installation:
        pytest.skip("MADBENCH_TEST_MADGRAPH does not name an installation of MadGraph 3.5.7")
    if source:
        ws.copy_from(source)
    (ws.root / "MadGraph").mkdir()
    (ws.root / "MadGraph/v3.5.7").symlink_to(installation)
