"""report.md, in GitHub's dialect."""

import re
from collections.abc import Iterator, Sequence

from toolkit.report.figures.gallery import Picture
from toolkit.report.model import Report
from toolkit.report.provenance import provenance_tables
from toolkit.report.table import Cell, Row, Table
from toolkit.report.wording import printable

# An underscore inside a word is literal; a sign or a number with a stop matters only where a list could start.
_SPECIAL = re.compile(r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])|^[-+](?= |-)")
_NUMBERED = re.compile(r"^(\d+)([.)] )")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def render_markdown(report: Report, pictures: Sequence[Picture]) -> str:
    return "\n\n".join(_blocks(report, pictures)) + "\n"


def escape(text: str) -> str:
    text = _SPECIAL.sub(r"\\\g<0>", printable(text).strip())
    return _NUMBERED.sub(r"\1\\\2", text).translate(_ENTITIES)


def _blocks(report: Report, pictures: Sequence[Picture]) -> Iterator[str]:
    yield f"# {escape(report.study.name)}"
    if report.alert:
        yield f"> **{escape(report.alert)}**"
    yield from _list("Conclusion", report.conclusion)
    yield from _list("Caveats", report.caveats)
    yield "## Results"
    yield from map(_table, (*report.score_tables, *report.rank_tables, *report.time_tables))
    if pictures:
        yield "## Figures"
        yield from (f"![{escape(picture.title)}]({picture.stem}.svg)" for picture in pictures)
    details = [table for task in report.tasks for table in (*task.pair_tables, task.parameters) if table.rows]
    if details:
        yield "## By dataset"
        yield from map(_table, details)
    yield from _list("Failures", [failure.text for failure in report.failures])
    yield from _list("Warnings", report.warnings)
    yield from ("## Methods", escape(report.methods), "## Provenance")
    yield from map(_table, provenance_tables(report.results))


def _list(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        yield f"## {title}"
        yield "\n".join(f"- {escape(item)}" for item in items)


def _table(table: Table) -> str:
    rule = "|:--|" + ("--:|" if table.numeric else ":--|") * (len(table.header) - 1)
    body = "\n".join([_row(table.header), rule, *map(_row, table.rows)])
    footer = escape(f"{table.caption} {table.legend_text(best='Bold:', tied='(~)')}")
    return f"### {escape(table.title)}\n\n{body}\n\n{footer}".rstrip()


def _row(row: Row) -> str:
    return f"| {' | '.join(map(_cell, row))} |"


def _cell(cell: Cell) -> str:
    text = escape(cell.text) + f" ({cell.detail})" * bool(cell.detail)
    return " ".join(filter(None, [f"**{text}**" if cell.best else text, r"\~" * cell.tied + cell.mark]))
