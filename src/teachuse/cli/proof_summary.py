"""Proofs, worded for a person."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from teachuse.cli.output import table

if TYPE_CHECKING:
    from teachuse.proofs.result import Proof

_COUNTED = {
    "proved": "proved for all time",
    "bounded": "proved to a bound",
    "too large": "too large",
    "unspecified": "not specified",
    "failed": "FAILED",
}


def _result(proof: "Proof") -> str:
    if proof.result == "bounded":
        return f"proved for {proof.cycles:,} cycles"
    return _COUNTED[proof.result]


def of_proofs(proofs: Sequence["Proof"]) -> str:
    rows = [[proof.property, _result(proof), proof.detail] for proof in proofs]
    counts = Counter(proof.result for proof in proofs)
    totals = ", ".join(
        f"{counts[result]} {said}" for result, said in _COUNTED.items() if counts[result]
    )
    waveforms = [f"Waveform against “{p.property}”: {p.waveform}" for p in proofs if p.waveform]
    return "\n".join([table(["property", "result", ""], rows, left=3), f"{totals}.", *waveforms])
