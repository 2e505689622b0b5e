"""Everything that `train` found."""

from dataclasses import dataclass
from typing import Any

from teachuse.data.table import Table, listed
from teachuse.nets.recipe import Run, Verdict
from teachuse.network import Network
from teachuse.training.scores import Scores


@dataclass(frozen=True, eq=False)
class Training:
    network: Network
    table: Table
    run: Run
    verdict: Verdict
    notes: list[str]
    train: Scores
    validation: Scores | None
    test: Scores | None
    choice: str | None = None  # why this kind, if the user named none

    @property
    def best_evidence(self) -> tuple[str, Scores]:
        """The scores that say most about unseen rows, and their name."""
        found = {"test": self.test, "validation": self.validation, "training": self.train}
        return next((name, scores) for name, scores in found.items() if scores)

    def warnings(self) -> list[str]:
        """What a good accuracy could hide."""
        targets = self.network.encoder.targets
        recall = self.train.recall(len(targets[0].labels)) if len(targets) == 1 else []
        lost = [
            label for label, share in zip(targets[0].labels, recall, strict=False) if share == 0
        ]
        if not lost:
            return []
        return [
            f"no training row of {listed(lost, 6)} is answered rightly; more such rows may help"
        ]

    def to_dict(self) -> dict[str, Any]:
        """What `train --json` prints."""
        design, encoder, table = self.network.design, self.network.encoder, self.table
        first, (rows_scored, scores) = encoder.targets[0], self.best_evidence
        single = len(encoder.targets) == 1
        report = {
            "kind": design.kind,
            "choice": self.choice,
            "rows": len(table),
            "columns": len(encoder.used),
            "inputs": design.inputs,
            "targets": [target.column for target in encoder.targets],
            "classes": first.labels,
            "left_out": encoder.left_out,
            "notes": self.notes,
            "epochs": self.run.epochs,
            "stopped": self.run.stopped,
            "cause": self.verdict.cause,
            "reason": self.verdict.reason,
            "separable": self.verdict.separable,
            "conflict": [
                {"where": table.line(row), "cells": [c.cell(row) for c in table.columns]}
                for row in self.verdict.conflict
            ],
            "would_do": self.verdict.widths,
            "saturated": self.run.model.saturated,
            "train_accuracy": self.train.accuracy,
            "validation_accuracy": self.validation.accuracy if self.validation else None,
            "test_accuracy": self.test.accuracy if self.test else None,
            "rows_scored": rows_scored,
            "recall": dict(zip(first.labels, scores.recall(len(first.labels)), strict=True))
            if single
            else None,
            "confusion": scores.confusion(len(first.labels)).tolist() if single else None,
            "state_bytes": design.layout.bytes,
            "design": design.summary(),
        }
        return report if self.run.trace is None else report | {"trace": self.run.trace}
