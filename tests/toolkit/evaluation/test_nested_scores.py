"""The harness against scikit-learn doing the same job."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import datasets
from sklearn import model_selection as selection
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import toolkit_classifiers

X, y = datasets.make_classification(120, 8, n_informative=4, n_classes=3, flip_y=0.1, random_state=0)


def searched(steps, estimator, grid, seed, scoring="accuracy", splitter=selection.StratifiedKFold):
    pipeline = Pipeline([*((str(at), step) for at, step in enumerate(steps)), ("m", estimator)])
    inner = splitter(3, shuffle=True, random_state=seed)
    return selection.GridSearchCV(
        pipeline, {f"m__{name}": grid[name] for name in grid}, cv=inner, scoring=scoring
    )


@pytest.mark.parametrize(
    ("use", "estimator", "grid"),
    [
        ("svm", SVC(), {"gamma": [0.01, 1], "C": [0.1, 1, 100]}),
        ("sklearn.svm:SVC", SVC(), {"gamma": [0.01, 1], "C": [0.1, 100]}),
        ("nn", KNeighborsClassifier(), {"n_neighbors": [1, 2, 5, 9]}),
        ("lsptsvm", "LSPTSVM", {"c1": [0.01, 1], "c3": [0.1, 10]}),
        ("tptssr", "TPTSSR", {"n_atoms": [3, 20], "bias": [0, 1]}),
    ],
)
def test_nested_scores_equal_grid_search_in_cross_validation(project, use, estimator, grid):
    estimator = getattr(toolkit_classifiers, estimator)() if isinstance(estimator, str) else estimator
    project.table("d.csv", X, y)
    scores = project.run(f"""
        seed: 3
        datasets: [d.csv]
        preprocess: [standardize, {{pca: 0.9}}]
        protocol: {{folds: 3, repeats: 2}}
        tuning: {{folds: 3}}
        classifiers: [{{use: "{use}", grid: {grid}}}]
    """).scores
    search = searched([StandardScaler(), PCA(0.9)], estimator, grid, seed=3)
    outer = selection.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=3)
    expected = selection.cross_validate(search, X, y, cv=outer, return_estimator=True)
    assert scores.accuracy.tolist() == expected["test_score"].tolist()
    chosen = [
        {name[3:]: value for name, value in each.best_params_.items()} for each in expected["estimator"]
    ]
    assert [json.loads(params) for params in scores.params] == chosen


@pytest.mark.parametrize(
    ("metric", "scoring", "sign"),
    [("roc_auc", "roc_auc_ovr", 1), ("f1_macro", "f1_macro", 1), ("error", "accuracy", -1)],
)
def test_holdout_tuned_on_other_metrics(project, metric, scoring, sign):
    project.table("d.csv", X, y)
    scores = project.run(f"""
        datasets: [d.csv]
        protocol: {{kind: holdout, test: 0.3, repeats: 3}}
        tuning: {{folds: 3}}
        metrics: [{metric}]
        classifiers: [{{use: "sklearn.linear_model:LogisticRegression", grid: {{C: [0.01, 1, 100]}}}}]
    """).scores
    search = searched([MinMaxScaler()], LogisticRegression(), {"C": [0.01, 1, 100]}, 0, scoring)
    outer = selection.StratifiedShuffleSplit(3, test_size=0.3, random_state=0)
    expected = selection.cross_val_score(search, X, y, cv=outer, scoring=scoring)
    assert scores[metric].tolist() == pytest.approx(expected if sign > 0 else 1 - expected, abs=1e-12)


def test_groups_stay_together_in_outer_and_inner_splits(project):
    groups = np.arange(len(y)) // 6
    project.table("d.csv", X, y, patient=groups)
    scores = project.run("""
        datasets: [{path: d.csv, groups: patient}]
        protocol: {folds: 3}
        tuning: {folds: 3}
        classifiers: [{use: nn, grid: {n_neighbors: [1, 3, 5, 9, 15]}}]
    """).scores
    grid = {"n_neighbors": [1, 3, 5, 9, 15]}
    search = searched(
        [MinMaxScaler()], KNeighborsClassifier(), grid, 0, splitter=selection.StratifiedGroupKFold
    )
    outer = selection.StratifiedGroupKFold(3, shuffle=True, random_state=0)
    expected = selection.cross_val_score(search, X, y, cv=outer, groups=groups, params={"groups": groups})
    assert scores.accuracy.tolist() == expected.tolist()


def test_select_on_test_reports_the_point_with_the_best_mean(project):
    project.table("d.csv", X, y)
    config = """
        datasets: [d.csv]
        protocol: {folds: 4}
        tuning: {select_on: test}
        metrics: [accuracy, roc_auc]
        classifiers: [{use: svm, grid: {C: [0.01, 1, 100]}}, nn]
    """
    scores = project.run(config).scores
    outer = selection.RepeatedStratifiedKFold(n_splits=4, n_repeats=1, random_state=0)
    search = selection.GridSearchCV(
        make_pipeline(MinMaxScaler(), SVC()), {"svc__C": [0.01, 1, 100]}, cv=outer
    ).fit(X, y)
    svm = scores[scores.classifier == "svm"]
    assert svm.accuracy.tolist() == [
        search.cv_results_[f"split{at}_test_score"][search.best_index_] for at in range(4)
    ]
    assert set(svm.params) == {json.dumps({"C": search.best_params_["svc__C"]})}
    assert (svm[["tune_seconds", "fit_seconds", "roc_auc"]] > 0).all(axis=None)
    assert project.run().scores.equals(scores)
    assert not project.ran


def test_gaps_and_categories_are_handled_within_each_fold(project):
    rng = np.random.default_rng(0)
    gappy = np.where(rng.random(X.shape) < 0.2, np.nan, X)
    colour = np.array(["red", "green", "blue"], object)[(y + (rng.random(len(y)) < 0.3)) % 3]
    colour[0], colour[1:9] = "seen once", np.nan
    project.table("d.csv", gappy, y, colour=colour)
    scores = project.run("datasets: [d.csv]\nclassifiers: [{use: svm, grid: none}]").scores
    frame = pd.DataFrame(gappy).add_prefix("x").assign(colour=colour)
    encoder = make_column_transformer(
        (SimpleImputer(strategy="median"), list(frame)[:-1]),
        (OneHotEncoder(handle_unknown="ignore"), ["colour"]),
    )
    outer = selection.RepeatedStratifiedKFold(n_splits=10, n_repeats=1, random_state=0)
    expected = selection.cross_val_score(make_pipeline(encoder, MinMaxScaler(), SVC()), frame, y, cv=outer)
    assert scores.accuracy.tolist() == expected.tolist()


def test_sparse_data_stay_sparse_for_those_who_accept_them(project):
    words = sparse.random_array((120, 400), density=0.03, format="lil", rng=0)
    words[np.arange(120), y], words[0, 399] = 2.0, 1.0
    words = sparse.csr_matrix(words.toarray().round(3))
    datasets.dump_svmlight_file(words, y, str(project.folder / "d.libsvm"), zero_based=False)
    project.model("dense.py", fit="assert isinstance(X, np.ndarray)")
    project.write("keeps.py", """
        from sklearn.svm import SVC
        class Keeps(SVC):
            def fit(self, X, y):
                assert X.format == "csr"
                return super().fit(X, y)
    """)  # fmt: skip
    scores = project.run(
        "datasets: [d.libsvm]\nclassifiers: [keeps.py:Keeps, dense.py:Model]\nprotocol: {folds: 3}"
    ).scores
    assert set(scores.status) == {"ok"}
    outer = selection.RepeatedStratifiedKFold(n_splits=3, n_repeats=1, random_state=0)
    expected = selection.cross_val_score(make_pipeline(MaxAbsScaler(), SVC()), words, y, cv=outer)
    assert scores.accuracy[::2].tolist() == expected.tolist()


def test_a_fixed_test_set_and_an_unset_random_state(project):
    project.table("train.csv", X[:80], y[:80])
    project.table("test.csv", X[80:], y[80:])
    results = project.run("""
        seed: 7
        datasets: [{path: train.csv, test_path: test.csv}]
        preprocess: []
        classifiers: [{use: "sklearn.ensemble:RandomForestClassifier", name: RF, params: {n_estimators: 3}}]
    """)
    [prediction] = results.predictions(("train", "all", "RF"))
    forest = RandomForestClassifier(3, random_state=7).fit(X[:80], y[:80])
    assert prediction.y_pred.tolist() == forest.predict(X[80:]).tolist()
    assert prediction.scores.tolist() == forest.predict_proba(X[80:]).tolist()


def test_a_grid_point_that_fails_is_passed_over_with_a_warning(project):
    results = project.run(
        "datasets: [iris]\nclassifiers: [{use: nn, grid: {n_neighbors: [500, 3]}}]\nprotocol: {folds: 2}"
    )
    assert set(results.scores.params) == {'{"n_neighbors": 3}'}
    assert any("passed over" in warning.message for warning in results.warnings)


def test_pairwise_decision_values_are_not_taken_for_class_scores(project):
    scores = project.run("""
        datasets: [iris]
        metrics: [roc_auc]
        classifiers:
        - {use: "sklearn.svm:SVC", name: ovr}
        - {use: "sklearn.svm:SVC", name: ovo, params: {decision_function_shape: ovo}}
    """).scores
    assert scores.roc_auc[::2].tolist() == scores.roc_auc[1::2].tolist()
