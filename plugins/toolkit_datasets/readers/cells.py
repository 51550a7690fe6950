"""The rows of a text table as columns: row by row for any table, or through Arrow for a large clean one."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from toolkit import NOT_A_NUMBER, Column, InputError
from toolkit_datasets.readers.dialect import Dialect, Record, lines_of
from toolkit_datasets.readers.heading import GAPS, Heading

_AS_NAN = dict.fromkeys((*GAPS, *NOT_A_NUMBER), "nan")
_CHUNK_CELLS = 200_000
_EXACT_INTEGERS = 2**53


def parse_rows(rows: Callable[[], Iterator[Record]], width: int, dialect: Dialect) -> list[Column]:
    """Read the numeric columns, then the others in a second pass, so that numbers are never kept as text."""
    numeric: dict[int, list[np.ndarray]] = {position: [] for position in range(width)}
    for chunk in _chunks(_checked(rows(), width, dialect), width):
        for position in list(numeric):
            if (values := _numbers(chunk[position], dialect)) is None:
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
        columns[position] = _text_column(np.array(codes[position], np.float64), list(texts), dialect)
    return [columns[position] for position in range(width)]


def parse_clean(data: bytes, heading: Heading, dialect: Dialect) -> list[Column] | None:
    """The same columns as `parse_rows`, several times faster, or None if any row needs a closer look."""
    import pyarrow as pa
    from pyarrow import csv

    sampled = [cells for _, cells in heading.body]
    if dialect.thousands or any(len(cells) != heading.width for cells in sampled):
        return None
    types = {
        str(position): pa.string() if _numbers(cells, dialect) is None else pa.float64()
        for position, cells in enumerate(zip(*sampled, strict=True))
    }
    start = sum(len(line.encode()) for line in islice(lines_of(data), heading.body[0][0] - 1))
    try:
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            csv.ReadOptions(column_names=list(types), block_size=max(2**20, heading.width * 2**12)),
            csv.ParseOptions(
                delimiter=dialect.sep,
                quote_char=dialect.quote,
                newlines_in_values=dialect.quote.encode() in data,
            ),
            csv.ConvertOptions(
                column_types=types,
                null_values=[pad + gap for gap in _AS_NAN for pad in ("", " ")],
                decimal_point=dialect.decimal,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns, blank = [], np.ones(table.num_rows, dtype=bool)
    while table.num_columns:
        # Each column leaves the table as it is converted, so that the data are not held twice.
        cells, table = table.column(0), table.remove_column(0)
        if cells.type == pa.float64():
            column = Column(cells.to_numpy())
            if _has_long_numbers(column.values):
                return None
        else:
            encoded = cells.dictionary_encode().combine_chunks()
            texts = encoded.dictionary.to_pylist()
            if any("\n" in text or "\r" in text or text.lstrip().startswith(dialect.quote) for text in texts):
                return None
            column = _text_column(encoded.indices.to_numpy().astype(np.float64), texts, dialect)
        blank &= np.isnan(column.values)
        columns.append(column)
    return None if blank.any() else columns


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


def _numbers(cells: Sequence[str], dialect: Dialect) -> np.ndarray | None:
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
    return None if _has_long_numbers(values) else values


def _has_long_numbers(values: np.ndarray) -> bool:
    """Such columns stay text for now: they may be ids, which differ in digits that a float lacks."""
    return bool((np.abs(values) >= _EXACT_INTEGERS).any())


def _text_column(codes: np.ndarray, texts: list[str], dialect: Dialect) -> Column:
    stripped = (_ungroup(text.strip(), dialect) for text in texts)
    return Column(codes, texts).respell([None if text in GAPS else text for text in stripped])


def _ungroup(text: str, dialect: Dialect) -> str:
    """Remove thousands marks, but only from a number that has them in the right places."""
    if dialect.thousands is None:
        return text
    mark = {" ": r"\s", "'": "['\u2019]"}.get(dialect.thousands, re.escape(dialect.thousands))
    grouped = re.fullmatch(rf"[-+]?\d{{1,3}}({mark}\d{{3}})+({re.escape(dialect.decimal)}\d*)?", text)
    return re.sub(mark, "", text) if grouped else text
