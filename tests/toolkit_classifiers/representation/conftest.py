import pytest


def _draw(kind, rng, n_rows, n_features):
    X = rng.normal(size=(n_rows, n_features))
    if kind == "positive":
        return rng.random(X.shape) + 1
    if kind == "binary":
        return (X > 0).astype(float)
    if kind == "collinear":
        # Copies, multiples and negatives of a few rows, and zero rows.
        return X[rng.integers(n_rows // 3, size=n_rows)] * rng.choice([1, 1, 2, -1, 0], size=(n_rows, 1))
    if kind == "low_rank":
        return X[:, :2] @ rng.normal(size=(2, n_features))
    return X


@pytest.fixture(params=["normal", "positive", "binary", "collinear", "low_rank"])
def draw(request):
    """`draw(rng, n_rows, n_features)`, for each kind of data, the degenerate ones included."""
    return lambda *args: _draw(request.param, *args)
