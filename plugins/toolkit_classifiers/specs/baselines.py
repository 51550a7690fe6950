"""NN and SVM."""

from collections.abc import Mapping
from typing import Any

from toolkit import ClassifierSpec


def svm_grid(
    n_labeled: int, n_samples: int, n_features: int, params: Mapping[str, Any]
) -> dict[str, list[Any]]:
    """The grid for the chosen kernel. Ties go to the first candidate, so scikit-learn's defaults lead."""
    kernel = params.get("kernel", "rbf")
    if kernel == "rbf":
        # The numbers suit scaled features; "scale" follows the data, whatever its units.
        widths = [4.0**power / n_features for power in range(-2, 4)]
        return {"C": [1, 10, 100, 1000, 0.1], "gamma": ["scale", *widths]}
    penalties = {"C": [1, 10, 100, 0.1, 0.01]}
    if kernel == "poly":
        return {**penalties, "degree": [3, 2]}
    if kernel == "sigmoid":
        return {**penalties, "coef0": [0, -1], "gamma": ["scale", 1 / n_features, 0.1 / n_features]}
    return penalties


SPECS = [
    ClassifierSpec("nn", "toolkit_classifiers:NN", description="Nearest neighbour"),
    ClassifierSpec("svm", "toolkit_classifiers:SVM", svm_grid, description="Support vector machine (libsvm)"),
]
