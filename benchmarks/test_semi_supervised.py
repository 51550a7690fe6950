"""`predict_grid` beside `GridSearchCV` on the same estimator, over the ATPCRC paper's grid of weights."""

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_classification
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, ParameterGrid, train_test_split

from toolkit_classifiers import ESDE, FME, KFME, SDA, SDE, SPDA, TCA, LapRLS

pytestmark = pytest.mark.filterwarnings("ignore:Part of the neighbour graph")

WEIGHTS = [1e-9, 1e-6, 1e-3, 1, 1e3, 1e6, 1e9]
GRAPH_AND_RIDGE = {"graph_weight": WEIGHTS, "ridge": WEIGHTS}
PROPAGATION = {"label_weight": WEIGHTS, "regression_weight": WEIGHTS, "residual_weight": WEIGHTS}
METHODS = {
    "SDA": (SDA(), GRAPH_AND_RIDGE),
    "SPDA": (SPDA(), GRAPH_AND_RIDGE),
    "SDE": (SDE(), GRAPH_AND_RIDGE),
    "ESDE": (ESDE(), {"graph_weight": WEIGHTS}),
    "ESDE-dimensions": (ESDE(), {"graph_weight": WEIGHTS, "n_components": [5, 10, 20, 40, 60]}),
    "TCA": (TCA(), {"graph_weight": WEIGHTS, "margin_weight": WEIGHTS}),
    "LapRLS-linear": (LapRLS(kernel="linear"), GRAPH_AND_RIDGE),
    "LapRLS-rbf": (LapRLS(), GRAPH_AND_RIDGE),
    "FME": (FME(), PROPAGATION),
    "KFME": (KFME(), PROPAGATION),
}


def partition(X, y, labels_per_class, variance=None):
    """Half of each class trains, and only its first rows keep their label."""
    X, X_test, y, y_test = train_test_split(
        X, np.unique(y, return_inverse=True)[1], test_size=0.5, stratify=y, random_state=0
    )
    if variance:
        pca = PCA(variance).fit(X)
        X, X_test = pca.transform(X), pca.transform(X_test)
    for label in np.unique(y):
        y[np.flatnonzero(y == label)[labels_per_class:]] = -1
    return X, y, X_test, y_test


@pytest.fixture(scope="module", params=["yale", "coil", "digits", "wide"])
def problem(request, images):
    if request.param == "yale":
        X, y = images("extended_yale_b")
        last_28 = np.isin(y, np.unique(y)[-28:])
        return partition(X[last_28], y[last_28], 5, 0.98)
    if request.param == "coil":
        X, y = images("coil20")
        return partition(X[::4], y[::4], 3, 0.98)
    if request.param == "digits":
        X, y = load_digits(return_X_y=True)
        return partition(X[:1000], y[:1000], 20)
    return partition(*make_classification(240, 1000, n_informative=20, n_classes=4, random_state=0), 10)


@pytest.mark.parametrize("method", METHODS)
def test_paper_grid(versus, problem, method):
    X, y, X_test, y_test = problem
    model, grid = METHODS[method]
    candidates = list(ParameterGrid(grid))
    split = np.split(np.arange(len(X) + len(X_test)), [len(X)])
    search = GridSearchCV(model, grid, cv=[split], refit=False, error_score="raise")
    rows, labels = np.vstack([X, X_test]), np.concatenate([y, y_test])

    ours, peer = versus(
        f"{method}, {len(candidates)} candidates, {X.shape[0]} x {X.shape[1]}",
        lambda: (model.predict_grid(X, y, X_test, candidates) == y_test).mean(axis=1),
        lambda: search.fit(rows, labels).cv_results_["mean_test_score"],
        peer_name="GridSearchCV",
        target=5.0,
        rounds=2,
        peer_rounds=1 if len(candidates) > 10 else 2,
        warm_peer=False,
    )
    np.testing.assert_array_equal(ours, peer)
