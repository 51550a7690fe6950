"""The projection methods against a dense generalised eigensolver on their literal matrices."""

import numpy as np
import pytest
from scipy import linalg
from scipy.spatial.distance import cdist
from sklearn.linear_model import LassoLars

from toolkit_classifiers import ESDE, SDA, SDE, SPDA, TCA
from toolkit_classifiers.semi_supervised.pencil import Pencil


def discriminant(model, given, penalty):
    Hb = np.array(
        [np.sqrt(np.sum(given.yl == c)) * given.Xl[given.yl == c].mean(axis=0) for c in set(given.yl)]
    )
    ridge = model.ridge * np.eye(Hb.shape[1])
    return Hb.T @ Hb, given.Xl.T @ given.Xl + model.graph_weight * penalty + ridge


def sda(model, given, _):
    return discriminant(model, given, given.X.T @ given.L @ given.X)


def spda(model, given, _):
    errors = []
    for i, row in enumerate(given.X):
        others = np.delete(given.X, i, axis=0)
        alpha = model.sparsity * np.abs(others @ row).max() / len(row)
        errors.append(row - LassoLars(alpha, fit_intercept=False).fit(others.T, row).coef_ @ others)
    return discriminant(model, given, np.transpose(errors) @ errors)


def scatters(model, given, laplacian):
    Xl, same = given.Xl, given.yl[:, None] == given.yl
    Sw = Xl.T @ laplacian(Xl, model.n_within, same) @ Xl
    Sb = Xl.T @ laplacian(Xl, model.n_between, ~same, weighted=False) @ Xl
    return Sb, Sw + model.graph_weight * given.X.T @ given.L @ given.X


def sde(model, given, laplacian):
    Sb, B = scatters(model, given, laplacian)
    return Sb, B + model.ridge * np.eye(len(B))


def esde(model, given, laplacian):
    return [linalg.expm(matrix / linalg.norm(matrix)) for matrix in scatters(model, given, laplacian)]


def tca(model, given, _):
    X, Xl, same = given.X, given.Xl, given.yl[:, None] == given.yl
    Wr, We = same / same.sum(axis=1, keepdims=True), ~same / (~same).sum(axis=1, keepdims=True)
    De, identity = np.diag(We.sum(axis=0)), np.eye(len(Xl))
    Ml = 3 * identity + De + We + We.T - 2 * Wr
    S = np.eye(len(X)) - linalg.inv(np.eye(len(X)) + model.graph_weight * given.L)
    return Xl.T @ (identity + De) @ Xl, X.T @ S @ X + model.margin_weight * Xl.T @ Ml @ Xl


MODELS = [
    (SDA(), sda),
    (SDA(graph_weight=2, ridge=0.003, n_neighbors=3, n_components=2), sda),
    (SPDA(), spda),
    (SPDA(graph_weight=5, ridge=0.01, sparsity=0.3), spda),
    (SDE(), sde),
    (SDE(graph_weight=3, ridge=0.01, n_neighbors=2, n_within=1, n_between=2, n_components=4), sde),
    (ESDE(), esde),
    (ESDE(graph_weight=3, n_neighbors=2, n_within=1, n_between=2, n_components=2), esde),
    (TCA(), tca),
    (TCA(graph_weight=20, margin_weight=0.1, n_neighbors=3, n_components=5), tca),
]


@pytest.mark.parametrize("shape", [{"features": 7}, {"features": 14}, {"features": 7, "spread": 9}], ids=str)
@pytest.mark.parametrize(("model", "matrices"), MODELS, ids=[str(model) for model, _ in MODELS])
def test_directions_distances_and_labels(model, matrices, shape, problem, literal, literal_laplacian):
    X, y, X_test = problem(labels=(2, 5, 3), **shape)
    given = literal(X, y, X_test, getattr(model, "n_neighbors", 5))
    count = model.n_components or (6 if matrices is esde else 3)
    A = linalg.eigh(*matrices(model, given, literal_laplacian))[1][:, ::-1][:, :count]
    A /= linalg.norm(A, axis=0)

    model.fit(X, y)
    A *= np.sign(np.sum(model.components_.T * A, axis=0))
    np.testing.assert_allclose(model.components_.T, A, atol=1e-7)
    np.testing.assert_allclose(model.transform(X_test), given.test @ A, atol=1e-7)
    distances = cdist(given.test @ A, given.Xl @ A, "sqeuclidean")
    by_class = np.column_stack([distances[:, given.yl == c].min(axis=1) for c in range(3)])
    np.testing.assert_allclose(model.decision_function(X_test), -by_class, atol=1e-7)
    np.testing.assert_array_equal(model.predict(X_test), given.yl[distances.argmin(axis=1)])


@pytest.mark.parametrize(("model", "matrices"), [(SDA(), sda), (SDE(), sde)], ids=["SDA", "SDE"])
def test_more_features_than_rows(model, matrices, problem, literal, literal_laplacian):
    X, y, X_test = problem(features=60)
    A = linalg.eigh(*matrices(model, literal(X, y, X_test), literal_laplacian))[1][:, ::-1][:, :3]
    cosines = np.diag(model.fit(X, y).components_ @ A) / linalg.norm(A, axis=0)
    np.testing.assert_allclose(np.abs(cosines), 1, atol=1e-10)


def test_arbitrary_directions_are_dropped(problem):
    X, y, _ = problem(labels=(8, 8, 8))
    assert SDA().fit(X, y).components_.shape == (2, 4)
    X, y, _ = problem(labels=(1, 1, 1))
    assert SDE(n_components=4).fit(X, y).get_feature_names_out().tolist() == ["sde0", "sde1"]


def test_pencil_resolves_directions_of_tiny_eigenvalues():
    rotation = linalg.qr(np.random.default_rng(0).normal(size=(5, 5)))[0]
    H = rotation @ np.diag([1, 1e-3, 2e-7, 1e-7, 1e-12]) @ rotation.T
    np.testing.assert_allclose(np.abs(rotation.T @ Pencil(H, np.eye(5)).leading(5)), np.eye(5, 4), atol=1e-7)


@pytest.mark.parametrize("margin_weight", [1, 1e3, 1e9])
def test_tca_keeps_a_tiny_graph_term_where_the_labels_say_nothing(margin_weight, problem, literal):
    X, y, X_test = problem(features=14)
    given = literal(X, y, X_test)
    A = TCA(graph_weight=1e-9, margin_weight=margin_weight).fit(X, y).components_.T
    # Along the null space of Xl the eigenproblem reads X' S X a = 0, and S is alpha L to first order.
    np.testing.assert_allclose(
        linalg.null_space(given.Xl).T @ given.X.T @ given.L @ given.X @ A, 0, atol=1e-6
    )


@pytest.mark.parametrize("model", [SDA(ridge=0), SDE(ridge=0), TCA()], ids=str)
def test_a_singular_right_side_keeps_to_the_span_of_the_labelled_rows(model, problem, literal):
    X, y, X_test = problem(features=14)
    A = model.set_params(graph_weight=0).fit(X, y).components_.T
    np.testing.assert_allclose(linalg.null_space(literal(X, y, X_test).Xl).T @ A, 0, atol=1e-6)
