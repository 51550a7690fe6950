"""The penalised twins solved through inner products of rows, for a full kernel or wide data.

All four minimise 1/2 |Cw|^2 + ridge/2 |w|^2 + c loss(1 - Dw), for the own rows C and the other rows D. By the
Woodbury identity the dual matrix is Q = (DD' - Y'Y) / ridge, with LL' = CC' + ridge I and Y = L^-1 CD'.
Every factor then has the size of one class, not of both, and one Q serves every c.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpotrs, dpstrf

from .pair import Pair
from .rows import Rows
from .sides import Settings, Side
from .whitening import BATCH_VALUES, EPSILON, add_ridge, cholesky, whiten_all

# The dual multipliers (penalties, rows of D) from Q and the ascending penalties.
Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]
MAX_ERROR = 1e-10


def suits(pair: Pair, settings: Settings) -> np.ndarray:
    """For each setting, whether this form is the cheaper, and the subtraction in Q leaves it exact enough."""
    n_rows, width = pair.space.features.shape
    if n_rows != pair.count or width < n_rows or settings.n_axes > 1:
        return np.zeros(len(settings.c), dtype=bool)
    return EPSILON * pair.variances.sum() * np.maximum(settings.c, 1) <= MAX_ERROR * settings.ridge


def planes(pair: Pair, own: Rows, other: Rows, settings: Settings, loss: Loss) -> Side:
    normals, at_mean = _solve(pair, own, other, settings, loss, bias=True)
    return Side.of_planes(pair, own, -normals, -at_mean)


def first_axes(pair: Pair, own: Rows, other: Rows, settings: Settings, loss: Loss) -> Side:
    if pair.means_coincide:
        return Side.of_axes(own, np.zeros((len(settings.c), 1, own.width)))
    return Side.of_axes(own, _solve(pair, own, other, settings, loss, bias=False)[0][:, None])


def squared_loss(Q: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """a = (Q + I/c)^-1 e."""
    ones, multipliers = np.ones(len(Q)), []
    size = max(BATCH_VALUES // Q.size, 1)
    for start in range(0, len(penalties), size):
        ridges = 1 / penalties[start : start + size]
        matrices = add_ridge(np.repeat(Q[None], len(ridges), axis=0), ridges)
        multipliers += [dpotrs(cholesky(matrix), ones, 1)[0] for matrix in matrices]
    return np.array(multipliers)


def hinge_loss(Q: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Multipliers that give the same Qa, and so the same w, as the solution of the box-constrained dual."""
    from .box_qp import hinge_path  # numba takes long to import

    factor, pivots, rank, _ = dpstrf(Q.T, lower=1)
    multipliers = np.zeros((len(penalties), len(Q)))
    if rank:
        order = pivots - 1
        V = np.empty((len(Q), rank))
        V[order] = np.triu(factor.T[:rank]).T
        solutions = hinge_path(V, penalties, gram=Q if rank == len(Q) else None)
        leading = solve_triangular(factor[:rank, :rank], solutions.T, "T", lower=True, check_finite=False)
        multipliers[:, order[:rank]] = leading.T
    return multipliers


def _solve(
    pair: Pair, own: Rows, other: Rows, settings: Settings, loss: Loss, bias: bool
) -> tuple[np.ndarray, np.ndarray]:
    """w = (D'a - C'(CC' + ridge I)^-1 CD'a) / ridge for each setting, and the value at the own mean.

    Rows are taken from the own mean mu, which keeps the products small. A bias then enters as in
    `planes.plane_form`: with s = 1 / (count + ridge), C gains the row sqrt(ridge count s) mu, each row of D
    gains ridge s mu, and Q gains s. Without a bias s is zero.
    """
    features, mean, square = pair.space.features, own.mean, own.mean @ own.mean
    within, across, beyond = _products_about_mean(pair.space.products, own.index, other.index)
    along = features @ mean - square
    own_along, other_along = along[own.index], along[other.index]
    normals, at_mean = np.empty((len(settings.c), own.width)), np.empty(len(settings.c))
    for ridge, penalties in settings.by_ridge():
        s = bias / (own.count + ridge)
        shift, root = ridge * s, np.sqrt(ridge * own.count * s)
        CC, DC = np.empty((own.count + 1, own.count + 1)), np.empty((other.count, own.count + 1))
        CC[:-1, :-1] = within
        CC[-1] = CC[:, -1] = root * np.append(own_along, root * square)
        np.add(across, shift * own_along, out=DC[:, :-1])
        DC[:, -1] = root * (other_along + shift * square)
        factor = cholesky(add_ridge(CC, ridge))
        Y = whiten_all(factor, DC).T
        Q = Y.T @ Y
        np.subtract(beyond, Q, out=Q)
        border = shift * (other_along + (shift * square + 1) / 2)
        Q += border
        Q += border[:, None]
        Q /= ridge
        a = loss(Q, penalties)
        balance = solve_triangular(factor, Y @ a.T, "T", lower=True, check_finite=False).T
        mix = np.empty((len(a), pair.count))
        mix[:, other.index], mix[:, own.index] = a, -balance[:, :-1]
        of_mean = shift * a.sum(axis=1) - root * balance[:, -1] - mix.sum(axis=1)
        chosen = settings.ridge == ridge
        normals[chosen] = (mix @ features + np.outer(of_mean, mean)) / ridge
        at_mean[chosen] = s * a.sum(axis=1) + shift * normals[chosen] @ mean
    return normals, at_mean


def _products_about_mean(products: np.ndarray, own: np.ndarray, other: np.ndarray) -> list[np.ndarray]:
    """The blocks own x own, other x own and other x other, for rows taken from the own mean."""
    along = products[own].mean(axis=0)
    along -= along[own].mean() / 2
    blocks = []
    for rows, columns in (own, own), (other, own), (other, other):
        block = products[rows].take(columns, axis=1)
        block -= along[rows, None]
        block -= along[columns]
        blocks.append(block)
    return blocks
