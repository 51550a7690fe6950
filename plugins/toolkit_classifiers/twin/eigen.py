"""The two methods that solve an eigenproblem for each class."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import eigh, eigh_tridiagonal, qr

from ..constraints import COUNT, POSITIVE
from .base import PairwiseClassifier
from .nearest import NearestSideClassifier
from .pair import Problems
from .planes import plane_form
from .rows import Rows
from .sides import Settings, Side
from .space import square_root
from .tridiagonal import Tridiagonal

# A feature is constant below this share of its mean, and redundant below this share of its variance.
NEGLIGIBLE = 1e-12
# A direction with less than this share of a class's scatter is one in which the class does not vary.
NULL_SPREAD = 1e-10


@dataclass(kw_only=True, repr=False, eq=False)
class GEPSVM(NearestSideClassifier):
    """Generalised eigenvalue proximal SVM: each plane is near its own class relative to the other.

    z = [w; b] minimises (|Hz|^2 + delta |z|^2) / |Gz|^2. Distances always use a unit w.

    Parameters
    ----------
    delta : float, default=1.0
        The ridge.
    kernel : {"linear", "rbf", "poly"}, default="linear"
    gamma, degree, coef0 : default="scale", 3, 1.0
        The kernel's parameters, as in `sklearn.svm.SVC`.
    gamma_factor : float, default=1.0
        Multiplies gamma, so that a grid can follow the data's scale.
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

    delta: float = 1.0

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **PairwiseClassifier._parameter_constraints,
        "delta": POSITIVE,
    }

    def _penalties(self) -> tuple[float, float, float, float]:
        return 1, self.delta, 1, self.delta

    def _solve_side(self, problems: Problems, settings: Settings) -> Side:
        planes = np.array(
            [[_gepsvm_plane(own, other, delta) for delta in settings.ridge] for own, other in problems.each()]
        )
        return Side.of_planes(problems, planes[:, :, :-1], planes[:, :, -1])


@dataclass(kw_only=True, repr=False, eq=False)
class MVSVM(NearestSideClassifier):
    """Multi-weight vector projection SVM: axes that separate the class means and keep one class compact.

    The axes are the top eigenvectors of dd' - beta S, for the gap d between the means and the class's scatter
    S, among the directions in which the training rows vary.

    Parameters
    ----------
    beta : float or None, default=None
        Weight of the scatter, which is a sum over the class's rows. None is 2**-6, or 1 with a kernel.
    n_axes : int, default=1
        The most axes for a class.
    kernel : {"linear", "rbf", "poly"}, default="linear"
    gamma, degree, coef0 : default="scale", 3, 1.0
        The kernel's parameters, as in `sklearn.svm.SVC`.
    gamma_factor : float, default=1.0
        Multiplies gamma, so that a grid can follow the data's scale.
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

    beta: float | None = None
    n_axes: int = 1

    _fits_planes: ClassVar[bool] = False
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **PairwiseClassifier._parameter_constraints,
        "beta": [*POSITIVE, None],
        "n_axes": COUNT,
    }

    def _penalties(self) -> tuple[float, float, float, float]:
        beta = self.beta or (2**-6 if self.kernel == "linear" else 1)
        return beta, 0, beta, 0

    def _problem_key(self) -> tuple[Any, ...]:
        # Among nearly equal eigenvalues, the vectors that LAPACK returns depend on how many are asked for.
        return *super()._problem_key(), self.n_axes

    def _solve_side(self, problems: Problems, settings: Settings) -> Side:
        by_problem = zip(problems.each(), problems.variances, strict=True)
        axes = [_mvsvm_axes(own, other, variances, settings) for (own, other), variances in by_problem]
        return Side.of_axes(problems, np.array(axes))


def _gepsvm_plane(own: Rows, other: Rows, delta: float) -> np.ndarray:
    """GEPSVM's w, followed by the plane's value at the own mean."""
    centre, near = plane_form(own, delta)
    gap = np.append(other.mean - centre, 1)
    far = np.outer(gap, other.mass * gap)
    far[:-1, :-1] += other.scatter
    # The largest eigenvalue of the inverted ratio, since only `near` is sure to be definite.
    top = [own.width, own.width]
    plane = eigh(far.T, near.T, subset_by_index=top, overwrite_a=True, overwrite_b=True)[1][:, 0]
    return np.append(plane[:-1], plane @ np.append(own.mean - centre, 1))


def _mvsvm_axes(own: Rows, other: Rows, variances: np.ndarray, settings: Settings) -> np.ndarray:
    """MVSVM's axes, as (settings, axes, features)."""
    gap = other.mean - own.mean
    n_axes = min(settings.n_axes, own.width)
    span = _range_of(own, gap, variances * (1 + other.count / own.count))
    if span is None:
        return _top_eigenvectors(gap, own.scatter, settings.c, n_axes)[1]
    values, vectors = _top_eigenvectors(gap @ span, span.T @ own.scatter @ span, settings.c, n_axes)
    vectors = vectors @ span.T
    # Directions outside the span have eigenvalue 0, so they rank between the positive and the negative.
    leading = (values[:, :1] > 0).sum(axis=1)
    null = _null_directions(span, other.scatter, n_axes) if (leading < n_axes).any() else span.T[:0]
    axes = np.zeros((len(settings), n_axes, own.width))
    for chosen, found, count in zip(axes, vectors, leading, strict=True):
        ranked = np.vstack([found[:count], null, found[count:]])[:n_axes]
        chosen[: len(ranked)] = ranked
    return axes


