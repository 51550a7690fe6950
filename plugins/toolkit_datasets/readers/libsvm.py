"""LIBSVM and SVMlight files: `label index:value ...`, with absent values zero."""

import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from toolkit import InputError, Table
from toolkit_datasets.readers.content import read_utf8


def read_libsvm(path: Path, encoding: str | None = None) -> Table:
    return parse_libsvm(read_utf8(path, encoding)[0])


def parse_libsvm(data: bytes) -> Table:
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        X, y = _parse(data)
    except (ValueError, OverflowError) as error:
        line = _first_bad_line(data.split(b"\n"))
        raise InputError(f"Line {line} is not `label index:value ...` with rising indices: {error}") from None
    first = 0 if (X.indices == 0).any() else 1
    X = type(X)((X.data, X.indices - first, X.indptr), (X.shape[0], X.shape[1] - first))
    return Table(
        X,
        y,
        first_index=first,
        layout={"first index": first},
        locate=lambda row: f"line {next(islice(_data_lines(data), row, None))}",
    )


def _parse(data: bytes) -> tuple[Any, Any]:
    from sklearn.datasets import load_svmlight_file

    return load_svmlight_file(io.BytesIO(data), zero_based=True)


def _first_bad_line(lines: list[bytes]) -> int:
    """The line that the parser fails on, found by bisection, since its error does not say."""
    start, end = 0, len(lines)
    while end - start > 1:
        middle = (start + end) // 2
        try:
            _parse(b"\n".join(lines[start:middle]))
            start = middle
        except (ValueError, OverflowError):
            end = middle
    return start + 1


def _data_lines(data: bytes) -> Iterator[int]:
    return (number for number, line in enumerate(io.BytesIO(data), 1) if line.partition(b"#")[0].strip())
