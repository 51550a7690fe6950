import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso

from toolkit_classifiers.lasso import lasso_codes, self_representation

pytestmark = pytest.mark.filterwarnings("error")


def optimality_gaps(X, samples, codes, penalty):
    correlations = (samples - codes @ X) @ X.T
    return np.where(codes != 0, abs(correlations - penalty * np.sign(codes)), abs(correlations) - penalty)


@pytest.mark.parametrize("with_gram", [True, False])
def test_codes_meet_the_optimality_conditions(draw, with_gram):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        rows = draw(rng, rng.integers(8, 90), rng.integers(2, 40))
        X, samples = rows[6:], rows[:6]
        products = samples @ X.T
        for penalty in (1, 0.01, 1e-4, 1e-8):
            codes = lasso_codes(X, X @ X.T if with_gram else None, products, penalty)
            assert optimality_gaps(X, samples, codes, penalty).max() <= 1e-10 * abs(products).max()


@pytest.mark.parametrize("shape", [(40, 10), (10, 40), (1, 3), (5, 1)])
def test_codes_equal_coordinate_descent(shape):
    rng = np.random.default_rng(0)
    X, samples = rng.normal(size=shape), rng.normal(size=(4, shape[1]))
    oracle = Lasso(0.1 / shape[1], fit_intercept=False, tol=1e-13, max_iter=10**6).fit(X.T, samples.T)
    assert_allclose(lasso_codes(X, X @ X.T, samples @ X.T, 0.1), oracle.coef_.reshape(4, -1), atol=1e-8)


def test_orthonormal_atoms_are_soft_thresholded():
    codes = lasso_codes(np.eye(5), np.eye(5), np.array([[3, -3, 1, 0.5, 0], [0, 0, 0, 0, 0]]), 1)
    assert_array_equal(codes, [[2, -2, 0, 0, 0], [0, 0, 0, 0, 0]])


def test_the_first_of_equal_atoms_takes_the_weight():
    X = np.array([[0.0, 1], [1, 0], [1, 0]])
    assert_allclose(lasso_codes(X, None, np.array([[2.0, 0]]) @ X.T, 0.5), [[0, 1.5, 0]])


def test_self_representation_codes_each_row_over_the_others(draw):
    rng = np.random.default_rng(1)
    X = draw(rng, 50, 12)
    gram, penalties = X @ X.T, rng.uniform(0.01, 1, 50)
    gram.setflags(write=False)
    codes = self_representation(gram, penalties)
    assert_array_equal(codes.diagonal(), 0)
    assert (
        optimality_gaps(X, X, codes, penalties[:, None])[~np.eye(50, dtype=bool)].max() <= 1e-10 * gram.max()
    )


def test_nearly_equal_atoms_are_solved_or_warned_about():
    solved = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(8, 25))[rng.integers(8, size=24)] + 10.0 ** -(seed % 6 + 4) * rng.normal(
            size=(24, 25)
        )
        sample = rng.normal(size=(1, 25))
        for penalty in (1e-3, 1e-9):
            with warnings.catch_warnings(record=True, action="always") as caught:
                codes = lasso_codes(X, X @ X.T, sample @ X.T, penalty)
            solved.append(not any(warning.category is ConvergenceWarning for warning in caught))
            assert np.isfinite(codes).all()
            if solved[-1]:
                assert optimality_gaps(X, sample, codes, penalty).max() < 1e-5
    assert all(solved[::2])
    assert not all(solved[1::2])
