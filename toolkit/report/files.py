"""Every file of the report, as bytes for the caller to write."""

from collections.abc import Iterator

from toolkit.report.model import Report
from toolkit.report.spreadsheets import results_csv, significance_csv


def render_files(report: Report) -> Iterator[tuple[str, bytes]]:
    """Each file's path within the output folder, and its content."""
    yield "results.csv", results_csv(report)
    yield "significance.csv", significance_csv(report)
