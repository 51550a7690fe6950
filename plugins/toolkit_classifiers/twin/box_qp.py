"""The one iterative solver: min 1/2 |V'a|^2 - e'a over 0 <= a <= c.

That is the dual of min 1/2 |u|^2 + c sum max(0, 1 - v_i'u), with u = V'a. It is solved by an augmented
Lagrangian with Newton steps. For multipliers a and a step sigma, u minimises a piecewise quadratic whose
gradient is u - V'clip(a + sigma (1 - Vu), 0, c); the clipped vector is the next a. Only rows strictly inside
the box enter the Hessian. Unlike coordinate descent alone, this does not slow down with a large c or a
badly conditioned kernel, and it reaches w = 0, where every row lies on the margin.
"""

import warnings

import numpy as np
from numba import njit
from sklearn.exceptions import ConvergenceWarning

# The result is the exact solution for margins that differ from 1 by at most this much.
TOLERANCE = 1e-10
MAX_STEPS = 2000
BLOCK_ROWS = 1024


def hinge_path(V: np.ndarray, penalties: np.ndarray, gram: np.ndarray | None = None) -> np.ndarray:
    """The solution u for each of the ascending `penalties`, each from the one before. `gram` is VV'."""
    n_rows, width = V.shape
    if gram is None:
        gram = V @ V.T if n_rows <= 2 * width else np.empty((0, 0))
    trace = float(np.vdot(V, V))
    solutions = np.zeros((len(penalties), width))
    if trace == 0:
        return solutions
    multipliers, u, previous = np.zeros(n_rows), np.zeros(width), 0.0
    for position, c in enumerate(map(float, penalties)):
        bound = multipliers == previous
        # A solution that touches no upper bound also solves every larger c.
        if bound.any():
            sigma = 10 * min(c, 10 * n_rows / trace)
            if previous:
                multipliers[bound] = c
            # A Newton step costs about as much as `width` sweeps, so wide problems start with a few of those.
            if sweeps := min(width // 64, 8):
                u = multipliers @ V
                _sweep(V, c, multipliers, u, sweeps)
            steps = _minimise(V, gram, c, multipliers, u, sigma, 1e14 / trace, TOLERANCE, MAX_STEPS)
            if steps == MAX_STEPS:
                warnings.warn(
                    f"The twin SVM solver did not converge at c = {c:g}. Scale the features or raise c3.",
                    ConvergenceWarning,
                    stacklevel=2,
                )
        solutions[position], previous = u, c
    return solutions


@njit(cache=True)
def _sweep(V: np.ndarray, c: float, multipliers: np.ndarray, u: np.ndarray, sweeps: int) -> None:
    """Coordinate descent on the dual, in place, keeping u = V'a."""
    for _ in range(sweeps):
        for i in range(len(V)):
            square = _dot(V[i], V[i])
            value = min(max(multipliers[i] + (1.0 - _dot(V[i], u)) / square, 0.0), c) if square else c
            if value != multipliers[i]:
                _add_row(u, value - multipliers[i], V, i)
                multipliers[i] = value


@njit(cache=True)
def _minimise(
    V: np.ndarray,
    gram: np.ndarray,
    c: float,
    multipliers: np.ndarray,
    u: np.ndarray,
    sigma: float,
    max_sigma: float,
    tolerance: float,
    max_steps: int,
) -> int:
    """Improve `multipliers` and `u` in place, and return the number of Newton steps."""
    n_rows, width = V.shape
    slack = np.dot(V, u)
    for i in range(n_rows):
        slack[i] = 1.0 - slack[i]
    clipped, free = np.zeros(n_rows), np.empty(n_rows, np.int64)
    pull, gradient = np.zeros(width), np.empty(width)  # pull = V'clipped
    for step in range(max_steps):
        n_free = 0
        for i in range(n_rows):
            value = min(max(multipliers[i] + sigma * slack[i], 0.0), c)
            if value != clipped[i]:
                _add_row(pull, value - clipped[i], V, i)
                clipped[i] = value
            free[n_free] = i
            n_free += (value > 0.0) & (value < c)
        for j in range(width):
            gradient[j] = u[j] - pull[j]
        direction = _newton_direction(V, gram, free[:n_free], sigma, gradient)
        rates = np.dot(V, direction)
        slope, curvature = _dot(gradient, direction), _dot(direction, direction)
        length, exact = _line_search(multipliers, slack, clipped, rates, c, sigma, slope, curvature)
        for j in range(width):
            u[j] += length * direction[j]
        fastest, moved = 0.0, 0.0
        for i in range(n_rows):
            slack[i] -= length * rates[i]
            fastest = max(fastest, abs(rates[i]))
            moved = max(moved, abs(min(max(multipliers[i] + sigma * slack[i], 0.0), c) - multipliers[i]))
        violation = moved / sigma
        if exact or fastest <= max(0.1 * violation, tolerance):
            for i in range(n_rows):
                multipliers[i] = min(max(multipliers[i] + sigma * slack[i], 0.0), c)
            if violation <= tolerance:
                return step
            sigma = min(10.0 * sigma, max_sigma)
    return max_steps


@njit(cache=True)
def _newton_direction(
    V: np.ndarray, gram: np.ndarray, free: np.ndarray, sigma: float, gradient: np.ndarray
) -> np.ndarray:
    """-(I + sigma F'F)^-1 gradient for the free rows F, through the smaller of F'F and FF'."""
    count, width = len(free), V.shape[1]
    direction = np.empty(width)
    if count >= width:
        hessian = np.zeros((width, width))
        for start in range(0, count, BLOCK_ROWS):
            block = _take(V, free[start : start + BLOCK_ROWS])
            product = np.dot(block.T, block)
            for i in range(width):
                _add_row(hessian[i], 1.0, product, i)
        for j in range(width):
            direction[j] = -gradient[j] / sigma
        return _solve_shifted(hessian, 1.0 / sigma, direction)
    for j in range(width):
        direction[j] = -gradient[j]
    if count == 0:
        return direction
    if len(gram):
        inner = np.empty((count, count))
        for i in range(count):
            for j in range(count):
                inner[i, j] = gram[free[i], free[j]]
    else:
        block = _take(V, free)
        inner = np.dot(block, block.T)
    along = np.empty(count)
    for i in range(count):
        along[i] = _dot(V[free[i]], gradient)
    _solve_shifted(inner, 1.0 / sigma, along)
    for i in range(count):
        _add_row(direction, along[i], V, free[i])
    return direction


@njit(cache=True, fastmath=True)
def _line_search(
    multipliers: np.ndarray,
    slack: np.ndarray,
    clipped: np.ndarray,
    rates: np.ndarray,
    c: float,
    sigma: float,
    slope: float,
    curvature: float,
) -> tuple[float, bool]:
    """The length that zeroes the piecewise linear derivative, and whether a whole step met no kink."""
    length, low, high = 1.0, 0.0, 1e300
    for attempt in range(60):
        first, second, kinks = slope + length * curvature, curvature, 0
        for i in range(len(rates)):
            value = min(max(multipliers[i] + sigma * (slack[i] - length * rates[i]), 0.0), c)
            first -= rates[i] * (value - clipped[i])
            second += sigma * rates[i] * rates[i] * ((value > 0.0) & (value < c))
            kinks += ((value > 0.0) != (clipped[i] > 0.0)) | ((value < c) != (clipped[i] < c))
        if attempt == 0 and kinks == 0:
            return 1.0, True
        if abs(first) <= -1e-3 * slope or slope >= 0.0:
            break
        if first > 0.0:
            high = length
        else:
            low = length
        length -= first / second
        if not low < length < high:
            length = 0.5 * (low + high) if high < 1e300 else low
    return length, False


@njit(cache=True)
def _solve_shifted(matrix: np.ndarray, shift: float, vector: np.ndarray) -> np.ndarray:
    """(matrix + shift I)^-1 vector, overwriting both."""
    size = len(vector)
    for i in range(size):
        matrix[i, i] += shift
    if size > 96:
        matrix = np.ascontiguousarray(np.linalg.cholesky(matrix))
    else:
        for i in range(size):
            for j in range(i):
                matrix[i, j] = (matrix[i, j] - _dot(matrix[i, :j], matrix[j, :j])) / matrix[j, j]
            matrix[i, i] = np.sqrt(max(matrix[i, i] - _dot(matrix[i, :i], matrix[i, :i]), shift))
    for i in range(size):
        vector[i] = (vector[i] - _dot(matrix[i, :i], vector[:i])) / matrix[i, i]
    for i in range(size - 1, -1, -1):
        vector[i] /= matrix[i, i]
        _add_row(vector[:i], -vector[i], matrix, i)
    return vector


@njit(cache=True)
def _take(V: np.ndarray, index: np.ndarray) -> np.ndarray:
    block = np.zeros((len(index), V.shape[1]))
    for i in range(len(index)):
        _add_row(block[i], 1.0, V, index[i])
    return block


@njit(cache=True, fastmath=True)
def _add_row(total: np.ndarray, weight: float, matrix: np.ndarray, row: int) -> None:
    for j in range(len(total)):
        total[j] += weight * matrix[row, j]


@njit(cache=True, fastmath=True)
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for j in range(len(left)):
        total += left[j] * right[j]
    return total
