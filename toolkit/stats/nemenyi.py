"""Nemenyi's test, from the studentized range with infinite degrees of freedom.

That is the range of k standard normals: one smooth integral, far quicker than `scipy.stats.studentized_range`.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import ndtr


def nemenyi_p(rank_gaps: np.ndarray, n_classifiers: int, n_datasets: int) -> np.ndarray:
    """P-values of differences in mean rank. They already allow for every pair being tested."""
    return _range_survival(np.abs(rank_gaps) / _rank_error(n_classifiers, n_datasets), n_classifiers)


@lru_cache
def critical_difference(n_classifiers: int, n_datasets: int, alpha: float) -> float:
    low, high = 0.0, 20.0
    while high - low > 1e-12:
        middle = (low + high) / 2
        low, high = (
            (middle, high) if _range_survival(np.array(middle), n_classifiers) > alpha else (low, middle)
        )
    return high * _rank_error(n_classifiers, n_datasets)


def _rank_error(k: int, n: int) -> float:
    return math.sqrt(k * (k + 1) / (12 * n))


def _range_survival(q: np.ndarray, k: int) -> np.ndarray:
    # P(range > q) = k * integral of phi(z) (Phi(z)^(k-1) - (Phi(z) - Phi(z - q))^(k-1)) dz
    z, step = np.linspace(-9, 15, 241, retstep=True)
    below = ndtr(z)
    wider = below ** (k - 1) - (below - ndtr(z - q[..., None])) ** (k - 1)
    survival = k * step * wider @ np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    return np.where(q > 0, np.minimum(survival, 1), 1.0)
