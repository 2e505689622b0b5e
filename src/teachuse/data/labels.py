"""Which column is the target, and what its classes are."""

import numpy as np

from teachuse.data.encoder import DONT_CARE, Target
from teachuse.data.rules import MISSING_WORDS, match
from teachuse.data.table import Column, Table, called, listed
from teachuse.errors import InputError

MAX_CLASSES = 4_096
_PAIRS = [["0", "1"], ["-1", "1"], ["false", "true"], ["no", "yes"]]


def sorted_values(texts: list[str]) -> list[str]:
    """Distinct values: numbers in their order, then words. Case alone makes no new word."""

    def key(text: str) -> tuple[float, str, str]:
        try:
            number = float(text)
        except ValueError:
            number = np.inf
        return np.inf if np.isnan(number) else number, text.casefold(), text

    # Single letters may differ by case alone, as the classes a and A of an alphabet do.
    merged = {t if len(t) == 1 else t.casefold(): t for t in sorted(texts, key=key, reverse=True)}
    values = sorted(merged.values(), key=key)
    folded = {value.casefold() for value in values}
    if folded in ({"y", "n"}, {"t", "f"}, {"m", "f"}):
        return sorted({value.casefold(): value for value in values}.values(), key=key)
    return values


def labels_of(column: Column) -> list[str]:
    texts = [text for text in column.spelled()[0] if text.casefold() not in MISSING_WORDS]
    cared = [text for text in texts if text.casefold() not in DONT_CARE]
    return sorted_values(cared if set(cared) in ({"0", "1"}, {"0"}, {"1"}, {"-1", "1"}) else texts)


def target_of(table: Table, column: Column, positive: str | None, *, alone: bool) -> Target:
    where = f"{table.source}: the target, {called(column.name)},"
    numbers = column.distinct_numbers
    continuous = len(numbers) > 20 and (numbers != np.floor(numbers)).any()
    labels = [] if continuous or len(numbers) > MAX_CLASSES else labels_of(column)
    unique = len(labels) > max(64, 0.5 * len(column)) and len(labels) < len(column) * 1.0 + 1
    if continuous or max(len(labels), len(numbers)) > MAX_CLASSES or (unique and len(numbers)):
        raise InputError(
            f"{where} has {max(len(labels), len(numbers)):,} different values in {len(column):,} "
            f"rows, so it is not a column of classes (at most {MAX_CLASSES:,}). "
            "Choose another with --target."
        )
    if len(labels) == 1:
        pair = next((pair for pair in _PAIRS if labels[0].casefold() in pair), None)
        if pair is None:
            raise InputError(f"{where} is always {labels[0]!r}. Choose another with --target.")
        labels = [labels[0] if value == labels[0].casefold() else value for value in pair]
    if not labels:
        raise InputError(f"{where} is empty. Choose another with --target.")
    if not alone and len(labels) > 2:
        raise InputError(
            f"{where} has {len(labels)} values ({listed(labels, 5)}), but each of several "
            "targets is one node, which answers yes or no. Train on that column alone."
        )
    if positive is not None:
        place = match([positive], labels)[0]
        if len(labels) != 2 or place < 0:
            raise InputError(f"--positive must be one of two labels; they are {listed(labels)}")
        labels = [labels[1 - place], labels[place]]
    return Target(column=column.name, labels=labels)


def default_targets(table: Table) -> list[int]:
    return [len(table.columns) - 1]
