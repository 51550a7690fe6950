"""Each estimator beside the equations of its paper, written out literally."""

from functools import partial

import numpy as np
import pytest
from scipy.linalg import eig, null_space
from scipy.optimize import LinearConstraint, lsq_linear, minimize
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.neighbors import NearestCentroid

from toolkit_classifiers import (
    GEPSVM,
    IFLSTSVM,
    LSPTSVM,
    LSSVM,
    LSTSVM,
    MVSVM,
    PSVM,
    PTSVM,
    RELSTSVM,
    TWSVM,
    PinTWSVM,
)
from toolkit_classifiers.twin import box_qp, dual, kernels

RBF = {"kernel": "rbf", "gamma": 0.2}
FORMS = {
    "linear": (4, {}),
    "wide": (70, {}),
    "rbf": (4, RBF),
    "reduced": (4, {**RBF, "n_basis": 12}),
    "poly": (4, {"kernel": "poly", "gamma": 0.2, "degree": 2, "coef0": 0.5}),
}


class Case:
    """One problem in feature space: A holds class 1, B class 0, T the test rows, and K is the metric."""

    def __init__(self, form, blobs):
        n_features, self.params = FORMS[form]
        self.X, self.y, self.X_test = blobs(n_features=n_features, spread=0.7)
        F, self.T, self.K = self.X, self.X_test, np.eye(n_features)
        if self.params:
            basis = PSVM(**self.params).fit(self.X, self.y).feature_map_.basis
            F, self.T, self.K = (
                pairwise_kernels(rows, basis, metric=self.params["kernel"], filter_params=True, **self.params)
                for rows in (self.X, self.X_test, basis)
            )
        self.F, self.A, self.B = F, F[self.y == 1], F[self.y == 0]

    def check(self, model, expected, tolerance=1e-6):
        scores = model.set_params(**self.params).fit(self.X, self.y).decision_function(self.X_test)
        np.testing.assert_allclose(scores, expected, atol=tolerance * np.abs(expected).max())

    def plane_distance(self, z, unit):
        return np.abs(with_ones(self.T) @ z) / (np.sqrt(z[:-1] @ self.K @ z[:-1]) if unit else 1)


@pytest.fixture(params=FORMS)
def case(request, blobs):
    return Case(request.param, blobs)


def with_ones(rows):
    return np.column_stack([rows, np.ones(len(rows))])


def squared(P, D, c):
    """argmin 1/2 z'Pz + 1/2 sum c (1 - Dz)^2. Each row may have its own c."""
    return np.linalg.solve(P + (c * D.T) @ D, (c * D.T).sum(axis=1))


def hinge(P, D, c, tau=0):
    """argmin 1/2 z'Pz + sum c max(u, -tau u), with u = 1 - Dz, by a generic solver on the dual."""
    Q = D @ np.linalg.solve(P, D.T)
    result = minimize(
        lambda a: (a @ Q @ a / 2 - a.sum(), Q @ a - 1),
        np.zeros(len(D)),
        jac=True,
        method="SLSQP",
        bounds=[(-tau * each, each) for each in np.broadcast_to(c, len(D))],
        options={"ftol": 1e-15, "maxiter": 2000},
    )
    return np.linalg.solve(P, D.T @ result.x)


PENALTIES = pytest.mark.parametrize(
    ("c1", "c2", "unit"), [(0.25, 0.04, False), (0.5, 2, True), (32, 32, False)]
)


@PENALTIES
@pytest.mark.parametrize(("cls", "solve", "tolerance"), [(TWSVM, hinge, 1e-4), (LSTSVM, squared, 1e-7)])
def test_planes(case, cls, solve, tolerance, c1, c2, unit):
    H, G = with_ones(case.A), with_ones(case.B)
    z1 = solve(H.T @ H + 0.1 * np.eye(H.shape[1]), -G, c1)
    z2 = solve(G.T @ G + 0.3 * np.eye(H.shape[1]), H, c2)
    expected = case.plane_distance(z2, unit) - case.plane_distance(z1, unit)
    case.check(cls(c1=c1, c2=c2, c3=0.1, c4=0.3, unit_distance=unit), expected, tolerance)


