"""Every file of the report, as bytes for the caller to write."""

from collections.abc import Iterator

from toolkit.report.figures.gallery import draw_figures
from toolkit.report.latex import render_latex
from toolkit.report.markdown import render_markdown
from toolkit.report.model import Report
from toolkit.report.page import render_page
from toolkit.report.spreadsheets import results_csv, significance_csv


def render_files(report: Report) -> Iterator[tuple[str, bytes]]:
    """Each file's path within the output folder, and its content."""
    yield "results.csv", results_csv(report)
    yield "significance.csv", significance_csv(report)
    yield "tables.tex", render_latex(report).encode()
    pictures = draw_figures(report)
    for picture in pictures:
        yield f"{picture.stem}.svg", picture.svg
        yield f"{picture.stem}.pdf", picture.pdf
    yield "report.md", render_markdown(report, pictures).encode(errors="replace")
    yield "report.html", render_page(report, pictures).encode(errors="replace")
