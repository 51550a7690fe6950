"""How often each test finds a difference: between equally good classifiers, and between unequal ones.

Run with `pytest -s` to see the tables in docs/statistics.md.
"""

import numpy as np
import pytest
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedShuffleSplit

from toolkit.stats.family import Criterion
from toolkit.stats.ranks import rank_classifiers
from toolkit.stats.rows import bootstrap_test, mcnemar_test, resample_scores
from toolkit.stats.splits import bayesian_test, t_test

RUNS, ROWS, FEATURES = 1000, 200, 5
Y = np.arange(ROWS) % 2
# The distance between the classes' means in each feature: of a, of its equal, and of a weaker rival.
SHIFTS = (0.8, 0.8, 0.55)
# Every simulated dataset is an experiment of its own, not one of a family.
ALONE = Criterion(alpha=0.05, holm=False)


def holdouts(repeats, test):
    return list(StratifiedShuffleSplit(repeats, test_size=test, random_state=0).split(Y, Y))


def folds(repeats):
    return list(RepeatedStratifiedKFold(n_splits=10, n_repeats=repeats, random_state=0).split(Y, Y))


def few_labels(per_class):
    return [
        (np.r_[train[Y[train] == 0][:per_class], train[Y[train] == 1][:per_class]], test)
        for train, test in holdouts(10, 0.5)
    ]


PROTOCOLS = {
    "10-fold": folds(1),
    "10 x 10-fold": folds(10),
    "10 random 70/30 splits": holdouts(10, 0.3),
    "10 random halves": holdouts(10, 0.5),
    "10 halves, 3 labels a class": few_labels(3),
    "one 70/30 split": holdouts(1, 0.3),
}


def nearest_centroid(X):
    """A function from training and test rows to the predictions on every simulated dataset at once."""

    def predict(train, test):
        zero, one = (X[:, train[Y[train] == label]].mean(axis=1, keepdims=True) for label in (0, 1))
        return ((X[:, test] - (zero + one) / 2) * (one - zero)).sum(axis=2) > 0

    return predict


def nearest_neighbour(X):
    half_norms = (X**2).sum(axis=2)[:, None] / 2

    def predict(train, test):
        closeness = X[:, test] @ X[:, train].transpose(0, 2, 1) - half_norms[:, :, train]
        return Y[train][closeness.argmax(axis=2)]

    return predict


def rejection_rates(right_a, right_b, name):
    """`right_a` and `right_b` say which test rows were right, by dataset, split and row."""
    gains = right_a.astype(float) - right_b
    _, n_splits, n_test = gains.shape
    differences, pooled = gains.mean(axis=2), gains.reshape(RUNS, -1)
    outcomes = {}
    if n_splits > 1:
        overlap = n_test / (ROWS - n_test)
        outcomes["corrected_t"] = t_test(differences, overlap, ALONE)
        outcomes["paired_t"] = t_test(differences, 0, ALONE)
        outcomes["bayesian"] = bayesian_test(differences, overlap, rope=0.01, alpha=0.05)
    else:
        resampled = resample_scores(lambda rows: pooled[:, rows].mean(axis=1), n_test, seed=0)
        outcomes["bootstrap"] = bootstrap_test(differences[:, 0], resampled.T, ALONE)
    if n_splits == 1 or name == "10-fold":
        only_a, only_b = (pooled > 0).sum(axis=1), (pooled < 0).sum(axis=1)
        outcomes["mcnemar"] = mcnemar_test(only_a, only_b, pooled.shape[1], ALONE)
    return {test: outcome.significant.mean() for test, outcome in outcomes.items()}


@pytest.mark.parametrize("learner", [nearest_centroid, nearest_neighbour])
def test_one_dataset(learner):
    generator = np.random.default_rng(0)
    predictors = [
        learner((generator.standard_normal((RUNS, ROWS, FEATURES)) + shift * Y[:, None]).astype(np.float32))
        for shift in SHIFTS
    ]
    print(f"\n{learner.__name__}: false positives / power, in %")
    for name, splits in PROTOCOLS.items():
        a, equal, weaker = (
            np.stack([predict(train, test) == Y[test] for train, test in splits], axis=1)
            for predict in predictors
        )
        false_positives, power = rejection_rates(a, equal, name), rejection_rates(a, weaker, name)
        rates = ", ".join(
            f"{test} {100 * false_positives[test]:.1f} / {100 * power[test]:.1f}" for test in power
        )
        print(f"  {name} (gap {100 * (a.mean() - weaker.mean()):.1f} points): {rates}")

        default = "corrected_t" if len(splits) > 1 else "mcnemar"
        assert abs(a.mean() - equal.mean()) < 0.01
        assert false_positives[default] < 0.15
        assert all(power[test] > false_positives[test] for test in power)
        if name in ("10 x 10-fold", "10 random 70/30 splits", "10 random halves"):
            assert false_positives["paired_t"] > 0.25


@pytest.mark.parametrize("n_datasets", [5, 10, 30])
def test_several_datasets(n_datasets):
    """Five classifiers whose scores vary by 2 points from dataset to dataset; then one gains 2 points."""
    generator = np.random.default_rng(0)
    rates = []
    for gain in (0, 0.02):
        found = []
        for scores in generator.normal(0.8, 0.02, (RUNS, n_datasets, 5)) + gain * np.eye(5)[0]:
            wilcoxon, nemenyi = (
                rank_classifiers(scores, True, Criterion(), test) for test in ("wilcoxon", "nemenyi")
            )
            pairs = [(ranking.beats[0] if gain else ranking.beats).any() for ranking in (wilcoxon, nemenyi)]
            found.append([wilcoxon.friedman.p <= 0.05, wilcoxon.iman_davenport.p <= 0.05, *pairs])
        rates.append(100 * np.mean(found, axis=0))
    tests = ("friedman", "iman_davenport", "wilcoxon", "nemenyi")
    shown = (f"{test} {false:.1f} / {power:.1f}" for test, false, power in zip(tests, *rates, strict=True))
    print(f"\n{n_datasets} datasets: false positives / power, in %: {', '.join(shown)}")

    assert (rates[0] < 7.5).all()
    assert n_datasets < 30 or (rates[1] > 90).all()
