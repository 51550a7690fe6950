"""Behaviour that all eight share: the estimator contract, labels, kernels, memory and degenerate data."""

import subprocess
import sys
import tracemalloc
import warnings

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.preprocessing import minmax_scale
from sklearn.utils.estimator_checks import check_estimator

from toolkit_classifiers import GEPSVM, LSPTSVM, LSTSVM, MVSVM, PTSVM, TWSVM
from toolkit_classifiers.twin import box_qp
from toolkit_datasets.generators import cross_planes

XOR = np.array([[0.1, 0.1], [0.7, 0.7], [0.1, 0.7], [0.7, 0.1]]), np.array([0, 0, 1, 1])


@pytest.mark.filterwarnings("ignore:.*w = 0")
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_check_estimator(estimator_class, kernel):
    check_estimator(estimator_class(kernel=kernel), on_skip=None)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer])
def test_defaults_are_sensible(estimator_class, load, kernel):
    X, y = load(return_X_y=True)
    X = minmax_scale(X)
    assert estimator_class(kernel=kernel).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.85


@pytest.mark.parametrize("model", [TWSVM(), LSTSVM(), PTSVM(), LSPTSVM(), GEPSVM(), MVSVM(beta=1)])
def test_crossing_planes_are_told_apart(model):
    assert model.fit(*cross_planes()).score(*cross_planes(2000, seed=1)) > 0.9


@pytest.mark.parametrize("names", [(-1, 1), (1, 2), ("no", "yes"), ("b", "a"), (False, True)])
def test_any_labels_give_the_same_predictions(estimator_class, blobs, names):
    X, y, X_test = blobs()
    expected = np.array(names)[estimator_class().fit(X, y).predict(X_test)]
    assert np.array_equal(estimator_class().fit(X, np.array(names)[y]).predict(X_test), expected)


@pytest.mark.parametrize(("scheme", "wrapper"), [("ovo", OneVsOneClassifier), ("ovr", OneVsRestClassifier)])
@pytest.mark.parametrize(
    ("n_features", "kernel"), [(4, "linear"), (28, "linear"), (90, "linear"), (4, "rbf")]
)
def test_multiclass_equals_scikit_learns_wrappers(
    estimator_class, blobs, scheme, wrapper, n_features, kernel
):
    X, y, X_test = blobs(n_rows=60, n_features=n_features, n_classes=4)
    model = estimator_class(kernel=kernel, gamma=0.3, multi_class=scheme)
    expected = wrapper(model).fit(X, y).decision_function(X_test)
    np.testing.assert_allclose(model.fit(X, y).decision_function(X_test), expected, atol=1e-6)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("n_features", [4, 70])
def test_layout_and_precision_of_the_input_do_not_matter(estimator_class, blobs, kernel, n_features):
    X, y, X_test = blobs(n_features=n_features)
    X = X.astype(np.float32)
    model = estimator_class(kernel=kernel)
    expected = model.fit(X.astype(np.float64), y).decision_function(X_test)
    for rows in X, np.asfortranarray(X, dtype=np.float64):
        rows.flags.writeable = False
        np.testing.assert_allclose(model.fit(rows, y).decision_function(X_test), expected, atol=1e-7)


def test_rbf_of_a_row_with_itself_is_one_at_any_length(blobs):
    X, y, _ = blobs()
    X = 10 * X + 1e7
    feature_map = LSTSVM(kernel="rbf", gamma=0.01).fit(X, y).feature_map_
    np.testing.assert_allclose(feature_map(X).diagonal(), 1, atol=1e-12)


@pytest.mark.parametrize(("n_basis", "counts"), [(10, [9, 1]), (0.2, [18, 2]), (1, [1, 1]), (500, [90, 10])])
def test_a_reduced_basis_is_drawn_from_every_class(n_basis, counts):
    y = np.repeat([0, 1], [90, 10])
    X = np.column_stack([y, np.linspace(0, 1, 100)])
    basis = LSTSVM(kernel="rbf", n_basis=n_basis).fit(X, y).feature_map_.basis
    assert np.bincount(basis[:, 0].astype(int)).tolist() == counts


