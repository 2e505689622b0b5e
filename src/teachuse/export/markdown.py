"""Markdown for the port sheet and the datasheet."""

import re
from collections.abc import Iterable, Sequence


def literal(value: str) -> str:
    """The user's own text, kept from being read as Markdown or HTML."""
    one_line = re.sub(r"[\x00-\x1f\x7f]+", " ", value)
    escaped = re.sub(r"([\\`*\[\]|]|(?<!\w)_|_(?!\w))", r"\\\1", one_line)
    return escaped.replace("&", "&amp;").replace("<", "&lt;")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return table_rows([header, ["---"] * len(header), *rows])


def table_rows(rows: Iterable[Sequence[object]]) -> str:
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)
