"""One column of numbers or text, and the one order of its values that every format shares."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from toolkit.errors import InputError

# Stricter than float(), which also takes "1_000" and the digits of other scripts.
_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf|infinity)", re.IGNORECASE | re.ASCII)
_EXACT_INTEGERS = 2**53
# How programs print numbers. Codes such as 01, 1.10 and 1E2 are not among these.
_PRINTED_NUMBER = re.compile(r"[-+\u2212]?((0|[1-9]\d*)(\.0*|\.\d*[1-9])?|\d\.\d+[eE][-+]\d+)")


def parse_number(text: str, decimal: str = ".") -> float | None:
    """The number that `text` spells, or None."""
    if decimal != ".":
        text = "" if "." in text else text.replace(decimal, ".")
    text = text.replace("\N{MINUS SIGN}", "-")
    return float(text) if _NUMBER.fullmatch(text) else None


def spell(value: object) -> str:
    """A value as text, with whole numbers spelt alike whatever their type."""
    if isinstance(value, float | np.floating):
        number = float(value)
        return str(int(number)) if number.is_integer() and abs(number) < _EXACT_INTEGERS else repr(number)
    text = value.decode() if isinstance(value, bytes) else str(value)
    return unicodedata.normalize("NFC", text.strip())


def as_code(text: str) -> str:
    """One spelling for 1, +1 and 1.0. Others stay as written, as do long ids, which would merge as floats."""
    number = parse_number(text) if _PRINTED_NUMBER.fullmatch(text) else None
    return spell(number) if number is not None and abs(number) < _EXACT_INTEGERS else text


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, or positions in `texts`. NaN is a missing cell."""

    values: np.ndarray
    texts: Sequence[str] | None = None

    @classmethod
    def of(cls, cells: Any) -> "Column":
        """From a list, an array or a pandas Series. None, NaN and empty text are missing."""
        if isinstance(cells, Column):
            return cells
        if hasattr(cells, "isna") and not (isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf"):
            cells = np.where(cells.isna(), None, cells.astype(object))
        array = np.asarray(cells, dtype=object if isinstance(cells, list | tuple) else None)
        if array.ndim == 2 and 1 in array.shape:
            array = array.ravel()
        if array.ndim != 1:
            raise InputError(f"Expected one value for each row, not an array of shape {array.shape}.")
        kind = array.dtype.kind
        if kind == "f" or (kind in "iu" and not (np.abs(array) >= _EXACT_INTEGERS).any()):
            return cls(array.astype(np.float64, copy=False))
        positions: dict[str, int] = {}
        spelt = ("" if cell is None or cell != cell else spell(cell) for cell in array.tolist())
        codes = [positions.setdefault(text, len(positions)) if text else math.nan for text in spelt]
        return cls(np.array(codes, dtype=np.float64), tuple(positions))

    def take(self, rows: Any) -> "Column":
        return Column(self.values[rows], self.texts)

    def translate(self, lookup: Sequence[float] | np.ndarray) -> np.ndarray:
        """`lookup[position]` for each cell that is not missing."""
        return np.append(lookup, np.nan)[np.fmax(self.values, -1).astype(np.intp)]

    def counts(self) -> np.ndarray:
        """How often each text occurs."""
        return np.bincount(
            self.values[~np.isnan(self.values)].astype(np.intp), minlength=len(self.texts or ())
        )

    def respell(self, texts: Sequence[str | None]) -> "Column":
        """Replace each text. Equal ones merge, and None makes its cells missing."""
        positions: dict[str, int] = {}
        lookup = [math.nan if text is None else positions.setdefault(text, len(positions)) for text in texts]
        return Column(self.translate(lookup), tuple(positions))

    def factorize(self) -> tuple[np.ndarray, tuple[str, ...]]:
        """Codes, and the values that occur, sorted: as numbers when all are numbers, else as text."""
        present = ~np.isnan(self.values)
        if self.texts is None:
            distinct = np.unique(self.values[present])
            codes = np.where(present, np.searchsorted(distinct, self.values), np.nan)
            return codes, tuple(spell(value) for value in distinct.tolist())
        used = np.flatnonzero(self.counts()).tolist()
        texts = [spell(self.texts[position]) for position in used]
        numbers = [number for text in texts if (number := parse_number(text)) is not None]
        if len(numbers) == len(texts):
            texts = [as_code(text) for text in texts]
            ordered = [text for _, text in sorted(set(zip(numbers, texts, strict=True)))]
        else:
            ordered = sorted(set(texts))
        rank = {text: position for position, text in enumerate(ordered)}
        lookup = np.full(len(self.texts), np.nan)
        lookup[used] = [rank[text] for text in texts]
        return self.translate(lookup), tuple(ordered)
