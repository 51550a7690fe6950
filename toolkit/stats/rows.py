"""Tests on the rows of one test set. They judge the fitted models, not how those vary with the training rows."""

from collections.abc import Callable

import numpy as np
from scipy.special import bdtr, ndtri

from toolkit.stats.family import Comparisons, Criterion
from toolkit.stats.splits import studentized_test
from toolkit.stats.ties import snap_to_zero

RESAMPLES = 1000


def mcnemar_test(only_a: np.ndarray, only_b: np.ndarray, n_rows: int, criterion: Criterion) -> Comparisons:
    """McNemar's exact test, from the rows that only a and only b count. A NaN count is not tested.

    The statistic is the smaller count, and the interval is Bonett and Price's (2012).
    """
    known = ~np.isnan(only_a + only_b)
    discordant = np.where(known, only_a + only_b, 0).astype(int)
    statistic = np.minimum(only_a, only_b).astype(float)
    p = np.minimum(2 * bdtr(statistic, discordant, 0.5), 1)
    p_adjusted = criterion.adjust(p)
    share_a, share_b = (only_a + 1) / (n_rows + 2), (only_b + 1) / (n_rows + 2)
    centre = share_a - share_b
    margin = ndtri(1 - criterion.alpha / 2) * np.sqrt((share_a + share_b - centre**2) / (n_rows + 2))
    lead = _smallest_lead(discordant, criterion.next_level(p_adjusted))
    return Comparisons(
        difference=(only_a - only_b) / n_rows,
        low=np.maximum(centre - margin, -1),
        high=np.minimum(centre + margin, 1),
        statistic=statistic,
        p=p,
        p_adjusted=p_adjusted,
        significant=p_adjusted <= criterion.alpha,
        detectable=np.where(known & (lead <= n_rows), lead / max(n_rows, 1), np.nan),
    )


def _smallest_lead(discordant: np.ndarray, level: float) -> np.ndarray:
    """The least |only_a - only_b| with p <= level, on more discordant rows where these are too few for any."""
    counts, position = np.unique(
        np.maximum(discordant, int(np.ceil(np.log2(2 / level)))), return_inverse=True
    )
    losses = [np.count_nonzero(2 * bdtr(np.arange(1, n // 2 + 1), n, 0.5) <= level) for n in counts]
    return (counts - 2 * np.array(losses, dtype=int))[position]


def resample_scores(
    score: Callable[[np.ndarray], float], n_rows: int, seed: int, resamples: int = RESAMPLES
) -> np.ndarray:
    """`score(rows)` for each bootstrap resample. One seed gives the same rows, which pairs the classifiers."""
    generator = np.random.default_rng(seed)
    return np.array([score(generator.integers(n_rows, size=n_rows)) for _ in range(resamples)])


def bootstrap_test(difference: np.ndarray, resampled: np.ndarray, criterion: Criterion) -> Comparisons:
    """A z-test with the standard error of `resampled`, which has a row of differences for each pair.

    Counting resamples instead could give no p-value below 2 / RESAMPLES, too coarse for a large family.
    Resamples on which the metric is undefined are skipped; a pair with more than half of them is not tested.
    """
    usable = np.isnan(resampled).mean(axis=1) <= 0.5
    error = np.full(len(difference), np.nan)
    error[usable] = snap_to_zero(np.nanstd(resampled[usable], axis=1, ddof=1))
    return studentized_test(snap_to_zero(difference), error, np.inf, criterion)
