"""Call a metric in the way that its spec declares."""

import functools
import math
import pkgutil

import numpy as np

from toolkit.study import MetricInfo

_resolve = functools.cache(pkgutil.resolve_name)


def score(
    metric: MetricInfo,
    y_true: np.ndarray,
    y_pred: np.ndarray,
    scores: np.ndarray | None,
    positive: int | None,
) -> float:
    """The metric's value, or NaN where it is undefined."""
    function = _resolve(metric.function)
    if metric.needs == "scores":
        return math.nan if scores is None else float(function(y_true, scores))
    if metric.needs == "positive":
        return float(function(y_true, y_pred, pos_label=positive))
    return float(function(y_true, y_pred))
