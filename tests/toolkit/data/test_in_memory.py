"""Data from Python objects and import strings, and the way back from codes to the user's values."""

import io
import pickle
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris, make_moons

from toolkit import InputError, load_dataset
from toolkit.data.load import read_source
from toolkit.data.source import DataSource
from toolkit.plugin.registry import Registry

CSV = """id,age,town,ward,smokes,note,sick
1,30,Bern,10,TRUE,"feels well, mostly",no
2,?,Rome,2,FALSE,has a cough,yes
3,-999,,10,TRUE,,no
4,41.5,unknown,7,FALSE,feels well,no
"""
OPTIONS = {
    "target": "sick",
    "drop": ["id"],
    "categorical": ["ward"],
    "text": ["note"],
    "missing": [-999, "unknown"],
}


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "visits": np.array([3, 1, 2, 5], np.int16),
            "size": pd.Categorical(["S", "L", None, "S"], categories=["S", "M", "L"], ordered=True),
            "dose": pd.array([1, None, 3, 4], dtype="Int64"),
            "member": [True, False, True, True],
            "churn": [True, False, False, False],
        },
        index=[9, 7, 8, 3],
    )


def test_a_frame_keeps_its_dtypes_and_is_not_changed(frame):
    before = frame.copy()
    dataset = load_dataset(frame, target="churn")
    features = frame.drop(columns="churn").reset_index(drop=True)
    pd.testing.assert_frame_equal(dataset.to_frame(), features)
    np.testing.assert_array_equal(dataset.X[:, 1:3], [[1, 1], [0, np.nan], [np.nan, 3], [1, 4]])
    assert dataset.levels == {1: ("L", "S"), 3: ("False", "True")}

    saved = pd.read_csv(io.StringIO(frame.to_csv()))
    pd.testing.assert_frame_equal(dataset.schema.to_frame(saved), features)
    np.testing.assert_array_equal(dataset.schema.to_matrix(saved), dataset.X)

    blanked = load_dataset(frame, target="churn", missing=[5, "L"]).to_frame()
    assert blanked.isna().sum().tolist() == [1, 2, 1, 0]
    pd.testing.assert_frame_equal(frame, before)


def test_new_rows_are_never_rounded_to_the_frames_dtype(frame):
    schema = load_dataset(frame, target="churn").schema
    new = schema.to_frame([[1.5, "XL", 2, None]])
    assert (new.visits[0], new["size"].cat.codes[0], new.member.isna()[0]) == (1.5, 3, True)


def test_a_frame_without_its_target_is_refused(frame):
    with pytest.raises(InputError, match="Say which column holds the labels"):
        load_dataset(frame)
    with pytest.raises(InputError, match="no column 'chrun'"):
        load_dataset(frame, target="chrun")


def test_labels_left_in_the_frame_are_no_feature(frame):
    assert "churn" not in load_dataset((frame, frame.churn)).feature_names


@pytest.mark.parametrize("labels", [(1, 2), (-1.0, 1.0), (False, True), ("1", "2"), ("01", "02"), ("a", "b")])
@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.DataFrame, pd.Categorical, "column"])
def test_labels_keep_their_type(labels, form):
    y = [labels[1], labels[0], labels[0]]
    data = pd.DataFrame({"x": [1, 2, 3], "y": y}) if form == "column" else (np.eye(3), form(y))
    dataset = load_dataset(data)
    assert [(label, type(label)) for label in dataset.labels] == [(label, type(label)) for label in labels]
    assert dataset.positive == 1


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        ("+1 -1", "(-1, 1)"),
        ("0.5 2", "(0.5, 2.0)"),
        ("TRUE FALSE", "(False, True)"),
        ("1.1 1.10", "('1.1', '1.10')"),
    ],
)
def test_labels_of_a_file(load_csv, cells, labels):
    dataset = load_csv("a,y\n" + "".join(f"1,{cell}\n" for cell in cells.split()))
    assert (repr(dataset.labels), dataset.positive) == (labels, None)


def test_a_files_features_as_a_frame(load_csv):
    dataset = load_csv(CSV, **OPTIONS)
    expected = pd.DataFrame(
        {
            "age": [30, np.nan, np.nan, 41.5],
            "town": pd.Categorical(["Bern", "Rome", None, None]),
            "ward": pd.Categorical([10, 2, 10, 7]),
            "smokes": pd.Categorical([True, False, True, False]),
            "note": ["feels well, mostly", "has a cough", np.nan, "feels well"],
        }
    )
    pd.testing.assert_frame_equal(dataset.to_frame(), expected)
    assert (dataset.categorical, dataset.text, dataset.frame) == ((1, 2, 3), (4,), None)

    schema = pickle.loads(pickle.dumps(dataset.schema))
    assert b"cough" not in pickle.dumps(schema)
    read = pd.read_csv(io.StringIO(CSV))
    for rows in (read.iloc[:, ::-1], read.to_numpy(), read.iloc[:, 1:-1].to_numpy().tolist(), expected):
        pd.testing.assert_frame_equal(schema.to_frame(rows), expected)
        np.testing.assert_array_equal(schema.to_matrix(rows)[:, :4], dataset.X[:, :4])
        assert schema.texts(rows, 4) == expected.note.fillna("").tolist()


