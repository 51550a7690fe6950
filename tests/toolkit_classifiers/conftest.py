import pytest
import scipy.linalg  # noqa: F401 (loads SciPy's BLAS, so that the limit reaches it)
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """A run fits at one thread too. On a busy machine, threads that wait for each other slow small fits greatly."""
    with threadpool_limits(1):
        yield
