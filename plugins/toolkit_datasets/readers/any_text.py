"""Text files whose name does not tell their format, such as .dat, .data, .txt or none."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from toolkit import InputError, Table
from toolkit_datasets.readers.arff import parse_arff, refuse_many_rows
from toolkit_datasets.readers.content import read_head, read_utf8
from toolkit_datasets.readers.delimited import Verbatim, parse_delimited, refuse_many_cells
from toolkit_datasets.readers.libsvm import parse_libsvm
from toolkit_datasets.readers.time_series import parse_time_series

_ARFF = re.compile(rb"(\s|%[^\r\n]*+)*+@(relation|attribute)\b", re.IGNORECASE)
_TIME_SERIES = re.compile(rb"(\s|[#%][^\r\n]*+)*+@(problemname|timestamps|univariate)\b", re.IGNORECASE)
_NOT_READ = {
    "JSON": re.compile(rb'\s*+(\{\s*+"|\[\s*+[\[{])'),
    "XML or HTML": re.compile(rb"\s*+<(\?xml|!doctype|html|table)", re.IGNORECASE),
    "Matrix Market": re.compile(rb"%%MatrixMarket"),
}
_PAIR = rb"[ \t]++(\d++|qid):[^\s:]++"
# Rows of zeros have no pairs, so they may come before the first row that has some.
_LIBSVM = re.compile(rb"(\s|#[^\r\n]*+|[-+.\d]++[ \t]*+[\r\n])*+[-+.,\de]++(%s)++[ \t]*+([#\r\n]|\Z)" % _PAIR)


def read_any_text(
    path: Path,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    encoding: str | None = None,
    samples_in: str | None = None,
    verbatim: Verbatim | None = None,
) -> Table:
    """Tell ARFF, KEEL, aeon's series, LIBSVM and plain tables apart by how the text starts, and read it."""
    options: dict[str, Any] = {
        "sep": sep,
        "decimal": decimal,
        "thousands": thousands,
        "header": header,
        "skip": skip,
        "samples_in": samples_in,
    }
    head = read_head(path)
    if _ARFF.match(head):
        refuse_many_rows(path)
    elif not _LIBSVM.match(head):
        refuse_many_cells(path)
    data, encoding = read_utf8(path, encoding)
    if other := next((name for name, start in _NOT_READ.items() if start.match(data)), None):
        raise InputError(f"It is {other}, a format that is not read. Save the table as CSV or Parquet.")
    if _ARFF.match(data):
        kind, parse = "arff", parse_arff
    elif _TIME_SERIES.match(data):
        kind, parse = "ts", parse_time_series
    elif _LIBSVM.match(data):
        kind, parse = "libsvm", parse_libsvm
    else:
        kind, parse = "csv", None
    if parse and (given := next((name for name, value in options.items() if value is not None), None)):
        raise InputError(
            f"`{given}` does not apply to the {kind} format. Remove it, or add `format: csv`.", (given,)
        )
    table = parse(data) if parse else parse_delimited(data, **options, verbatim=verbatim)
    return replace(table, layout={"format": kind, **table.layout, "encoding": encoding})
