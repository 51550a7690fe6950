"""Choose and run the pairwise tests of each task."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from toolkit.metrics.scoring import score
from toolkit.report.scores import TaskScores
from toolkit.results import Prediction, Results
from toolkit.stats.family import Comparisons, Criterion
from toolkit.stats.rows import RESAMPLES, bootstrap_test, mcnemar_test, resample_scores
from toolkit.stats.splits import bayesian_test, t_test
from toolkit.stats.ties import TOLERANCE
from toolkit.study import MetricInfo, Study, Task


@dataclass(frozen=True, eq=False)
class TaskTest:
    """The tests of one metric on one task. `a` and `b` are the positions of each pair's classifiers."""

    scores: TaskScores
    metric: MetricInfo
    test: str
    means: np.ndarray
    """NaN for a classifier that lacks a score on any split."""
    best: np.ndarray
    anchor: int | None
    """The classifier that tables compare the others with: the reference, or else the best, if complete."""
    a: np.ndarray
    b: np.ndarray
    pairs: Comparisons

    @property
    def advantage(self) -> np.ndarray:
        """+1 where a is significantly better than b, -1 where worse, 0 where neither, NaN where not tested."""
        direction = np.sign(self.pairs.difference) * (1 if self.metric.higher_is_better else -1)
        return np.where(self.pairs.tested, direction * self.pairs.significant, np.nan)

    @property
    def chances(self) -> np.ndarray | None:
        """The Bayesian test's columns: a is worse than b, within the rope of it, better."""
        posterior = self.pairs.posterior
        return posterior if posterior is None or self.metric.higher_is_better else posterior[:, ::-1]

    @property
    def with_anchor(self) -> np.ndarray:
        return np.flatnonzero((self.a == self.anchor) | (self.b == self.anchor))

    def standing(self) -> np.ndarray:
        """Each classifier's `advantage` over the anchor."""
        standing, pairs = np.full(len(self.means), np.nan), self.with_anchor
        first = self.a[pairs] == self.anchor
        standing[np.where(first, self.b[pairs], self.a[pairs])] = (
            np.where(first, -1, 1) * self.advantage[pairs]
        )
        return standing

    def why_untested(self) -> np.ndarray:
        undefined = "too few test rows" if self.test == "bootstrap" else "no variance"
        reason = np.where(np.isnan(self.pairs.difference), "incomplete scores", undefined)
        return np.where(self.pairs.tested, "", reason)


def choose_test(study: Study, task: Task, metric: MetricInfo) -> str:
    """The test that was asked for where the design allows it, and otherwise the design's own."""
    asked = study.significance.test
    counts_rows = metric.name in ("accuracy", "error")
    if task.n_splits == 1:
        return "mcnemar" if counts_rows and asked != "bootstrap" else "bootstrap"
    each_row_once = study.protocol.kind == "kfold" and study.protocol.repeats == 1 and not task.fixed_test
    if asked in ("paired_t", "bayesian") or (asked == "mcnemar" and counts_rows and each_row_once):
        return asked
    return "corrected_t"


def compare(results: Results, scores: TaskScores, metric: MetricInfo) -> TaskTest:
    study, task, settings = results.study, scores.task, results.study.significance
    names, means = study.classifiers, scores.means(metric)
    merit = np.where(np.isnan(means), -np.inf, means if metric.higher_is_better else -means)
    if settings.reference is None:
        anchor = int(np.argmax(merit > merit.max() - TOLERANCE))
        a, b = np.triu_indices(len(names), 1)
    else:
        anchor = names.index(settings.reference)
        a, b = np.full(len(names) - 1, anchor), np.delete(np.arange(len(names)), anchor)

    test = choose_test(study, task, metric)
    criterion = Criterion(settings.alpha, holm=settings.correction == "holm")
    if test == "mcnemar":
        pairs = _mcnemar(_predictions(results, task, means, len(a)), a, b, metric, criterion)
    elif test == "bootstrap":
        resampled = _resampled(_predictions(results, task, means, len(a)), study, task, metric)
        pairs = bootstrap_test(means[a] - means[b], resampled[a] - resampled[b], criterion)
    else:
        differences = scores.metrics[metric.name][a] - scores.metrics[metric.name][b]
        overlap = 0.0 if test == "paired_t" else task.n_test / task.n_train
        if test == "bayesian":
            pairs = bayesian_test(differences, overlap, settings.rope, settings.alpha)
        else:
            pairs = t_test(differences, overlap, criterion)
    best = merit > merit.max() - TOLERANCE
    return TaskTest(
        scores, metric, test, means, best, None if np.isnan(means[anchor]) else anchor, a, b, pairs
    )


def _predictions(results: Results, task: Task, means: np.ndarray, n_pairs: int) -> list[list[Prediction]]:
    """The cells of each complete classifier; none for the others, or when there is nothing to compare."""
    return [
        results.predictions((task.dataset, task.partition, name)) if n_pairs and not np.isnan(mean) else []
        for name, mean in zip(results.study.classifiers, means, strict=True)
    ]


def _mcnemar(
    predictions: list[list[Prediction]],
    a: np.ndarray,
    b: np.ndarray,
    metric: MetricInfo,
    criterion: Criterion,
) -> Comparisons:
    n_rows = max(sum(len(cell.y_true) for cell in cells) for cells in predictions)
    counted = np.zeros((len(predictions), n_rows))
    for row, cells in zip(counted, predictions, strict=True):
        if cells:
            row[:] = np.concatenate([cell.y_pred == cell.y_true for cell in cells]) == metric.higher_is_better
    complete = np.array([bool(cells) for cells in predictions])
    only = np.where(np.outer(complete, complete), counted.sum(axis=1)[:, None] - counted @ counted.T, np.nan)
    return mcnemar_test(only[a, b], only[b, a], n_rows, criterion)


def _resampled(
    predictions: list[list[Prediction]], study: Study, task: Task, metric: MetricInfo
) -> np.ndarray:
    positive = next(dataset.positive for dataset in study.datasets if dataset.name == task.dataset)

    def score_rows(cell: Prediction, rows: np.ndarray) -> float:
        ranking = cell.scores[rows] if metric.needs == "scores" and cell.scores is not None else None
        try:
            return score(metric, cell.y_true[rows], cell.y_pred[rows], ranking, positive)
        except (ValueError, ArithmeticError):
            # A plugin's metric may refuse a resample that lacks a class.
            return np.nan

    resampled = np.full((len(predictions), RESAMPLES), np.nan)
    for row, cells in zip(resampled, predictions, strict=True):
        if cells:
            row[:] = resample_scores(partial(score_rows, cells[0]), len(cells[0].y_true), study.seed)
    return resampled