@PENALTIES
@pytest.mark.parametrize("n_axes", [1, 3])
@pytest.mark.parametrize(("cls", "solve", "tolerance"), [(PTSVM, hinge, 1e-4), (LSPTSVM, squared, 1e-5)])
def test_recursive_axes(case, cls, solve, tolerance, n_axes, c1, c2, unit):
    def distance(own, other, c, ridge):
        C, D, axes = own - own.mean(axis=0), other - own.mean(axis=0), []
        for _ in range(n_axes):
            w = solve(C.T @ C + ridge * np.eye(C.shape[1]), D, c)
            direction = w / np.linalg.norm(w)
            C, D = (rows - np.outer(rows @ direction, direction) for rows in (C, D))
            axes.append(direction if unit else w)
        return np.linalg.norm((case.T - own.mean(axis=0)) @ np.transpose(axes), axis=1)

    expected = distance(case.B, case.A, c2, 0.3) - distance(case.A, case.B, c1, 0.1)
    case.check(cls(c1=c1, c2=c2, c3=0.1, c4=0.3, unit_distance=unit, n_axes=n_axes), expected, tolerance)


def with_row_weights(cls, own, loss):
    return type(cls.__name__, (cls,), {"row_weights": lambda self, X, y: (own, loss)})


def weighted_planes(case, solve, own, loss, c=0.5):
    """The distances to the negative and the positive class's plane, with a ridge of 0.1."""
    E, distances = with_ones(case.F), []
    for near in case.y == 0, case.y == 1:
        P = (own[near] * E[near].T) @ E[near] + 0.1 * np.eye(E.shape[1])
        distances.append(case.plane_distance(solve(P, E[~near], c * loss[~near]), unit=False))
    return np.array(distances)


def random_weights():
    """Own and loss weights for a `Case`, some of them zero."""
    return np.random.default_rng(0).uniform(-0.3, 3, size=(2, 50)).clip(0)


@pytest.mark.parametrize(
    ("cls", "solve"), [(TWSVM, hinge), (LSTSVM, squared), (PinTWSVM, partial(hinge, tau=0.5))]
)
def test_weighted_planes(case, cls, solve):
    negative, positive = weighted_planes(case, solve, *random_weights())
    case.check(with_row_weights(cls, *random_weights())(c1=0.5, c3=0.1), negative - positive, 1e-4)


@pytest.mark.parametrize(("cls", "solve"), [(PTSVM, hinge), (LSPTSVM, squared)])
def test_weighted_axes(case, cls, solve):
    own, loss = random_weights()

    def distance(near):
        mean = np.average(case.F[near], axis=0, weights=own[near])
        C = case.F[near] - mean
        w = solve((own[near] * C.T) @ C + 0.1 * np.eye(len(mean)), case.F[~near] - mean, 0.5 * loss[~near])
        return np.abs((case.T - mean) @ w)

    expected = distance(case.y == 0) - distance(case.y == 1)
    case.check(with_row_weights(cls, own, loss)(c1=0.5, c3=0.1), expected, 1e-4)


def test_weighted_single_planes_use_the_loss_weights(case):
    own, loss = random_weights()
    E, labels = with_ones(case.F), 2 * case.y - 1
    for cls, ridge in (PSVM, np.eye(E.shape[1])), (LSSVM, np.pad(case.K, (0, 1))):
        z = np.linalg.lstsq((loss * E.T) @ E + ridge / 4, E.T @ (loss * labels), rcond=1e-14)[0]
        case.check(with_row_weights(cls, own, loss)(), with_ones(case.T) @ z, 1e-5)


