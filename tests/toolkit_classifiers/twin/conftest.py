import numpy as np
import pytest

from toolkit_classifiers import twin


@pytest.fixture(params=twin.__all__)
def estimator_class(request):
    return getattr(twin, request.param)


@pytest.fixture
def blobs():
    """Make overlapping classes of unequal size, away from the origin: training rows, labels and test rows."""

    def make(n_rows=50, n_features=4, n_classes=2, seed=0, spread=1.0):
        rng = np.random.default_rng(seed)
        y = rng.permutation(np.arange(n_rows) % (n_classes + 1) % n_classes)
        centres = 1 + spread * rng.normal(size=(n_classes, n_features))
        X_test = centres[rng.integers(n_classes, size=40)] + rng.normal(size=(40, n_features))
        return centres[y] + rng.normal(size=(n_rows, n_features)), y, X_test

    return make
