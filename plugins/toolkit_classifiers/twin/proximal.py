"""The two least-squares SVMs with a single plane, fitted to the labels +1 and -1."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ..constraints import POSITIVE
from .base import CLASS_WEIGHT, PairwiseClassifier, Solver
from .pair import Pairs, Problems
from .planes import least_squares_planes
from .rows import Rows
from .rule import Rule
from .sides import Settings
from .space import Space
from .whitening import Whitener, add_ridge, cholesky

# On the scale of the labels, a value this small is rounding.
TIE = 1e-13


@dataclass(kw_only=True, repr=False, eq=False)
class SinglePlaneClassifier(PairwiseClassifier):
    """The sign of w'x + b. Subclasses give the weight of their loss and solve for its inverse, a ridge."""

    class_weight: dict[Any, float] | str | None = None

    _has_own_term: ClassVar[bool] = False
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **PairwiseClassifier._parameter_constraints,
        "class_weight": CLASS_WEIGHT,
    }

    def _penalty(self) -> float:
        raise NotImplementedError

    def _planes(self, problems: Problems, ridges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """w and b for each problem and ridge. The own class is the positive one."""
        raise NotImplementedError

    def _solver(self, models: Sequence[Self]) -> Solver:
        ridges, place = np.unique([1 / model._penalty() for model in models], return_inverse=True)

        def solve(pairs: Pairs) -> Iterator[Rule]:
            pairs = pairs.narrowed()
            normals, offsets = self._planes(pairs.sides[0], ridges)
            vanished = np.zeros((len(normals), len(place)), dtype=bool)
            return pairs.rules(normals[:, place, None, None], offsets[:, place, None, None], vanished)

        return solve

    def _score(self, values: np.ndarray) -> np.ndarray:
        scores = values[:, 0, 0]
        return np.where(np.abs(scores) <= TIE, 0, scores)


@dataclass(kw_only=True, repr=False, eq=False)
class PSVM(SinglePlaneClassifier):
    """Proximal SVM: z = [w; b] minimises nu/2 |y - Xw - b|^2 + 1/2 |z|^2, so b is penalised too.

    Parameters
    ----------
    nu : float, default=4.0
        Weight of the loss.
    class_weight : dict, "balanced" or None, default=None
        A weight for each label, as in `sklearn.svm.SVC`.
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
    Fung and Mangasarian (2001), Proximal support vector machine classifiers.

    Examples
    --------
    >>> PSVM().fit([[0, 0], [1, 1], [2, 2], [0, 5], [1, 4], [2, 6]], list("aaabbb")).predict([[1, 5]])
    array(['b'], dtype='<U1')
    """

    nu: float = 4.0

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **SinglePlaneClassifier._parameter_constraints,
        "nu": POSITIVE,
    }

    def _penalty(self) -> float:
        return self.nu

    def _planes(self, problems: Problems, ridges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        settings = Settings(np.ones(len(ridges)), ridges)
        normals, at_mean = least_squares_planes(problems, settings, targets=(1, -1))
        return normals, at_mean - np.einsum("psn,pn->ps", normals, problems.own.mean)


@dataclass(kw_only=True, repr=False, eq=False)
class LSSVM(SinglePlaneClassifier):
    """Least-squares SVM: w and b minimise C/2 |y - phi(X)w - b|^2 + 1/2 |w|^2, with b free.

    The norm of w is that of the kernel's space. With `n_basis`, w is confined to the span of the basis.

    Parameters
    ----------
    C : float, default=4.0
        Weight of the loss.
    class_weight : dict, "balanced" or None, default=None
        A weight for each label, as in `sklearn.svm.SVC`.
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
    Suykens and Vandewalle (1999), Least squares support vector machine classifiers.

    Examples
    --------
    >>> LSSVM().fit([[0, 0], [1, 1], [2, 2], [0, 5], [1, 4], [2, 6]], list("aaabbb")).predict([[1, 5]])
    array(['b'], dtype='<U1')
    """

    C: float = 4.0

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **SinglePlaneClassifier._parameter_constraints,
        "C": POSITIVE,
    }

    def _penalty(self) -> float:
        return self.C

    def _planes(self, problems: Problems, ridges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        space = problems.space
        solve = _solve_primal if space.scale is None else _solve_dual
        planes = np.array(
            [[solve(space, *classes, ridge) for ridge in ridges] for classes in problems.each()]
        )
        return planes[:, :, :-1], planes[:, :, -1]


def _solve_dual(space: Space, positive: Rows, negative: Rows, ridge: float) -> np.ndarray:
    # With M = K + ridge I: b = e'M^-1 y / e'M^-1 e and a = M^-1 (y - b e).
    # Weights multiply y, e, a and both sides of K by their roots. The space's K has part of those already.
    assert space.gram is not None and space.scale is not None
    labels, roots = np.empty((2, len(space.gram)))
    for label, rows in (1, positive), (-1, negative):
        labels[rows.index], roots[rows.index] = label, np.sqrt(rows.weights_or_ones)
    missing_roots = roots / space.scale
    matrix = space.gram * missing_roots
    if (missing_roots != 1).any():
        matrix *= missing_roots[:, None]
    whitener = Whitener([cholesky(add_ridge(matrix, ridge))])
    y, e = whitener.whiten(roots * labels), whitener.whiten(roots)
    offset = np.vdot(e, y) / np.vdot(e, e)
    return np.append(missing_roots * whitener.weights(y - offset * e)[0], offset)


def _solve_primal(space: Space, positive: Rows, negative: Rows, ridge: float) -> np.ndarray:
    # With M = S+ + S- + ridge K and d = mean+ - mean-: w = 2 M^-1 d / (1/m+ + 1/m- + d'M^-1 d).
    within, gram = positive.scatter + negative.scatter, space.gram
    # A ridge of 1e-300 is raised to the least that keeps the matrix definite despite rounding.
    matrix = add_ridge(within, ridge) if gram is None else add_ridge(within + ridge * gram, 1e-300)
    whitener = Whitener([cholesky(matrix)])
    gap = whitener.whiten(positive.mean - negative.mean)
    normal = whitener.weights(2 * gap / (1 / positive.mass + 1 / negative.mass + np.vdot(gap, gap)))[0]
    errors = positive.mass * (1 - normal @ positive.mean) - negative.mass * (1 + normal @ negative.mean)
    return np.append(normal, errors / (positive.mass + negative.mass))
