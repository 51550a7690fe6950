import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import toolkit
from toolkit.config.document import read_document
from toolkit.config.grids import expand_axis
from toolkit.config.load import load_config

START = "datasets: [iris]\nclassifiers: [nn]\n"


def test_scalars_follow_yaml_1_2(project):
    config, _ = load_config(
        project.write(
            "b.yaml",
            """
            seed: 010
            datasets: [{path: a.csv, target: no}]
            classifiers: [{use: crc, name: 2024-01-02, params: {alpha: 1e-3, a: 1:30, b: on, c: 0x10, d: -.inf}}]
            """,
        )
    )
    assert (config.seed, config.datasets[0].target, config.classifiers[0].name) == (10, "no", "2024-01-02")
    assert config.classifiers[0].params == {"alpha": 0.001, "a": "1:30", "b": "on", "c": 16, "d": -np.inf}


def test_defaults(project):
    study = project.run(START).study
    assert (study.name, study.seed, [metric.name for metric in study.metrics]) == (
        "benchmark",
        0,
        ["accuracy"],
    )
    assert study.tasks[0].contestants[0].preprocess == ("minmax",)
    assert (study.tasks[0].design, study.tasks[0].n_splits) == ("stratified 10-fold cross-validation", 10)
    assert (study.tuning.folds, study.tuning.select_on, study.significance.correction) == (
        5,
        "validation",
        "holm",
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(tmp_path, encoding, line_end):
    (path := tmp_path / "b.yaml").write_bytes(
        f"---\nname: Müller # ±\n{START}".replace("\n", line_end).encode(encoding)
    )
    assert load_config(path)[0].name == "Müller"


def test_another_encoding_is_named(tmp_path):
    (path := tmp_path / "b.yaml").write_bytes(f"{START}name: Müller\n".encode("cp1252"))
    with pytest.raises(toolkit.InputError, match=r"b.yaml:3: .*Save it as UTF-8"):
        load_config(path)


def test_anchors_and_merges(project):
    text = "datasets: [iris]\nclassifiers:\n- &a {use: svm, name: a, params: {C: 2}}\n- {<<: *a, name: b}"
    second = load_config(project.write("b.yaml", text))[0].classifiers[1]
    assert (second.use, second.name, second.params) == ("svm", "b", {"C": 2})


scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
keys = st.text("abcxyz", min_size=1)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=8))
def test_any_plain_value_is_read_back(tmp_path_factory, value):
    class Quoting(yaml.SafeDumper):
        pass

    Quoting.add_representer(
        str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, '"')
    )
    (path := tmp_path_factory.getbasetemp() / "value.yaml").write_text(
        yaml.dump({"a": value}, Dumper=Quoting)
    )
    assert repr(read_document(path).content) == repr(yaml.safe_load(path.read_text()))


@pytest.mark.parametrize(
    ("axis", "values"),
    [
        ({"pow2": [-2, 1]}, [0.25, 0.5, 1.0, 2.0]),
        ({"pow2": [1, 5, 2]}, [2, 8, 32]),
        ({"pow10": [-9, 9, 3]}, [1e-9, 1e-6, 1e-3, 1.0, 1e3, 1e6, 1e9]),
        ({"range": [30, 100, 30]}, [30, 60, 90]),
        ({"range": [0.1, 0.3, 0.1]}, [0.1, 0.2, 0.3]),
    ],
)
def test_series_include_their_ends_and_keep_counts_whole(axis, values):
    assert repr(expand_axis(axis)) == repr(values)


def classifier(entry):
    return f"datasets: [iris]\nclassifiers:\n  - nn\n  - {entry}\n"


BOMB = "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}' if n else 'x'] * 9)}]\n" for n in range(12))
MERGE_BOMB = "a0: &a0 {}\n" + "".join(
    f"a{n}: &a{n} {{<<: [{', '.join([f'*a{n - 1}'] * 9)}]}}\n" for n in range(1, 12)
)
MLP = "sklearn.neural_network:MLPClassifier"


