"""The regression methods against their textbook equations in 90-digit arithmetic."""

from decimal import Decimal, localcontext
from itertools import product

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from toolkit_classifiers import FME, KFME, LapRLS
from toolkit_classifiers.semi_supervised import components

pytestmark = pytest.mark.filterwarnings("ignore:Part of the neighbour graph")

EXTREMES = [1e-9, 1.0, 1e9]
exact = np.vectorize(lambda value: Decimal(float(value)), otypes=[object])


def solve(A, B):
    work = np.hstack([A, B])
    for i in range(len(A)):
        pivot = i + np.abs(work[i:, i]).argmax()
        work[[i, pivot]] = work[[pivot, i]]
        row = work[i, i:] / work[i, i]
        work[:, i:] -= np.outer(work[:, i], row)
        work[i, i:] = row
    return work[:, len(A) :]


class Textbook:
    def __init__(self, given):
        self.n = n = len(given.X)
        X = exact(given.X)
        mean = X.sum(axis=0) / n
        self.X, self.test = X - mean, exact(given.test) - mean
        W = exact(np.diag(given.L.diagonal()) - given.L)
        self.L = np.diag(W.sum(axis=1)) - W
        self.J, self.I, self.Y = exact(np.diag(given.labeled)), exact(np.eye(n)), exact(given.one_hot)
        self.K, self.k = exact(given.kernel(given.X)), exact(given.kernel(given.test))

    def fme(self, u, mu, gamma):
        X = self.X
        regression = gamma * solve(gamma * X.T @ X + exact(np.eye(X.shape[1])), X.T)
        N = gamma * (self.I - Decimal(1) / self.n - X @ regression)
        F = solve(u * self.J + self.L + mu * N, u * self.Y)
        return self.test @ (regression @ F) + F.sum(axis=0) / self.n

    def kfme(self, u, mu, gamma):
        # F = (K + I / gamma) A
        inverse = self.K + self.I / gamma
        return self.k @ solve((u * self.J + self.L) @ inverse + mu * self.I, u * self.Y)

    def kernel_laprls(self, a, b):
        return self.k @ solve((self.J + b * self.L) @ self.K + a * self.I, self.Y)

    def linear_laprls(self, a, b):
        Z, test = (np.hstack([rows, exact(np.ones((len(rows), 1)))]) for rows in (self.X, self.test))
        ridge = exact(np.diag([1] * self.X.shape[1] + [0]))
        return test @ solve(Z.T @ (self.J + b * self.L) @ Z + a * ridge, Z.T @ self.Y)


PROPAGATION = ("label_weight", "regression_weight", "residual_weight")
METHODS = {
    "fme": (FME(), PROPAGATION),
    "kfme": (KFME(), PROPAGATION),
    "kernel_laprls": (LapRLS(), ("ridge", "graph_weight")),
    "linear_laprls": (LapRLS(kernel="linear"), ("ridge", "graph_weight")),
}
# The problem, and the number of components in its graph.
PROBLEMS = {
    "connected": ({}, 1),
    "two largest classes": ({"labels": (3, 2, 3)}, 1),
    "one label a class": ({"labels": (1, 1, 1)}, 1),
    "all labelled": ({"labels": (6, 6, 6)}, 1),
    "wide": ({"features": 20, "spread": 0.3}, 1),
    "disconnected": ({"spread": 8}, 3),
    "component without a label": ({"spread": 8, "labels": (3, 3, 0)}, 3),
}


def assert_exact_scores(method, case, problem, literal):
    shape, n_components = PROBLEMS[case]
    X, y, X_test = problem(per_class=6, **shape)
    given = literal(X, y, X_test)
    assert connected_components(given.L != 0)[0] == n_components
    estimator, names = METHODS[method]
    with localcontext(prec=90):
        textbook = Textbook(given)
        for weights in product(EXTREMES, repeat=len(names)):
            scores = getattr(textbook, method)(*exact(weights))
            model = type(estimator)(**estimator.get_params() | dict(zip(names, weights, strict=True))).fit(
                X, y
            )
            ours = model.decision_function(X_test)
            if ours.ndim == 1:
                ours = np.column_stack([np.zeros(len(ours)), ours])
            # Gaps to the best class, each to its own precision: some are 1e-18 beside others of 0.1.
            gaps = (scores - scores.max(axis=1, keepdims=True)).astype(float)
            typical = np.median(np.sort(-gaps, axis=1)[:, 1])
            np.testing.assert_allclose(
                ours - ours.max(axis=1, keepdims=True),
                gaps,
                rtol=1e-3,
                atol=1e-3 * typical,
                err_msg=str(weights),
            )
            np.testing.assert_array_equal(model.predict(X_test), scores.argmax(axis=1), err_msg=str(weights))


@pytest.mark.parametrize("case", PROBLEMS)
@pytest.mark.parametrize("method", METHODS)
def test_scores_and_labels_are_exact(method, case, problem, literal):
    assert_exact_scores(method, case, problem, literal)


@pytest.mark.parametrize("case", ["connected", "all labelled", "component without a label"])
def test_fme_is_exact_on_the_path_for_many_labels(case, problem, literal, monkeypatch):
    monkeypatch.setattr(components, "MOST_DENSE_LABELS", 0)
    assert_exact_scores("fme", case, problem, literal)
