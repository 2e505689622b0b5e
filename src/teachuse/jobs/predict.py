"""`predict`: a model's answers for the rows of a table."""

import csv
from dataclasses import dataclass
from typing import Any, TextIO

import numpy as np

from teachuse.data.table import Table
from teachuse.devices import open_device
from teachuse.files import PathLike
from teachuse.network import Network, load
from teachuse.progress import SILENT, Progress
from teachuse.stream import Answers


@dataclass(frozen=True, eq=False)
class Prediction:
    network: Network
    labels: np.ndarray  # rows × targets: the user's own labels, and "?" for undecided
    answers: Answers
    notes: list[str]

    @property
    def scores(self) -> list[list[float]]:
        """The net behind each answer."""
        return self.network.design.real(self.answers.net)

    def to_dict(self) -> dict[str, Any]:
        targets = [target.column for target in self.network.encoder.targets]
        labels = self.labels.tolist()
        return {"targets": targets, "labels": labels, "scores": self.scores, "notes": self.notes}

    def write_csv(self, file: TextIO, *, scores: bool = False) -> None:
        targets = self.network.encoder.targets
        header = [_as_text(target.column) for target in targets]
        columns = []
        for target, labels in zip(targets, self.labels.T.tolist(), strict=True):
            safe = {label: _as_text(label) for label in target.labels}
            columns.append([safe.get(label, label) for label in labels])
        if scores:
            nodes = header if self.answers.net.shape[1] == len(targets) else targets[0].labels
            header = [*header, *(["score"] if len(nodes) == 1 else [f"score {n}" for n in nodes])]
            columns += zip(*self.scores, strict=True)
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(zip(*columns, strict=True))


def _as_text(label: str) -> str:
    """A spreadsheet would run a cell such as =A1 or @SUM(…); an apostrophe keeps it text."""
    formula = label.startswith(("=", "@")) and len(label) > 1
    signed_formula = label.startswith(("+", "-")) and any(mark in label for mark in "(|!")
    return f"'{label}" if formula or signed_formula else label


def predict(
    model: PathLike | Network,
    data: PathLike | Table,
    *,
    on: str = "model",
    header: bool | None = None,
    sheet: str | None = None,
    progress: Progress = SILENT,
) -> Prediction:
    network, notes = load(model), []
    progress.stage("Reading")
    table = network.encoder.read(data, header=header, sheet=sheet)
    notes += table.notes
    codes = network.encoder.codes(table, network.design.x, notes)
    progress.stage(f"Answering on {on}")
    with open_device(on, network.design, network.state) as device:
        answers = device.use(codes)
    labels = network.encoder.labels(network.encoder.answered(answers))
    return Prediction(network, labels, answers, notes)
