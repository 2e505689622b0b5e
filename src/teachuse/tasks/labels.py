"""Classification: one target of several classes, or several targets of two."""

import math
from typing import Any

import numpy as np

from teachuse.errors import InputError
from teachuse.features.encoder import Encoder
from teachuse.features.schema import Target
from teachuse.interface.fixed import Flags, Floats, Format, Ints
from teachuse.interface.stream import Answers, Samples
from teachuse.nets.base import Design
from teachuse.tables.table import Column, Table, counted, listed
from teachuse.tables.words import MISSING_WORDS
from teachuse.tasks.base import ENOUGH_ROWS, UNDECIDED, Legend
from teachuse.tasks.roles import Request
from teachuse.tasks.scores import Evidence, Scores
from teachuse.tasks.supervised import Supervised
from teachuse.tasks.target_column import FEW, MAX_CLASSES, could_be_either, target_of

SURE = 1.64  # standard errors; a model with no skill leads by more once in twenty times
NEIGHBOURS = 10  # rows of a log that count as one piece of evidence
MANY_CLASSES = 10
BIT_HEADER = ("Node", "Column", "0 means", "1 means")
BIT_UNDECIDED = "One bit per node; `out_y` is 0 where it is 1"


def rarity(labels: Ints) -> Floats:
    """How much each row counts, so that a rare class is not dropped.

    The rarer of two is what the user is looking for, so all together it counts at least a third of
    the other. Among several that is a tenth of the commonest, and a row of a class k times rarer
    counts at most √k times, or two odd rows could spoil a thousand. Classes that are merely unequal
    are left so, since evening them costs accuracy.
    """
    counts = np.bincount(labels)
    rarer = counts.max() / counts[labels]
    return np.maximum(rarer / 3 if len(counts) == 2 else np.minimum(rarer / 10, np.sqrt(rarer)), 1)


class LabelScores(Scores):
    """Class numbers, rows × targets. -1 is no label in `y_true`, and undecided in `y_pred`."""

    @property
    def headline(self) -> str:
        return f"{self.accuracy:.1%}"

    @property
    def accuracy(self) -> float:
        """The share of rows with every target right. Undecided is wrong."""
        labelled = (self.y_true >= 0).any(axis=1)
        right = ((self.y_true == self.y_pred) | (self.y_true < 0)).all(axis=1)
        return float(right[labelled].mean())

    def marked(self) -> tuple[Flags, Floats]:
        """Whether each labelled row is right, and what it counts for in the score."""
        labelled = (self.y_true >= 0).any(axis=1)
        y_true, y_pred = self.y_true[labelled], self.y_pred[labelled]
        weights = rarity(y_true[:, 0]) if y_true.shape[1] == 1 else np.ones(len(y_true))
        return ((y_true == y_pred) | (y_true < 0)).all(axis=1), weights

    @property
    def score(self) -> float:
        """Accuracy for choosing between models: a rare class counts as it does in teaching."""
        right, weights = self.marked()
        return float(np.average(right, weights=weights))

    @property
    def rejected(self) -> int:
        """How many labelled rows are answered as undecided."""
        return int(((self.y_pred < 0) & (self.y_true >= 0)).any(axis=1).sum())

    @property
    def commonest(self) -> tuple[int, float]:
        """For one target: the commonest class, and the accuracy of always answering it."""
        counts = np.bincount(self.y_true[self.y_true[:, 0] >= 0, 0])
        return int(counts.argmax()), float(counts.max() / counts.sum())

    def confusion(self, classes: int) -> Ints:
        """For one target: a row for each label, a column for each answer, then undecided."""
        y_true, y_pred = self.y_true[:, 0], self.y_pred[:, 0] % (classes + 1)
        known = (y_true >= 0) & (y_true < classes)
        cells = y_true[known].astype(np.int64) * (classes + 1) + y_pred[known]
        return np.bincount(cells, minlength=classes * (classes + 1)).reshape(classes, classes + 1)

    def recall(self, classes: int) -> list[float | None]:
        table = self.confusion(classes)
        totals = table.sum(axis=1).tolist()
        return [int(table[n, n]) / total if total else None for n, total in enumerate(totals)]


