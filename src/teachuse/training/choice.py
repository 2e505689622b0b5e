"""Choosing the kind when the user names none, and its size."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from teachuse.errors import FitError
from teachuse.interface.fixed import Ints
from teachuse.interface.options import TrainOptions
from teachuse.nets import design_class
from teachuse.nets.recipe import Run
from teachuse.tables.table import Table
from teachuse.tasks.scores import Scores
from teachuse.training.learner import Learner
from teachuse.training.sizes import FEW_ROWS, FOR_SIZE, NOT_CLEARLY_WORSE, USUAL, Thrift, few_rows
from teachuse.training.splits import Split

SIMPLEST_FIRST = ("perceptron", "nearest", "ntuple")
ADAPTABLE_FIRST = ("nearest", "perceptron", "ntuple")
FOR_NUMBERS = ("adaline", "mlp")


class Standard(NamedTuple):
    as_good: float  # a smaller lead is no reason for a later kind
    enough: float  # from this score, no later kind is tried
    adapts: float  # what a store may lag by instead, since it can be taught in the field

    def lag(self, kind: str) -> float:
        return self.adapts if design_class(kind).is_store else self.as_good


FOR_TABLES = Standard(0.002, 0.998, 0.005)
# Held-out files give a less steady score than rows.
BEHIND_A_FRONT_END = Standard(0.015, 0.95, 0.02)


@dataclass
class Trial:
    """One kind, validated. Without validation rows, it is judged on the rows it learned."""

    learner: Learner
    split: Split
    test_rows: tuple[Ints, np.ndarray] | None = None  # codes and targets, which decide nothing
    test_table: Table | None = None

    def __post_init__(self) -> None:
        self._validated = self.learner.validate(self.split.folds)
        self.validation = self._validated.scores if self._validated else None

    @property
    def state_bytes(self) -> int:
        return self._validated.state_bytes if self._validated else self.run.design.layout.bytes

    @property
    def kind(self) -> str:
        return self.learner.recipe.kind.model_fields["kind"].default

    @cached_property
    def run(self) -> Run:
        return self.learner.learn()

    @property
    def scores(self) -> Scores:
        dataset = self.learner.dataset
        return self.validation or self.learner.scores(self.run, dataset.codes, dataset.y_true)

    @property
    def may_meet_familiar_rows(self) -> bool:
        """Whether validation may be harsher than use: rows recur, or are only sorted in batches."""
        is_doubtful = self.learner.may_be_sorted or self.split.rows_recur
        return is_doubtful and self.learner.dataset.task.has_classes

    @cached_property
    def _familiar(self) -> Scores | None:
        folds = self.learner.familiar_folds() if self.may_meet_familiar_rows else []
        validated = self.learner.validate(folds)
        return validated.scores if validated else None

    @property
    def merit(self) -> Scores:
        """What a choice goes by: validation, and in doubt rows at random too."""
        return Scores.join([self.scores, self._familiar]) if self._familiar else self.scores

    def is_as_good_as(self, best: "Trial", thrift: Thrift) -> bool:
        """A small net may not pay for what it loses on familiar rows with luck on the others."""
        if self._familiar and best._familiar and not thrift.allows(self._familiar, best._familiar):
            return False
        return thrift.allows(self.merit, best.merit)


class Choice(NamedTuple):
    trial: Trial
    why: str | None = None
    separable: bool | None = None  # as a perceptron that was passed over found it
    rivals: tuple[Trial, ...] = ()  # the other kinds and sizes that were validated


def candidates(options: TrainOptions, *, is_recording: bool) -> list[str]:
    """The kinds that suit the options given, in order of preference."""
    given = set(options.design)
    if "target_bits" in given:
        kinds = FOR_NUMBERS
    elif options.spare_classes or options.reject:
        kinds = ADAPTABLE_FIRST[:1]
    elif options.epochs or options.trace or options.prefer == "speed" or _is_watched(options):
        kinds = tuple(kind for kind in SIMPLEST_FIRST if not design_class(kind).is_store)
    else:  # a sensor will meet a new user, as will rows that come from several
        kinds = ADAPTABLE_FIRST if is_recording or options.group else SIMPLEST_FIRST
    fitting = [kind for kind in kinds if given <= set(design_class(kind).model_fields)]
    # With an option that several have, such as the weights' width, the user means a perceptron.
    is_textbook = options.trace or {"weight_bits", "margin"} & given
    return (fitting[:1] if is_textbook else fitting) or list(kinds[:1])


def _is_watched(options: TrainOptions) -> bool:
    """Training on another device shows the core learn, and a store is fitted on the host."""
    return options.on.lower() != "model"


def is_worth_trying(learner: Learner) -> bool:
    """A store gives one class, and is slow for images. A truth table has nothing to adapt to."""
    dataset = learner.dataset
    if not learner.recipe.kind.is_store:
        return True
    is_one_class = dataset.task.has_classes and dataset.y_true.shape[1] == 1
    return is_one_class and not (dataset.encoder.image or learner.is_specification)


def _thrift(trial: Trial) -> Thrift | None:
    """None where size has no say: the net is for images, or must adapt in the field."""
    learner = trial.learner
    options, encoder = learner.options, learner.dataset.encoder
    if not trial.validation:
        return None
    if learner.budget.is_small:
        return FOR_SIZE
    adapts = encoder.front_end or options.group or options.spare_classes or options.reject
    return None if adapts or encoder.image or options.prefer == "speed" else USUAL


def _cannot_be_beaten(trial: Trial, standard: Standard) -> bool:
    scores = trial.scores
    if scores.score >= standard.enough:
        return True
    if not (thrift := _thrift(trial)) or scores.accuracy is None:
        return False
    rows = len(scores.y_true)
    is_close = (
        1 - scores.score <= few_rows(rows) and round((1 - scores.accuracy) * rows) <= FEW_ROWS
    )
    return is_close or 1 - scores.score <= thrift.least


def _shrunk(trial: Trial, best: Trial, tried: list[Trial]) -> Trial:
    """The same kind in the least room that is as good as `best`. Each try joins `tried`."""
    learner, thrift, found = trial.learner, _thrift(trial), {}
    if not (thrift and learner.can_shrink):
        return trial
    # A store has already taken only the prototypes that held-out rows gain from.
    is_settled = learner.budget.max_bytes or learner.recipe.kind.is_store
    if thrift is USUAL and is_settled:
        return trial

    def is_as_good(max_bytes: int) -> bool:
        try:
            found[max_bytes] = replace(trial, learner=learner.within(max_bytes))
        except FitError:
            return False
        return found[max_bytes].is_as_good_as(best, thrift)

    least = thrift.descend(trial.state_bytes, is_as_good)
    tried += found.values()
    return found[least] if least else trial


def _preferred(trials: list[Trial], standard: Standard, tried: list[Trial]) -> Trial:
    best = max((trial.scores for trial in trials), key=lambda scores: scores.score)
    if not (thrift := _thrift(trials[0])):
        lags = ((t, best.score - t.scores.score) for t in trials)
        return next(t for t, lag in lags if lag <= standard.lag(t.kind) + 1e-12)
    # Whatever rows at random say, they cannot bring back a kind that clearly lost in validation.
    good = [trial for trial in trials if NOT_CLEARLY_WORSE.allows(trial.scores, best)]
    leader = good[0] if len(good) == 1 else max(good, key=lambda trial: trial.merit.score)
    good = [t for t in good if t is leader or t.is_as_good_as(leader, thrift)]
    good.sort(key=lambda trial: trial.state_bytes)
    least = good[0]
    for trial in good if thrift is FOR_SIZE else good[:1]:
        if thrift.sizes[0] < least.state_bytes:
            least = min(least, _shrunk(trial, leader, tried), key=lambda t: t.state_bytes)
    return least


def choose(
    kinds: list[str], attempt: Callable[[str], Trial | None], standard: Standard = FOR_TABLES
) -> Choice:
    """The smallest net, or else the first kind, that is close to the best.

    `attempt` may pass one over.
    """
    trials: dict[str, Trial] = {}
    refusals: dict[str, FitError] = {}
    for kind in kinds:
        try:
            trial = attempt(kind)
        except FitError as error:
            refusals[kind] = error
            continue
        if trial is None:
            continue
        trials[kind] = trial
        if len(kinds) == 1 and not _thrift(trial):
            return Choice(trial)
        if _cannot_be_beaten(trial, standard):
            break
    if not trials:
        raise next(refusals[kind] for kind in (*SIMPLEST_FIRST, *kinds) if kind in refusals)
    tried = list(trials.values())
    chosen = _preferred(list(tried), standard, tried)
    rivals = tuple(trial for trial in tried if trial is not chosen and trial.validation)
    if len(kinds) == 1:
        return Choice(chosen, rivals=rivals)
    kind = chosen.kind
    rows = "validation" if trials[kind].validation else "training"
    found = [f"{name} {trial.scores.headline}" for name, trial in trials.items()]
    found += [f"{name} does not fit" for name in refusals]
    passed_over = trials.get(kinds[0]) if kind != kinds[0] else None
    separable = None
    if passed_over and not passed_over.validation:  # it has learned every row, so this is cheap
        separable = passed_over.learner.verdict(passed_over.run).separable
        found[0] += " (not linearly separable)" * (separable is False)
    if chosen.may_meet_familiar_rows and _thrift(chosen):
        found[-1] += "; where those are close, rows at random count too"
    why = f"{kind}, by {rows} rows: {', '.join(found)}. --kind overrides this"
    return Choice(chosen, why, separable, rivals)
