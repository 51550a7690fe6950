"""Keep small problems on one BLAS thread.

NumPy's and SciPy's wheels each bring their own BLAS, whose idle threads spin for a while after every call. A solver
that alternates short calls to the two makes them fight for the cores, and can take six times as long as on one thread.
"""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

# From this many feature values in a binary problem, the calls are long enough to gain from threads.
THREADED_VALUES = 2**22


def threads_for(n_values: float) -> AbstractContextManager[Any]:
    """A context in which to solve binary problems that have `n_values` feature values each."""
    # A limit that is already in force is left alone, so that concurrent fits do not restore each other's limit.
    if n_values >= THREADED_VALUES or all(library.num_threads == 1 for library in _blas().lib_controllers):
        return nullcontext()
    return _blas().limit(limits=1)


@cache
def _blas() -> ThreadpoolController:
    # Finding the libraries takes longer than a small fit.
    return ThreadpoolController().select(user_api="blas")
