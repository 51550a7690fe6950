"""Where a table starts, and whether its first row names the columns. A wrong guess would lose a row."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from toolkit import LABEL_NAMES, NOT_A_NUMBER, InputError, parse_number
from toolkit_datasets.readers.dialect import Record, looks_numeric

GAPS = ("", "?")
_NO_VALUE = {*GAPS, *NOT_A_NUMBER}


@dataclass(frozen=True)
class Heading:
    """What the first rows show of a table. `names` is empty if it has no header."""

    width: int
    skip: int
    """The lines above the table."""
    names: tuple[str, ...]
    body: list[Record]
    """The sampled rows of data."""


def find_heading(sample: list[Record], header: bool | None, may_skip: bool) -> Heading:
    """Find the title, the header and the width in `sample`, which has the first rows with their cells stripped."""
    # A tie goes to the last row, which is no title.
    width = Counter(len(cells) for _, cells in reversed(sample)).most_common(1)[0][0]
    start = _first_row(sample, width, header) if may_skip else 0
    line, first = sample[start]
    body = sample[start + 1 :]
    if first[0] == "#" and len(first) == width + 1:
        first = first[1:]
    if header is None:
        header = _is_header(first, body)
    if header is None:
        raise InputError(
            f"Line {line} could be column names or data ({', '.join(first[:6])}). "
            "Add `header: true` or `header: false`.",
            ("header",),
        )
    if not header:
        return Heading(width, line - 1, (), sample[start:])
    names = [first[0].removeprefix("# "), *first[1:]]
    # R names every column but the first, in which it numbers the rows.
    if len(names) == width - 1 and all(cells[0] == str(at) for at, (_, cells) in enumerate(body, 1)):
        names = names if not any(cells[-1] for _, cells in body) else ["", *names]
    # Some programs end only the header, or only the data, with a separator.
    if not any(names[width:]) and not any(any(cells[len(names) :]) for _, cells in body):
        names = (names + [""] * width)[:width]
    if len(names) == width - 1:
        raise InputError(
            f"The header in line {line} is one name short: it has {len(names)}, and the rows have {width} "
            f"cells. Add the name, or pass over the header with `skip: {line}` and `header: false`."
        )
    return Heading(len(names), line - 1, tuple(names), body)


def _first_row(sample: list[Record], width: int, header: bool | None) -> int:
    """Pass over a title. One that could be a damaged row of data is passed only if a header follows."""
    fullest = max((_filled(cells) for _, cells in sample if len(cells) == width), default=width)
    for start, (_, cells) in enumerate(sample):
        if len(cells) == width and _filled(cells) > fullest / 2 and not cells[0].startswith("# "):
            if header is not False and start and _is_header(cells, sample[start + 1 :]):
                return start
            break
    numeric_first = looks_numeric(sample[-1][1][0])
    for start, (_, cells) in enumerate(sample[:-1]):
        comment = cells[0].startswith("#") and len(cells) != width + (cells[0] == "#")
        alone = _filled(cells) == 1 and cells[0] not in _NO_VALUE and not looks_numeric(cells[0])
        short = len(cells) <= width / 2 and not any(map(looks_numeric, cells))
        if not (comment or short or (alone and numeric_first)):
            return start
    return len(sample) - 1


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _is_header(first: list[str], body: list[Record]) -> bool | None:
    """Compare each cell of the first row with the column below it. None if it could be names or data.

    Over a numeric column a cell counts among the `words` or the `numbers`. Over a column of text it is
    `recurring` if it occurs again, and one of the `odd_ones` if it is the only value that does not.
    """
    words = numbers = recurring = odd_ones = text_columns = 0
    named = False
    rows = [cells for _, cells in body if cells != first]
    for cell, below in zip(
        first, zip(*(row + [""] * len(first) for row in rows), strict=False), strict=False
    ):
        values = Counter(value for value in below if value not in _NO_VALUE)
        if not values or cell in _NO_VALUE:
            continue
        named |= cell.lower() in LABEL_NAMES and cell not in values
        if sum(count for value, count in values.items() if looks_numeric(value)) > values.total() / 2:
            numbers += looks_numeric(cell)
            words += not looks_numeric(cell)
        else:
            text_columns += 1
            recurring += cell in values
            odd_ones += cell not in values and min(values.values()) > 1
    named_ones = first if first[0] else first[1:]  # pandas leaves its index unnamed
    counts_up = len(first) > 2 and any(
        named_ones == [str(at + n) for n in range(len(named_ones))] for at in (0, 1)
    )
    if (named and not (recurring and numbers)) or (counts_up and len(first) > 5):
        return True
    if words:
        return True if words > numbers + recurring else None
    if numbers:
        scale = _is_a_scale(first) and sum(map(_is_a_scale, rows)) <= len(rows) / 50
        return None if counts_up or scale or (odd_ones and not recurring) else False
    if not recurring:
        return True
    return False if recurring > text_columns / 2 else None


def _is_a_scale(cells: list[str]) -> bool:
    """Whether the cells run like years or wavelengths, leaving out an end where a label or an id may be."""
    numbers = np.array([parse_number(cell.replace(",", ".")) for cell in cells[:50]], dtype=np.float64)
    numbers[np.isinf(numbers)] = np.nan
    for steps in map(np.diff, (numbers[1:], numbers[:-1], numbers[1:-1])):
        one_way = len(steps) >= 2 and ((steps > 0).all() or (steps < 0).all())
        if one_way and (len(steps) >= 8 or np.allclose(steps, steps[0], atol=0)):
            return True
    return False
