"""The teaching loop, written once for every kind and every device."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from teachuse.errors import CheckError, InputError
from teachuse.interface.device import Device
from teachuse.interface.fixed import Floats, Ints, ceil_div
from teachuse.interface.state import State, same_state
from teachuse.interface.stream import Answers, Samples
from teachuse.nets.base import Design
from teachuse.nets.recipe import Run, Stopped
from teachuse.progress import SILENT, Progress
from teachuse.tasks import TASKS
from teachuse.training.anchor import Anchor
from teachuse.training.pocket import JUDGED_ROWS, Pocket
from teachuse.training.schedule import Schedule

SMALL_TABLE = 64  # rows; its best state is looked for after every step, for a while
WATCHED_STEPS = 1_000
MAX_TRACED_NUMBERS = 10_000_000
WORK_AT_ONCE = 1 << 25  # multiplications or lookups between signs of progress


class _Teacher:
    """Feeds the device, with the model following: it sees saturation, and any wrong answer."""

    def __init__(
        self, design: Design, start: State | None, device: Device | None, trace: bool
    ) -> None:
        self.design, self.model, self.device = design, design.model(start), device
        self.trace: list[dict[str, Any]] | None = [] if trace else None
        self.steps = 0

    def teach(self, part: Samples, epoch: int) -> Answers:
        if self.trace is None:
            return self._step(part)
        if (self.steps + len(part)) * (self.design.layout.words + 8) > MAX_TRACED_NUMBERS:
            raise InputError("--trace would be too long here; give fewer rows or fewer --epochs")
        recipe, answers = self.design.recipe(), []
        for row in range(len(part)):
            step = part[row : row + 1]
            answers.append(self._step(step))
            entry = recipe.traced(self.design, answers[-1], step, self.read_state())
            self.trace.append({"epoch": epoch, "x": step.x[0].tolist(), **entry})
        return Answers.join(answers)

    def _step(self, part: Samples) -> Answers:
        expected = self.model.run(part)
        self.steps += len(part)
        if self.device is None:
            return expected
        got = self.device.run(part)
        if not all(np.array_equal(a, getattr(expected, name)) for name, a in got.arrays().items()):
            raise self._disagreement()
        return got

    def read_state(self) -> State:
        if self.device is None:
            return self.model.state
        state = self.device.read_state()
        if not same_state(state, self.model.state):
            raise self._disagreement()
        return state

    def _disagreement(self) -> CheckError:
        assert self.device
        return CheckError(
            f"{self.device.name} differs from the model by step {self.steps}; "
            f"`teachuse verify --on {self.device.name}` will show where"
        )


@dataclass
class _Epoch:
    changed: bool = False
    refused: int = 0  # teachings that a full store turned away
    improved: bool = False  # the best state


@dataclass(eq=False)
class Teaching:
    """Epoch after epoch. `device`, if given, must hold `start`; it is left with the best state."""

    design: Design
    samples: Samples
    schedule: Schedule
    start: State | None = None
    anchor: Anchor | None = None
    device: Device | None = None
    shifted: Callable[[Ints, np.random.Generator], Ints] | None = None
    steps: Floats | None = None  # what a code of each numeric target is worth, for the curve
    trace: bool = False
    progress: Progress = SILENT

    def __post_init__(self) -> None:
        design, schedule = self.design, self.schedule
        self._recipe, self._task = design.recipe(), TASKS[design.task]
        self._teacher = _Teacher(design, self.start, self.device, self.trace)
        self._model = self._teacher.model
        self._curve = self._task.curve(len(self.samples), self.steps)
        self._best = self.anchor or self._pocket()
        self._seen = set() if schedule.shuffled else {_digest(self._model.state)}
        self._random = np.random.default_rng([schedule.seed, 1])
        self._since_better, self._can_converge = 0, False

    def run(self, stage: str = "Teaching") -> Run:
        most = self.schedule.most_epochs(len(self.samples))
        orders = self.schedule.orders(self.samples)
        self.progress.stage(stage, most * 1_000)
        count, epoch, stopped = 0, _Epoch(), None
        judged = self._recipe.judged_epochs(self.design)
        late = self._new_pocket() if 0 < 3 * judged <= most and not self._best else None
        while not stopped and count < most:
            count += 1
            epoch = self._teach_epoch(count, next(orders))
            stopped = self._early_stop(epoch)
            if late and count > most - judged:
                late.offer(self._model.state)
        if late and not stopped and not same_state(late.state, self._model.state):
            self._best = late
        return self._finished(count, epoch, stopped or "epochs", most)

    def _pocket(self) -> Pocket | None:
        # One pass over a signal is an adaptive filter, whose latest weights are the ones wanted.
        online = self._task.continuous and self.schedule.epochs == 1 and not self.schedule.shuffled
        if online or not (self._recipe.keeps_best and self._task.supervised):
            return None
        return self._new_pocket()

    def _new_pocket(self) -> Pocket:
        return Pocket(self.design, self.samples, self.schedule.row_weights(self.samples))

    def _teach_epoch(self, number: int, order: Ints) -> _Epoch:
        if self._recipe.rows_are_steps(dict(self.design)):
            for learner in filter(None, (self._model, self.device)):
                learner.restart()
        small = len(self.samples) <= SMALL_TABLE and self._teacher.steps < WATCHED_STEPS
        watched = small and self._best and (self.anchor or not self._task.continuous)
        stretches = len(order) if watched else max(1, len(order) // (3 * JUDGED_ROWS))
        epoch, done = _Epoch(), 0
        for stretch in np.array_split(order, stretches):
            pieces = ceil_div(len(stretch) * self._recipe.work(self.design), WORK_AT_ONCE)
            for rows in np.array_split(stretch, min(pieces, len(stretch))):
                self._teach_rows(rows, number, epoch)
                before, done = done, done + len(rows)
                self.progress.advance(done * 1_000 // len(order) - before * 1_000 // len(order))
            epoch.improved |= bool(self._best and self._best.offer(self._model.state))
        self._curve.end_epoch()
        self.progress.epoch(self._curve.points[-1])
        return epoch

    def _teach_rows(self, rows: Ints, number: int, epoch: _Epoch) -> None:
        if self.shifted:  # the images as they are need not be fetched
            labels = replace(self.samples, x=self.samples.x[:, :0])[rows]
            part = replace(labels, x=self.shifted(rows, self._random))
        else:
            part = self.samples[rows]
        answers = self._teacher.teach(part, number)
        self._curve.add(rows, part, answers)
        epoch.changed |= bool(answers.changed.any())
        epoch.refused += int(answers.full.sum())

    def _early_stop(self, epoch: _Epoch) -> Stopped | None:
        if self.anchor and self.anchor.stopped:
            return self.anchor.stopped
        if not epoch.changed:
            return "converged"
        if not self.schedule.shuffled:
            if (digest := _digest(self._model.state)) in self._seen:
                return "cycle"
            self._seen.add(digest)
        self._since_better = 0 if epoch.improved else self._since_better + 1
        patience = self.schedule.patience(len(self.samples))
        if not (self._best and patience and self._since_better >= patience):
            return None
        if _all_right(self.design, self._best.state, self.samples):
            return "converged"  # a margin still moves the weights, but no answer
        self._since_better = 0
        self._can_converge = self._can_converge or self._recipe.can_converge(
            self.design, self.samples, self._best.state
        )
        return None if self._can_converge else "epochs"

    def _finished(self, count: int, epoch: _Epoch, stopped: Stopped, most: int) -> Run:
        last, model, task = self._teacher.read_state(), self._model, self._task
        # Saturated weights can stand still while they are wrong, and a full store likewise.
        stuck = not epoch.changed and (epoch.refused or model.saturated) and task.has_truth
        if stuck and not _all_right(self.design, last, self.samples):
            stopped = "cycle"
        at_rest = stopped == "converged" and not (epoch.changed or task.continuous or self.anchor)
        best = last if not self._best or at_rest else self._best.state
        if self.device and not same_state(best, last):
            self.device.write_state(best)
        run = Run(self.design, best, count, stopped, model, epoch.changed, epoch.refused)
        run.trace, run.curve = self._teacher.trace, self._curve.points
        run.pocketed = best is not last
        run.levelled = stopped == "epochs" and count < most
        run.anchored = self.anchor and self.anchor.verdict
        return run


def _all_right(design: Design, state: State, samples: Samples) -> bool:
    return not design.model(state).errors(samples).any()


def _digest(state: State) -> bytes:
    return hashlib.sha256(b"".join(words.tobytes() for words in state.values())).digest()
