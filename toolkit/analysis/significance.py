"""What a significance test is, and what it is given. The tests themselves are plugins."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from toolkit.analysis.measuring import Measurement
from toolkit.config.model import Significance
from toolkit.metrics.scoring import Prediction
from toolkit.stats.family import Comparisons, Criterion
from toolkit.stats.splits import split_error, studentized_test
from toolkit.stats.ties import TOLERANCE, snap_to_zero
from toolkit.stats.variances import crossed_error
from toolkit.study import MetricInfo


@dataclass(frozen=True)
class Design:
    """How the scores of one metric on one dataset came about. A test decides from this whether it applies.

    Attributes
    ----------
    metric : MetricInfo
        Its `name`, `higher_is_better`, `needs` and `counts_answers` are those of its `MetricSpec`.
    n_splits : int
        The splits that the scores come from. Identical splits count once.
    test_to_train : float
        Test rows over training rows, unlabelled ones included.
    trained_share : float
        The labelled training rows of a split, as a share of the dataset.
    pooled : bool
        The metric was computed on pooled predictions, so there is no score for each split.
    retested : bool
        Some row is tested in more than one split.
    grouped : bool
        The rows come in groups.
    groups_lost : bool
        They do, but the store is from a release that did not record them.

    Examples
    --------
    >>> def obstacle(self, design):
    ...     return "" if design.n_splits >= 10 else "it needs ten splits"
    """

    metric: MetricInfo
    n_splits: int
    test_to_train: float
    trained_share: float
    pooled: bool = False
    retested: bool = False
    grouped: bool = False
    groups_lost: bool = False


@dataclass(frozen=True, eq=False)
class Evidence:
    """The pairs of classifiers to compare on one dataset. Each array has an entry, or a row, for each pair.

    NaN stands for a pair in which a classifier has no score.

    Attributes
    ----------
    design : Design
    settings : Significance
        The `significance` section of the config, with `alpha`, `correction` and `rope`.
    a, b : ndarray of int
        The positions of each pair's classifiers.
    predictions : callable
        `predictions(position)` gives that classifier's `y_true` and `y_pred`, in a list with an entry for
        each split.

    Examples
    --------
    The corrected t-test is this one method:

    >>> def compare(self, evidence):
    ...     return evidence.student(*evidence.split_error(evidence.design.test_to_train))
    """

    design: Design
    settings: Significance
    a: np.ndarray
    b: np.ndarray
    predictions: Callable[[int], list[Prediction]]
    _measured: Measurement

    @property
    def differences(self) -> np.ndarray:
        """The score of a less that of b, with a column for each split, or for each pool if `design.pooled`."""
        return snap_to_zero(self._measured.values[self.a] - self._measured.values[self.b])

    @property
    def difference(self) -> np.ndarray:
        """The mean of `differences`."""
        return snap_to_zero(self.differences.mean(axis=1))

    @property
    def criterion(self) -> Criterion:
        """Has `alpha`, and `adjust(p)`, which corrects the p-values of the pairs as the config asks."""
        return criterion_of(self.settings)

    def split_error(self, test_to_train: float) -> tuple[np.ndarray, float]:
        """sqrt((1/J + test_to_train) s^2) over the J splits, and its degrees of freedom."""
        return split_error(self.differences, test_to_train), self.design.n_splits - 1

    def crossed_error(self) -> tuple[np.ndarray, np.ndarray]:
        """The standard error from the luck of both the rows and the splits, and its degrees of freedom."""
        return _crossed_error(self.differences, (self.a, self.b), self._measured, self.design)

    def bootstrap_error(self) -> tuple[np.ndarray, float]:
        """The standard error from resampling the test rows or their groups, and its degrees of freedom.

        It is there for pooled scores, and for a single split if the test sets `resamples`.
        """
        return _bootstrap_error((self.a, self.b), self._measured, self.design)

    def student(self, error: np.ndarray, df: float | np.ndarray) -> Comparisons:
        """The two-sided test, with intervals, that refers `difference / error` to Student's t."""
        error = snap_to_zero(error)
        outcome = studentized_test(self.difference, error, df, self.criterion)
        # Two classifiers that agree on these rows may still differ on others, by an amount that no row shows.
        low, high = (np.where(error > 0, end, np.nan) for end in (outcome.low, outcome.high))
        return replace(outcome, low=low, high=high)


