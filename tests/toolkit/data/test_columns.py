"""The column options, and the checks on labels and features."""

import re

import numpy as np
import pytest

from toolkit import InputError, load_dataset

PATIENTS = "age,ward,who,stage\n30,2,p,0\n41,10,p,1\n52,2,q,2\n63,7,r,0\n"


def rows(header, line, count=30):
    return "\n".join([header, *(line(row) for row in range(count))])


def test_words_that_other_readers_take_for_gaps(load_csv):
    dataset = load_csv("age,region,class\n1.5,NA,yes\n?,EU,no\n2.5,NA,None\n")
    assert dataset.classes == ("None", "no", "yes")
    assert dataset.categorical == (1,)
    np.testing.assert_array_equal(dataset.X, [[1.5, 1], [np.nan, 0], [2.5, 1]])


@pytest.mark.parametrize("target", ["stage", 3, -1, "-1"])
def test_roles(load_csv, target):
    dataset = load_csv(PATIENTS, target=target, categorical=["ward"], groups="who", positive=2.0)
    assert dataset.feature_names == ("age", "ward")
    assert dataset.X.tolist() == [[30, 0], [41, 2], [52, 0], [63, 1]]
    assert (dataset.y.tolist(), dataset.groups.tolist(), dataset.positive) == ([0, 1, 2, 0], [0, 0, 1, 2], 2)


def test_choosing_and_merging_classes(load_csv):
    chosen = load_csv(PATIENTS, target="stage", classes=["2", 0])
    assert (chosen.classes, chosen.X[:, 0].tolist()) == (("0", "2"), [30, 52, 63])
    assert "Left out 1 rows" in chosen.notes[0]
    merged = load_csv(PATIENTS, target="stage", classes={"well": 0, "sick": [1, 2]}, positive="sick")
    assert (merged.classes, merged.y.tolist(), merged.positive) == (("sick", "well"), [1, 0, 0, 1], 0)


def test_labels_sort_as_numbers_and_match_any_yaml_type(load_csv):
    assert load_csv("a,y\n1,10\n2,+2\n3,2.0\n4,-1\n").classes == ("-1", "2", "10")
    assert load_csv("a,y\n1,TRUE\n2,FALSE\n", positive=True).positive == 1


@pytest.mark.parametrize(
    ("options", "message", "key"),
    [
        ({"target": "stge"}, "Did you mean 'stage'", ("target",)),
        ({"target": 4}, "from 0 to 3", ("target",)),
        ({"target": 3, "drop": ["age", "wards"]}, "Did you mean 'ward'", ("drop", 1)),
        ({"target": 3, "drop": ["stage"]}, "cannot be dropped", ("drop", 0)),
        ({"target": 3, "drop": [0, 1, 2]}, "No feature is left", ("path",)),
        ({"target": 3, "groups": -1}, "cannot be the groups", ("groups",)),
        ({"target": 3, "classes": [0, 5]}, "no class '5'", ("classes", 1)),
        ({"target": 3, "classes": [0]}, "two classes or more", ("classes",)),
        ({"target": 3, "classes": {"a": [0, 1], "b": [1]}}, "in both", ("classes", "b")),
        ({"target": 3, "positive": "yes"}, "no class 'yes'", ("positive",)),
        ({"target": 3, "sheet": 1}, "does not apply to the csv format", ("sheet",)),
        ({"format": "cvs"}, "no reader named 'cvs'", ("format",)),
        ({"targt": 3}, "Did you mean 'target'", ("targt",)),
        ({"skip": -1}, "`skip` cannot be -1", ("skip",)),
    ],
)
def test_bad_options_name_their_key(load_csv, options, message, key):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        load_csv(PATIENTS, **options)
    assert caught.value.key == key


