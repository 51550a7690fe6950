"""The rows of a text table as numbers and text, with the line of any row that does not fit."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from toolkit import NOT_A_NUMBER, Column, InputError, Table
from toolkit_datasets.readers.dialect import Dialect, Record
from toolkit_datasets.readers.heading import GAPS

_AS_NAN = dict.fromkeys((*GAPS, *NOT_A_NUMBER), "nan")
_CHUNK_CELLS = 200_000
_EXACT_INTEGERS = 2**53


def parse_rows(
    rows: Callable[[], Iterator[Record]], width: int, dialect: Dialect, as_text: set[int]
) -> Table:
    """Read the numeric columns, then the others in a second pass, so that numbers are never kept as text."""
    numeric: dict[int, list[np.ndarray]] = {
        position: [] for position in range(width) if position not in as_text
    }
    for chunk in _chunks(_checked(rows(), width, dialect), width):
        for position in list(numeric):
            if (values := as_numbers(chunk[position], dialect)) is None:
                del numeric[position]
            else:
                numeric[position].append(values)
    columns = {position: Column(np.concatenate(numeric.pop(position))) for position in list(numeric)}
    seen: dict[int, dict[str, int]] = {position: {} for position in range(width) if position not in columns}
    codes: dict[int, list[int]] = defaultdict(list)
    for chunk in _chunks((cells for _, cells in rows()) if seen else (), width):
        for position, texts in seen.items():
            codes[position] += [texts.setdefault(cell, len(texts)) for cell in chunk[position]]
    for position, texts in seen.items():
        columns[position] = text_column(np.array(codes[position], np.float64), list(texts), dialect)
    return Table.from_columns([columns[position] for position in range(width)])


def _checked(rows: Iterable[Record], width: int, dialect: Dialect) -> Iterator[list[str]]:
    for line, cells in rows:
        text = "".join(cells)
        if ("\n" in text or "\r" in text) and any(_holds_a_row(cell, width, dialect) for cell in cells):
            raise InputError(f"Line {line} opens a quote that is not closed on that line.")
        if len(cells) != width:
            raise InputError(
                f"Line {line} has {len(cells)} cell{'s' * (len(cells) != 1)} where the table has {width} "
                f"columns: {dialect.sep.join(cells)[:60]!r}. Correct the line, or set `sep:` or `skip:` if "
                "the table starts or is separated otherwise."
            )
        yield cells


def _holds_a_row(cell: str, width: int, dialect: Dialect) -> bool:
    """A cell may span lines, but one with a whole row's separators was opened by a stray quote."""
    return len(cell.splitlines()) > 1 and cell.count(dialect.sep) >= width - 1


def _chunks(rows: Iterable[list[str]], width: int) -> Iterator[list[Sequence[str]]]:
    remaining = iter(rows)
    while chunk := list(islice(remaining, max(_CHUNK_CELLS // width, 32))):
        yield list(zip(*chunk, strict=True))


def as_numbers(cells: Sequence[str], dialect: Dialect) -> np.ndarray | None:
    texts = (
        [_ungroup(cell.strip(), dialect) for cell in cells] if dialect.thousands else [*map(str.strip, cells)]
    )
    joined = "".join(texts)
    if "_" in joined or not joined.isascii() or (dialect.decimal != "." and "." in joined):
        return None
    if dialect.decimal != ".":
        texts = [text.replace(dialect.decimal, ".") for text in texts]
    try:
        values = np.fromiter(map(float, map(_AS_NAN.get, texts, texts)), np.float64, len(texts))
    except ValueError:
        return None
    # Long numbers stay text for now: they may be ids, which differ in digits that a float lacks.
    return None if (np.abs(values) >= _EXACT_INTEGERS).any() else values


def text_column(codes: np.ndarray, texts: list[str], dialect: Dialect) -> Column:
    stripped = (_ungroup(text.strip(), dialect) for text in texts)
    return Column(codes, texts).respell([None if text in GAPS else text for text in stripped])


def _ungroup(text: str, dialect: Dialect) -> str:
    """Remove thousands marks, but only from a number that has them in the right places."""
    if dialect.thousands is None:
        return text
    mark = {" ": r"\s", "'": "['\u2019]"}.get(dialect.thousands, re.escape(dialect.thousands))
    grouped = re.fullmatch(rf"[-+]?\d{{1,3}}({mark}\d{{3}})+({re.escape(dialect.decimal)}\d*)?", text)
    return re.sub(mark, "", text) if grouped else text
