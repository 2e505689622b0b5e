"""What a column holds: measurements, categories, or nothing to learn from."""

import re

import numpy as np

from teachuse.data.rules import MISSING, MISSING_WORDS
from teachuse.data.table import Column, Table, spell

MOST_CATEGORIES = 256
_ID_NAME = re.compile(
    r"(?i:(.*[ _.])?(id|idx|index|row|rownames?|no\.?|#)|unnamed: 0)|\w*[a-z]I[dD]"
)


def sorted_values(texts: list[str]) -> list[str]:
    """Distinct values: numbers in their order, then words. Case alone makes no new word."""

    def key(text: str) -> tuple[float, str, str]:
        try:
            number = float(text)
        except ValueError:
            number = np.inf
        return np.inf if np.isnan(number) else number, text.casefold(), text

    # Single letters may differ by case alone, as the classes a and A of an alphabet do.
    answers = {text.casefold() for text in texts} - {""} in ({"y", "n"}, {"t", "f"}, {"m", "f"})
    merged = {
        text if len(text) == 1 and not answers else text.casefold(): text
        for text in sorted(texts, key=key)
    }
    return sorted(merged.values(), key=key)


def is_numeric(column: Column) -> bool:
    """Whether its words, if any, are gaps or slips among numbers rather than categories."""
    if column.nominal:
        return False
    if column.word_at is None:
        return True
    real = [n for n, word in enumerate(column.words) if word.casefold() not in MISSING]
    words, numbers = int(np.isin(column.word_at, real).sum()), column.distinct_numbers
    if not words:
        return len(numbers) > 0
    measured = len(numbers) > 20 or (numbers != np.floor(numbers)).any()
    return measured and words <= 0.1 * column.is_number.sum()


def categories(column: Column) -> list[str]:
    """Its values, with "" for missing. Past MOST_CATEGORIES the rarest are left out."""
    texts, which = column.spelled()
    if len(texts) > MOST_CATEGORIES:
        commonest = np.argsort(-np.bincount(which), kind="stable")[:MOST_CATEGORIES]
        texts = [texts[n] for n in commonest]
    return sorted_values(["" if text.casefold() in MISSING_WORDS else text for text in texts])


def why_useless(table: Table, column: Column) -> str | None:
    if is_numeric(column):
        numbers = column.distinct_numbers
        if len(numbers) == 0:
            return "empty"
        if len(numbers) == 1 and column.is_number.all():
            return f"constant ({spell(numbers[0])})"
        return "row numbers" if _numbers_the_rows(table, column) else None
    texts, which = column.spelled()
    counts = np.bincount(which)[[text.casefold() not in MISSING_WORDS for text in texts]]
    if len(counts) <= MOST_CATEGORIES and len(values := categories(column)) == 1:
        return f"constant ({values[0]})" if values[0] else "empty"
    # A value met once can teach nothing about a new row.
    lone = int((counts == 1).sum())
    scattered = np.sort(counts)[-MOST_CATEGORIES:].sum() < counts.sum() / 2
    others = len(table.columns) > 2
    if (lone > max(counts.sum() / 2, 7) and (others or lone > 20)) or scattered:
        return "row names" if lone == len(column) else "free text: few values repeat"
    if lone == len(column) > 3 and others and _is_named_as_id(table, column):
        return "row names"
    return None


def _is_named_as_id(table: Table, column: Column) -> bool:
    first_unnamed = table.has_header and column is table.columns[0] and column.name == "column 1"
    return first_unnamed or bool(_ID_NAME.fullmatch(column.name))


def _numbers_the_rows(table: Table, column: Column) -> bool:
    """A counter follows the order of the rows, and so leaks the label of a sorted file."""
    numbers = column.distinct_numbers
    if len(table.columns) < 3 or len(numbers) < 0.9 * len(column) or (numbers % 1).any():
        return False
    if _is_named_as_id(table, column):
        return len(column) > 3
    counts_up = numbers[0] in (0, 1) and len(column) >= 10 and (np.diff(column.numbers) == 1).all()
    return bool(counts_up) and column is table.columns[0]
