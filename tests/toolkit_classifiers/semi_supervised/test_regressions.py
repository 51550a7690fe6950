"""The regression methods against their objectives and their supervised special cases."""

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from toolkit_classifiers import FME, KFME, LapRLS


def gaps(scores):
    return scores - scores[:, :1]


@pytest.fixture
def case(problem, literal):
    X, y, X_test = problem(labels=(2, 4, 3))
    given = literal(X, y, X_test, 3)
    return X, y, X_test, given, np.diag(given.labeled * 1.0)


def test_fme_gradient_is_zero(case):
    X, y, _, given, J = case
    u, mu, gamma = 7, 0.3, 2
    model = FME(label_weight=u, regression_weight=mu, residual_weight=gamma, n_neighbors=3).fit(X, y)
    scores, P, Y = gaps(model.decision_function(X)), gaps(model.rule_.weights), gaps(given.one_hot)
    # The F at which the gradient in F is zero; those in P and t must then be zero too.
    F = np.linalg.solve(u * J + given.L + mu * gamma * np.eye(len(X)), u * Y + mu * gamma * scores)
    np.testing.assert_allclose(P + gamma * given.X.T @ (scores - F), 0, atol=1e-10)
    np.testing.assert_allclose((scores - F).sum(axis=0), 0, atol=1e-10)


def test_kfme_gradient_is_zero(case):
    X, y, _, given, J = case
    u, mu, gamma = 7, 0.3, 2
    model = KFME(label_weight=u, regression_weight=mu, residual_weight=gamma, n_neighbors=3, kernel_width=0.4)
    A, K, Y = gaps(model.fit(X, y).rule_.weights), given.kernel(given.X, 0.4), gaps(given.one_hot)
    F = np.linalg.solve(u * J + given.L + mu * gamma * np.eye(len(X)), u * Y + mu * gamma * K @ A)
    np.testing.assert_allclose(K @ A + gamma * K @ (K @ A - F), 0, atol=1e-10)


def test_kernel_laprls_gradient_is_zero(case):
    X, y, _, given, J = case
    model = LapRLS(ridge=0.2, graph_weight=0.7, n_neighbors=3, kernel_width=0.4).fit(X, y)
    A, K, Y = gaps(model.rule_.weights), given.kernel(given.X, 0.4), gaps(given.one_hot)
    np.testing.assert_allclose(K @ (J @ (K @ A - Y) + 0.2 * A + 0.7 * given.L @ K @ A), 0, atol=1e-10)


def test_linear_laprls_gradient_is_zero(case):
    X, y, _, given, J = case
    model = LapRLS(kernel="linear", ridge=0.2, graph_weight=0.7, n_neighbors=3).fit(X, y)
    P, errors = gaps(model.rule_.weights), J @ gaps(model.decision_function(X) - given.one_hot)
    np.testing.assert_allclose(given.X.T @ (errors + 0.7 * given.L @ given.X @ P) + 0.2 * P, 0, atol=1e-10)
    np.testing.assert_allclose(errors.sum(axis=0), 0, atol=1e-10)


def test_linear_laprls_without_the_graph_is_ridge(case):
    X, y, X_test, given, _ = case
    ours = LapRLS(kernel="linear", graph_weight=0).fit(X, y).decision_function(X_test)
    ridge = Ridge(alpha=0.1).fit(given.Xl, given.one_hot[given.labeled])
    np.testing.assert_allclose(gaps(ours), gaps(ridge.predict(given.test)), atol=1e-10)


def test_kernel_laprls_without_the_graph_is_kernel_ridge(case):
    X, y, X_test, given, _ = case
    ours = LapRLS(graph_weight=0).fit(X, y).decision_function(X_test)
    ridge = KernelRidge(alpha=0.01, kernel="rbf", gamma=0.5).fit(
        given.Xl, given.one_hot[given.labeled] - 1 / 3
    )
    np.testing.assert_allclose(ours, ridge.predict(given.test), atol=1e-10)


@pytest.mark.parametrize("model", [FME(), KFME(), LapRLS()], ids=str)
def test_a_component_without_a_label_is_reported(model, problem):
    X, y, _ = problem(spread=20, labels=(3, 3, 0))
    with pytest.warns(UserWarning, match="no labelled row.*n_neighbors"):
        model.fit(X, y)
