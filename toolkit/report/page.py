"""report.html: one page with no script and nothing to fetch."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from toolkit.report.confusion import Confusion, confusion_matrices
from toolkit.report.figures.gallery import MOST_OF_A_KIND, Picture
from toolkit.report.model import Report, TaskReport
from toolkit.report.pair_tables import rank_matrix, task_matrix
from toolkit.report.provenance import provenance_tables
from toolkit.report.table import Table
from toolkit.report.wording import count, task_name

MOST_SECTIONS_OPEN = 2
PAGE_CHARACTERS = 140


@dataclass(frozen=True)
class Section:
    """The details of one task."""

    title: str
    task: TaskReport
    matrices: list[Table]
    confusions: list[Confusion]


def render_page(report: Report, pictures: Sequence[Picture]) -> str:
    environment = Environment(
        loader=PackageLoader("toolkit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["parts"] = _parts
    study = report.study
    sizes = (
        (len(study.classifiers), "classifier"),
        (len(study.datasets), "dataset"),
        (len(report.results.scores), "cell"),
    )
    return environment.get_template("report.html").render(
        report=report,
        summary=", ".join(count(*size) for size in sizes),
        pictures={(picture.kind, picture.position): picture for picture in pictures},
        overview=[picture for picture in pictures if picture.kind in ("time", "labels")],
        rank_matrices=[rank_matrix(analysis) for analysis in report.ranks],
        sections=_sections(report),
        sections_open=len(report.tasks) <= MOST_SECTIONS_OPEN,
        most_figures=MOST_OF_A_KIND,
        provenance=provenance_tables(report.results),
    )


def _parts(table: Table) -> Iterable[Table]:
    """A table of numbers as several that fit the page. Text wraps instead."""
    widths = table.widths(lambda cell: min(max(len(cell.text), len(cell.detail)), 30) + 3)
    return table.split_columns(widths, PAGE_CHARACTERS) if table.numeric else [table]


def _sections(report: Report) -> Iterator[Section]:
    classes = {dataset.name: dataset.classes for dataset in report.study.datasets}
    for task in report.tasks:
        yield Section(
            task_name(task.scores.task),
            task,
            [task_matrix(report.study, test) for test in task.tests if test.pairs.tested.any()],
            confusion_matrices(report.results, task.scores, classes[task.scores.task.dataset]),
        )
