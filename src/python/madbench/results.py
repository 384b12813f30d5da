"""What the program says about a run."""
from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class RunResult:
    """Stands for the run's folder wherever a path is expected."""

    run_dir: Path
    state: str
    n_total: int
    n_successful: int
    n_failed: int
    job_id: int | None
    document: dict[str, Any] = field(repr=False)

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> RunResult:
        return cls(Path(document["run_dir"]), document.get("state", "planned"),
                   document["n_total"], document.get("n_successful", 0),
                   document.get("n_failed", 0), document.get("job_id"), document)

    @property
    def ok(self) -> bool:
        """Whether it is over, and no repetition failed."""
        return self.state == "finished" and self.n_failed == 0

    def __fspath__(self) -> str:
        return str(self.run_dir)
