"""A large text table, scanned block by block on every core, straight into one matrix."""

import csv
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import numpy as np

from toolkit import Table, refuse_dense
from toolkit_datasets.readers.cells import as_numbers, text_column
from toolkit_datasets.readers.content import Content, lines_of
from toolkit_datasets.readers.dialect import Dialect
from toolkit_datasets.readers.heading import Heading
from toolkit_datasets.readers.scanner import GAVE_UP, scan

BLOCK_BYTES = 2**20
THREADS = os.cpu_count()


class _NotPlain(Exception):
    """A row needs the closer look of `parse_rows`."""


def parse_plain(data: Content, heading: Heading, dialect: Dialect) -> Table | None:
    """The same table as `parse_rows` gives, or None if a row is not like the first ones."""
    sampled = [cells for _, cells in heading.body]
    ambiguous = dialect.sep in f"{dialect.decimal}+-0123456789eE"
    if dialect.thousands or ambiguous or any(len(cells) != heading.width for cells in sampled):
        return None
    is_text = np.array([as_numbers(cells, dialect) is None for cells in zip(*sampled, strict=True)])
    start = sum(len(line.encode()) for line in islice(lines_of(data), heading.body[0][0] - 1))
    blocks = list(_blocks(data, start))
    with ThreadPoolExecutor(THREADS) as pool:
        ends = np.cumsum(list(pool.map(lambda block: np.count_nonzero(block == ord("\n")), blocks)))
        refuse_dense(ends[-1], heading.width, "The table")
        X = np.empty((ends[-1], heading.width))
        parts = np.split(X, ends[:-1])
        try:
            parsed = list(pool.map(partial(_parse_block, is_text, dialect), blocks, parts))
        except _NotPlain:
            return None

    texts: dict[int, list[str]] = {position: [] for position in np.flatnonzero(is_text).tolist()}
    filled = 0
    for part, (n_rows, block_texts) in zip(parts, parsed, strict=True):
        rows = X[filled : filled + n_rows]
        rows[:] = part[:n_rows]  # closes the gaps that empty lines left; NumPy skips it when there are none
        for position, known in texts.items():
            rows[:, position] += len(known)
            known += block_texts[position]
        filled += n_rows
    X = X[:filled]
    for position, known in texts.items():
        column = text_column(X[:, position], known, dialect)
        X[:, position], texts[position] = column.values, list(column.texts or ())
    blank = np.flatnonzero(np.isnan(X[:, 0]))
    return None if np.isnan(X[blank]).all(axis=1).any() else Table(X, texts=texts, disposable=True)


def _blocks(data: Content, start: int) -> Iterator[np.ndarray]:
    """Whole lines, each block ending with a line feed."""
    while end := data.find(b"\n", start + BLOCK_BYTES) + 1:
        yield np.frombuffer(data, np.uint8, end - start, start)
        start = end
    yield np.frombuffer(data[start:] + b"\n", np.uint8)


def _parse_block(
    is_text: np.ndarray, dialect: Dialect, block: np.ndarray, out: np.ndarray
) -> tuple[int, dict[int, list[str]]]:
    """Fill the first rows of `out`. Return their number, and the texts that each column's codes stand for."""
    marks = (ord(dialect.sep), ord(dialect.quote), ord(dialect.decimal))
    slots = np.full(2 * out.size, -1, np.int32)
    spans, others = np.empty((out.size, 2), np.int64), np.empty(out.size, np.int64)
    n_rows, n_spans, n_others = scan(block, marks, is_text, out, slots, spans, others)
    if n_rows == GAVE_UP:
        raise _NotPlain
    raw = block.data
    written = (str(raw[start:end], "utf-8") for start, end in spans[:n_spans].tolist())
    cells = [_unquote(text, dialect) if text.startswith(dialect.quote) else text for text in written]

    # Gaps, and the rare numbers that the scanner leaves, are read as in a small table.
    flat, others = out.reshape(-1), others[:n_others]
    used, inverse = np.unique(flat[others].astype(np.intp), return_inverse=True)
    if (numbers := as_numbers([cells[position] for position in used], dialect)) is None:
        raise _NotPlain
    flat[others] = numbers[inverse]

    texts = {}
    for column in np.flatnonzero(is_text).tolist():
        used, out[:n_rows, column] = np.unique(out[:n_rows, column].astype(np.intp), return_inverse=True)
        texts[column] = [cells[position] for position in used]
    return n_rows, texts


def _unquote(text: str, dialect: Dialect) -> str:
    return next(csv.reader([text], delimiter=dialect.sep, quotechar=dialect.quote))[0]
