"""Parameters of a wired network of threshold units and TANs."""

from typing import Literal

from teachuse.nets.base import Design


class Circuit(Design):
    kind: Literal["circuit"] = "circuit"  # type: ignore[assignment]
