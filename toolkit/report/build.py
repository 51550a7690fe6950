"""Assemble a report from its sections."""

import fnmatch
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

from toolkit.analysis import frames
from toolkit.analysis.model import Analysis, RankResult
from toolkit.report.document import Block, Prominence, Prose, Report, ReportFigure, ReportSection, ReportTable
from toolkit.report.sections import SCORE_SECTIONS, SECTIONS
from toolkit.report.wording import count, listing, slug

OPTIMISTIC = "Scores are optimistic: parameters were chosen on the test rows (select_on: test)."


def build_report(analysis: Analysis) -> Report:
    """The report of a run. No figure is drawn yet.

    Parameters
    ----------
    analysis : Analysis

    Examples
    --------
    >>> [section.title for section in build_report(analysis).sections][:2]  # doctest: +SKIP
    ['Conclusion', 'Caveats']
    """
    study = analysis.study
    return Report(
        title=study.name,
        summary=f"{_size(len(study.classifiers), len(study.datasets))}, {count(len(analysis.cells), 'cell')}",
        sections=_with_figures(
            _assemble((title, build(analysis)) for title, build in SECTIONS.items()), study.figures
        ),
        alert=OPTIMISTIC if study.tuning.select_on == "test" else "",
        spreadsheets=lambda: {
            "results.csv": analysis.cells,
            "summary.csv": frames.summary_frame(analysis),
            "significance.csv": frames.significance_frame(analysis),
            "ranks.csv": frames.ranks_frame(analysis.ranks),
        },
    )


def build_score_report(rank: RankResult) -> Report:
    """The same tables and diagram as a run's, from a bare table of mean scores.

    Parameters
    ----------
    rank : RankResult
        The ranked table. The columns in its `copied` are marked.

    Examples
    --------
    >>> print(render_terminal(build_score_report(rank), width=100, colour=False))  # doctest: +SKIP
    """
    return Report(
        title="Comparison of scores",
        summary=_size(len(rank.names), len(rank.datasets)),
        sections=_assemble((title, build(rank)) for title, build in SCORE_SECTIONS.items()),
        alert=f"{OPTIMISTIC} This concerns {listing(rank.optimistic)}." if rank.optimistic else "",
        spreadsheets=lambda: {"ranks.csv": frames.ranks_frame([rank])},
    )


def _size(classifiers: int, datasets: int) -> str:
    return f"{count(classifiers, 'classifier')}, {count(datasets, 'dataset')}"


def _assemble(parts: Iterable[tuple[str, Iterable[Block]]]) -> list[ReportSection]:
    """Leave out the empty sections, and give each table and figure a safe file name of its own."""
    taken: set[tuple[type, str]] = set()

    def named(block: Block) -> Block:
        if not isinstance(block, ReportTable | ReportFigure) or not block.name:
            return block
        base = slug(block.name) or "scores"
        names = itertools.chain([base], (f"{base}-{copy}" for copy in itertools.count(2)))
        name = next(name for name in names if (type(block), name) not in taken)
        taken.add((type(block), name))
        return replace(block, name=name)

    sections = (ReportSection(title, [named(block) for block in blocks]) for title, blocks in parts)
    return [section for section in sections if section.blocks]


def _with_figures(sections: list[ReportSection], patterns: Sequence[str]) -> list[ReportSection]:
    """Have every figure written whose name matches a pattern, and say if a pattern matches none."""
    names = [block.name for each in sections for block in each.blocks if isinstance(block, ReportFigure)]
    # A pattern is spelt as the names are, so that "roc-My Data*" finds "roc-my-data".
    matches = {each: fnmatch.filter(names, slug(each, keep="*")) for each in patterns}
    wanted = set().union(*matches.values())

    def marked(block: Block) -> Block:
        return (
            replace(block, written=True)
            if isinstance(block, ReportFigure) and block.name in wanted
            else block
        )

    sections = [replace(each, blocks=list(map(marked, each.blocks))) for each in sections]
    if lacking := [f"'{each}'" for each in patterns if not matches[each]]:
        examples = {name.partition("-")[0]: name for name in reversed(names)}
        message = f"No figure is named {listing(lacking, last='or')}. The names are like {listing(examples.values())}."
        notice = Prose([message], warning=True, prominence=Prominence.NOTICE)
        sections.append(ReportSection("Figures", [notice]))
    return sections
