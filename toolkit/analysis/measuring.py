"""One metric on the predictions of one task: its values, and the variances that the tests need."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from toolkit.analysis.attempt import attempt
from toolkit.analysis.bootstrap import RESAMPLES, is_meaningful, resample_means
from toolkit.analysis.influence import choose_clusters, contributions
from toolkit.analysis.layout import Layout
from toolkit.analysis.model import POOLED, Averaging
from toolkit.metrics.pooling import pool
from toolkit.metrics.scoring import Prediction, Scorer, needs_all_classes, needs_labels, needs_probabilities
from toolkit.stats.variances import pair_variances, resample_variances

LACKS_CLASS = "these test rows lack a class"


@dataclass(frozen=True, eq=False)
class Measurement:
    """All that is computed from a metric's code on one task. Any test can be made from it without that code.

    Each variance is a square table. Entry [a, b] is for the difference of two classifiers' means, and
    entry [a, a] for a classifier's own mean. NaN marks what was not computed.
    """

    averaging: Averaging
    n_splits: int
    """How many splits went into `values`."""
    folds: np.ndarray
    """Each split's own value, with a row for each classifier."""
    fold_reasons: np.ndarray
    """For each entry of `folds`, why it is NaN although its cell is ok."""
    values: np.ndarray
    """What a mean averages: a column for each split or pool. A classifier that lacks one lacks them all."""
    reasons: np.ndarray
    """Why a classifier whose cells are all ok has no values."""
    n_units: int
    """The number of rows, groups or blocks over which the variances were estimated."""
    row_df: int
    """The degrees of freedom of those variances."""
    row_variance: np.ndarray
    """The variance due to the test rows, if one resample of them served all splits (v_row in the manual)."""
    split_row_variance: np.ndarray
    """The same if each split resampled its rows on its own (v_pair in the manual)."""
    bootstrap_variance: np.ndarray
    perfect: float = math.nan
    """The metric's value for flawless answers."""

    @classmethod
    def absent(cls, ok: np.ndarray, reason: str) -> "Measurement":
        """For a metric that cannot be computed at all. `ok` has a row for each classifier."""
        (k, n_splits), nothing = ok.shape, np.full(ok.shape, np.nan)
        why, square = np.where(ok, reason, "").astype(object), np.full((k, k), np.nan)
        reasons = np.where(ok.all(axis=1), reason, "").astype(object)
        return cls("splits", n_splits, nothing, why, nothing, reasons, 1, 1, square, square, square)

    def select(self, classifiers: Sequence[int]) -> "Measurement":
        kept: dict[str, Any] = {
            name: value[np.ix_(classifiers, classifiers)] if name.endswith("variance") else value[classifiers]
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray)
        }
        return replace(self, **kept)

    def to_json(self) -> str:
        return json.dumps(vars(self), default=np.ndarray.tolist)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Measurement":
        stored = json.loads(text)
        for field in fields(cls):
            if field.type is np.ndarray:
                stored[field.name] = np.array(
                    stored[field.name], object if "reasons" in field.name else float
                )
        return cls(**stored)


