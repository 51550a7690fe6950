"""Failed cells and fit warnings, each cause told once."""

from collections import defaultdict
from dataclasses import dataclass

from toolkit.report.wording import count, listing, qualified
from toolkit.results import Failure, Results


@dataclass(frozen=True)
class FailureNote:
    text: str
    traceback: str


def describe_failures(results: Results) -> tuple[FailureNote, ...]:
    causes: dict[tuple[str, str, str], list[Failure]] = defaultdict(list)
    for failure in results.failures:
        causes[failure.series[2], failure.status, failure.message].append(failure)
    notes = []
    for (classifier, status, message), failures in causes.items():
        cells = count(sum(len(failure.splits) for failure in failures), "cell")
        where = listing((qualified(*failure.series[:2]) for failure in failures), 8)
        notes.append(
            FailureNote(f"{classifier} on {where} ({status}, {cells}): {message}", failures[0].traceback)
        )
    return tuple(notes)


def describe_warnings(results: Results) -> tuple[str, ...]:
    return tuple(
        f"{warning.classifier} ({count(warning.times, 'time')} in {count(warning.cells, 'cell')}): {warning.message}"
        for warning in results.warnings
    )
