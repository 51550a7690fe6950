"""Failed cells and fit warnings, with each cause listed once."""

from collections import defaultdict
from collections.abc import Iterator

from toolkit.analysis.model import Analysis, Failure
from toolkit.report.document import Block, Prominence, Prose, Verbatim
from toolkit.report.wording import LISTED, count, listing, partition_name, qualified


def build_failures(analysis: Analysis) -> Iterator[Block]:
    causes: dict[tuple[str, str, str], list[Failure]] = defaultdict(list)
    for failure in analysis.failures:
        causes[failure.series[2], failure.status, failure.message].append(failure)
    for (classifier, status, message), failures in causes.items():
        cells = count(sum(len(failure.splits) for failure in failures), "cell")
        tasks = (qualified(f.series[0], partition_name(analysis.study, f.series[1])) for f in failures)
        text = f"{classifier} on {listing(tasks, LISTED)} ({status}, {cells}): {message}"
        if traceback := failures[0].traceback:
            yield Verbatim(text, traceback, prominence=Prominence.NOTICE)
        else:
            yield Prose([text], warning=True, prominence=Prominence.NOTICE)


def build_warnings(analysis: Analysis) -> Iterator[Block]:
    if items := [
        f"{each.classifier} ({count(each.times, 'time')} in {count(each.cells, 'cell')}): {each.message}"
        for each in analysis.warnings
    ]:
        yield Prose(items, warning=True, prominence=Prominence.NOTICE)
