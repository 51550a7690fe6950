"""What the representation classifiers share: validation, `fit`, the decision and `predict_grid`."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_X_y
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from toolkit_classifiers.candidates import Candidates, configure, group_by
from toolkit_classifiers.constraints import NON_NEGATIVE, POSITIVE
from toolkit_classifiers.representation.coders import Coder
from toolkit_classifiers.representation.dictionary import Dictionary
from toolkit_classifiers.representation.rules import Rule, supervised_rule


class RepresentationClassifier(ClassifierMixin, BaseEstimator):
    """Predicts the class whose atoms leave the smallest residual. A subclass chooses the coder."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "alpha": POSITIVE,
        "normalize": ["boolean"],
        "bias": NON_NEGATIVE,
    }

    def __init__(self, alpha: float = 0.01, *, normalize: bool = True, bias: float = 0.0) -> None:
        self.alpha = alpha
        self.normalize = normalize
        self.bias = bias

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Keep the rows of X as atoms. Most of the work is in `predict`."""
        self._validate_params()
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        self.classes_, codes = self._encode(labels)
        self._fitted_rule = self._rule(rows, codes, len(self.classes_), [self])
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """-r_c for each class; with two classes r_0 - r_1, which is positive for the second."""
        samples = self._check_samples(X)
        scores = self._fitted_rule.scores(samples)[0]
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with the smallest residual, the first on a tie."""
        samples = self._check_samples(X)
        return self.classes_[self._fitted_rule.winners(samples)[0]]

    def predict_grid(
        self, X: ArrayLike, y: ArrayLike, X_test: ArrayLike, candidates: Candidates
    ) -> np.ndarray:
        """Each candidate's predictions, with each distinct code computed once."""
        rows, labels = check_X_y(X, y, dtype=np.float64)
        samples = check_array(X_test, dtype=np.float64)
        if samples.shape[1] != rows.shape[1]:
            raise ValueError(f"X_test has {samples.shape[1]} features, but X has {rows.shape[1]}.")
        classes, codes = self._encode(labels)
        winners = np.empty((len(candidates), len(samples)), dtype=np.intp)
        for group in group_by(
            configure(self, candidates), lambda model: (model.normalize, model.bias)
        ).values():
            positions, models = zip(*group, strict=True)
            winners[list(positions)] = models[0]._rule(rows, codes, len(classes), models).winners(samples)
        return classes[winners]

    def _check_samples(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "_fitted_rule")
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _encode(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        check_classification_targets(y)
        return np.unique(y, return_inverse=True)

    def _dictionary(self, X: np.ndarray) -> Dictionary:
        return Dictionary(X, self.normalize, self.bias, narrow=True)

    def _coder(self, n_rows: int) -> Coder:
        raise NotImplementedError

    def _rule(self, X: np.ndarray, codes: np.ndarray, n_classes: int, models: Sequence[Self]) -> Rule:
        """The rule with a setting for each of `models`, which share this one's `normalize` and `bias`."""
        return supervised_rule(
            self._dictionary(X), codes, n_classes, [model._coder(len(X)) for model in models]
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Without a bias q and -q get the same label, and scikit-learn's check is on centred 2-D blobs.
        tags.classifier_tags.poor_score = True
        return tags
