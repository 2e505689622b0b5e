"""Parameters of the Hopfield net."""

from typing import Literal

from teachuse.nets.programmed import Programmed


class Hopfield(Programmed):
    tasks = ("patterns",)

    kind: Literal["hopfield"] = "hopfield"  # type: ignore[assignment]