@pytest.mark.parametrize(
    ("config", "line", "fix"),
    [
        (START + "seed: 1\nseed: 2", 4, "already set on line 3"),
        ("datasets: [iris]\nclasifiers: [nn]", 2, "Did you mean 'classifiers'?"),
        ("datasets: [iris]", 1, "`classifiers:` is missing"),
        ("datasets: [iris]\nclassifiers: []", 2, "at least one entry"),
        ("datasets: [irs]\nclassifiers: [nn]", 1, "Did you mean 'iris'?"),
        ("datasets:\n- iris\n- {path: a.csv, targt: y}\nclassifiers: [nn]", 3, "Did you mean 'target'?"),
        ("datasets:\n- iris\n- absent.csv\nclassifiers: [nn]", 3, "absent.csv"),
        ("datasets:\n\t- iris", 2, "spaces, not tabs"),
        ("datasets: [iris\nclassifiers: [nn]", 2, "not valid YAML"),
        ("- iris", 1, "keys and values"),
        ("# nothing", 1, "empty"),
        (classifier("svn"), 4, "Did you mean 'svm'?"),
        (classifier("nn"), 4, "`name:`"),
        (classifier(f"{{use: '{MLP}', params: {{hidden_layer_sizes: (8, 8)}}}}"), 4, "[8, 8]"),
        (classifier(f"use: {MLP}\n    params:\n      hidden_layer_sizes: (8, 8)"), 6, "[8, 8]"),
        (classifier("use: svm\n    params:\n      gama: 1"), 6, "Did you mean 'gamma'?"),
        (classifier("use: svm\n    grid:\n      gamma: [1]\n      C: [1, -1]"), 7, "'C' parameter"),
        (classifier("{use: svm, params: {shrinking: no}}"), 4, "true or false"),
        (classifier("{use: svm, params: {C: 2^-3}}"), 4, "plain number"),
        (classifier("{use: svm, params: {class_weight: None}}"), 4, "null"),
        (classifier("{use: svm, params: {C: 1}, grid: {C: [1, 2]}}"), 4, "both"),
        (classifier("{use: svm, grid: {C: 1}}"), 4, "`params`"),
        (classifier("{use: svm, grid: {C: {pow3: [1, 2]}}}"), 4, "Did you mean"),
        (classifier("{use: svm, grid: {C: {range: [1, 1e12]}}}"), 4, "limit is 100,000"),
        (
            classifier("{use: svm, grid: {C: {range: [1, 999]}, gamma: {range: [1, 999]}}}"),
            4,
            "limit is 100,000",
        ),
        (classifier("{use: svm, semi_supervised: true}"), 4, "is supervised"),
        (classifier("sklearn.svm.SVC"), 4, "'sklearn.svm:SVC'"),
        (classifier("sklearn.svm:SVCC"), 4, "Did you mean 'SVC'?"),
        (classifier("sklearn.svm:SVR"), 4, "regressor"),
        (classifier("sklearn.cluster:KMeans"), 4, "clusterer"),
        (classifier("~no-such-user/model.py:Model"), 4, "no file"),
        ("name:\xa0x\n" + START, 2, "no-break space"),
        (START + "preprocess: none", 3, "`preprocess: []`"),
        (classifier("sklearn.preprocessing:StandardScaler"), 4, "has no predict"),
        (classifier("absent.py:Model"), 4, "no file"),
        (START + "protocol: {kind: kfold, fold: 3}", 3, "Did you mean 'folds'?"),
        (START + "protocol: {folds:3}", 3, "space after the colon"),
        (START + "protocol:\n  kind: k-fold", 4, "Did you mean 'kfold'?"),
        (START + "protocol:\n  kind: holdout\n  test: 30%", 5, "0.3"),
        (START + "protocol:\n  folds: 1", 4, "2"),
        (START + "protocol: {repeats: 1000000}", 3, "limit is 2,000,000"),
        (START + "protocol: {folds: 51}", 1, "fewer `folds`"),
        (
            START + "protocol: {kind: semi_supervised, labeled: [30]}",
            1,
            "class 'setosa' has 25 training rows",
        ),
        (START + "preprocess: [pca]", 3, "{pca: VALUE}"),
        (START + "preprocess: [{use: minmax, params: {1: 2}}]", 3, "no parameter '1'"),
        (START + "protocol: {kind: semi_supervised, labeled: a}", 3, "a count such as 20"),
        (
            classifier("{use: 'sklearn.ensemble:BaggingClassifier', grid: {estimator__C: [1]}}"),
            4,
            "is not set",
        ),
        (
            classifier("{use: 'sklearn.ensemble:BaggingClassifier', params: {estimator: {use: null}}}"),
            4,
            "a name",
        ),
        (START + "preprocess: [standardise]", 3, "Did you mean 'standardize'?"),
        (START + "preprocess: [{pca: 5}]", 1, "at most 4"),
        (START + "metrics:\n- accuracy\n- acuracy", 5, "Did you mean 'accuracy'?"),
        (START + "metrics: [f1]", 1, "`positive:`"),
        (START + "significance: {reference: NN}", 3, "Did you mean 'nn'?"),
        (START + "significance: {test: mcnemar}", 3, "single test set"),
        (START + "name: !!python/object/apply:os.getcwd []", 3, "not supported"),
        (START + "name: &a [*a]", 3, "at most"),
    ],
)
def test_a_mistake_gets_its_line_and_a_fix(project, config, line, fix):
    message = project.refusal(config)
    assert message.startswith(f"benchmark.yaml:{line}: ")
    assert fix in message


@pytest.mark.parametrize("config", [BOMB, MERGE_BOMB, "a: " + "[" * 5000, "#" * 2_000_000], ids=range(4))
def test_oversized_yaml_is_refused(project, config):
    assert "at most" in project.refusal(config)


def test_a_missing_import_in_the_last_classifier_stops_everything(project):
    project.model(top="import not_installed_anywhere")
    message = project.refusal(
        "datasets: [iris]\nclassifiers:\n- nn\n- svm\n- crc\n- lstsvm\n- model.py:Model"
    )
    assert message.startswith("benchmark.yaml:7: ")
    assert "not_installed_anywhere" in message
    assert "model.py, line 3" in message


def test_all_mistakes_are_shown_at_once(project):
    assert len(project.refusal("datasets: [irs]\nclassifiers: [mn, svn]\nmetrics: [acc]").splitlines()) == 4


def test_a_metric_that_a_classifier_cannot_give_is_refused(project):
    project.model()
    assert "decision_function" in project.refusal(
        "datasets: [iris]\nclassifiers: [model.py:Model]\nmetrics: [roc_auc]"
    )


def test_a_dict_takes_arrays_and_objects():
    entry = {
        "use": "svm",
        "params": {"kernel": np.dot},
        "grid": {"C": np.logspace(0, 1, 2), "degree": range(2, 4)},
    }
    config, document = load_config({"datasets": ("iris",), "classifiers": [entry]})
    assert config.classifiers[0].grid == [{"C": [1.0, 10.0], "degree": [2, 3]}]
    assert config.classifiers[0].params == {"kernel": np.dot}
    assert "kernel: dot" in document.text


def test_a_decimal_comma_is_named(project):
    text = "datasets: [iris]\nclassifiers: [{use: svm, params: {class_weight: {1: 0,5}}}]"
    with pytest.raises(toolkit.InputError, match=r"b.yaml:2: .*Write decimals with a point"):
        load_config(project.write("b.yaml", text))
