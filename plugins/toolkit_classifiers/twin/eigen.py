"""The two methods that solve an eigenproblem for each class."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import eigh, eigh_tridiagonal, qr
from scipy.linalg.lapack import dormqr, dpstrf, dsytrd

from .base import COUNT, POSITIVE, PairwiseClassifier
from .multiclass import Pair
from .nearest import NearestSideClassifier, Settings, Side
from .planes import plane_form
from .rows import Rows

# A feature is constant below this share of its mean, and redundant below this share of its variance.
NEGLIGIBLE = 1e-12
LAPACK_BLOCK = 64


@dataclass(kw_only=True, repr=False, eq=False)
class GEPSVM(NearestSideClassifier):
    """Generalised eigenvalue proximal SVM: each plane is near its own class relative to the other.

    z = [w; b] minimises (|Hz|^2 + delta |z|^2) / |Gz|^2. Distances always use a unit w.

    Parameters
    ----------
    delta : float
        The ridge.
    kernel : {"linear", "rbf", "poly"}, default="linear"
    gamma, degree, coef0 : default="scale", 3, 1.0
        The kernel's parameters, as in `sklearn.svm.SVC`.
    n_basis : int, float or None, default=None
        Count or share of the rows in a reduced kernel's basis, drawn with `random_state` (default 0).
    multi_class : {"ovo", "ovr"}, default="ovo"

    Attributes
    ----------
    classes_, n_features_in_ : as in scikit-learn.
    rules_ : list of Rule
        The weights and offsets of each binary problem, on the features of `feature_map_`.

    References
    ----------
    Mangasarian and Wild (2006), Multisurface proximal support vector machine classification via
    generalized eigenvalues.

    Examples
    --------
    >>> GEPSVM().fit([[0, 0], [1, 1], [2, 2], [0, 5], [1, 4], [2, 6]], list("aaabbb")).predict([[1, 5]])
    array(['b'], dtype='<U1')
    """

    delta: float = 0.01

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **PairwiseClassifier._parameter_constraints,
        "delta": [POSITIVE],
    }

    def _penalties(self) -> tuple[float, float, float, float]:
        return 1, self.delta, 1, self.delta

    def _solve_side(self, pair: Pair, own: Rows, other: Rows, settings: Settings) -> Side:
        planes, at_mean = np.empty((len(settings.ridge), own.width + 1)), np.empty(len(settings.ridge))
        for position, delta in enumerate(settings.ridge):
            centre, near = plane_form(own, delta)
            gap = np.append(other.mean - centre, 1)
            far = np.outer(gap, other.count * gap)
            far[:-1, :-1] += other.scatter
            # The largest eigenvalue of the inverted ratio, since only `near` is sure to be definite.
            planes[position] = eigh(far, near, subset_by_index=[own.width, own.width])[1][:, 0]
            at_mean[position] = planes[position] @ np.append(own.mean - centre, 1)
        return Side.of_planes(pair, own, planes[:, :-1], at_mean)


@dataclass(kw_only=True, repr=False, eq=False)
class MVSVM(NearestSideClassifier):
    """Multi-weight vector projection SVM: axes that part the class means and keep one class compact.

    The axes are the top eigenvectors of dd' - beta S, for the gap d between the means and the class's scatter
    S, among the directions in which the training rows vary.

    Parameters
    ----------
    beta : float
        Weight of the scatter, which is a sum over the class's rows.
    n_axes : int, default=1
        The most axes for a class.
    kernel : {"linear", "rbf", "poly"}, default="linear"
    gamma, degree, coef0 : default="scale", 3, 1.0
        The kernel's parameters, as in `sklearn.svm.SVC`.
    n_basis : int, float or None, default=None
        Count or share of the rows in a reduced kernel's basis, drawn with `random_state` (default 0).
    multi_class : {"ovo", "ovr"}, default="ovo"

    Attributes
    ----------
    classes_, n_features_in_ : as in scikit-learn.
    rules_ : list of Rule
        The weights and offsets of each binary problem, on the features of `feature_map_`.

    References
    ----------
    Ye, Zhao, Ye and Chen (2010), Multi-weight vector projection support vector machines.

    Examples
    --------
    >>> MVSVM().fit([[0, 0], [1, 1], [2, 2], [0, 5], [1, 4], [2, 6]], list("aaabbb")).predict([[1, 5]])
    array(['b'], dtype='<U1')
    """

    beta: float = 0.01
    n_axes: int = 1

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **PairwiseClassifier._parameter_constraints,
        "beta": [POSITIVE],
        "n_axes": [COUNT],
    }

    def _penalties(self) -> tuple[float, float, float, float]:
        return self.beta, 0, self.beta, 0

    def _solve_sides(self, pair: Pair, first: Settings, second: Settings) -> tuple[Side, Side]:
        span = _varying_directions(pair)
        gap = pair.negative.mean - pair.positive.mean

        def side(own: Rows) -> Side:
            if span is None:
                return Side.of_axes(own, _top_eigenvectors(gap, own.scatter, first))
            if not span.size:
                return Side.of_axes(own, np.zeros((len(first.c), 1, own.width)))
            return Side.of_axes(
                own, _top_eigenvectors(gap @ span, span.T @ own.scatter @ span, first) @ span.T
            )

        return side(pair.positive), side(pair.negative)


def _varying_directions(pair: Pair) -> np.ndarray | None:
    """An orthonormal basis of the directions in which the rows vary; None when that is all of them.

    Any other direction has eigenvalue 0, which can be the largest, and projects both classes onto one point.
    """
    pooled = pair.pooled()
    spread = np.sqrt(pooled.scatter.diagonal())
    varies = spread > NEGLIGIBLE * np.sqrt(pooled.count) * np.abs(pooled.mean)
    inverse = varies / np.where(varies, spread, 1)
    correlations = inverse[:, None] * pooled.scatter * inverse
    factor, pivots, rank, _ = dpstrf(correlations.T, tol=NEGLIGIBLE, lower=1, overwrite_a=1)
    if rank == pooled.width:
        return None
    columns = np.empty((pooled.width, rank))
    columns[pivots - 1] = np.tril(factor[:, :rank])
    return qr(spread[:, None] * columns, mode="economic", overwrite_a=True)[0]


def _top_eigenvectors(gap: np.ndarray, scatter: np.ndarray, settings: Settings) -> np.ndarray:
    """(betas, axes, features), largest eigenvalue first.

    Reducing [0 d'; d S] to a tridiagonal matrix finds a basis that starts with d. In it dd' - beta S is
    tridiagonal for every beta, so only the one reduction costs n^3.
    """
    size = len(gap)
    bordered = np.zeros((size + 1, size + 1), order="F")
    bordered[1:, 0], bordered[1:, 1:] = gap, scatter.T
    reflectors, diagonal, beside, scales, _ = dsytrd(
        bordered, lower=1, lwork=LAPACK_BLOCK * (size + 1), overwrite_a=1
    )
    n_axes = min(settings.n_axes, size)
    vectors = []
    for beta in settings.c:
        main = -beta * diagonal[1:]
        main[0] += beside[0] ** 2
        top = size - n_axes, size - 1
        _, found = eigh_tridiagonal(
            main, -beta * beside[1:], select="i", select_range=top, check_finite=False
        )
        vectors.extend(found.T[::-1])
    reduced = np.array(vectors).T
    axes = dormqr("L", "N", reflectors[1:, :-1], scales, reduced, LAPACK_BLOCK * (len(vectors) + 65))[0]
    return axes.T.reshape(len(settings.c), n_axes, size)
