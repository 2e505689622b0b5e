"""Training a nearest: as few prototypes as do well on held-out rows, rounded for the core."""

from collections import defaultdict
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from teachuse.errors import InputError
from teachuse.interface.fixed import Flags, Floats, Ints, ceil_div
from teachuse.interface.state import State
from teachuse.interface.stream import Samples
from teachuse.nets.nearest import fitting
from teachuse.nets.nearest.design import (
    CONFIDENCE,
    COORDINATE,
    OFFSET,
    POINT,
    TRAINED,
    WEIGHT,
    Nearest,
)
from teachuse.nets.nearest.sizing import largest
from teachuse.nets.recipe import Budget, Example, Lesson, Recipe, Retrain, Run, Solution, Verdict

MOST_NUMBERS = 20_000_000  # of rows × inputs to fit to
TRIAL_ROWS, HELD_ROWS = 6_000, 1_000  # a trial learns from at most, and is judged on about
TRIAL_STEPS, STEPS, MOST_STEPS = 60, 200, 1_600
PASSES = 24  # through a large table
LEAST_GAIN = 0.001  # in the share of rows that are right, for more prototypes to be worth it
LEAST_GAIN_WITH_SPARES = 0.01  # since plain means are the fairest rivals to a new class's mean
GROWTH = 4  # of the prototypes, from one trial to the next
# A coordinate's range over the training rows' is for classes still to come. It is the greatest
# of these that leaves so many steps in a class's standard deviation.
HEADROOMS, STEPS_A_DEVIATION = (1.25, 4), 5
BESIDE_MEANS = {"mean_share": Fraction(1, 4), "field_scale": Fraction(9, 8)}
MEAN_SHARES = (Fraction(1, 4), Fraction(0), Fraction(3, 4))  # to try, for teaching from blank


@dataclass(frozen=True)
class _Trial:
    """So many prototypes a class, on held-out rows."""

    each: int
    is_refined: bool  # if not, the one prototype is the class's mean
    losses: Floats
    confidences: Floats
    closeness: float  # the distance to a row's own prototypes, over that to its class's mean
    style: fitting.Style = fitting.STEADY


