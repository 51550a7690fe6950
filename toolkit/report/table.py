"""A table as every format receives it: finished text, and flags that each format shows in its own way."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

BEST, TIED = "best", "tied"


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    mark: str = ""
    """Symbols that the table's legend explains."""
    best: bool = False
    tied: bool = False
    """No difference was detected from the classifier that the others are compared with."""
    detail: str = ""
    """The second line of a header, or the tooltip of a matrix entry."""


Row = tuple[Cell, ...]


@dataclass(frozen=True)
class Table:
    """The first column names the rows."""

    title: str
    caption: str
    header: Row
    rows: tuple[Row, ...]
    legend: tuple[tuple[str, str], ...] = ()
    """BEST, TIED or a mark, with its meaning."""
    numeric: bool = True
    """The other columns hold numbers, which align right."""

    def legend_text(self, best: str, tied: str) -> str:
        """The legend, given what a format calls its two kinds of emphasis."""
        shown = {BEST: best, TIED: tied}
        text = "; ".join(f"{shown.get(symbol, f'({symbol})')} {meaning}" for symbol, meaning in self.legend)
        return f"{text}." if text else ""

    def widths(self, measure: Callable[[Cell], float]) -> list[float]:
        return [max(map(measure, column)) for column in zip(self.header, *self.rows, strict=True)]

    def split_columns(self, widths: Sequence[float], room: float) -> Iterator["Table"]:
        """Tables of about equal width that each fit in `room`, repeating the first column."""
        spans = _pack(widths, room)
        while 1 < len(spans) < len(widths) - 1 and len(tighter := _pack(widths, room := room * 0.96)) == len(
            spans
        ):
            spans = tighter
        for span in spans:
            header, *rows = ((row[0], *row[span]) for row in (self.header, *self.rows))
            yield replace(self, header=header, rows=tuple(rows))


def _pack(widths: Sequence[float], room: float) -> list[slice]:
    spans, start = [], 1
    while start < len(widths):
        end, used = start + 1, widths[0] + widths[start]
        while end < len(widths) and used + widths[end] <= room:
            end, used = end + 1, used + widths[end]
        spans.append(slice(start, end))
        start = end
    return spans


def plain_row(*texts: str) -> Row:
    return tuple(Cell(text) for text in texts)
