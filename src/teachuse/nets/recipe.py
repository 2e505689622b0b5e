"""What training needs to know of a kind: how to size it for a table, and how to judge the end."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

import numpy as np

from teachuse.errors import FitError, InputError
from teachuse.interface.fixed import Flags, Ints
from teachuse.interface.state import State
from teachuse.interface.stream import Answers, Samples

if TYPE_CHECKING:
    from teachuse.nets.base import Design, Model

Stopped = Literal["converged", "cycle", "epochs"]
Retrain = Callable[["Design"], "Run"]
_Design = TypeVar("_Design", bound="Design")


@dataclass(frozen=True)
class Budget:
    """What a net may use. With no board, the memories are the iCE40UP5K's."""

    block_rams: int = 30
    sprams: int = 4
    is_a_board: bool = False
    max_bytes: int | None = None
    prefer: Literal["accuracy", "speed"] = "accuracy"  # "size" may be given, and sets `is_small`
    fit: Callable[[Design], Design] = lambda design: design  # folds it for a board, or refuses
    keeps_up: Callable[[Design], bool] = lambda design: True  # with the sensor
    is_small: bool = False  # a kind sizes itself for accuracy, and training then tries less room

    def __post_init__(self) -> None:
        if self.prefer not in ("accuracy", "speed", "size"):
            raise InputError(
                f"--prefer is {self.prefer!r}, but it should be accuracy or speed, or size"
            )
        if str(self.prefer) == "size":
            object.__setattr__(self, "prefer", "accuracy")
            object.__setattr__(self, "is_small", True)
        if self.max_bytes is not None and self.max_bytes < 1:
            raise InputError(f"--max-bytes is {self.max_bytes}, but it should be 1 or more")

    def within(self, max_bytes: int) -> Budget:
        """The same, with less room for state."""

        def fit(design: Design) -> Design:
            if design.layout.bytes > max_bytes:
                raise FitError(f"this {design.kind} has over {max_bytes:,} bytes of state")
            return self.fit(design)

        return replace(self, max_bytes=max_bytes, fit=fit)


@dataclass(frozen=True)
class Lesson:
    """Rows to learn, and what the user has fixed."""

    samples: Samples
    shape: dict[str, Any]  # the design options that the table decides
    options: dict[str, Any]  # those that the user gave
    plain: bool  # the codes are the user's own numbers, so the textbook's rule applies
    seed: int = 0
    budget: Budget = field(default_factory=Budget)
    image: tuple[int, int, int] | None = None  # height, width and channels, if the rows are images
    shifted: Callable[[Ints, np.random.Generator], Ints] | None = None  # augments rows of images
    epochs: int | None = None  # if the user gave them
    names: tuple[list[str], list[str]] | None = None  # of the input and the target columns
    solve: bool = False  # the inputs are a front end's, so a linear net is best solved on the host
    copies: Ints | None = None  # rows × copies × inputs, with noise added
    reject: float = 0  # the share of ordinary rows that may be answered as undecided
    spare: int = 0  # of the shape's classes, the last so many have no rows and must never win
    adapts: bool = False  # the rows come from a sensor or from groups, so new users will follow
    folds: Callable[[], list[Flags]] = list  # rows to hold out in turn, as validation would

    def with_copies(self) -> Samples:
        if self.copies is None:
            return self.samples
        x = np.concatenate([self.samples.x[:, None], self.copies], axis=1)
        repeated = self.samples[np.repeat(np.arange(len(x)), x.shape[1])]
        return replace(repeated, x=x.reshape(len(repeated), -1))


@dataclass(frozen=True, eq=False)
class Solution:
    """What a kind's own fitting found."""

    design: Design
    state: State
    teach_on: bool = False  # the teaching loop goes on from `state`; otherwise it only scores it


@dataclass
class Run(Generic[_Design]):
    """The end of one training."""

    design: _Design
    state: State  # the best seen
    epochs: int
    stopped: Stopped
    model: Model  # as the last step left it
    changed: bool  # in the last epoch
    refused: int = 0  # teachings that a full store turned away in the last epoch
    trace: list[dict[str, Any]] | None = None
    curve: list[float] = field(default_factory=list)  # each epoch's error, as it was taught
    pocketed: bool = False  # `state` was picked from those seen, and need not be the last
    levelled: bool = False  # it stopped early, since the best state was getting no better
    anchored: Verdict | None = None  # if it stopped to keep what an earlier model knew

    @property
    def cut_short(self) -> str:
        """Why it stopped without converging."""
        if self.levelled:
            return f"settled: by epoch {self.epochs} the best weights had stopped improving"
        if self.stopped == "epochs":
            return f"out of epochs: stopped after {self.epochs}"
        if self.changed:
            return f"settled: epoch {self.epochs} ended on weights that it had had before"
        return f"stuck: by epoch {self.epochs} the state was at its limits"


@dataclass
class Verdict:
    """Why training stopped."""

    cause: Literal["converged", "not separable", "too narrow", "store full", "epochs"]
    reason: str
    separable: bool | None = None
    conflict: list[int] = field(default_factory=list)  # rows, counted from 0
    widths: dict[str, int] = field(default_factory=dict)  # options that would do


