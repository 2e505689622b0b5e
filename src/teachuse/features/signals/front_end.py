"""A model's front end: its sensor, and the stage that turns raw samples into codes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from teachuse.features.matching import locate
from teachuse.features.regression_target import RegressionTarget
from teachuse.features.rules import Unchanged
from teachuse.features.schema import Schema, Target
from teachuse.features.signals.bank import FilterBank
from teachuse.features.signals.events import Events
from teachuse.features.signals.filters import Parameters
from teachuse.features.signals.recordings import Recording, recordings_of
from teachuse.features.signals.rows import label_numbers, rows_of
from teachuse.features.signals.sensor import Sensor
from teachuse.tables.readers.arrays import LABEL
from teachuse.tables.table import Table

Targets = Sequence[Target | RegressionTarget]
FrontStage = FilterBank | Events

TAKEN_WHOLE = 8_192  # samples, which lie within one block of a recording
SHORT = 2  # times the longest event; a recording no longer than that is a clip of one event


class FrontEnd(Parameters):
    sensor: Sensor
    stage: FrontStage = Field(discriminator="shape")

    @model_validator(mode="after")
    def _check(self) -> Self:
        sensor, stage = self.sensor, self.stage
        if (len(sensor.channels), sensor.sample) != (stage.channels, stage.sample):
            raise ValueError("the front end does not take the sensor's samples")
        return self

    @property
    def names(self) -> list[str]:
        return self.stage.names(list(self.sensor.channels), self.sensor.rate)

    def log_columns(self, targets: Targets) -> list[str]:
        """Those of the training log, or of a log that could stand for the training clips."""
        names = self.sensor.columns or self.sensor.channels
        return [*dict.fromkeys([*names, *(target.column for target in targets)])]

    def rows(self, table: Table, targets: Targets, names: list[str] | None = None) -> Table:
        """A row for each window or event of a table of recordings, and likewise for its `test`."""
        notes: list[str] = []
        table, recordings = self.recordings(table, targets, notes)
        rows = self.rows_in(table, recordings, targets, notes, names)
        return replace(rows, test=table.test and self.rows(table.test, targets, names))

    def recordings(
        self, table: Table, targets: Targets, notes: list[str]
    ) -> tuple[Table, list[Recording]]:
        """The table, with its columns named as in training, and its recordings."""
        table = table if table.sounds else self._as_trained(table, targets, notes)
        return table, recordings_of(table, self.sensor, notes)

    def rows_in(
        self,
        table: Table,
        recordings: list[Recording],
        targets: Targets,
        notes: list[str],
        names: list[str] | None = None,
    ) -> Table:
        stage, names = self.stage, names or self.names
        if isinstance(stage, FilterBank):
            if all(0 < len(recording) <= TAKEN_WHOLE for recording in recordings):
                spans = stage.spans_of_short(next(recording.blocks()) for recording in recordings)
            else:
                spans = [stage.spans(recording.blocks()) for recording in recordings]
            return rows_of(table, recordings, spans, names, targets, notes)
        classes = {target.column for target in targets if isinstance(target, Target)}
        labels = [label_numbers(column) for column in table.columns if column.name in classes]

        def is_clip(recording: Recording) -> bool:
            within = (label[recording.rows.start : recording.rows.stop] for label in labels)
            short = len(recording) <= SHORT * stage.finder.ring * stage.frames.hop
            return short and all(len(np.unique(some[some >= 0])) <= 1 for some in within)

        spans = [(stage.one_of if is_clip(r) else stage.spans)(r.blocks()) for r in recordings]
        return rows_of(table, recordings, spans, names, targets, notes, events=True)

    def _as_trained(self, table: Table, targets: Targets, notes: list[str]) -> Table:
        """A log, with the names that its columns had in training."""
        sensor = self.sensor
        log = Schema(
            columns=self.log_columns(targets),
            has_header=sensor.has_header,
            inputs=[Unchanged(column=name) for name in sensor.channels],
            targets=list(targets),
            first_column_rises=sensor.columns[:1] == (sensor.clock,),
        )
        found = locate(log, table, notes)
        # `record --label` does not know what the model calls its target.
        labels = [c for c in table.columns if c.name == LABEL and c not in found.values()]
        if labels and len(targets) == 1 and isinstance(targets[0], Target):
            found.setdefault(targets[0].column, labels[0])
        renamed = {column: replace(column, name=name) for name, column in found.items()}
        # A column that training lacked may still be named by --group or --ignore.
        columns = [renamed.get(c, c) for c in table.columns if c in renamed or c.name not in found]
        outputs = {renamed.get(table.columns[n]) for n in table.targets}
        return replace(
            table, columns=columns, targets=[n for n, c in enumerate(columns) if c in outputs]
        )
