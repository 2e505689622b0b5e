"""Parameters of the Art1 net."""

from typing import Literal

from teachuse.nets.programmed import Programmed


class Art1(Programmed):
    tasks = ("clusters",)

    kind: Literal["art1"] = "art1"  # type: ignore[assignment]
