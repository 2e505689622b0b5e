"""Quantising a dense network: widen the numbers until the answers hold, then settle a rate."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, cast

import numpy as np

from teachuse.errors import FitError, InputError
from teachuse.features.encoder import Encoder
from teachuse.features.regression_target import RegressionTarget
from teachuse.fpga.board import Board
from teachuse.interface.fixed import Ints
from teachuse.interface.ice40 import SPRAM_BITS
from teachuse.interface.state import State, same_state
from teachuse.jobs.importing import formats
from teachuse.jobs.importing.boards import on_board, refusal
from teachuse.jobs.importing.dense import Affine, Dense
from teachuse.jobs.importing.formats import NARROWED_BITS, PRECISIONS, SQUEEZED, Precision
from teachuse.jobs.importing.inputs import Inputs
from teachuse.jobs.importing.result import Quantised
from teachuse.jobs.importing.targets import Targets
from teachuse.nets.delta.design import DeltaRule
from teachuse.nets.mlp.design import HIDDEN_OPTIONS
from teachuse.network import Network
from teachuse.tables.columns import rises
from teachuse.tables.table import Caution
from teachuse.tasks import task_of

MAX_LOSS = 0.5  # in points of accuracy, or in percent of the standard deviation of numbers
TRIAL_ROWS, TRIAL_PARTS, SLOWINGS = 2_000, 4, 3
SHARPENINGS = (4, 16, 64)
TRIAL_HARM = 0.01  # of the accuracy, or of the standard deviation, that a trial may lose


@dataclass(frozen=True, eq=False)
class Quantiser:
    net: Dense
    inputs: Inputs
    targets: Targets
    y_true: np.ndarray | None  # rows × targets, as `Task.read_targets` gives them
    board: Board | None = None

    def run(self, max_loss: float, notes: list[str], fixed: Precision | None = None) -> Quantised:
        """With a `fixed` precision, the loss is reported whatever it is."""
        if not max_loss >= 0:
            raise InputError(f"--max-loss is {max_loss}, but it should be 0 or more")
        if (depth := len(self.net.layers) - 1) > len(HIDDEN_OPTIONS):
            raise InputError(f"it has {depth} hidden layers; the limit is {len(HIDDEN_OPTIONS)}")
        network, y_pred = self._teachable(max_loss / 100, fixed, notes)
        board, design = self.board.name if self.board else None, cast(DeltaRule, network.design)
        if board and design.rate * design.one <= 1:
            coarse = f"with {design.fraction_bits} bits of fraction and a rate of {design.rate}"
            notes.append(Caution(f"it fits {coarse}, so teaching will hardly move its weights"))
        done, y_true = Quantised(network, board=board, notes=notes), self.y_true
        apart = self._distance(y_pred, self._y_float)
        done = replace(done, **{"difference": apart} if self._numbers else {"agreement": 1 - apart})
        if y_true is None:
            return done
        before, after = self._distance(self._y_float, y_true), self._distance(y_pred, y_true)
        if before >= self._guessing(y_true) > 0:
            doubt = (
                "even in floating point the network does no better than a constant answer. Are the "
                "columns in the order and the units of its training?"
            )
            notes.append(Caution(doubt))
        if self._numbers:
            return replace(done, float_error=before, error=after)
        return replace(
            done, float_accuracy=self._alike(self._y_float), accuracy=self._alike(y_pred)
        )

    @cached_property
    def _numbers(self) -> list[RegressionTarget]:
        return [target for target in self.targets if isinstance(target, RegressionTarget)]

    @cached_property
    def _y_float(self) -> np.ndarray:
        rows = self.inputs.rows
        return self.net.of(rows) if self._numbers else self.net.classes(rows, len(self.targets))

    @property
    def _wanted(self) -> np.ndarray:
        return self._y_float if self.y_true is None else self.y_true

    def _alike(self, y_pred: Ints, y_true: Ints | None = None) -> float:
        y_true = self._wanted if y_true is None else y_true
        right = ((y_pred == y_true) | (y_true < 0)).all(axis=1)
        return float(right[(y_true >= 0).any(axis=1)].mean())

    def _distance(self, y_pred: np.ndarray, y_true: np.ndarray) -> float:
        """The share of rows that differ, or the root mean square difference."""
        if self._numbers:
            return float(np.sqrt(np.nanmean((y_pred - y_true) ** 2)))
        return 1 - self._alike(y_pred, y_true)

    def _guessing(self, y_true: np.ndarray) -> float:
        if self._numbers:
            return self._distance(np.nanmean(y_true, axis=0), y_true)
        return self._distance(np.array([np.bincount(y[y >= 0]).argmax() for y in y_true.T]), y_true)

    def _loss(self, y_pred: np.ndarray, y_true: np.ndarray) -> float:
        """As a share: of the rows, or at worst of a target's standard deviation."""
        if not self._numbers:
            return self._distance(y_pred, y_true)
        spread = np.nanstd(self._wanted, axis=0)
        errors = np.sqrt(np.nanmean((y_pred - y_true) ** 2, axis=0))
        return float(np.max(errors / np.where(spread > 0, spread, 1)))

    def _teachable(
        self, allowed: float, fixed: Precision | None, notes: list[str]
    ) -> tuple[Network, Any]:
        network, codes, y_pred = self._narrowest(allowed, fixed)
        if safe := self._with_safe_rate(network, codes, notes):
            return safe, y_pred
        # Scores near 0 are errors to the core even where they are right, and pull the weights away.
        for gain in () if self._numbers or fixed else SHARPENINGS:
            count = self.net.outputs
            sharper = replace(
                self, net=self.net.then(Affine(gain * np.eye(count), np.zeros(count)))
            )
            with suppress(InputError, FitError):  # its weights may no longer fit
                other, other_codes, answers = sharper._narrowest(allowed, None)
                if safe := self._with_safe_rate(other, other_codes, notes):
                    notes.append(
                        f"its scores are scaled by {gain}, so that teaching keeps its answers"
                    )
                    return safe, answers
        notes.append(Caution("teaching it these rows made it worse, even at a low rate"))
        return replace(network, design=_slowed(network.design, 1 << SLOWINGS)), y_pred

    def _narrowest(self, allowed: float, fixed: Precision | None) -> tuple[Network, Ints, Any]:
        widest = None
        for precision, network, codes in self._fitting(fixed):
            y_pred = _answers(network, network.state, codes)
            # Changed answers count even where they are right by luck, and other rows need a margin.
            if fixed or (lost := self._loss(y_pred, self._y_float)) <= allowed / 2:
                return network, codes, y_pred
            widest = precision, network, codes, y_pred, lost
        if not widest:
            assert self.board
            design = self._made(fixed or PRECISIONS[0])[0].design
            raise refusal(design if fixed else design.but(weight_bits=SPRAM_BITS), self.board)
        precision, network, codes, y_pred, lost = widest
        if self.y_true is not None and not self._numbers:
            lost = self._loss(y_pred, self.y_true) - self._loss(self._y_float, self.y_true)
        if lost <= allowed:
            return network, codes, y_pred
        why = f"{100 * lost:.2f} points of accuracy"
        if self._numbers:
            why = f"{lost:.2%} of the target's standard deviation"
        if self.board and precision != PRECISIONS[-1]:
            # If no numbers will do, then that is the error, and not the board.
            needed = replace(self, board=None)._narrowest(allowed, None)[0].design
            why = f", but with numbers that lose {why}, and --max-loss is {100 * allowed:g}"
            raise refusal(needed, self.board, why)
        raise InputError(
            f"the widest numbers still lose {why}, and --max-loss is {100 * allowed:g}. "
            f"{self._why_lost()}; or raise --max-loss."
        )

    def _fitting(self, fixed: Precision | None) -> Iterator[tuple[Precision, Network, Ints]]:
        """The number formats that the board has room for, narrowest first."""
        if fixed:
            yield from self._first_to_fit(fixed)
            return
        for precision in PRECISIONS:
            ways = [precision, *(precision._replace(weight_bits=n) for n in NARROWED_BITS)]
            found = self._first_to_fit(*ways, *SQUEEZED * (precision == PRECISIONS[0]))
            yield from found
            if not found or found[0][0] not in ways:
                return

    def _first_to_fit(self, *precisions: Precision) -> list[tuple[Precision, Network, Ints]]:
        too_wide = math.inf
        for precision in precisions:
            if (precision.weight_bits or 0) > too_wide:
                continue
            try:
                network, codes = self._made(precision)
            except InputError:  # its weights are too large for so few bits
                if precision is precisions[0]:
                    raise
                break
            if design := on_board(network.design, self.board):
                return [(precision, replace(network, design=design), codes)]
            too_wide = network.design.summary()["weight_bits"]
        return []

    def _why_lost(self) -> str:
        for target, answers in zip(self._numbers, self._y_float.T, strict=False):
            if np.isin(target.encode(answers), (target.y.low, target.y.high)).any():
                return (
                    f"The network answers from {answers.min():.4g} to {answers.max():.4g}, far "
                    f"outside {target.column}. Give the columns in the units of its training"
                )
        return "A few far values make a column's steps coarse, so leave out any such rows"

    def _made(self, precision: Precision) -> tuple[Network, Ints]:
        table, task = self.inputs.table, "numbers" if self._numbers else "labels"
        rules, x, step, offset = self.inputs.coded(precision.input_bits)
        added = [target.column for target in self.targets if target.column not in table.names]
        used = {it.name for it in self.inputs.columns} | {it.column for it in self.targets}
        encoder = Encoder(
            columns=table.names + added,
            has_header=table.has_header,
            inputs=rules,
            task=task,
            targets=list(self.targets),
            left_out={name: "ignored" for name in table.names if name not in used},
            decimal_mark=table.decimal_mark,
            first_column_rises=rises(table.columns[0]),
        )
        codes, meaning = encoder.codes(table, x), task_of(encoder)
        point = round(math.log2(max(1.4 * np.sqrt(np.mean(np.square(codes, dtype=float))), 1)))
        options = meaning.shape({}, one_node_a_class=False) | meaning.defaults
        options |= {"inputs": len(step), "input_bits": x.bits, "signed": x.signed}

        rows = codes / 2**point
        net = formats.levelled(self.net.behind(step * 2**point, offset), rows)
        if self._numbers:
            step, offset = np.array([(it.step, it.offset) for it in self._numbers]).T
            unit = step * 2 ** options.setdefault("target_point", 0)
            net = net.then(Affine(np.diag(1 / unit), -offset / unit))
        elif net.outputs > len(self.targets):
            net = formats.centred(net, rows)
        shift = min(formats.imbalance(net), 16 - point)
        net, rows = (
            net.behind(np.full(net.inputs, 2.0**shift), np.zeros(net.inputs)),
            rows / 2**shift,
        )
        options |= {"input_point": point + shift, "rate": formats.stable_rate(net, rows, task)}
        return Network(*formats.in_fixed_point(net, precision, task, options), encoder), codes

    def _with_safe_rate(self, network: Network, codes: Ints, notes: list[str]) -> Network | None:
        """Teach a copy some of the rows, and halve the rate while that does harm."""
        rows = np.random.default_rng(0).permutation(len(codes))[:TRIAL_ROWS]
        codes, wanted, design = codes[rows], self._wanted[rows], network.design
        lessons = network.task.samples(codes, wanted, design.terminal.nodes)
        limit = self._loss(_answers(network, network.state, codes), wanted)
        chance = 0 if self._numbers else math.sqrt(limit / len(rows)) + 1 / len(rows)
        limit += TRIAL_HARM + chance
        for _ in range(SLOWINGS + 1):
            model, losses = design.model(network.state), []
            for part in np.array_split(np.arange(len(rows)), min(TRIAL_PARTS, len(rows))):
                model.run(lessons[part])
                losses.append(self._loss(_answers(network, model.state, codes), wanted))
            if max(losses) <= limit:
                if losses[-1] > TRIAL_HARM and same_state(model.state, network.state):
                    notes.append("its weights are too coarse for teaching to move them")
                return replace(network, design=design)
            design = _slowed(design, 2)
        return None


def _slowed(design: Any, times: int) -> Any:
    return design.but(rate=max(design.rate / times, Fraction(1, 1 << 30)))


def _answers(network: Network, state: State, codes: Ints) -> np.ndarray:
    return network.task.decode(network.design.model(state).use(codes))
