"""Parameters of the Kohonen net."""

from typing import Literal

from teachuse.nets.programmed import Programmed


class Kohonen(Programmed):
    tasks = ("clusters",)

    kind: Literal["kohonen"] = "kohonen"  # type: ignore[assignment]