@pytest.mark.parametrize("tau", [0, 0.3, 1])
def test_pinball_planes_minimise_the_primal(blobs, tau):
    # Each row's loss is a slack variable, so this oracle does not rest on the dual.
    def solve(P, D, c):
        n, identity = len(P), np.eye(len(D))
        above_both_slopes = LinearConstraint(
            np.block([[D, identity], [-tau * D, identity]]), np.repeat([1, -tau], len(D))
        )
        return minimize(
            lambda v: (v[:n] @ P @ v[:n] / 2 + c @ v[n:], np.append(P @ v[:n], c)),
            np.append(np.zeros(n), np.ones(len(D))),
            jac=True,
            method="SLSQP",
            constraints=above_both_slopes,
            options={"ftol": 1e-13, "maxiter": 1000},
        ).x[:n]

    case = Case("linear", blobs)
    negative, positive = weighted_planes(case, solve, np.ones(50), np.ones(50))
    case.check(PinTWSVM(c1=0.5, c3=0.1, tau=tau), negative - positive, 1e-4)


@pytest.mark.parametrize("unit", [False, True])
def test_energies(case, unit):
    def distance(H, G, energy):
        matrix = H.T @ H + 0.1 * np.eye(H.shape[1]) + 0.5 * G.T @ G
        return case.plane_distance(np.linalg.solve(matrix, -0.5 * G.T @ np.full(len(G), energy)), unit)

    H, G = with_ones(case.A), with_ones(case.B)
    model = RELSTSVM(c1=0.5, c3=0.1, energy1=0.6, energy2=0.9, unit_distance=unit)
    case.check(model, distance(G, H, 0.9) - distance(H, G, 0.6))


def test_intuitionistic_fuzzy_scores(case):
    K = pairwise_kernels(
        case.X, metric=case.params.get("kernel", "linear"), filter_params=True, **case.params
    )
    mu, scores = np.empty((2, 50))
    for own in case.y == 0, case.y == 1:
        block = K[own][:, own]
        to_centre = np.sqrt(block.diagonal() - 2 * block.mean(axis=1) + block.mean())
        mu[own] = 1 - to_centre / (to_centre.max() + 1e-4)
    for i in range(50):
        neighbours = np.argsort(K.diagonal() - 2 * K[i])[1:6]
        nu = (1 - mu[i]) * np.mean(case.y[neighbours] != case.y[i])
        scores[i] = mu[i] if nu == 0 else 0 if mu[i] <= nu else (1 - nu) / (2 - mu[i] - nu)
    negative, positive = weighted_planes(case, squared, np.ones(50), scores**2)
    case.check(IFLSTSVM(c1=0.5, c3=0.1), negative - positive)


def test_tied_neighbours_share_the_last_place():
    # Row 1 is at its class's centre, so mu = 1. Row 2 has mu = 1/2.
    X, y = np.array([[-3.0], [1], [3], [3], [3], [3], [9]]), np.array([0, 0, 0, 0, 1, 1, 1])
    nu = 1 / 2 * 2 / 3  # a row of its own class and two foreign ones share the one place
    scores = IFLSTSVM(n_neighbors=1).row_weights(X, y)[1]
    np.testing.assert_allclose(scores[1:3], [1, ((1 - nu) / (2 - 1 / 2 - nu)) ** 2], rtol=1e-4)


def test_gepsvm(case):
    def distance(H, G):
        values, vectors = eig(G.T @ G, H.T @ H + 0.1 * np.eye(H.shape[1]))
        return case.plane_distance(vectors[:, values.real.argmax()].real, unit=True)

    H, G = with_ones(case.A), with_ones(case.B)
    case.check(GEPSVM(delta=0.1), distance(G, H) - distance(H, G))


@pytest.mark.parametrize(("form", "n_axes"), [*((form, 1) for form in FORMS), ("linear", 3), ("reduced", 2)])
def test_mvsvm(blobs, form, n_axes):
    case = Case(form, blobs)
    gap = case.A.mean(axis=0) - case.B.mean(axis=0)

    def distance(own):
        centred = own - own.mean(axis=0)
        vectors = np.linalg.eigh(np.outer(gap, gap) - 0.02 * centred.T @ centred)[1]
        return np.linalg.norm((case.T - own.mean(axis=0)) @ vectors[:, -n_axes:], axis=1)

    case.check(MVSVM(beta=0.02, n_axes=n_axes), distance(case.B) - distance(case.A))


