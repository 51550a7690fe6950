"""Small problems, and the methods' shared ingredients written out literally."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.distance import cdist


def _problem(seed=0, *, per_class=8, labels=(3, 3, 3), features=4, spread=1.0):
    """Gaussian classes in shuffled rows, of which `labels[c]` keep their label, and test rows."""
    rng = np.random.default_rng(seed)
    centers = spread * rng.normal(size=(len(labels), features))
    truth = np.repeat(np.arange(len(labels)), per_class)
    X, X_test = 3 + 2 * (centers[truth] + rng.normal(size=(2, len(truth), features)))
    y = np.where(np.tile(np.arange(per_class), len(labels)) < np.array(labels)[truth], truth, -1)
    order = rng.permutation(len(y))
    return X[order], y[order], X_test


def _laplacian(rows, k, allowed=None, weighted=True):
    distances = cdist(rows, rows, "sqeuclidean")
    W = np.zeros_like(distances)
    for i in range(len(rows)):
        others = [j for j in np.argsort(distances[i], kind="stable") if j != i]
        for j in [j for j in others if allowed is None or allowed[i, j]][:k]:
            W[i, j] = W[j, i] = np.exp(-distances[i, j] / 4) if weighted else 1
    return np.diag(W.sum(axis=1)) - W


def _literal(X, y, X_test, k=5):
    mean = X.mean(axis=0)
    scale = np.sqrt(((X - mean) ** 2).sum(axis=1).mean())
    rows, test, labeled = (X - mean) / scale, (X_test - mean) / scale, y != -1
    return SimpleNamespace(
        X=rows,
        test=test,
        labeled=labeled,
        Xl=rows[labeled],
        yl=y[labeled],
        one_hot=(y[:, None] == np.unique(y[labeled])).astype(float),
        L=_laplacian(rows, k),
        kernel=lambda queries, width=1: np.exp(-cdist(queries, rows, "sqeuclidean") / (2 * width)),
    )


@pytest.fixture(scope="session")
def problem():
    return _problem


@pytest.fixture(scope="session")
def literal():
    return _literal


@pytest.fixture(scope="session")
def literal_laplacian():
    return _laplacian
