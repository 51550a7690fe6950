"""tables.tex: booktabs tables that fit the page of the article class, alone or through \\input."""

import re
from collections.abc import Iterator

from toolkit.report.latex_text import UNICODE_MACRO, escape, width
from toolkit.report.model import Report
from toolkit.report.table import Cell, Row, Table
from toolkit.report.wording import wrap

TEXT_WIDTH, COLUMN_GAP, WIDEST_TEXT, MARK_WIDTH = 345, 8, 150, 7
MOST_LINES = 32
FLOATS_AT_ONCE = 12

# \begin{document} sets \@nodocument to \relax, which tells the two uses apart.
_START = r"""% Compile this file as it is, or \input it in a document that loads booktabs.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\toolkitend{}
\else
  \documentclass{article}
  \usepackage{booktabs}
  \def\toolkitend{\end{document}}
  \begin{document}
\fi"""
_NEGATIVE = re.compile(r"(?<![^ \[])-(?=\d+\.\d)")


def render_latex(report: Report) -> str:
    blocks = [_START, UNICODE_MACRO]
    floats = (text for table in report.main_tables for text in _floats(table, report.alert))
    for number, text in enumerate(floats, 1):
        # LaTeX can hold back only so many floats.
        blocks += [text, r"\clearpage"] if number % FLOATS_AT_ONCE == 0 else [text]
    blocks += [r"% The methods paragraph:" + f"\n% {escape(report.methods)}", r"\toolkitend"]
    return "\n\n".join(blocks) + "\n"


def _floats(table: Table, alert: str) -> Iterator[str]:
    widths = [column + COLUMN_GAP for column in table.widths(_cell_width)]
    parts = [
        (part.header, rows)
        for part in table.split_columns(widths, TEXT_WIDTH + COLUMN_GAP)
        for rows in _pages(part)
    ]
    legend = table.legend_text(best="Bold:", tied="underlined:")
    for number, (header, rows) in enumerate(parts, 1):
        title = table.title + f" (part {number} of {len(parts)})" * (len(parts) > 1)
        caption = " ".join(filter(None, [f"{title}.", table.caption, legend, alert]))
        # Marks hang in room of their own, so that the digits of a column line up.
        marked = [any(row[column].mark for row in rows) for column in range(len(header))]
        yield "\n".join(
            [
                r"\begin{table}[!htbp]",
                r"\centering\small\renewcommand{\arraystretch}{1.1}",
                r"\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{4pt}",
                rf"\caption{{{escape(caption)}}}",
                rf"\begin{{tabular}}{{@{{}}l{'r' * (len(header) - 1)}@{{}}}}",
                r"\toprule",
                _row(header, marked),
                r"\midrule",
                *(_row(row, marked) for row in rows),
                r"\bottomrule",
                r"\end{tabular}",
                r"\end{table}",
            ]
        )


def _pages(table: Table) -> Iterator[list[Row]]:
    page: list[Row] = []
    used = header = max(len(_lines(cell)) for cell in table.header)
    for row in table.rows:
        lines = len(_lines(row[0]))
        if page and used + lines > MOST_LINES:
            yield page
            page, used = [], header
        page.append(row)
        used += lines
    yield page


def _row(row: Row, marked: list[bool]) -> str:
    cells = (_cell(cell, "r" if column else "l", marked[column]) for column, cell in enumerate(row))
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell, align: str, column_has_marks: bool) -> str:
    lines = [escape(line) for line in _lines(cell)]
    text = r"\\".join(_NEGATIVE.sub("$-$", line) if align == "r" else line for line in lines)
    if len(lines) > 1:
        text = rf"\begin{{tabular}}[b]{{@{{}}{align}@{{}}}}{text}\end{{tabular}}"
    if cell.best:
        text = rf"\textbf{{{text}}}"
    if cell.tied:
        text = rf"\underline{{{text}}}"
    mark = f"${cell.mark}$" if cell.mark in ("+", "-") else escape(cell.mark)
    mark = rf"\textsuperscript{{{mark}}}" if mark else ""
    return text + (rf"\makebox[{MARK_WIDTH}pt][l]{{{mark}}}" if column_has_marks and align == "r" else mark)


def _lines(cell: Cell) -> list[str]:
    lines = [cell.text] if width(cell.text) <= WIDEST_TEXT else wrap(cell.text, WIDEST_TEXT, width)
    return lines + [cell.detail] * bool(cell.detail)


def _cell_width(cell: Cell) -> float:
    return max(min(width(cell.text), WIDEST_TEXT), width(cell.detail)) + MARK_WIDTH * len(cell.mark)