def test_psvm(case):
    E = with_ones(case.F)
    z = np.linalg.solve(E.T @ E + np.eye(E.shape[1]) / 3, E.T @ (2 * case.y - 1))
    case.check(PSVM(nu=3), with_ones(case.T) @ z)


def test_lssvm(case):
    # The kernel that the features and their metric imply; for a full basis it is the kernel itself.
    inverse = np.linalg.pinv(case.K, hermitian=True, rtol=1e-12)
    ones = np.ones((1, len(case.y)))
    bordered = np.block([[0, ones], [ones.T, case.F @ inverse @ case.F.T + np.eye(len(case.y)) / 3]])
    b, *a = np.linalg.solve(bordered, np.append(0, 2 * case.y - 1))
    case.check(LSSVM(C=3), case.T @ inverse @ case.F.T @ a + b)


def test_linear_lssvm_on_many_rows_is_ridge_regression(blobs):
    X, y, X_test = blobs(n_rows=40_000, n_features=8)
    order = np.argsort(X[:, 0])  # the first block's mean is then far from the class mean
    X, y, X_test = X[order] + 1e5, y[order], X_test + 1e5
    expected = RidgeClassifier(alpha=0.5).fit(X, y).decision_function(X_test)
    np.testing.assert_allclose(LSSVM(C=2).fit(X, y).decision_function(X_test), expected, atol=1e-7)


WORKED = {"c1": 0.25, "c3": 0.1}


@pytest.mark.parametrize(
    ("model", "positive", "negative"),
    [
        (GEPSVM(delta=0.1), [0.706786, -0.707427, -0.003877], [0.845099, 0.534610, -1.657182]),
        (TWSVM(**WORKED), [0.296209, -0.268750, -0.193750], [0.196224, 0.057446, -0.014677]),
        (LSTSVM(**WORKED), [0.131152, -0.103234, -0.188607], [0.124870, 0.024160, 0.059461]),
        (MVSVM(beta=1), [0.718317, -0.695716], [0.856032, 0.516923]),
        (PTSVM(**WORKED), [-0.346418, 0.315015], [-0.257439, -0.097578]),
        (LSPTSVM(**WORKED), [-0.154742, 0.118010], [-0.159142, -0.029117]),
    ],
)
def test_worked_example(model, positive, negative):
    [rule] = model.fit([(0, 0), (1, 1), (2, 2), (4, 4), (0, 3), (1, 2), (2, 0)], [1] * 4 + [-1] * 3).rules_
    found = np.column_stack([rule.weights[0, :, 0], rule.offsets[0, :, 0]])[:, : len(positive)]
    if isinstance(model, GEPSVM | MVSVM):
        found *= np.sign(found[:, :1])
    np.testing.assert_allclose(found, [positive, negative], atol=1e-6)


@pytest.mark.parametrize("cls", [PTSVM, LSPTSVM, MVSVM])
def test_all_unit_axes_give_the_nearest_mean(blobs, cls):
    X, y, X_test = blobs()
    model = cls(n_axes=9) if cls is MVSVM else cls(n_axes=9, unit_distance=True)
    assert np.array_equal(model.fit(X, y).predict(X_test), NearestCentroid().fit(X, y).predict(X_test))


@pytest.mark.parametrize("cls", [TWSVM, LSTSVM, PTSVM, LSPTSVM])
@pytest.mark.parametrize(("c", "gamma"), [(2**-6, 0.002), (1, 0.02), (32, 2)])
def test_the_dual_form_equals_the_primal(blobs, monkeypatch, cls, c, gamma):
    X, y, X_test = blobs(n_rows=150)
    model = cls(kernel="rbf", gamma=gamma, c1=c, c3=2**-8)
    expected = model.fit(X, y).decision_function(X_test)
    monkeypatch.setattr(dual, "MAX_ERROR", 0)
    scores = model.fit(X, y).decision_function(X_test)
    assert not np.array_equal(scores, expected), "both fits took the same route"
    np.testing.assert_allclose(scores, expected, atol=1e-7 * np.abs(expected).max())


