"""Any kind's report of its learned state, cut to what a person will read."""

from typing import Any

from teachuse.cli.output import table

SHOWN = 16  # rows or columns
LINE = 128  # characters of one text


def of_report(report: dict[str, Any]) -> list[str]:
    """`Xbiases` goes beside `Xweights`, and `integer_X` is left out where `X` says the same."""
    report = {
        name: value
        for name, value in report.items()
        if value is not None and not (name.startswith("integer_") and name[8:] in report)
    }
    biases = {}
    for name in [name for name in report if name.endswith("weights") and _is_matrix(report[name])]:
        partner = name.removesuffix("weights") + "biases"
        if isinstance(report.get(partner), list) and len(report[partner]) == len(report[name]):
            biases[name] = report.pop(partner)
    lines, tables = [], []
    for name, value in report.items():
        title = name.replace("_", " ")
        if _is_matrix(value):
            tables += ["", *_matrix(title, value, biases.get(name))]
        elif entries := _entries(value):
            rows = [(f"  {key}", _brief(entry)) for key, entry in entries[:SHOWN]]
            tables += ["", table([title, ""], rows, left=2), *_more(len(entries), "")]
        else:
            lines.append(f"  {title}: {_brief(value)}")
    return [*(["", *lines] if lines else []), *tables]


def _is_matrix(value: Any) -> bool:
    if not (isinstance(value, list) and value and isinstance(value[0], list) and value[0]):
        return False
    is_even = all(isinstance(row, list) and len(row) == len(value[0]) for row in value)
    return is_even and not isinstance(value[0][0], list | dict)


def _entries(value: Any) -> list[tuple[Any, Any]]:
    """The parts of a value that is too much for one line."""
    if isinstance(value, dict):
        return list(value.items())
    is_nested = isinstance(value, list) and any(isinstance(v, str | list | dict) for v in value)
    return list(enumerate(value)) if is_nested else []


def _matrix(title: str, rows: list[list[Any]], biases: list[Any] | None) -> list[str]:
    columns = len(rows[0])
    header = [title, *map(str, range(1, min(columns, SHOWN) + 1)), *(["bias"] if biases else [])]
    body = [
        [n, *map(_brief, row[:SHOWN]), *([_brief(biases[n])] if biases else [])]
        for n, row in enumerate(rows[:SHOWN])
    ]
    size = f"{len(rows):,} × {columns:,}"
    return [table(header, body), *_more(max(len(rows), columns), size)]


def _more(count: int, size: str) -> list[str]:
    return [f"  There are {size or f'{count:,}'}; --json gives them all."] * (count > SHOWN)


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        text = "; ".join(f"{key} {_brief(part)}" for key, part in list(value.items())[:SHOWN])
    elif isinstance(value, list):
        parts = (f"({_brief(v)})" if isinstance(v, list) else _brief(v) for v in value[:SHOWN])
        text = ", ".join(parts) + ", …" * (len(value) > SHOWN) or "none"
    else:
        text = "?" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
    return text if len(text) <= LINE else text[:LINE] + "…"
