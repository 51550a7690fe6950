"""The numba decorators of this package, and the dot product that its compiled functions share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit


def jit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit(**options)`, with the compiled code kept on disk wherever numba has a folder to write to.

    Examples
    --------
    >>> @jit(fastmath=True)
    ... def double(x):
    ...     return 2 * x
    >>> double(2)
    4
    """

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:
            # The install is read-only and there is no writable home, so each process compiles for itself.
            return njit(**options)(function)

    return decorate


# Reordering sums lets them use vector instructions; infinities and divisions keep their meaning.
vector_jit = jit(fastmath={"reassoc", "contract"}, error_model="numpy")


@vector_jit
def dot(left: np.ndarray, right: np.ndarray) -> float:
    """The dot product over the length of `left`, which may be shorter than `right`."""
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total
