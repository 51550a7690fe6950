import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from toolkit.stats.family import Criterion
from toolkit.stats.rows import bootstrap_test, mcnemar_test, resample_scores

ALONE = Criterion(holm=False)


def test_mcnemar_is_statsmodels():
    only_a, only_b = np.array([(0, 0), (0, 6), (5, 5), (12, 3), (400, 460)]).T
    outcome = mcnemar_test(only_a, only_b, 1000, ALONE)
    oracles = [mcnemar([[0, a], [b, 0]], exact=True) for a, b in zip(only_a, only_b, strict=True)]
    np.testing.assert_allclose(outcome.p, [oracle.pvalue for oracle in oracles])
    np.testing.assert_allclose(outcome.statistic, [oracle.statistic for oracle in oracles])


def test_mcnemars_interval_covers_the_true_difference():
    only_a, only_b, _ = np.random.default_rng(0).multinomial(100, [0.12, 0.05, 0.83], 4000).T
    outcome = mcnemar_test(only_a, only_b, 100, ALONE)
    assert 0.94 < np.mean((outcome.low < 0.07) & (outcome.high > 0.07)) < 0.98


def test_mcnemars_detectable_difference():
    outcome = mcnemar_test(np.array([11, 1, np.nan]), np.array([9, 0, np.nan]), 100, ALONE)
    assert stats.binomtest(15, 20).pvalue < 0.05 < stats.binomtest(14, 20).pvalue
    assert stats.binomtest(6, 6).pvalue < 0.05 < stats.binomtest(5, 5).pvalue
    np.testing.assert_allclose(outcome.detectable, [0.10, 0.06, np.nan])
    assert outcome.tested.tolist() == [True, True, False]


def test_the_bootstrap_of_a_mean_matches_its_known_error():
    generator = np.random.default_rng(0)
    a = generator.normal(size=400)
    b = a + generator.normal(0.01, 0.1, 400)
    first, second = (resample_scores(lambda rows, x=x: x[rows].mean(), 400, seed=1) for x in (a, b))
    outcome = bootstrap_test(np.array([a.mean() - b.mean()]), (first - second)[None], ALONE)
    assert outcome.statistic[0] == pytest.approx(stats.ttest_rel(a, b).statistic, rel=0.07)
    assert outcome.p[0] == pytest.approx(2 * stats.norm.sf(abs(outcome.statistic[0])))


def test_the_bootstrap_of_identical_and_mostly_undefined_scores():
    resampled = np.array([[0, 0, 0, 0, 0], [0.1, 0.2, np.nan, np.nan, np.nan]])
    np.testing.assert_array_equal(bootstrap_test(np.array([0, 0.1]), resampled, ALONE).p, [1, np.nan])
