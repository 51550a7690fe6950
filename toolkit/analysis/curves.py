"""Mean ROC and precision-recall curves of a classifier on a dataset of two classes.

Each split's curve is read at fixed points and these are averaged, because the scores of two fitted models are
on different scales. Only where no split has both classes are the scores pooled.
"""

from collections.abc import Iterator

import numpy as np

from toolkit.analysis.model import Analysis, Series
from toolkit.study import DatasetInfo

Curve = tuple[np.ndarray, np.ndarray]
_POINTS = np.linspace(0, 1, 201)


def positive_class(dataset: DatasetInfo) -> int:
    """The dataset's positive class, or else the second of the two."""
    return 1 if dataset.positive is None else dataset.positive


def roc_curve(analysis: Analysis, series: Series) -> Curve | None:
    """False and true positive rates. None unless the series is complete and has class scores."""
    heights = [
        np.interp(_POINTS, np.r_[0, false / false[-1]], np.r_[0, true / true[-1]])
        for true, false in _positives_by_threshold(analysis, series)
    ]
    return (np.r_[0, _POINTS], np.r_[0, np.mean(heights, axis=0)]) if heights else None


def pr_curve(analysis: Analysis, series: Series) -> Curve | None:
    """Recall, and the precision with which it is first reached. The area under it is the average precision."""
    heights = [
        (true / (true + false))[np.searchsorted(true, np.maximum(_POINTS * true[-1] - 1e-9, 1))]
        for true, false in _positives_by_threshold(analysis, series)
    ]
    return (_POINTS, np.mean(heights, axis=0)) if heights else None


def _positives_by_threshold(analysis: Analysis, series: Series) -> Iterator[Curve]:
    """For each split, the counts of true and of false positives as the threshold falls."""
    result = next(each for each in analysis.tasks if (each.task.dataset, each.task.partition) == series[:2])
    if len(result.dataset.classes) != 2 or not result.finished[analysis.study.classifiers.index(series[2])]:
        return
    positive = positive_class(result.dataset)
    cells = analysis.predictions(series)
    splits = [
        (cell.y_true == positive, cell.scores[:, positive]) for cell in cells if cell.scores is not None
    ]
    if len(splits) < len(cells):
        return
    if all(truth.all() or not truth.any() for truth, _ in splits):
        splits = [
            (np.concatenate([truth for truth, _ in splits]), np.concatenate([own for _, own in splits]))
        ]
    for truth, scores in splits:
        if truth.any() and not truth.all():
            threshold = np.unique(-scores, return_inverse=True)[1]
            yield np.bincount(threshold, truth).cumsum(), np.bincount(threshold, ~truth).cumsum()