def _range_of(own: Rows, gap: np.ndarray, variances: np.ndarray) -> np.ndarray | None:
    """An orthonormal basis of the range of S + dd', whatever the features' units; None when it has full rank."""
    matrix = np.outer(gap, own.mass * gap)
    matrix += own.scatter
    spread = np.sqrt(own.mass * np.maximum(variances, 0))
    varies = spread > NEGLIGIBLE * np.sqrt(own.mass) * np.abs(own.mean)
    inverse = varies / np.where(varies, spread, 1)
    matrix *= inverse
    matrix *= inverse[:, None]
    columns, leading = square_root(matrix, overwrite=True, tolerance=NEGLIGIBLE)
    if len(leading) == len(matrix):
        return None
    return qr(spread[:, None] * columns, mode="economic", overwrite_a=True)[0]


def _null_directions(span: np.ndarray, scatter: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` directions orthogonal to `span`, those in which the other class spreads most first.

    One in which it does not spread either is left out: it would project both classes onto one point.
    """
    outside = scatter - span @ (span.T @ scatter)
    outside -= outside @ span @ span.T
    values, vectors = eigh(outside, subset_by_index=[len(outside) - count, len(outside) - 1])
    return vectors.T[values > NULL_SPREAD * scatter.trace()][::-1]


def _top_eigenvectors(
    gap: np.ndarray, scatter: np.ndarray, betas: np.ndarray, n_axes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues (betas, axes) and eigenvectors (betas, axes, features) of dd' - beta S, largest first.

    On a basis that starts with d and makes S tridiagonal, dd' - beta S is tridiagonal for every beta.
    """
    size, n_axes = len(gap), min(n_axes, len(gap))
    values, vectors = np.empty((len(betas), n_axes)), np.empty((len(betas), n_axes, size))
    if not size:
        return values, vectors
    reduced = Tridiagonal(scatter, gap)
    for position, beta in enumerate(betas):
        main = -beta * reduced.diagonal
        main[0] += reduced.length**2
        top, found = eigh_tridiagonal(
            main,
            -beta * reduced.beside,
            select="i",
            select_range=(size - n_axes, size - 1),
            check_finite=False,
        )
        values[position], vectors[position] = top[::-1], found.T[::-1]
    return values, reduced.to_original(vectors.reshape(-1, size)).reshape(vectors.shape)
