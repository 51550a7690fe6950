"""The comparison over several datasets: what enters it, its table, and what it found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from toolkit.report import wording
from toolkit.report.comparisons import TaskTest
from toolkit.report.table import BEST, TIED, Cell, Table, plain_row
from toolkit.report.wording import count, listing
from toolkit.stats.family import Criterion
from toolkit.stats.ranks import Ranking, rank_classifiers
from toolkit.stats.wilcoxon import smallest_p
from toolkit.study import Study

FEW_DATASETS = 6


@dataclass(frozen=True, eq=False)
class RankAnalysis:
    subject: str
    """What is ranked, such as "accuracy (2 labelled/class)"."""
    names: tuple[str, ...]
    ranking: Ranking
    reference: str | None = None
    left_out: tuple[str, ...] = ()
    """The datasets and classifiers that lack complete scores."""

    @property
    def anchor(self) -> int:
        return self.names.index(self.reference) if self.reference in self.names else self.ranking.order[0]

    @property
    def method(self) -> str:
        criterion = self.ranking.criterion
        correction = "with Holm's correction over all pairs" if criterion.holm else "without correction"
        test = "Nemenyi's test" if self.ranking.posthoc == "nemenyi" else f"Wilcoxon tests {correction}"
        return f"{test}, alpha = {criterion.alpha:g}"

    @property
    def limit(self) -> str:
        """Why no pair can differ, where the datasets are too few."""
        ranking = self.ranking
        if ranking.can_reject:
            return ""
        reason = (
            f"no Wilcoxon p-value can be below {smallest_p(ranking.n_datasets):.3g}"
            if ranking.posthoc == "wilcoxon"
            else f"the critical difference of {ranking.nemenyi_cd:.2f} exceeds any possible gap in rank"
        )
        return (
            f"With {ranking.n_datasets} datasets {reason}, so no pair could have been called different across "
            f"datasets: comparing {len(self.names)} classifiers takes at least {ranking.datasets_needed}."
        )

    def findings(self) -> str:
        ranking, names, anchor = self.ranking, self.names, self.anchor
        top = ranking.mean_ranks.min()
        leaders = [names[i] for i in ranking.order if ranking.mean_ranks[i] == top]
        omnibus = ranking.iman_davenport
        test = "Iman-Davenport test" if omnibus.statistic is not None else "the same order on every dataset"
        if omnibus.statistic is not None and ranking.n_datasets < FEW_DATASETS:
            test += ", a rough one with so few datasets"
        sentences = [
            f"Over {ranking.n_datasets} datasets, {listing(leaders)} {'has' if len(leaders) == 1 else 'share'} "
            f"the best mean rank by {self.subject}, {top:.2f}.",
            f"{'The ranks differ' if omnibus.p <= ranking.criterion.alpha else 'No overall difference was detected'}"
            f" ({test}, {wording.p_clause(omnibus.p)}).",
        ]
        if ranking.can_reject:
            standing = ranking.beats[:, anchor].astype(float) - ranking.beats[anchor]
            others = [(names[i], standing[i]) for i in ranking.order if i != anchor]
            sentences.append(f"By {self.method}, {verdict(names[anchor], others)}.")
        if unjoined := [f"between {names[a]} and {names[b]}" for a, b in ranking.unjoined()]:
            sentences.append(
                f"No difference was detected {listing(unjoined, 3)}, though no bar of the diagram joins them."
            )
        if self.left_out:
            sentences.append(f"Left out of the ranks for incomplete scores: {listing(self.left_out)}.")
        return " ".join(sentences)

    def table(self) -> Table:
        ranking, anchor = self.ranking, self.anchor
        rows = []
        for i in ranking.order:
            compared = i != anchor
            mean_rank = Cell(
                f"{ranking.mean_ranks[i]:.2f}",
                mark="+" if ranking.beats[i, anchor] else "-" if ranking.beats[anchor, i] else "",
                best=bool(ranking.mean_ranks[i] == ranking.mean_ranks.min()),
                tied=compared and ranking.can_reject and not ranking.significant[i, anchor],
            )
            versus = plain_row(
                "/".join(map(str, ranking.record(i, anchor))),
                wording.probability(ranking.p[i, anchor]),
                wording.probability(ranking.p_adjusted[i, anchor]),
            )
            rows.append((Cell(self.names[i]), mean_rank, *(versus if compared else plain_row("", "", ""))))
        friedman, f = ranking.friedman, ranking.iman_davenport
        f_value = "is infinite, exact" if f.statistic is None else f"= {f.statistic:.2f},"
        caption = (
            f"Over {count(ranking.n_datasets, 'dataset')}; 1 is best. Wins, ties, losses and p-values are against "
            f"{self.names[anchor]} ({self.method}). Friedman chi-square = {friedman.statistic:.2f}, "
            f"{wording.p_clause(friedman.p)}; Iman-Davenport F {f_value} {wording.p_clause(f.p)}; "
            f"Nemenyi critical difference {ranking.nemenyi_cd:.2f}."
        )
        if not ranking.can_reject:
            caption += " The datasets are too few for any pair to be called different."
        if self.left_out:
            caption += f" Left out: {listing(self.left_out, 8)}."
        header = plain_row("Classifier", "Mean rank", "Win/tie/loss", "p", "Adj. p")
        legend = marks_legend([row[1] for row in rows], "best rank", self.names[anchor])
        return Table(f"Mean ranks by {self.subject}", caption, header, tuple(rows), legend)


def verdict(anchor: str, others: Sequence[tuple[str, float]]) -> str:
    """How the anchor fared, as a clause, given each other classifier's standing against it."""
    beaten, level, ahead = ([name for name, standing in others if standing == side] for side in (-1, 0, 1))
    found = [
        f"significantly {word} than {listing(names, 8)}"
        for word, names in (("better", beaten), ("worse", ahead))
        if names
    ]
    clauses = [f"{anchor} is {', and '.join(found)}"] if found else []
    if level:
        group = listing(level, 8)
        clauses.append(
            f"no difference was detected between {anchor} and {'any of ' * (len(level) > 1)}{group}"
        )
    return "; ".join(clauses)


