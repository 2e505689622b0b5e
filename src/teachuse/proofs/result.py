"""What became of one property."""

import builtins
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Result = Literal["proved", "bounded", "too large", "unspecified", "failed"]
Frame = dict[tuple[str, str], list[int]]  # one cycle: the bits of each scope's signals


@dataclass(frozen=True)
class Proof:
    property: str
    result: Result
    cycles: int | None = None  # the bound; for a failure, the waveform's length
    detail: str = ""
    waveform: Path | None = None

    @builtins.property
    def ok(self) -> bool:
        """No fault was found. Only "proved" says that there is none."""
        return self.result != "failed"

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"waveform": self.waveform and str(self.waveform)}


@dataclass(frozen=True)
class Finding:
    """A proof before it has a name, and a file for its waveform."""

    result: Result
    detail: str
    cycles: int | None = None
    frames: list[Frame] = field(default_factory=list)


INDUCTION = Finding("proved", "by induction")
OUT_OF_TIME = Finding("too large", "the solver ran out of time")
TOO_MUCH_MEMORY = Finding("too large", "its memories are too large to model")


def failure(detail: str, frames: list[Frame]) -> Finding:
    return Finding("failed", detail, len(frames), frames)
