"""The kernel map x -> K(x, basis), which turns each linear method into its kernel form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ..constraints import row_count
from ..memory import require_memory


@dataclass(frozen=True)
class Kernel:
    """The kernel "rbf" is exp(-gamma |x - z|^2) and "poly" is (gamma x'z + coef0)^degree."""

    name: str
    gamma: float
    degree: int
    coef0: float

    def __call__(self, X: np.ndarray, basis: np.ndarray) -> np.ndarray:
        basis = basis.astype(np.float64, copy=False)
        if self.name == "poly":
            values = X @ (self.gamma * basis.T)
            values += self.coef0
            return np.power(values, self.degree, out=values)
        # Centring keeps |x|^2 + |z|^2 - 2 x'z from cancelling far from the origin.
        centre = basis.mean(axis=0)
        X, basis = X - centre, basis - centre
        values = X @ (2 * self.gamma * basis.T)
        values -= self.gamma * np.einsum("ij,ij->i", X, X)[:, None]
        values -= self.gamma * np.einsum("ij,ij->i", basis, basis)
        # The lower bound keeps products of kernel values clear of slow subnormal numbers.
        return np.exp(np.clip(values, -150, 0, out=values), out=values)


@dataclass(frozen=True)
class FeatureMap:
    """The rows themselves without a kernel, else K(rows, basis). A `full` basis is every training row."""

    kernel: Kernel | None = None
    basis: np.ndarray | None = None
    full: bool = False

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return X if self.kernel is None or self.basis is None else self.kernel(X, self.basis)


def resolve_gamma(gamma: float | str, X: np.ndarray) -> float:
    """A number as it is; "scale" as in scikit-learn's SVC."""
    if not isinstance(gamma, str):
        return float(gamma)
    variance = float(X.var(dtype=np.float64))
    return 1 / (X.shape[1] * variance) if variance else 1.0


def kernel_map(
    kernel: Kernel, X: np.ndarray, members: list[np.ndarray], n_basis: float | None, random_state: Any
) -> FeatureMap:
    """The map on all rows, or on `n_basis` (a count or a share) drawn from the classes in proportion."""
    size = max(row_count(n_basis or 1.0, len(X)), len(members))
    if size >= len(X):
        return FeatureMap(kernel, X.astype(np.float64), full=True)
    lot = check_random_state(random_state).permutation(len(X))
    place_in_class = np.empty(len(X))
    for index in members:
        place_in_class[index[np.argsort(lot[index])]] = np.arange(len(index)) / len(index)
    return FeatureMap(kernel, X[np.sort(np.lexsort((lot, place_in_class))[:size])].astype(np.float64))


def require_kernel_memory(n_rows: int, n_basis: int) -> None:
    # The kernel rows and two working copies of a class; two scatters, a factor and two temporaries.
    n_values = 3 * n_rows * n_basis + 5 * n_basis**2
    remedy = f"Use a reduced kernel, such as n_basis={max(1, min(500, n_basis // 4))}."
    require_memory(n_values, f"A kernel of {n_rows:,} rows by {n_basis:,} basis rows", remedy)