def test_new_rows_that_differ(load_csv):
    schema = load_csv(CSV, **OPTIONS).schema
    new = pd.DataFrame({"age": [1], "town": ["Oslo"], "ward": [3.0], "smokes": [True], "note": ["hi"]})
    assert schema.to_matrix(new)[0, :4].tolist() == [1, 2, 3, 1]
    assert schema.to_frame(new).iloc[0].tolist() == [1, "Oslo", 3, True, "hi"]
    with pytest.raises(InputError, match=r"lack columns .* 'ward'"):
        schema.to_matrix(new.drop(columns="ward"))
    with pytest.raises(InputError, match="'age' must hold numbers, but row 1 has 'old'"):
        schema.to_matrix(new.assign(age="old"))
    with pytest.raises(InputError, match="have 2 columns"):
        schema.to_matrix(np.eye(2))


def test_new_rows_of_sparse_data_stay_sparse():
    X = sparse.csr_matrix(np.diag([1.0, 9, 3, 4]))
    dataset = load_dataset((X, [0, 1, 0, 1]), missing=[9])
    for rows in (X, X.toarray()):
        np.testing.assert_array_equal(dataset.schema.to_matrix(rows).toarray(), dataset.X.toarray())
    assert X[1, 1] == 9


def test_a_loaded_dataset_is_used_as_it_is():
    iris = load_dataset("iris")
    assert load_dataset(iris).X is iris.X
    assert load_dataset(iris, positive="virginica").positive == 2
    with pytest.raises(InputError, match="already loaded"):
        load_dataset(iris, drop=[0])
    assert "data" not in DataSource.model_json_schema()["properties"]


def test_a_function_by_import_string_is_seeded():
    def read(seed, **params):
        source = DataSource(use="sklearn.datasets:make_moons", params={"noise": 0.2, **params})
        return read_source(source, Registry(), Path(), seed=seed).X

    np.testing.assert_array_equal(read(3), make_moons(noise=0.2, random_state=3)[0])
    np.testing.assert_array_equal(read(3, random_state=5), make_moons(noise=0.2, random_state=5)[0])


@pytest.mark.parametrize("as_frame", [False, True])
def test_a_bunch(as_frame):
    dataset, iris = load_dataset("sklearn.datasets:load_iris", params={"as_frame": as_frame}), load_iris()
    np.testing.assert_array_equal(dataset.X, iris.data)
    assert (dataset.feature_names, dataset.labels) == (tuple(iris.feature_names), (0, 1, 2))


def test_a_function_in_a_file(tmp_path):
    (tmp_path / "mine.py").write_text("def load():\n    return [[1], [2]], ['a', 'b']\n")
    source = DataSource(use="mine.py:load")
    assert read_source(source, Registry(), tmp_path).classes == ("a", "b")

    @contextmanager
    def resolve(reference):
        yield lambda: ([[1], [2]], [reference, "z"])

    assert read_source(source, Registry(), tmp_path, resolve).classes == ("mine.py:load", "z")


def test_a_question_mark_is_a_gap_as_in_a_text_file():
    frame = pd.DataFrame(
        {"a": ["1.5", "?", "3", "4"], "town": ["x", "z", "?", "x"], "y": ["p", "q", "p", "?"]}
    )
    with pytest.raises(InputError, match="no label in 'y' for 1 of 4 rows"):
        load_dataset(frame)
    dataset = load_dataset(frame, drop_unlabeled=True)
    np.testing.assert_array_equal(dataset.X, [[1.5, 0], [np.nan, 1], [3, np.nan]])
    np.testing.assert_array_equal(dataset.schema.to_matrix(frame[:3]), dataset.X)


def test_a_function_in_a_file_imports_its_neighbours_as_in_a_run(tmp_path):
    (tmp_path / "rows.py").write_text("ROWS = [[1], [2]]\n")
    (tmp_path / "mine.py").write_text("import rows\ndef load_trial():\n    return rows.ROWS, ['a', 'b']\n")
    assert load_dataset(f"{tmp_path}/mine.py:load_trial").X.tolist() == [[1], [2]]
    with pytest.raises(InputError, match="Did you mean 'load_trial'"):
        load_dataset(f"{tmp_path}/mine.py:load_trail")
