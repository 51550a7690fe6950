"""The report in a terminal."""

from toolkit.report.model import Report
from toolkit.report.screen import RED, YELLOW, Screen


def render_terminal(report: Report, width: int, colour: bool) -> str:
    screen = Screen(width, colour)
    blocks = [
        *(screen.table(table) for table in report.main_tables),
        screen.notes("Conclusion", [*report.conclusion, *filter(None, [report.alert])]),
        screen.notes("Caveats", report.caveats, YELLOW),
        screen.notes("Warnings", report.warnings, YELLOW),
        screen.notes("Failures", [failure.text for failure in report.failures], RED),
    ]
    return "\n\n".join(filter(None, [screen.paragraph(report.alert, YELLOW), *blocks]))