def criterion_of(settings: Significance) -> Criterion:
    return Criterion(settings.alpha, holm=settings.correction == "holm")


def own_margins(measured: Measurement, design: Design, alpha: float) -> np.ndarray:
    """Half the width of the interval of each classifier's own mean. NaN where its rows show no variance."""
    df: float | np.ndarray
    own = np.diag_indices(len(measured.values))
    if design.pooled:
        error, df = _bootstrap_error(own, measured, design)
    elif design.n_splits == 1:
        error, df = np.sqrt(measured.row_variance[own]), measured.row_df
    elif design.groups_lost:
        error, df = split_error(measured.values, design.test_to_train), design.n_splits - 1
    else:
        error, df = _crossed_error(measured.values, own, measured, design)
    return np.where(error > TOLERANCE, stdtrit(df, 1 - alpha / 2) * error, np.nan)


def _crossed_error(
    values: np.ndarray, entries: tuple[np.ndarray, ...], measured: Measurement, design: Design
) -> tuple[np.ndarray, np.ndarray]:
    variances = measured.row_variance[entries], measured.split_row_variance[entries]
    return crossed_error(values, *variances, measured.row_df, design.trained_share)


def _bootstrap_error(
    entries: tuple[np.ndarray, ...], measured: Measurement, design: Design
) -> tuple[np.ndarray, float]:
    variance, n = measured.bootstrap_variance[entries], measured.n_units
    by_group = design.grouped and not design.groups_lost
    if by_group:
        # Groups may be few, and the bootstrap understates the variance of a small sample.
        variance = variance * n / max(n - 1, 1)
    if design.pooled:
        # Pooled rows also trained the models, which doubles the variance as it does for the crossed t-test.
        variance = variance * 2
    return np.sqrt(variance), measured.row_df if by_group or design.pooled else np.inf


class SignificanceTest:
    """The base of a test between classifiers on one dataset. Register a subclass with a `TestSpec`.

    A test on the splits' scores need only set `title` and define `p_value`. Any other overrides `obstacle`
    and `compare`.

    Attributes
    ----------
    title : str
        Its name in a sentence, such as "sign test". By default, the name in its spec.
    note : str
        A few words for the `note` column of significance.csv, beside each of its results.
    resamples : bool, default=False
        It calls `Evidence.bootstrap_error` on a single split, so that must be computed.

    Examples
    --------
    >>> from scipy.stats import binomtest
    >>> class Sign(SignificanceTest):
    ...     title = "sign test"
    ...
    ...     def p_value(self, differences):
    ...         return binomtest(int((differences > 0).sum()), int((differences != 0).sum())).pvalue
    """

    title = ""
    note = ""
    resamples = False

    def obstacle(self, design: Design) -> str:
        """Why the test does not apply, to follow "because"; or "" if it does."""
        if design.pooled:
            return "it needs a score for each split, and the predictions are pooled"
        return "" if design.n_splits > 1 else "it needs several splits"

    def is_default(self, design: Design) -> bool:
        """True if it is used when the config names no test. Only the built-in tests are asked."""
        return False

    def method(self, design: Design) -> str:
        """Completes "we compared the classifiers by ..." in the methods paragraph."""
        return f"the {self.title}"

    def rule(self, settings: Significance) -> str:
        """How a pair is called significant, to follow `method`."""
        correction = "Holm's correction" if settings.correction == "holm" else "no correction"
        return f"at alpha = {settings.alpha:g} with {correction} for multiple comparisons"

    def caveats(self, design: Design) -> list[str]:
        """Sentences that a reader of the report must be told."""
        return []

    def p_value(self, differences: np.ndarray) -> float:
        """The two-sided p-value of one pair, from its difference on each split. These are not all zero."""
        raise NotImplementedError("define p_value or compare")

    def compare(self, evidence: Evidence) -> Comparisons:
        """Test every pair. By default this calls `p_value` and corrects the results."""
        p = np.full(len(evidence.a), np.nan)
        for pair, differences in enumerate(evidence.differences):
            if not np.isnan(differences).any():
                p[pair] = self.p_value(differences) if differences.any() else 1
        adjusted, absent = evidence.criterion.adjust(p), np.full(len(p), np.nan)
        significant = adjusted <= evidence.criterion.alpha
        return Comparisons(evidence.difference, absent, absent, absent, p, adjusted, significant, absent)
