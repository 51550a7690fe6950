"""Tables and notes as text for a terminal or a log file. They read the same without colour."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len

from toolkit.report.table import Cell, Row, Table
from toolkit.report.wording import printable, wrap

BOLD, DIM, UNDERLINE, RED, YELLOW = "1", "2", "4", "31", "33"
GAP = 2
MOST_NOTES = 20


class Screen:
    """Lays text out for one width. Names are folded where they must be, never cut short."""

    def __init__(self, width: int, colour: bool) -> None:
        self.width = max(width, 40)
        self.colour = colour

    def paragraph(self, text: str, style: str = "") -> str:
        return "\n".join(self._paint(line, style) for line in wrap(text, min(self.width, 110), cell_len))

    def notes(self, title: str, notes: Sequence[str], style: str = "") -> str:
        if len(notes) > MOST_NOTES:
            notes = [*notes[:MOST_NOTES], f"{len(notes) - MOST_NOTES:,} more are in report.html."]
        items = ["- " + "\n  ".join(wrap(note, min(self.width, 110) - 2, cell_len)) for note in notes]
        return "\n".join([self._paint(title, f"{BOLD};{style}" if style else BOLD), *items]) if items else ""

    def table(self, table: Table) -> str:
        parts = table.split_columns([width + GAP for width in self._widths(table)], self.width + GAP)
        body = "\n\n".join("\n".join(self._lines(part)) for part in parts)
        footer = f"{table.caption} {table.legend_text(best='(*)', tied='(~)')}"
        return f"{self.paragraph(table.title, BOLD)}\n{body}\n{self.paragraph(footer, DIM)}"

    def _widths(self, table: Table) -> list[int]:
        pads = _mark_widths(table)
        natural = table.widths(lambda cell: max(cell_len(printable(cell.text)), cell_len(cell.detail)))
        return [
            min(int(text) + pad, (self.width - GAP) // 2) for text, pad in zip(natural, pads, strict=True)
        ]

    def _lines(self, table: Table) -> Iterator[str]:
        widths, pads = self._widths(table), _mark_widths(table)
        yield from self._row(table.header, widths, pads)
        yield (" " * GAP).join("-" * width for width in widths)
        for row in table.rows:
            yield from self._row(row, widths, pads)

    def _row(self, row: Row, widths: list[int], pads: list[int]) -> Iterator[str]:
        columns = []
        for position, (cell, width, pad) in enumerate(zip(row, widths, pads, strict=True)):
            text = printable(cell.text)
            lines = [text] if cell_len(text) <= width - pad else wrap(text, width - pad, cell_len)
            style = ";".join([BOLD] * cell.best + [UNDERLINE] * cell.tied)
            column = []
            for number, line in enumerate(lines + [cell.detail] * bool(cell.detail), 1):
                mark = _marks(cell) if number == len(lines) else ""
                shown, room = self._paint(line, style), " " * (width - pad - cell_len(line))
                column.append(room + shown + mark.ljust(pad) if position else shown + mark.ljust(pad) + room)
            columns.append(column)
        for pieces in zip_longest(*columns, fillvalue=""):
            yield (
                (" " * GAP)
                .join(piece or " " * width for piece, width in zip(pieces, widths, strict=True))
                .rstrip()
            )

    def _paint(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour and style else text


def _marks(cell: Cell) -> str:
    marks = "*" * cell.best + "~" * cell.tied + cell.mark
    return f" {marks}" if marks else ""


def _mark_widths(table: Table) -> list[int]:
    return [int(width) for width in table.widths(lambda cell: len(_marks(cell)))]
