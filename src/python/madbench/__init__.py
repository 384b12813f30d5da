"""Drives the madbench program from Python."""
from .client import MadBench, load
from .program import MadBenchError
from .results import RunResult

__version__ = "0.4.0"
__all__ = ["MadBench", "MadBenchError", "RunResult", "__version__", "load"]