class Labels(Supervised[LabelScores]):
    name, asked_by, has_classes = "labels", "classes", True
    target_word, lacking = "label", "no label or a don't-care"

    @classmethod
    def fit_targets(cls, request: Request, columns: list[Column]) -> list[Target]:
        table, roles, notes = request.table, request.roles, request.notes
        targets = [target_of(table, c, notes, roles, alone=len(columns) == 1) for c in columns]
        doubtful = len(request.options.tasks) > 1 or len(targets[0].labels) > FEW
        if doubtful and not roles.classes and could_be_either(columns):
            name = columns[0].name
            notes.append(f"{name} is taken as classes; --target-bits 16 takes it as a number")
        if roles.spare_classes and len(targets) > 1:
            raise InputError("--spare-classes needs one target; each of several is a yes or a no")
        if (classes := len(targets[0].labels) + roles.spare_classes) > MAX_CLASSES:
            raise InputError(f"that makes {classes:,} classes, and the limit is {MAX_CLASSES:,}")
        return [target.with_spares(roles.spare_classes) for target in targets]

    @classmethod
    def placeholders(cls, design: Design, names: list[str]) -> list[Target]:
        labels = [str(n) for n in range(design.classes or 2)]
        spare = len(labels) if design.recipe().takes_spares else 0
        return [Target(column=name, labels=labels, spare=spare) for name in names]

    @property
    def targets(self) -> list[Target]:
        return self.encoder.class_targets

    @property
    def _counts(self) -> list[int]:
        return [len(target.labels) for target in self.encoder.targets]

    def shape(self, options: dict[str, Any], *, one_node_a_class: bool) -> dict[str, Any]:
        counts = self._counts
        if counts[0] > 2 or (len(counts) == 1 and str(options.get("classes")) == "2"):
            return {"outputs": 1} | {"outputs" if one_node_a_class else "classes": counts[0]}
        return {"outputs": len(counts)}

    def matches(self, design: Design) -> bool:
        fitting = [[design.classes]] if design.classes else [[2] * design.outputs, [design.outputs]]
        return self._counts in fitting

    def adopted(self, design: Design, x: Format, source: str) -> Encoder:
        if not design.classes and (most := max(self._counts)) > 2:
            raise InputError(f"{source} has {most} classes; the model answers 0 or 1")
        encoder = super().adopted(design, x, source)
        if self.matches(design):
            return encoder
        numbered = self.placeholders(design, self.answer_columns)
        return encoder.model_copy(update={"targets": numbered})

    def given(self, y_true: np.ndarray) -> Flags:
        return y_true >= 0

    def as_vectors(self, y_true: np.ndarray) -> Floats:
        one_hot = [y[:, None] == np.arange(n) for y, n in zip(y_true.T, self._counts, strict=True)]
        return np.hstack(one_hot, dtype=np.float32)

    def teachable(self, table: Table, y_true: np.ndarray, notes: list[str]) -> Flags:
        labelled, targets = super().teachable(table, y_true, notes), self.encoder.targets
        if not labelled.all():
            columns = self.encoder.locate(table)
            words = {word for target in targets for word in columns[target.column].words}
            notes += [
                f"the label {word!r} is read as missing; if it is a class, count it in --classes"
                for word in sorted(words - {"?"})
                if word.casefold() in MISSING_WORDS and word not in targets[0].labels
            ]
        return labelled

    def test_rows(self, table: Table, x: Format, notes: list[str]) -> tuple[Ints, np.ndarray]:
        """A label that training never met counts as wrong."""
        codes, y_true = super().test_rows(table, x, notes)
        unknown = (y_true == self._counts).any(axis=1)
        if (unknown | (y_true < 0).all(axis=1)).all():
            labels = listed(self.encoder.targets[0].labels)
            raise InputError(f"no row of {table.source} has one of the training labels: {labels}")
        if len(rows := np.flatnonzero(unknown)):
            notes.append(f"{len(rows)} row(s) have a new label, first at {table.line(rows[0])}")
        return codes, y_true

    def strata(self, y_true: np.ndarray) -> Ints:
        return y_true[:, 0].clip(0)

    def samples(self, codes: Ints, y_true: np.ndarray, nodes: int) -> Samples:
        target = np.maximum(y_true, 0)
        if nodes != len(self.encoder.targets):  # one-hot
            target = target == np.arange(nodes)
        return Samples.teaching(codes, target, y_true < 0)

    def decode(self, answers: Answers) -> np.ndarray:
        if answers.y.shape[1] == len(self.encoder.targets):
            return super().decode(answers)
        return np.where(answers.y.sum(axis=1) == 1, answers.y.argmax(axis=1), -1)[:, None]

    def written(self, y_pred: np.ndarray, x: Format) -> np.ndarray:
        named = [np.array([*target.labels, UNDECIDED], object) for target in self.encoder.targets]
        return np.column_stack([names[y_pred[:, n]] for n, names in enumerate(named)])

    def scores(self, codes: Ints, y_true: np.ndarray, answers: Answers) -> LabelScores:
        return LabelScores(y_true, self.decode(answers))

    def too_few(self, y_true: np.ndarray) -> bool:
        return any(
            (np.bincount(y[y >= 0], minlength=len(t.labels))[t.known] < ENOUGH_ROWS).any()
            for t, y in zip(self.targets, y_true.T, strict=True)
        )

    def drift(self, before: np.ndarray, after: np.ndarray) -> float:
        return max(
            float(np.mean(new[old == label] != label))
            for old, new in zip(before.T, after.T, strict=True)
            for label in np.unique(old[old >= 0])
        )

    def no_skill(self, evidence: Evidence[LabelScores]) -> str | None:
        if not (labels := self.encoder.labels):
            return None
        scores, count = evidence.scores, len(evidence.scores.y_true)
        label, share = scores.commonest
        if evidence.is_log:
            count = min(count, max(count // NEIGHBOURS, 3 * NEIGHBOURS))
        noise = math.sqrt(share * (1 - share) / count) * (scores is not evidence.train)
        if scores.accuracy > share + SURE * noise or scores.accuracy == 1 or label >= len(labels):
            return None
        lead = "hardly" if scores.accuracy > share else "no"
        finding = (
            f"{evidence.rows} accuracy is {scores.headline}, {lead} better than always answering "
            f"the commonest label, {labels[label]!r} ({share:.1%})"
        )
        recalls = [recall for recall in scores.recall(len(labels)) if recall is not None]
        if share > 0.75 and np.mean(recalls) > 1 / len(recalls) + 0.15:
            return f"{finding}. It gives up some of that class to find the rare ones; see recall"
        numeric = all(label.lstrip("-").replace(".", "", 1).isdecimal() for label in labels)
        known = "The target may be a measurement; --target-bits 16 learns it as a number"
        return (
            f"{finding}. {self._cause(evidence, known * (numeric and len(labels) > MANY_CLASSES))}"
        )

    def blind_spots(self, evidence: Evidence[LabelScores], *, validated: bool) -> list[str]:
        labels = self.encoder.labels
        recall = evidence.train.recall(len(labels))
        lost = [label for label, share in zip(labels, recall, strict=True) if share == 0]
        advice = "; more such rows may help" * validated
        return [f"no training row of {listed(lost, 6)} is answered rightly{advice}"] if lost else []

    def report(self, design: Design, evidence: Evidence[LabelScores]) -> dict[str, Any]:
        labels, scores = self.encoder.labels, evidence.scores
        if not labels:
            return {"rejected": scores.rejected}
        known, recall = self.targets[0].known, scores.recall(len(labels))
        return {
            "classes": self.targets[0].known_labels,
            "spare_classes": len(self.targets[0].free),
            "recall": {labels[n]: recall[n] for n in known},
            "confusion": scores.confusion(len(labels))[known][:, [*known, -1]].tolist(),
            "rejected": scores.rejected,
            "baseline_accuracy": scores.commonest[1],
        }

    def score_lines(self, shown: str, report: dict[str, Any]) -> list[tuple[str, str]]:
        lines = super().score_lines(shown, report)
        if count := report["rejected"]:
            rows = counted(count, f"{report['rows_scored']} row")
            lines.append(("Rejected", f"{rows} answered {UNDECIDED}, and counted as wrong"))
        return lines

    @staticmethod
    def outputs(design: Design) -> str:
        return (
            f"{design.classes:,} classes" if design.classes else counted(design.outputs, "output")
        )

    def target_lines(self) -> list[tuple[str, str]]:
        return [("Target", f"{listed(self.answer_columns)}: {self.encoder.targets[0].describe()}")]

    def ports(self, design: Design) -> tuple[str, str]:
        if design.recipe().rejects:
            return "A class number", "None of the known classes; `out_y` is then 0"
        if not design.classes:
            return "One bit per node, node 0 in the low bit", BIT_UNDECIDED
        return "A class number", "No class was chosen" if design.has_running_state else "Always 0"

    def legend(self, design: Design) -> Legend:
        targets = self.encoder.targets
        if design.nodes == len(targets) and not (design.classes or self.targets[0].spare):
            return Legend("", BIT_HEADER, [(n, t.column, *t.labels) for n, t in enumerate(targets)])
        header = ["Class" if design.classes else "Node", targets[0].column]
        free = list(map(str, self.targets[0].free))
        about = (
            f"Spare classes: {', '.join(free)}. One is never the answer until it has been taught; "
            "to start a new class, teach with its number on `in_target`."
        )
        return Legend(about * bool(free), header, enumerate(targets[0].labels))
