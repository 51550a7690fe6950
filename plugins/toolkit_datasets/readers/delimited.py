"""CSV, TSV and whitespace tables. The first rows propose a layout, and every row is then held to it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from toolkit import InputError, Table, refuse_dense
from toolkit_datasets.readers.cells import parse_rows
from toolkit_datasets.readers.content import Content, lines_of, read_utf8
from toolkit_datasets.readers.dialect import (
    SEPARATOR_NAMES,
    WHITESPACE,
    Dialect,
    Record,
    doubts_about_points,
    sniff_decimal,
    sniff_dialect,
    squeeze_whitespace,
)
from toolkit_datasets.readers.heading import Heading, find_heading
from toolkit_datasets.readers.large_table import parse_plain

SCANNER_FROM_BYTES = 2**23
"""A smaller table is read row by row in less time than it takes to load the compiled scanner."""
_SAMPLE_ROWS = 200
_SAMPLE_SIZE = 2**18

Verbatim = Callable[[Sequence[str], int], Collection[int]]
"""From a table's names and width, the columns to keep as written even where they hold numbers."""


def read_delimited(
    path: Path,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    encoding: str | None = None,
    verbatim: Verbatim | None = None,
) -> Table:
    data, encoding = read_utf8(path, encoding)
    table = parse_delimited(data, sep, decimal, thousands, header, skip, verbatim)
    return replace(table, layout={**table.layout, "encoding": encoding})


def parse_delimited(
    data: Content,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    verbatim: Verbatim | None = None,
) -> Table:
    if decimal is not None and decimal == thousands:
        raise InputError("`decimal` and `thousands` must differ.", ("thousands",))
    dialect = sniff_dialect(_first_lines(data, skip or 0), sep)
    if dialect.sep == WHITESPACE:
        data = squeeze_whitespace(data)
    sample = _first_rows(dialect.records(data, skip or 0))
    if not sample:
        raise InputError(f"There is nothing below the {skip} skipped lines." if skip else "It is empty.")
    heading = find_heading(sample, header, may_skip=skip is None)
    if heading.width < 2:
        raise InputError("It has one column, where labels and features need two. Check `sep:`.", ("sep",))
    if not heading.body:
        raise InputError("It has a header and no rows.")
    notes = doubts_about_points(heading.body) if dialect.sep == ";" and not (decimal or thousands) else []
    if decimal is None:
        decimal = {",": ".", ".": ","}.get(thousands or "") or sniff_decimal(heading.body)
    dialect = replace(dialect, decimal=decimal, thousands=thousands)
    refuse_dense(_count_lines(data), heading.width, "The table")

    def rows() -> Iterator[Record]:
        return dialect.records(data, heading.body[0][0] - 1)

    def line_of(row: int) -> int:
        return next(islice(rows(), row, None))[0]

    # Positions from the end do not count a margin, if it stays as empty as in the first rows.
    widths = {_width_in_use(heading), heading.width}
    as_text = {at for width in widths for at in verbatim(heading.names[:width], width)} if verbatim else set()
    table = None
    if len(data) >= SCANNER_FROM_BYTES:
        table = parse_plain(data, heading, dialect, as_text)
    table = table or parse_rows(rows, heading.width, dialect, as_text)
    if (row := _repeated_header(table, heading.names)) is not None:
        raise InputError(f"Line {line_of(row)} repeats the header. Remove it.")
    title = [cells for line, cells in sample if line <= heading.skip]
    if title:
        notes.append(_title_note(title[0], heading.skip))
    return replace(
        _without_margins(replace(table, names=heading.names)),
        decimal=decimal,
        locate=lambda row: f"line {line_of(row)}",
        layout=_layout(dialect, bool(heading.names), heading.skip),
        notes=tuple(notes),
    )


def _width_in_use(heading: Heading) -> int:
    rows = [heading.names, *(cells[: heading.width] for _, cells in heading.body)]
    return next(
        (end for end in range(heading.width, 1, -1) if any(any(row[end - 1 : end]) for row in rows)), 1
    )


def _repeated_header(table: Table, names: Sequence[str]) -> int | None:
    """The first row that equals the header, as where files were joined."""
    named = [(position, name) for position, name in enumerate(names) if name]
    if not named or any(name not in table.texts.get(position, ()) for position, name in named):
        return None
    equal = np.all([table.X[:, at] == table.texts[at].index(name) for at, name in named], axis=0)
    return int(equal.argmax()) if equal.any() else None


def _without_margins(table: Table) -> Table:
    """Spreadsheets leave empty, unnamed columns beside a table. Those on the right must not count as its last."""

    def is_margin(position: int) -> bool:
        return not (table.names and table.names[position]) and bool(np.isnan(table.X[:, position]).all())

    width = table.X.shape[1]
    while width and is_margin(width - 1):
        width -= 1
    return replace(
        table,
        X=table.X[:, :width],
        names=table.names[:width],
        texts={position: texts for position, texts in table.texts.items() if position < width},
        ignored=[position for position in range(len(table.names[:width])) if is_margin(position)],
    )


def _first_lines(data: Content, skip: int) -> bytes:
    lines, size = [], 0
    for line in islice(lines_of(data), skip, None):
        if line.strip():
            lines.append(line)
            size += len(line)
        if len(lines) >= _SAMPLE_ROWS or (size > _SAMPLE_SIZE and len(lines) >= 5):
            break
    return "".join(lines).encode()


def _first_rows(records: Iterator[Record]) -> list[Record]:
    rows, size = [], 0
    for line, cells in islice(records, _SAMPLE_ROWS):
        rows.append((line, [cell.strip() for cell in cells]))
        size += len(cells)
        if size > _SAMPLE_SIZE / 8 and len(rows) >= 10:
            break
    return rows


def _count_lines(data: Content) -> int:
    """Estimated from a hundred places: an exact count would add a tenth to the time of reading."""
    sample = b"".join(data[at : at + 2**12] for at in range(0, len(data), max(len(data) // 100, 2**12)))
    return round(max(sample.count(b"\n"), sample.count(b"\r")) * len(data) / len(sample))


def _layout(dialect: Dialect, header: bool, skip: int) -> dict[str, object]:
    sep = next((name for name, each in SEPARATOR_NAMES.items() if each == dialect.sep), dialect.sep)
    return {"sep": sep, "decimal": dialect.decimal, "header": header, "skip": skip}


def _title_note(cells: list[str], skip: int) -> str:
    return (
        f"The table was taken to start in line {skip + 1}, below {' '.join(filter(None, cells))[:60]!r}. "
        f"`skip: {skip}` confirms it."
    )