def marks_legend(cells: Sequence[Cell], best: str, anchor: str) -> tuple[tuple[str, str], ...]:
    """The meaning of each kind of emphasis and significance mark that these cells use."""
    meanings = {
        BEST: best,
        TIED: f"no difference from {anchor} detected",
        "+": f"significantly better than {anchor}",
        "-": f"significantly worse than {anchor}",
        "?": "not tested",
    }
    used = {symbol for cell in cells for symbol in (cell.mark, BEST * cell.best, TIED * cell.tied)}
    return tuple((symbol, meaning) for symbol, meaning in meanings.items() if symbol in used)


def by_partition(tests: Sequence[TaskTest]) -> dict[str, list[TaskTest]]:
    groups: dict[str, list[TaskTest]] = {}
    for test in tests:
        groups.setdefault(test.scores.task.partition, []).append(test)
    return groups


def analyse_ranks(study: Study, tests: Sequence[TaskTest]) -> Iterator[RankAnalysis]:
    """One metric's ranks. Partitions of a dataset are not independent datasets, so each is analysed apart."""
    settings, names = study.significance, study.classifiers
    criterion = Criterion(settings.alpha, holm=settings.correction == "holm")
    for partition, group in by_partition(tests).items():
        metric, means = group[0].metric, np.array([test.means for test in group])
        rows, columns = complete_block(~np.isnan(means))
        if rows.sum() < 2 or columns.sum() < 2:
            continue
        yield RankAnalysis(
            subject=wording.qualified(wording.metric_name(metric), partition),
            names=tuple(names[i] for i in np.flatnonzero(columns)),
            ranking=rank_classifiers(
                means[rows][:, columns], metric.higher_is_better, criterion, settings.posthoc
            ),
            reference=settings.reference,
            left_out=(
                *(f"dataset {group[i].scores.task.dataset}" for i in np.flatnonzero(~rows)),
                *(f"classifier {names[i]}" for i in np.flatnonzero(~columns)),
            ),
        )


def complete_block(known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The datasets (rows) and classifiers (columns) to keep so that no score is missing.

    A classifier that lacks most datasets goes first, then any dataset with a gap. Where that leaves
    fewer than two datasets, the classifiers with a gap go instead.
    """
    started = known.any(axis=1)
    columns = 2 * known.sum(axis=0) >= max(started.sum(), 1)
    rows = started & known[:, columns].all(axis=1)
    if rows.sum() < 2:
        return started, known[started].all(axis=0)
    return rows, columns
