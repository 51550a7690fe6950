"""What the report says is true of what was run."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest

from toolkit.report.files import render_files
from toolkit.report.model import build_report
from toolkit.report.parameters import describe_grid
from toolkit.report.provenance import provenance_tables
from toolkit.report.rank_analysis import RankAnalysis
from toolkit.stats.family import Criterion
from toolkit.stats.ranks import rank_classifiers
from toolkit.study import ProtocolInfo


def with_study(results, **changes):
    return replace(results, study=replace(results.study, **changes))


def analyse(scores):
    scores = np.array(scores, float)
    names = tuple("ABCDEFGHI"[: scores.shape[1]])
    return RankAnalysis("accuracy", names, rank_classifiers(scores, True, Criterion()))


def test_equal_classifiers_are_rarely_said_to_differ_on_three_datasets():
    analyses = [analyse(table) for table in product(permutations(range(3)), repeat=3)]
    assert np.mean([each.ranking.iman_davenport.p <= 0.05 for each in analyses]) == pytest.approx(7 / 36)
    assert np.mean(["The ranks differ" in each.findings() for each in analyses]) == pytest.approx(1 / 36)


def test_ranks_that_clearly_differ_are_said_to():
    assert "The ranks differ (Iman" in analyse([[3, 2, 1]] * 9 + [[2, 3, 1]]).findings()


def test_the_limit_names_the_correction_where_that_is_the_cause():
    # 36 pairs, and a least p of 2 / 2^8.
    assert "below 0.00781, or 0.281 after Holm's" in analyse([range(9)] * 8).limit


@pytest.mark.parametrize(
    ("protocol", "plain", "grouped", "fixed"),
    [
        (
            ProtocolInfo("kfold", 1, folds=5),
            "stratified 5-fold cross-validation",
            "stratified 5-fold cross-validation that keeps each group of rows in one fold",
            "a fixed test set",
        ),
        (
            ProtocolInfo("holdout", 5, test=0.3),
            "5 stratified random splits holding out 30% of the rows for testing",
            "5 random splits holding out 30% of the groups for testing",
            "a fixed test set",
        ),
        (
            ProtocolInfo("semi_supervised", 5, test=0.5, labeled=(2,)),
            "5 random splits holding out 50% of the rows of each class for testing",
            "5 random splits holding out 50% of the groups for testing",
            "a fixed test set, with 5 random draws of the labelled rows",
        ),
    ],
)
def test_each_dataset_gets_the_design_that_split_it(make_results, protocol, plain, grouped, fixed):
    results = make_results(datasets="xyz")
    (x, y, z), (*tasks, last) = results.study.datasets, results.study.tasks
    datasets, tasks = (x, replace(y, grouped=True), z), (*tasks, replace(last, fixed_test=True))
    methods = build_report(with_study(results, protocol=protocol, datasets=datasets, tasks=tasks)).methods
    for name, design in zip("xyz", (plain, grouped, fixed), strict=True):
        assert f"Scores on {name} come from {design}." in methods


def test_the_methods_own_up_to_preprocessing_on_unlabelled_rows(make_results):
    assert "unlabelled ones included" in build_report(make_results(partitions=("2",))).methods
    assert "labelled" not in build_report(make_results()).methods


def test_the_methods_name_what_the_ranks_left_out(make_results):
    results = make_results("abc", "xyz", status={("y", "a", 3): "error"})
    assert "the ranks leave out dataset y" in build_report(results).methods


@pytest.mark.parametrize(
    ("grid", "text"),
    [
        ([0.001, 0.01, 0.1, 1, 10], "5 log-spaced values from 0.001 to 10"),
        ([0.5, 0.4, 0.3, 0.2, 0.1], "5 evenly spaced values from 0.1 to 0.5"),
        ([0, 1, 2, 5, 10], "{0, 1, 2, 5, 10}"),
    ],
)
def test_a_grid_can_be_rebuilt_from_its_description(grid, text):
    assert describe_grid(grid) == text


def test_a_classifier_tuned_on_some_data_is_not_called_untuned_on_all(make_results):
    results = make_results(datasets="xy")
    x, y = results.study.tasks
    svm, nn = y.contestants
    y = replace(y, contestants=(replace(svm, grid={}, params={"C": 3}), nn))
    results = with_study(results, tasks=(x, y))
    legend = dict(build_report(results).score_tables[0].legend)
    assert legend["†"] == "not tuned (on some of the data only: svm on y)"
    assert provenance_tables(results)[1].rows[0][2].text == '{"C": 3} on y'


def test_notes_reach_the_page_each_told_once(make_results):
    results = make_results(datasets="xy")
    datasets = tuple(replace(data, notes=("Left out 2 rows: no label.",)) for data in results.study.datasets)
    notes = ("x (labeled: 1): too few labels.", "y (labeled: 1): too few labels.", "Something else.")
    report = build_report(with_study(results, datasets=datasets, notes=notes))
    told = (
        "x and y: Left out 2 rows: no label.",
        "x (labeled: 1) and y (labeled: 1): too few labels.",
        "Something else.",
    )
    assert report.caveats[-3:] == told
    files = dict(render_files(report))
    assert all(note.encode() in files[name] for note in told for name in ("report.html", "report.md"))


def test_the_page_says_why_it_has_no_confusion_matrices(make_results):
    results = make_results(splits=1)
    for confusion, said in ((results.confusion, False), ({}, True)):
        page = dict(render_files(build_report(replace(results, confusion=confusion))))["report.html"]
        assert (b"too many classes" in page) == said


def test_repeated_and_sparse_data_are_mentioned(make_results):
    results = make_results(datasets=("a", "b"))
    assert not any("same data" in caveat for caveat in build_report(results).caveats)
    first, second = results.study.datasets
    report = build_report(
        with_study(results, datasets=(first, replace(second, sha256=first.sha256, sparse=True)))
    )
    assert any(caveat.startswith("a and b hold the same data") for caveat in report.caveats)
    assert "The sparse features of b were scaled without shifting." in report.methods


def test_no_gap_of_over_100_points_is_offered(make_results):
    report = build_report(make_results(splits=2, accuracy={"svm": [0.9, 0.6], "nn": [0.6, 0.8]}))
    assert "no gap could have been called significant" in " ".join(report.conclusion)