@pytest.mark.parametrize("seed", range(12))
def test_the_solver_meets_the_optimality_conditions(seed):
    # u is optimal when it is V'a with a = c inside the margin, 0 outside it, and within [0, c] on it.
    rng = np.random.default_rng(seed)
    n_rows, width = rng.choice([8, 60, 300]), rng.choice([2, 10, 120])
    V = (rng.normal(size=(n_rows, width)) + 0.3) * 10 ** rng.uniform(-2, 1, size=width)
    V[: n_rows // 4] = V[0]
    penalties = np.array([2**-8, 1, 32, 1024])
    for c, u in zip(penalties, box_qp.hinge_path(V, penalties), strict=True):
        slack = 1 - V @ u
        rest, on_margin = (
            u - c * V[slack > 1e-7].sum(axis=0),
            np.unique(V[np.abs(slack) <= 1e-7], axis=0, return_counts=True),
        )
        if len(on_margin[0]):
            rest = lsq_linear(
                on_margin[0].T, rest, bounds=(0, c * on_margin[1]), method="bvls", tol=1e-14
            ).fun
        assert np.linalg.norm(rest) <= 1e-6 * np.linalg.norm(u)


def test_mvsvm_breaks_a_tie_of_eigenvalues_by_the_other_class_spread(blobs):
    case = Case("wide", blobs)
    gap = case.A.mean(axis=0) - case.B.mean(axis=0)

    def distance(own, other):
        centred = own - own.mean(axis=0)
        first = np.linalg.eigh(np.outer(gap, gap) - centred.T @ centred)[1][:, -1]
        null = null_space(np.vstack([centred, gap]), rcond=1e-10)
        widest = np.linalg.eigh(np.cov((other @ null).T))[1][:, -2:]
        return np.linalg.norm((case.T - own.mean(axis=0)) @ np.column_stack([first, null @ widest]), axis=1)

    case.check(MVSVM(beta=1, n_axes=3), distance(case.B, case.A) - distance(case.A, case.B))


def test_mvsvm_ignores_directions_in_which_nothing_varies(blobs):
    X, y, X_test = blobs()
    rotation = null_space(np.ones((1, 5))).T  # four features spread over five, which sum to a constant
    expected = MVSVM(beta=100).fit(X, y).decision_function(X_test)
    for widen in (lambda rows: rows @ rotation + 0.1), (lambda rows: np.insert(rows, 1, 0.1, axis=1)):
        scores = MVSVM(beta=100).fit(widen(X), y).decision_function(widen(X_test))
        np.testing.assert_allclose(scores, expected, atol=1e-8)


@pytest.mark.parametrize("offset", [0, 30, 1e4])
@pytest.mark.parametrize(("c", "ridge"), [(1, 1), (256, 2**-8), (256, 2**-14)])
def test_wide_planes_stay_accurate_far_from_the_origin(offset, c, ridge):
    rng = np.random.default_rng(0)
    X, X_test = np.split(rng.random((80, 400)) + offset, [60])
    y = np.arange(60) % 2
    roots = np.sqrt(np.where(y == 1, 1, c))
    U, values, Vt = np.linalg.svd(roots[:, None] * with_ones(X), full_matrices=False)
    z = Vt.T @ (values / (values**2 + ridge) * (U.T @ (roots * (y - 1))))
    [rule] = LSTSVM(c1=c, c3=ridge).fit(X, y).rules_
    np.testing.assert_allclose(rule.values(X_test)[0, 0, 0], with_ones(X_test) @ z, rtol=0, atol=2e-9)


@pytest.mark.parametrize("name", ["rbf", "poly"])
@pytest.mark.parametrize("n_rows", [1, kernels.STRIP_ROWS, 2 * kernels.STRIP_ROWS + 5])
def test_the_kernel_of_rows_with_themselves(name, n_rows):
    X = np.random.default_rng(0).normal(size=(n_rows, 3))
    params = {"gamma": 0.2, "degree": 2, "coef0": 0.5}
    expected = pairwise_kernels(X, metric=name, filter_params=True, **params)
    np.testing.assert_allclose(kernels.Kernel(name, **params).gram(X), expected, atol=1e-13)