class NearestRecipe(Recipe[Nearest]):
    changeable = ("lanes", "memory", "mean_share", "field_scale")
    keeps_best = False
    takes_spares = rejects = True

    def example(self) -> Example:
        return Example.built_in("xor", epochs=1)

    def variants(self, budget: Budget) -> list[dict[str, Any]]:
        return [{}, {"prefer": "speed"}, *({"max_bytes": most} for most in (8_192, 2_048, 512))]

    def sketch_within(self, options: dict[str, Any], budget: Budget) -> Nearest:
        return largest(options, budget)

    def design(self, lesson: Lesson) -> Nearest:
        """One that is taught from blank by the core's own rule."""
        design = largest(lesson.shape | lesson.options, lesson.budget, blank=True)
        if design.dimensions or design.prototypes:
            raise InputError(
                "--dimensions and --prototypes size what the host fits, so they do not go with "
                "teaching from blank (--epochs, or --prototypes 0)"
            )
        return design

    def fit(self, lesson: Lesson) -> Solution:
        if lesson.epochs or str(lesson.options.get("prototypes")) == "0":
            return self._blank(lesson)
        room = largest(lesson.shape | lesson.options, lesson.budget)
        lesson.budget.fit(room)  # to refuse before the work
        known = defaultdict[int, fitting.Whitenings](dict)  # by fold
        trial = _best_trial(lesson, room, known)
        if not trial.is_refined:
            options = lesson.options | {"prototypes": 1}
            wider = largest(lesson.shape | options, lesson.budget)
            if wider.dimensions > room.dimensions and lesson.budget.keeps_up(wider):
                room, trial = wider, _best_trial(replace(lesson, options=options), wider, known)
        x, y = _rows(lesson, np.ones(len(lesson.samples), bool), MOST_NUMBERS // room.inputs)
        steps = _steps(lesson, len(y)) * trial.is_refined
        found = fitting.fitted(x, y, trial.each, room.dimensions, steps, lesson.seed, trial.style)
        # The better a class's mean stands for it, the more the field relies on means.
        tuned = {
            "prototypes": np.bincount(found.labels).max(),
            "mean_share": Fraction(round(14 * trial.closeness - 2), 16),
            "field_scale": Fraction(round(6.5 + 15.5 * trial.closeness), 16),
        }
        if not trial.is_refined:
            tuned |= BESIDE_MEANS
        # Many prototypes lie close together, and need the finest steps.
        is_fine = trial.each > 1 and not _is_for_the_field(lesson)
        headrooms = (HEADROOMS[0],) * 2 if is_fine else HEADROOMS
        design, state = _rounded(room.but(**tuned | lesson.options), found, x, y, headrooms)
        state["level"][:] = _level(trial.confidences, lesson.reject)
        return Solution(design, state)

    def _blank(self, lesson: Lesson) -> Solution:
        design, samples, best = self.design(lesson), lesson.samples, None
        order = np.random.default_rng(lesson.seed).permutation(len(samples))
        folds = _folds(lesson)
        for share in [design.mean_share] if "mean_share" in lesson.options else MEAN_SHARES:
            tried, right, confidences = design.but(mean_share=share), 0, [np.zeros(0, int)]
            for held in folds:
                model = tried.model()
                model.run(samples[order[~held[order]]])
                answers = model.use(samples.x[held])
                right += answers.right(samples[held]).sum()
                confidences.append(answers.net[:, 0])
            if best is None or right > best[0]:
                best = right, tried, np.concatenate(confidences)
        assert best
        state = best[1].initial_state()
        state["level"][:] = _level(best[2], lesson.reject)
        return Solution(best[1], state, teach_on=True)

    def epochs(self, lesson: Lesson, design: Nearest) -> int:
        return 1

    def verdict(self, samples: Samples, run: Run[Nearest], retrain: Retrain) -> Verdict:
        times = "once" if run.epochs == 1 else f"{run.epochs} times"
        return Verdict("converged", f"each row was taught {times}, by the core's own rule")


def _is_for_the_field(lesson: Lesson) -> bool:
    """Whether rows unlike these are expected, so that the projection must keep room for them."""
    return bool(lesson.spare or lesson.reject or lesson.adapts or lesson.image)


def _steps(lesson: Lesson, rows: int) -> int:
    if _is_for_the_field(lesson):
        return STEPS * min(max(rows // 8_000, 1), 2)
    return min(max(PASSES * rows // fitting.BATCH, STEPS), MOST_STEPS)


def _folds(lesson: Lesson) -> list[Flags]:
    """Enough of the lesson's folds to judge by; all of them, to place a level."""
    folds = [held for held in lesson.folds() if lesson.samples.teach[~held].any()]
    enough = max(ceil_div(HELD_ROWS, folds[0].sum()), 2) if folds and not lesson.reject else None
    return folds[:enough]


def _rows(lesson: Lesson, chosen: Flags, most: int) -> tuple[Floats, Ints]:
    """The chosen rows and their noisy copies. Past `most`, the largest classes are thinned."""
    chosen = chosen & lesson.samples.teach
    copies = None if lesson.copies is None else lesson.copies[chosen]
    samples = replace(lesson, samples=lesson.samples[chosen], copies=copies).with_copies()
    y = samples.target[:, 0]
    chance = np.maximum(most / len(y), np.minimum(100 / np.bincount(y)[y], 1))
    kept = np.random.default_rng(lesson.seed).random(len(y)) < chance
    return samples.x[kept].astype(np.float32), y[kept]


def _best_trial(lesson: Lesson, room: Nearest, known: dict[int, fitting.Whitenings]) -> _Trial:
    """More prototypes are taken only if they are clearly better."""
    most, samples = room.prototypes, lesson.samples
    if not (folds := _folds(lesson)):
        return _Trial(most, True, np.zeros(0), np.zeros(0), 1)
    parts = [(*_rows(lesson, ~held, TRIAL_ROWS), samples[held & samples.teach]) for held in folds]

    usual = fitting.STEADY if _is_for_the_field(lesson) or not room.dimensions else fitting.BOLD

    def tried(each: int, steps: int = TRIAL_STEPS, style: fitting.Style = usual) -> _Trial:
        results = []
        for n, (x, y, held) in enumerate(parts):
            found = fitting.fitted(x, y, each, room.dimensions, steps, lesson.seed, style, known[n])
            target = held.target[:, 0]
            spread = np.full(len(held), fitting.spread(found.projected(x), y).mean())
            results.append([*found.distances(held.x, target), spread])
        own, other, third, spread = np.concatenate(results, axis=1).astype(float) + 1e-6
        least, second = np.sort([own, other, third], axis=0)[:2]
        losses = 1 / (1 + np.exp(30 * (other - own) / (other + own)))
        closeness = np.minimum(own, spread.mean() * 4).mean() / spread.mean()
        confidences = CONFIDENCE.high - np.floor(least / second * (CONFIDENCE.high + 1))
        closeness = float(np.clip(closeness, 0.25, 1))
        return _Trial(each, steps > 0, losses, confidences, closeness, style)

    if "prototypes" in lesson.options and most > 1:
        return tried(most)
    best, each = tried(1, 0, fitting.STEADY), 0
    least_gain = LEAST_GAIN_WITH_SPARES if lesson.spare else LEAST_GAIN
    while each < min(most, np.bincount(parts[0][1]).max()):
        each = 1 if not each else most if 2 * GROWTH * each > most else GROWTH * each
        gains = best.losses - (trial := tried(each)).losses
        if gains.mean() > max(gains.std() / np.sqrt(len(gains)), least_gain):
            best = trial
        elif each > GROWTH * best.each:
            break
    if best.style is fitting.BOLD:
        return min(best, tried(best.each, style=fitting.STEADY), key=lambda t: t.losses.mean())
    return best


def _level(confidences: np.ndarray, reject: float) -> int:
    """The level below which lies the share of `confidences` that is nearest to `reject`."""
    if reject and not len(confidences):
        raise InputError("--reject needs rows to hold out, and these are too few")
    if not reject:
        return 0
    below = np.searchsorted(np.sort(confidences), np.arange(CONFIDENCE.high + 1))
    return int(np.abs(below / len(confidences) - reject).argmin())


def _rounded(
    design: Nearest, found: fitting.Fitted, x: Floats, y: Ints, headrooms: tuple[float, ...]
) -> tuple[Nearest, State]:
    gain = 1 << design.gain_bits
    prototypes, fixed = (found.prototypes + found.centre) * gain if not design.dimensions else 0, {}
    if design.dimensions:
        found = found.evened()
        z = found.projected(x)
        full = np.quantile(np.abs(z).max(axis=1), 0.99) / COORDINATE.high
        deviation = np.sqrt(fitting.spread(z, y).mean() / design.dimensions)
        weights, offsets = found.projection.T / gain, -found.centre @ found.projection
        scale = 1 / max(
            np.clip(deviation / STEPS_A_DEVIATION, *full * np.array(headrooms)),
            np.abs(weights).max() / WEIGHT.high,
            np.abs(offsets).max() / (OFFSET.high // 2),
        )
        point = int(np.clip(np.log2(WEIGHT.high / (np.abs(weights).max() * scale)), 0, 24))
        words = np.rint(weights * scale * 2**point)
        design, prototypes = design.but(projection_point=point), found.prototypes * scale
        error = words.T * gain / 2**point - found.projection * scale  # moves each class's rows
        for which in np.unique(y):
            prototypes[found.labels == which] += (x[y == which].mean(axis=0) - found.centre) @ error
        centre = words @ found.centre * gain / 2**point - 0.5  # a shift rounds down
        fixed = {"projection": words, "offsets": np.rint(-centre)[:, None]}
    state, word = design.layout.blank(), design.coordinate
    for name, values in fixed.items():
        state[name][:] = values.clip(design.layout[name].word.low, design.layout[name].word.high)
    place = np.arange(len(found.labels)) - np.searchsorted(found.labels, found.labels)
    whole = np.rint(prototypes).clip(word.low, word.high).astype(int)
    state["entries"][found.labels * design.entries_a_class + place] = whole << POINT
    state["counts"][:, TRAINED] = np.bincount(found.labels, minlength=design.class_count)
    return design, state
