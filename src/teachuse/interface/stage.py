"""A stage: a step between the user's values and a design's codes.

To add one:

1. Subclass `Stage`, with `parameters`, `terminal`, `model` and `core`. If it holds state, set
   `has_running_state`, `decimation` and `cycles`. `cells`, `block_rams` and `max_sample_rate` state
   its costs.
2. Write its `StageModel`, whose `run` gives codes and the row that ends each, and its `StageCore`,
   with the streams `input` and `output`. tests/support/stages.py is an example.
3. List pairs of a stage and a design in the `cases` of a `teachuse.testing.StageConformance`. Run
   it without `--quick`, which leaves out the simulators.
4. In export/module.py, choose it in `Module.of` by a switch of `ExportOptions`, record that in
   `_options`, and read it in `written`. An export has at most one stage. A front end needs no
   switch: add it to `FrontStage` in features/signals/front_end.py, with a `shape`, `width`,
   `names`, `describe` and `spans`.
"""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self

from numpy.random import Generator

from teachuse.errors import CheckError
from teachuse.interface.fixed import Ints
from teachuse.interface.stimulus import random_samples
from teachuse.interface.stream import BIT, Port, Samples, Terminal

if TYPE_CHECKING:
    from teachuse.gateware.stage import StageCore
    from teachuse.nets.base import Design

# High while a sample that was taken may still lead to an answer.
BUSY = Port("busy", False, BIT)
# High from when an event stands out of the noise until it has ended.
UNDER_WAY = Port("under_way", False, BIT)
CANDIDATES = 32  # for `answered_stimulus`


class StageModel(ABC):
    """A stage's integer model. It holds the running state, so a new one is a new recording."""

    @abstractmethod
    def run(self, x: Ints) -> tuple[Ints, Ints]:
        """The rows of codes that these rows of words complete, and the row of `x` that ends each.

        A row of `x` ends at most one.
        """

    def coded(self, samples: Samples) -> tuple[Samples, Ints]:
        """`run`, for samples. An output is taught as the sample that ends it is."""
        codes, ends = self.run(samples.x)
        return Samples(codes, samples.teach[ends], samples.target[ends], samples.skip[ends]), ends


class Stage(ABC):
    """Frozen parameters that yield a model and a core, which share no arithmetic."""

    # Only a stage with running state may give fewer outputs than inputs. `rst` restarts it.
    has_running_state = False
    decimation = 1  # about how many samples make an output; it sizes the checks
    cycles = 0  # the most that it works on one sample, beyond taking its beats
    cells = 0  # iCE40 logic cells, estimated
    block_rams = 0  # of 4 kbit

    @abstractmethod
    def parameters(self) -> Any:
        """All that decides its outputs, as JSON values. A board is recognised by their hash."""

    @abstractmethod
    def terminal(self, core: Terminal) -> Terminal:
        """`core` with the `inputs`, `lanes` and `x` that this stage takes."""

    @abstractmethod
    def model(self) -> StageModel: ...

    @abstractmethod
    def core(self, behind: Terminal) -> "StageCore":
        """The Amaranth component that feeds a core with these ports."""

    @property
    def ports(self) -> list[Port]:
        """Those that it adds to the top module."""
        return [BUSY] if self.has_running_state else []

    def max_sample_rate(self, clock_hz: float, design: "Design") -> float | None:
        """The fastest steady rate at which no sample waits, if the stage sets one."""
        return None

    def buffered_for(self, clock_hz: float, rate: float, design: "Design") -> Self:
        """This stage, with room for the samples that must wait if it is to sustain `rate`."""
        return self

    def cells_for(self, lanes: int) -> int:
        """Before a core of so many lanes."""
        return self.cells

    def for_buttons(self) -> Self:
        """This stage, with the port UNDER_WAY if it finds events."""
        return self

    def output_cycles(self, top: Terminal) -> int:
        """About the most that it spends on one output, beyond taking the last sample's beats."""
        return self.decimation * (self.cycles + top.beats) - top.beats

    def stimulus(self, random: Generator, core: Terminal, rows: int, **mix: float) -> Samples:
        """Random samples that give about `rows` outputs, and stop partway through the next."""
        count = rows * self.decimation + self.decimation // 2
        return random_samples(random, self.terminal(core), count, **mix)


def sample_cycles(stage: Stage, design: "Design") -> float:
    """About the mean cycles that the stage takes over a sample."""
    rate = stage.buffered_for(1, math.inf, design).max_sample_rate(1, design)
    return 1 / rate if rate else stage.cycles + stage.terminal(design.terminal).beats


def step_cycles(teach: int, stage: Stage | None, top: Terminal) -> int:
    """About the most cycles between answers, if the core takes `teach`. It sizes the checks."""
    return teach + (stage.output_cycles(top) if stage else 0)


def stimulus(
    random: Generator, core: Terminal, stage: Stage | None, rows: int, **mix: float
) -> Samples:
    """Random samples for a core, or for the stage before it."""
    if stage:
        return stage.stimulus(random, core, rows, **mix)
    return random_samples(random, core, rows, **mix)


def answered_stimulus(
    random: Generator, core: Terminal, stage: Stage, rows: int, **mix: float
) -> Samples:
    """A new recording that gives from 1 to `rows` outputs, and ends with the last of them.

    A clipped code shows little, so for few rows it is the least clipped of several.
    """
    found: list[tuple[int, Samples]] = []
    for attempt in range(CANDIDATES):
        samples = stage.stimulus(random, core, rows + attempt - len(found), **mix)
        codes, ends = (part[:rows] for part in stage.model().run(samples.x))
        if len(ends):  # a stage may find nothing
            unclipped = (core.x.low < codes) & (codes < core.x.high)
            found.append((int(unclipped.any(axis=0).sum()), samples[: ends[-1] + 1]))
        if len(found) * rows >= CANDIDATES:
            break
    if not found:
        raise CheckError("the front end gives no output for its own test signal")
    return max(found, key=lambda candidate: candidate[0])[1]