class Meter:
    """Builds a `Measurement`: call `add` for each classifier, and then `finish`.

    This way only one classifier's class scores are in memory at a time.
    """

    def __init__(self, scorer: Scorer, layout: Layout, n_classes: int, seed: int, resample: bool) -> None:
        """`resample` asks for the bootstrap on a single split. Pooled scores always get it."""
        self._scorer, self._layout, self._n_classes, self._seed = scorer, layout, n_classes, seed
        self._averaging, self._parts = _choose_parts(scorer, layout, n_classes)
        self._splits = [split for part in self._parts for split in part]
        self._pooled = self._averaging in POOLED
        self._resample = self._pooled or (resample and len(self._splits) == 1)
        self._units = layout.units(self._splits)
        self._clusters = self._units if self._pooled else choose_clusters(scorer, self._units, n_classes)
        self._meaningful = is_meaningful(scorer, np.isin(np.arange(n_classes), layout.classes))
        self._added: list[tuple] = []

    def add(self, cells: Sequence[Prediction | None], messages: Sequence[str]) -> None:
        """The next classifier's cells: None for one that is not ok. A cell's message may say why it has no scores."""
        folds, fold_reasons = zip(*map(self._score_split, range(len(cells)), cells, messages), strict=True)
        values, reason = np.full(len(self._parts), np.nan), ""
        influence, resampled = np.full(len(self._units), np.nan), np.full(RESAMPLES, np.nan)
        if parts := self._join(cells):
            if self._pooled:
                scored = [self._score(part, messages[0]) for part in parts]
            else:
                scored = [(folds[split], fold_reasons[split]) for split in self._splits]
            reason = next((why for _, why in scored if why), "")
            if not reason:
                values = np.array([value for value, _ in scored])
                if not self._pooled:
                    influence = contributions(self._scorer, parts, values, self._clusters, self._n_classes)
                if self._resample:
                    resampled = resample_means(self._scorer, parts, self._units, self._seed)
        self._added.append((folds, fold_reasons, values, reason, influence, resampled))

    def reproduces(self, known: Measurement, classifier: int, cells: Sequence[Prediction | None]) -> bool:
        """True if the metric still gives a classifier the values that it gave before."""
        if known.averaging != self._averaging:
            return False
        if self._pooled and (parts := self._join(cells)):
            now, before = [self._score(part, "")[0] for part in parts], known.values[classifier]
        else:
            now = [self._score_split(split, cell, "")[0] for split, cell in enumerate(cells)]
            before = known.folds[classifier]
        return np.array_equal(now, before, equal_nan=True)

    def _join(self, cells: Sequence[Prediction | None]) -> list[Prediction]:
        """The predictions of each value that is averaged. There are none unless every cell is ok."""
        complete = [cell for cell in cells if cell is not None]
        if len(complete) < len(cells):
            return []
        if self._pooled:
            return [pool([complete[split] for split in part]) for part in self._parts]
        return [complete[split] for split in self._splits]

    def finish(self) -> Measurement:
        folds, fold_reasons, values, reasons, influence, resampled = zip(*self._added, strict=True)
        sizes = [len(self._layout.labels[split]) for split in self._splits]
        n_units = int(self._clusters.max()) + 1
        in_split = np.repeat(np.arange(len(sizes)), sizes) * n_units + self._clusters
        # Most metrics rest on the rarer classes, however many rows the commonest one has.
        informative = (
            n_units if self._scorer.metric.counts_answers else min(n_units, self._layout.n_rarer_rows)
        )
        return Measurement(
            averaging=self._averaging,
            n_splits=len(self._splits),
            folds=np.array(folds),
            fold_reasons=np.array(fold_reasons, object),
            values=np.array(values),
            reasons=np.array(reasons, object),
            n_units=n_units,
            row_df=max(informative - 1, 1),
            row_variance=pair_variances(influence, self._clusters) * n_units / max(n_units - 1, 1),
            split_row_variance=pair_variances(influence, in_split),
            bootstrap_variance=resample_variances(np.array(resampled)),
            perfect=self._score_perfect(),
        )

    def _score_perfect(self) -> float:
        labels = np.concatenate([self._layout.labels[split] for split in self._parts[0]])
        certain = None
        if not needs_labels(self._scorer.metric):
            certain = (labels[:, None] == np.arange(self._n_classes)).astype(float)
        return attempt(self._scorer, Prediction(labels, labels, probabilities=certain))[0]

    def _score_split(self, split: int, cell: Prediction | None, message: str) -> tuple[float, str]:
        if cell is None:
            return math.nan, ""
        if needs_all_classes(self._scorer.metric) and not self._layout.has_all_classes[split]:
            return math.nan, LACKS_CLASS
        return self._score(cell, message)

    def _score(self, prediction: Prediction, message: str) -> tuple[float, str]:
        metric = self._scorer.metric
        if not self._meaningful:
            return math.nan, LACKS_CLASS
        if not needs_labels(metric) and prediction.scores is None:
            wanted = "probabilities" if needs_probabilities(metric) else "class scores"
            return math.nan, message or f"the classifier gives no {wanted}"
        if needs_probabilities(metric) and prediction.probabilities is None:
            return math.nan, message or "the classifier gives no probabilities"
        return attempt(self._scorer, prediction)


def _choose_parts(scorer: Scorer, layout: Layout, n_classes: int) -> tuple[Averaging, list[list[int]]]:
    """The splits that make each of the values that are averaged (Forman and Scholz 2010)."""
    splits = range(len(layout.labels))
    if len(splits) == 1 or scorer.metric.counts_answers:
        return "splits", [[split] for split in splits]
    if needs_labels(scorer.metric):
        if layout.has_all_classes.all() and not layout.always_pooled:
            return "splits", [[split] for split in splits]
    else:
        defined = [[split] for split in splits if _is_defined(scorer, layout, split, n_classes)]
        if len(defined) == len(splits):
            return "splits", defined
        # The scores of two fitted models are on different scales, so they are pooled only as a last resort.
        # Probabilities are all on one scale.
        if defined and not needs_probabilities(scorer.metric):
            return "defined_splits", defined
    if all(map(layout.covers_classes, layout.repeats)):
        return "repeats", layout.repeats
    return "all_splits", [list(splits)]


def _is_defined(scorer: Scorer, layout: Layout, split: int, n_classes: int) -> bool:
    """Try the metric on made-up scores, so that the answer is the same for every classifier."""
    if layout.has_all_classes[split]:
        return True
    labels = layout.labels[split]
    probabilities = np.random.default_rng(0).dirichlet(np.ones(n_classes), len(labels))
    return not attempt(scorer, Prediction(labels, labels, probabilities=probabilities))[1]
