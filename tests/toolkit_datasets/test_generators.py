import numpy as np
import pytest

from toolkit_datasets.generators import cross_planes, ndc


@pytest.mark.parametrize("generator", [ndc, cross_planes])
def test_a_seed_fixes_the_data(generator):
    X, y = generator(n_samples=301, n_features=5, seed=3)
    assert X.shape == (301, 5)
    assert set(y) == {-1, 1}
    again = generator(n_samples=301, n_features=5, seed=3)
    assert np.array_equal(X, again[0])
    assert np.array_equal(y, again[1])
    assert not np.array_equal(X, generator(n_samples=301, n_features=5, seed=4)[0])


def test_ndc_without_spread_gives_the_same_labelled_centres_at_every_size():
    small, large = (
        np.unique(np.column_stack(ndc(n, n_centers=4, expansion=0)), axis=0) for n in (2000, 9000)
    )
    assert small.shape == (4, 33)
    assert np.abs(small).max() <= 50
    assert np.array_equal(small, large)


def test_ndc_clusters_have_the_stated_covariance():
    # With entries of R from U(0, 2f), R'R averages 4nf^2/3 on its diagonal and nf^2 elsewhere.
    X, y = ndc(6000, n_features=64, n_centers=2, expansion=10)
    assert np.array_equal(X, X.round())
    covariance = np.cov(X[y == np.sign(y.sum())].T) / (64 * 10**2)
    assert covariance.diagonal().mean() == pytest.approx(4 / 3, rel=0.1)
    assert covariance[np.triu_indices(64, 1)].mean() == pytest.approx(1, rel=0.1)


def test_ndc_centres_always_hold_both_classes():
    assert all(len(set(ndc(3000, n_features=1, n_centers=2, seed=seed)[1])) == 2 for seed in range(10))


def test_cross_planes_lie_on_their_planes():
    X, y = cross_planes(4000, n_features=3, noise=0.1, offset=2)
    assert y.sum() == 0
    assert np.std(X[:, -1] - y * X[:, 0]) == pytest.approx(0.1 * np.sqrt(2), rel=0.05)
    assert X[:, :2].mean(axis=0) == pytest.approx([2, 2], abs=0.05)


@pytest.mark.parametrize(
    ("generator", "name", "value"),
    [
        (ndc, "n_samples", 0),
        (ndc, "n_samples", 10**12),
        (ndc, "n_samples", 50_000_000),
        (ndc, "n_samples", 1e4),
        (ndc, "n_features", 20_000),
        (ndc, "n_centers", 1),
        (ndc, "n_centers", 10**9),
        (ndc, "expansion", float("nan")),
        (ndc, "seed", -1),
        (cross_planes, "n_samples", "many"),
        (cross_planes, "n_features", 1),
        (cross_planes, "n_features", 10**8),
        (cross_planes, "noise", -1),
        (cross_planes, "offset", True),
    ],
)
def test_a_bad_argument_is_named(generator, name, value):
    with pytest.raises(ValueError, match=name):
        generator(**{name: value})
