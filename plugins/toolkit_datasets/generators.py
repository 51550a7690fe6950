"""Artificial two-class data from the twin SVM literature. Labels are -1 and +1."""

from numbers import Integral, Real

import numpy as np

from toolkit import InputError

MAX_VALUES = 500_000_000  # 4 GB
MAX_CENTERS = 10_000
MAX_NDC_FEATURES = 2_000  # each centre draws a square matrix of this size
BLOCK_VALUES = 2**18


def ndc(
    n_samples: int = 20_000, n_features: int = 32, n_centers: int = 20, expansion: float = 10.0, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Musicant's normally distributed clusters: integer rows, labelled by their cluster's side of a plane.

    A larger `expansion` widens the clusters, so that the classes overlap more. The clusters and the plane
    do not depend on `n_samples`, so one seed gives one problem at every size.
    """
    _check_shape(n_samples, n_features, seed)
    _check_count("n_features", n_features, 1, MAX_NDC_FEATURES)
    _check_count("n_centers", n_centers, 2, min(MAX_CENTERS, MAX_VALUES // n_features**2))
    _check_number("expansion", expansion, 0, 1e6)
    rng = np.random.default_rng(seed)
    centers, labels = _labelled_centers(rng, n_centers, n_features)
    weights = rng.uniform(size=n_centers)
    cluster_rngs = rng.spawn(n_centers)
    cluster = rng.choice(n_centers, size=n_samples, p=weights / weights.sum())
    members = np.split(
        np.argsort(cluster, kind="stable"), np.bincount(cluster, minlength=n_centers).cumsum()[:-1]
    )
    X = np.empty((n_samples, n_features))
    for center, rows, own_rng in zip(centers, members, cluster_rngs, strict=True):
        root = own_rng.uniform(0, 2 * expansion, size=(n_features, n_features))  # the covariance is R'R
        for block in np.array_split(rows, 1 + len(rows) * n_features // BLOCK_VALUES):
            X[block] = np.rint(center + own_rng.standard_normal((len(block), n_features)) @ root)
    return X, labels[cluster]


def cross_planes(
    n_samples: int = 200, n_features: int = 2, noise: float = 0.02, offset: float = 0.5, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Equal classes on two crossing planes: the last feature is the first, or its negative, plus noise.

    Along each plane the rows are uniform within 1 of `offset`. With `offset=0` the planes cross at the middle
    of both classes, whose means then coincide. `noise` is the deviation added to every feature.
    """
    _check_shape(n_samples, n_features, seed)
    _check_count("n_features", n_features, 2, MAX_VALUES)
    _check_number("noise", noise, 0, 1e6)
    _check_number("offset", offset, -1e6, 1e6)
    rng = np.random.default_rng(seed)
    y = np.where(rng.permutation(n_samples) % 2, -1, 1)
    X = rng.uniform(offset - 1, offset + 1, size=(n_samples, n_features))
    X[:, -1] = y * X[:, 0]
    for block in np.array_split(X, min(n_samples, 1 + X.size // BLOCK_VALUES)):
        block += rng.normal(scale=noise, size=block.shape)
    return X, y


def _labelled_centers(
    rng: np.random.Generator, n_centers: int, n_features: int
) -> tuple[np.ndarray, np.ndarray]:
    """Centres and their sides of a random plane, drawn again while all fall on one side."""
    while True:
        centers = np.rint(rng.uniform(-50, 50, size=(n_centers, n_features)))
        above = centers @ rng.uniform(-2, 2, size=n_features) >= rng.uniform(-5, 5)
        if above.any() and not above.all():
            return centers, np.where(above, 1, -1)


def _check_shape(n_samples: int, n_features: int, seed: int) -> None:
    _check_count("n_samples", n_samples, 2, MAX_VALUES // 5)
    _check_count("n_features", n_features, 1, MAX_VALUES)
    _check_count("seed", seed, 0, 2**64)
    if int(n_samples) * int(n_features) > MAX_VALUES:
        raise InputError(
            f"{n_samples:,} rows of {n_features:,} features are past the limit of "
            f"{MAX_VALUES:,} values. Lower n_samples or n_features."
        )


def _check_count(name: str, value: int, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= value <= high:
        raise InputError(
            f"`{name}` must be a whole number from {low:,} to {high:,}, not {value!r}.", ("params", name)
        )


def _check_number(name: str, value: float, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:
        raise InputError(
            f"`{name}` must be a number from {low:g} to {high:g}, not {value!r}.", ("params", name)
        )