@pytest.mark.parametrize(
    ("text", "message", "settled_by"),
    [
        ("a,1.5,0\nb,2.5,1\na,3.5,1\nb,0.5,0\n", "`target: 0`, `target: 2`", {"target": 0}),
        ("a,Class,Y\n1,0,1\n2,1,0\n", "`target: Class`, `target: Y`", {"target": "Y"}),
        ("a,y\n1,p\n\n2,q\noops,p\n3,q\n", "line 5 has 'oops'", {"missing": ["oops"]}),
        ("doors,y\n2,p\n4,q\n5more,p\n", "`categorical: [doors]`", {"categorical": ["doors"]}),
        ("a,b,y\n5%,1,p\n7%,2,q\n5%,3,q\n", "line 2 has '5%'", {"drop": ["a"]}),
        ("a,y\n-,p\n-,q\n-,p\n3,q\n", '`missing: ["-"]`', {"missing": ["-"]}),
        ("a,y\nnone,p\nnone,q\n1.5,p\n", "line 2 has 'none'", {"missing": ["none"]}),
        ("a,b,y\n1.5 kg,1,p\n2 kg,2,q\n2 kg,1,p\n", "plain numbers", {"categorical": ["a"]}),
        ("a,y\nred,p\n#REF!,q\nred,p\n", "'#REF!' in line 3", {"missing": ["#REF!"]}),
        ("at,b,y\n9:30,1,p\n9:30,2,q\n", "dates or times", {"drop": ["at"]}),
        ("day,b,y\n2024-01-05,1,p\n2024-01-05,2,q\n", "holds dates", {"drop": ["day"]}),
        ("a,y\n1,p\n2,\n3,q\n4,?\n", "2 of 4 rows, first in line 3", {"drop_unlabeled": True}),
        ("a,y\n1,p\n-inf,q\n", "'a' is infinite in line 3", {"missing": ["inf", "-inf"]}),
        (rows("who,a,y", lambda n: f"P{n},{n % 3},{n % 2}"), "`drop: [who]`", {"drop": ["who"]}),
        (rows("a,y", lambda n: f"{n % 3},{n / 7}"), "looks continuous", {"categorical": ["y"]}),
        (rows("a,y", lambda n: f"{n % 3},P{n}"), "looks like an id", {"categorical": ["y"]}),
    ],
)
def test_doubtful_data_stop_until_the_suggested_key_settles_it(load_csv, text, message, settled_by):
    with pytest.raises(InputError, match=re.escape(message)):
        load_csv(text)
    assert len(load_csv(text, **settled_by).classes) >= 2


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (rows("serial,y", lambda n: f"{1000 + 7 * n},{n % 2}"), "`drop: [serial]`"),
        (",a,y\n0,1,p\n1,1,q\n", "`drop: [0]`"),
        ("patient_id,a,y\n4,1,p\n4,1,q\n", "`drop: [patient_id]`"),
        ("a,y\n1,Yes\n2,yes\n3,no\n", "`classes: {Yes: [Yes, yes], ...}`"),
        ("a,y\n1,\uff50\n2,p\n3,q\n", "are different classes"),
        ("a,y\n1,p\n2,NA\n3,q\n", "`missing: [NA]`"),
        ("a,y\nMale,p\nmale,q\nMale,q\n", "Male and male are different categories"),
        ("a,b,y\n1,,p\n2,?,q\n", "`drop: [b]`"),
    ],
)
def test_notes(load_csv, text, note):
    (found,) = load_csv(text).notes
    assert note in found


def test_names_with_digits_are_categories(load_csv):
    dataset = load_csv("deck,age,y\n1st,10-19,p\n2nd,20-29,q\n1st,10-19,q\n")
    assert (dataset.categorical, dataset.notes) == ((0, 1), ())


def test_a_number_in_missing_spares_the_labels(load_csv):
    dataset = load_csv("a,b,y\n0,1,0\n2,-999,1\n", missing=[0, -999])
    np.testing.assert_array_equal(dataset.X, [[np.nan, 1], [2, np.nan]])
    assert dataset.classes == ("0", "1")


def test_long_ids_stay_distinct_groups(load_csv):
    text = "who,a,y\n90071992547409921,1,p\n90071992547409922,2,q\n90071992547409921,3,q\n"
    assert load_csv(text, groups="who").groups.tolist() == [0, 1, 0]
    with pytest.raises(InputError, match=r"needs a group.*line 5"):
        load_csv(text + ",4,p\n", groups="who")


def test_a_number_that_is_one_name_and_another_position(load_csv):
    text = "1,2,y\n0,5,7\n1,5,8\n"
    with pytest.raises(InputError, match="both the name"):
        load_csv(text, drop=[1])
    assert load_csv(text, drop=["1"]).feature_names == ("2",)


def test_a_test_file_shares_codes_and_is_matched_by_name(load_csv):
    dataset = load_csv("a,c,y\n1,red,p\n2,red,q\n", test="y;c;a\nq;blue;3,5\nr;red;?\n")
    np.testing.assert_array_equal(dataset.X, [[1, 1], [2, 1], [3.5, 0], [np.nan, 1]])
    assert (dataset.y.tolist(), dataset.is_test.tolist()) == ([0, 1, 1, 2], [False, False, True, True])
    assert "only in the test file: 'r'" in dataset.notes[0]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("b,y\n1,p\n", "Not in both: 'a', 'b'"),
        ("4,5,6\n7,7,7\n", "3 columns"),
        ("a,y\n1,p.\n2,q.\n", "No label of the test file"),
        ("a,y\n1,p\nx,q\n3,p\n", r"line 3 of .*test\.csv"),
    ],
)
def test_a_test_file_that_does_not_fit(load_csv, test, message):
    with pytest.raises(InputError, match=message):
        load_csv("a,y\n1,p\n2,q\n", test=test)


def test_column_options_on_a_registered_dataset():
    dataset = load_dataset("iris", drop=["sepal width (cm)", -1], classes=["virginica", "setosa"])
    assert (dataset.X.shape, dataset.X[0].tolist()) == ((100, 2), [5.1, 1.4])
    for options in ({"sep": ";"}, {"format": "csv"}, {"target": 0}, {"params": {"size": 3}}):
        with pytest.raises(InputError) as caught:
            load_dataset("iris", **options)
        assert caught.value.key[0] in options