@pytest.mark.parametrize("scheme", ["ovo", "ovr"])
def test_a_kernel_too_large_is_refused(estimator_class, scheme):
    X, y = np.arange(900_000.0)[:, None], np.arange(900_000) % 3
    model = estimator_class(kernel="rbf", multi_class=scheme)
    with pytest.raises(MemoryError, match="n_basis"):
        model.fit(X, y)
    with pytest.raises(MemoryError, match="n_basis"):
        model.predict_grid(X, y, X, [{}])


@pytest.mark.parametrize("shape", [(30_000, 32), (60, 16_000)])
def test_a_linear_fit_needs_at_most_twice_the_data(estimator_class, blobs, shape):
    X, y, _ = blobs(*shape, spread=0.3)
    model = estimator_class(n_axes=2) if hasattr(estimator_class, "n_axes") else estimator_class()
    model.fit(X[:50, :4], y[:50])  # imports and compiles
    tracemalloc.start()
    try:
        model.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * X.nbytes


@pytest.mark.parametrize("cls", [TWSVM, LSTSVM, PTSVM, LSPTSVM])
@pytest.mark.parametrize("unit", [False, True])
@pytest.mark.parametrize("larger", [0, 1])
def test_equal_means_warn_and_predict_the_larger_class(cls, unit, larger):
    X, y = XOR[0] - 0.4, XOR[1]
    X, y = np.vstack([X, X[y == larger]]), np.append(y, [larger, larger])
    with pytest.warns(UserWarning, match="w = 0"):
        model = cls(unit_distance=unit).fit(X, y)
    assert (model.predict(X) == larger).all()


@pytest.mark.parametrize("model", [GEPSVM(delta=1e-4), MVSVM()])
def test_the_eigenvalue_methods_solve_xor(model):
    assert model.fit(*XOR).score(*XOR) == 1


def test_one_vanished_plane_leaves_raw_distances(blobs):
    X, y, X_test = blobs(n_rows=200, spread=0.3)
    with pytest.warns(UserWarning, match="w = 0"):
        model = TWSVM(c1=32, c2=0.25, unit_distance=True).fit(X, y)
    [rule] = TWSVM(c1=0.25).fit(X, y).rules_
    negative = np.abs(X_test @ rule.weights[0, 1, 0] + rule.offsets[0, 1, 0])
    np.testing.assert_allclose(model.decision_function(X_test), negative - 1, atol=1e-8)


def test_a_tie_goes_to_the_first_class(estimator_class):
    X = np.array([[-0.3], [-0.1], [0.1], [0.3]])
    for y in ["a", "a", "b", "b"], ["b", "b", "a", "a"]:
        assert estimator_class().fit(X, y).predict([[0]]) == ["a"]


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_degenerate_data_gives_finite_scores(estimator_class, blobs, kernel):
    X, y, _ = blobs()
    tables = [
        (np.ones_like(X), y),
        (1e6 * np.tile(X, 2), y),
        (X[:2], [0, 1]),
        (np.tile(X, (2, 1)), [*y, *1 - y]),
    ]
    for rows, labels in tables:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.filterwarnings("ignore", ".*w = 0")
            assert np.isfinite(estimator_class(kernel=kernel).fit(rows, labels).decision_function(rows)).all()


@pytest.mark.parametrize("cls", [TWSVM, PTSVM])
def test_an_unfinished_solve_warns(blobs, monkeypatch, cls):
    monkeypatch.setattr(box_qp, "MAX_STEPS", 2)
    with pytest.warns(ConvergenceWarning, match="c = 32"):
        cls(c1=32).fit(*blobs()[:2])


def test_least_squares_fits_do_not_import_numba():
    code = (
        "import sys; from toolkit_classifiers import LSPTSVM, LSTSVM\n"
        "for cls in LSPTSVM, LSTSVM: cls(kernel='rbf').fit([[0], [1], [3]], [0, 0, 1])\n"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