@dataclass(frozen=True)
class Example:
    """What `teachuse demo` trains."""

    table: str  # as CSV
    options: dict[str, Any] = field(default_factory=dict)  # for `train`
    on_chip: bool = True  # the bitstream starts blank and teaches itself; else it has the link

    @classmethod
    def built_in(cls, name: str, *, on_chip: bool = True, **options: Any) -> Example:
        return cls(lesson_table(name), options, on_chip)


def lesson_table(name: str) -> str:
    return (files("teachuse.nets") / "examples" / f"{name}.csv").read_text("utf-8")


class Recipe(Generic[_Design]):
    """The defaults suit a kind with nothing to choose."""

    one_node_a_class = False  # for kinds whose nodes only say yes or no
    binary_inputs = False  # numbers become thermometer codes, and pixels single bits
    order_matters = True
    changeable: tuple[str, ...] = ("lanes",)  # options that a saved model can be given anew
    keeps_best = True  # rather than the last state
    learns_from_shifts = False
    takes_spares = False  # it honours `Lesson.spare`
    rejects = False  # it honours `Lesson.reject`

    def __init__(self, kind: type[_Design]) -> None:
        self.kind = kind

    def example(self) -> Example | None:
        """The kind's demo."""
        return None

    def variants(self, budget: Budget) -> list[dict[str, Any]]:
        """Options of `train` that trade accuracy for size or speed, for `tune` to try."""
        return [{}]

    def code_bits(self, options: dict[str, Any]) -> int:
        """The width of a scaled number, unless the user gives one; 1 is a thermometer code."""
        return 1 if self.binary_inputs else 8

    def pixel_bits(self, images: np.ndarray, budget: Budget) -> int:
        """The width of a pixel of these images, unless the user gives one."""
        return 1 if self.binary_inputs else 4

    def judged_epochs(self, design: _Design) -> int:
        """Without `keeps_best`, a long teaching keeps the best of so many last epochs' states."""
        return 0

    def rows_are_steps(self, options: dict[str, Any]) -> bool:
        """Whether the table is one run through time, to be taught whole and from its start."""
        return False

    def keeps_order(self, options: dict[str, Any]) -> bool:
        """Whether the rows are a series, which must not be shuffled."""
        return False

    def fit(self, lesson: Lesson) -> Solution | None:
        """The kind's own offline fitting, such as least squares. None: teach `design` instead."""
        return None

    def design(self, lesson: Lesson) -> _Design:
        return self.kind(**{**lesson.shape, **lesson.options})

    def sketch(self, options: dict[str, Any]) -> _Design:
        """A design of about the size that `design` will give, before there are rows."""
        return self.kind(**options)

    def sketch_within(self, options: dict[str, Any], budget: Budget) -> _Design:
        """The `sketch`, for a kind that sizes itself to what a front end leaves."""
        return self.sketch(options)

    def alternatives(self, lesson: Lesson, design: _Design) -> list[dict[str, Any]]:
        """Changes to `design` among which held-out rows are to choose."""
        return []

    def epochs(self, lesson: Lesson, design: _Design) -> int | None:
        """How many to teach, unless the user says; None to go on while it improves."""
        return None

    def open_ended(self, lesson: Lesson) -> Design:
        """A design with room for rows that are still to come."""
        return self.design(lesson)

    def work(self, design: _Design) -> int:
        """About how many operations the model spends on one sample."""
        return design.layout.words

    def resized(self, lesson: Lesson, run: Run[_Design]) -> Design:
        """The design to keep. Training starts again if it is changed and `run` saturated."""
        return run.design

    def can_converge(self, design: _Design, samples: Samples, state: State) -> bool:
        """Whether to go on past a plateau, since more epochs must end with every row right."""
        return False

    def verdict(self, samples: Samples, run: Run[_Design], retrain: Retrain) -> Verdict:
        if run.stopped == "converged":
            sign = "found every row still right" if run.changed else "changed nothing"
            return Verdict("converged", f"converged: epoch {run.epochs} {sign}")
        return Verdict("epochs", run.cut_short)

    def traced(
        self, design: _Design, answer: Answers, step: Samples, state: State
    ) -> dict[str, Any]:
        """One step of `train --trace`: the answer, the target, and the state after it."""
        y = [
            None if unsure else y
            for y, unsure in zip(answer.y[0].tolist(), answer.undecided[0], strict=True)
        ]
        return {
            "net": per_node(answer.net[0].tolist()),
            "y": per_node(y),
            "target": per_node(step.target[0].tolist()),
        }

    def _traced_layer(
        self, design: _Design, answer: Answers, step: Samples, state: State, *, bipolar: bool
    ) -> dict[str, Any]:
        """`traced` for one layer. With `bipolar`, no is written as -1, and undecided as 0."""
        y, target, shown = answer.y[0], step.target[0], design.report(state)
        if bipolar:
            y, target = np.where(answer.undecided[0], 0, 2 * y - 1), 2 * target - 1
        return {
            "net": per_node(design.real(answer.net[0])),
            "y": per_node(y.tolist()),
            "target": per_node(target.tolist()),
            "weights": per_node(shown["weights"]),
            "bias": per_node(shown["biases"]),
        }


def per_node(values: list[Any]) -> Any:
    """A single node's value stands alone; a layer's are a list."""
    return values[0] if len(values) == 1 else values
