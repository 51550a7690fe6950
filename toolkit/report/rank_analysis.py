"""The comparison over several datasets, as a table and in sentences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from toolkit.report import wording
from toolkit.report.table import BEST, TIED, Cell, Row, Table, plain_row
from toolkit.report.wording import count, listing
from toolkit.stats.ranks import Ranking
from toolkit.stats.wilcoxon import smallest_p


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
        return f"{test} at alpha = {criterion.alpha:g}"

    @property
    def limit(self) -> str:
        """Why no pair can differ, where the datasets are too few."""
        ranking = self.ranking
        if ranking.can_reject:
            return ""
        floor, pairs = smallest_p(ranking.n_datasets), math.comb(len(self.names), 2)
        corrected = f", or {min(floor * pairs, 1):.3g} after Holm's correction"
        reason = (
            f"no Wilcoxon p-value can be below {floor:.3g}" + corrected * (floor <= ranking.criterion.alpha)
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
        sentences = [
            f"Over {ranking.n_datasets} datasets, {listing(leaders)} {'has' if len(leaders) == 1 else 'share'} "
            f"the best mean rank by {self.subject}, {top:.2f}.",
            self._overall(),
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
            versus = self._versus(i, anchor) if compared else plain_row("", "", "")
            rows.append((Cell(self.names[i]), mean_rank, *versus))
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

    def pair_table(self) -> Table:
        beats = self.ranking.beats
        rows = tuple(
            (
                Cell(f"{self.names[a]} vs {self.names[b]}"),
                *self._versus(a, b),
                Cell("a better" if beats[a, b] else "b better" if beats[b, a] else "not detected"),
            )
            for a, b in combinations(self.ranking.order, 2)
        )
        header = plain_row("a vs b", "Win/tie/loss", "p", "Adj. p", "Outcome")
        return Table("Pairwise tests", f"{self.method}.", header, rows)

    def _overall(self) -> str:
        friedman, f, alpha = self.ranking.friedman, self.ranking.iman_davenport, self.ranking.criterion.alpha
        test = "the same order on every dataset" if f.statistic is None else "Iman-Davenport test"
        evidence = f"{test}, {wording.p_clause(f.p)}"
        if f.p > alpha:
            return f"No overall difference was detected ({evidence})."
        # F alone calls three equal classifiers different on 19% of tables of three datasets.
        if f.statistic is not None and friedman.p > alpha:
            return (
                f"Whether the ranks differ is unclear ({evidence}; "
                f"Friedman test, {wording.p_clause(friedman.p)})."
            )
        return f"The ranks differ ({evidence})."

    def _versus(self, a: int, b: int) -> Row:
        return plain_row(
            "/".join(map(str, self.ranking.record(a, b))),
            wording.probability(self.ranking.p[a, b]),
            wording.probability(self.ranking.p_adjusted[a, b]),
        )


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
        group = "any of " * (len(level) > 1) + listing(level, 8, "or")
        if len(level) == len(others) > 2:
            group = "any other classifier"
        clauses.append(f"no difference was detected between {anchor} and {group}")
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
