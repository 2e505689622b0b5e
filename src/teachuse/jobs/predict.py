"""`predict`: a model's answers for the rows of a table."""

import csv
from dataclasses import dataclass
from typing import Any, TextIO

import numpy as np

from teachuse.data.read import Data
from teachuse.data.recall import UNDECIDED
from teachuse.devices import is_board
from teachuse.errors import InputError
from teachuse.files import PathLike
from teachuse.jobs.on_board import connect, settle_state
from teachuse.network import Network, load
from teachuse.progress import SILENT, Progress
from teachuse.stream import Answers


@dataclass(frozen=True, eq=False)
class Prediction:
    network: Network
    labels: np.ndarray  # rows × columns of text: labels, numbers, a cluster or a pattern; or "?"
    answers: Answers  # to the rows that are not empty
    notes: list[str]
    empty_rows: list[int]  # those of separators alone, which are left undecided
    files: list[str]  # each row's, for a folder of images

    @property
    def scores(self) -> list[list[float | None]]:
        """The net behind each answer."""
        nets = iter(self.network.design.real(self.answers.net))
        empty, blank = set(self.empty_rows), [None] * self.answers.net.shape[1]
        return [[*blank] if row in empty else next(nets) for row in range(len(self.labels))]

    @property
    def numbers(self) -> np.ndarray:
        """Rows × targets in the user's units, NaN for an empty row; for a model of numbers."""
        encoder = self.network.encoder
        if encoder.task != "numbers":
            raise InputError(f"this model answers with {encoder.task}; they are in `labels`")
        numbers = np.full(self.labels.shape, np.nan)
        numbers[np.delete(np.arange(len(numbers)), self.empty_rows)] = encoder.answered(
            self.answers
        )
        return numbers

    def to_dict(self) -> dict[str, Any]:
        encoder = self.network.encoder
        found = {"targets": encoder.answer_columns, "labels": self.labels.tolist()}
        if encoder.task == "numbers":
            found["numbers"] = np.ma.masked_invalid(self.numbers).tolist()
        found |= {"scores": self.scores, "notes": self.notes}
        return found | {"files": self.files} if self.files else found

    def write_csv(self, file: TextIO, *, scores: bool = False) -> None:
        encoder, nets = self.network.encoder, self.answers.net.shape[1]
        header = [_as_text(name) for name in encoder.answer_columns]
        columns = []
        for labels in self.labels.T.tolist():
            safe = {label: _as_text(label) for label in set(labels)}
            columns.append([safe[label] for label in labels])
        if scores:
            others = encoder.targets[0].labels if encoder.task == "labels" else range(nets)
            nodes = header if nets == len(header) else others
            header = [*header, *(["score"] if len(nodes) == 1 else [f"score {n}" for n in nodes])]
            columns += zip(*self.scores, strict=True)
        if self.files:
            header = [*header, "file"]
            columns.append(list(map(_as_text, self.files)))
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
    data: Data,
    *,
    on: str = "model",
    use: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    progress: Progress = SILENT,
) -> Prediction:
    """On a board, `use` says whose state answers if they differ: "board" or "model"."""
    if use not in (None, "board", "model") or (use and not is_board(on)):
        raise InputError("--use is board or model, and goes with --on serial or --on bitstream")
    network, notes = load(model), []
    progress.stage("Reading")
    table = network.encoder.read(data, header=header, sheet=sheet)
    notes += table.notes
    codes = network.encoder.codes(table, network.design.x, notes)
    with connect(on, network, progress) as device:
        if is_board(on):
            settle_state(device, network, use, model, progress)
        progress.stage(f"Answering on {on}")
        answers = device.use(codes)
    labels = network.encoder.written(network.encoder.answered(answers), network.design.x)
    places = np.zeros(0, int)
    if table.empty_lines and table.lines is not None:
        places, first = np.searchsorted(table.lines, table.empty_lines), table.empty_lines[0]
        notes.append(f"{len(places)} empty row(s) are answered {UNDECIDED}, first at line {first}")
        labels = np.insert(labels, places, UNDECIDED, axis=0)
    empty_rows = (places + np.arange(len(places))).tolist()
    return Prediction(network, labels, answers, notes, empty_rows, table.files)
