"""The semi-supervised classifiers. Their grids span the weights that are useful on scaled rows."""

from toolkit import ClassifierSpec
from toolkit.specs import Grid

WEIGHTS = [0.001, 0.01, 0.1, 1.0, 10.0]
PROPAGATION = {
    "label_weight": [1.0, 100.0],
    "regression_weight": [0.001, 0.01, 0.1, 1.0],
    "residual_weight": [0.1, 1.0, 10.0, 100.0],
}


def _spec(name: str, description: str, grid: Grid) -> ClassifierSpec:
    return ClassifierSpec(
        name.lower(), f"toolkit_classifiers:{name}", grid, semi_supervised=True, description=description
    )


SPECS = [
    _spec("SDA", "Semi-supervised discriminant analysis", {"graph_weight": WEIGHTS, "ridge": WEIGHTS}),
    _spec("SPDA", "Sparsity preserving discriminant analysis", {"graph_weight": WEIGHTS, "ridge": WEIGHTS}),
    _spec("SDE", "Semi-supervised discriminant embedding", {"graph_weight": WEIGHTS, "ridge": WEIGHTS}),
    _spec("ESDE", "Exponential semi-supervised discriminant embedding", {"graph_weight": WEIGHTS}),
    _spec("TCA", "Transductive component analysis", {"graph_weight": WEIGHTS, "margin_weight": WEIGHTS}),
    _spec("LapRLS", "Laplacian regularised least squares", {"graph_weight": WEIGHTS, "ridge": WEIGHTS}),
    _spec("FME", "Flexible manifold embedding", PROPAGATION),
    _spec("KFME", "Kernel flexible manifold embedding", PROPAGATION),
]
