"""The semi-supervised classifiers. Their grids span the weights that are useful on scaled rows."""

from collections.abc import Callable

from toolkit import ClassifierSpec, Grid


def _decades(first: int, last: int) -> list[float]:
    return [float(f"1e{exponent}") for exponent in range(first, last + 1)]


def _esde_grid(n_labeled: int, n_samples: int, n_features: int) -> Grid:
    # ESDE's directions are nearly orthogonal, so their number matters more than any weight.
    counts = [2**power for power in range(1, 8) if 2**power < min(n_samples, n_features)]
    return {"graph_weight": _decades(-3, 0), "n_components": [None, *counts]}


def _spec(name: str, description: str, grid: Grid | Callable[..., Grid]) -> ClassifierSpec:
    return ClassifierSpec(
        name.lower(), f"toolkit_classifiers:{name}", grid, semi_supervised=True, description=description
    )


GRAPH_AND_RIDGE = {"graph_weight": _decades(-4, 0), "ridge": _decades(-3, 1)}
PROPAGATION = {
    "label_weight": [1e2, 1e4],
    "regression_weight": _decades(-2, 1),
    "residual_weight": _decades(0, 3),
}

SPECS = [
    _spec("SDA", "Semi-supervised discriminant analysis", GRAPH_AND_RIDGE),
    _spec(
        "SPDA",
        "Sparsity preserving discriminant analysis",
        {"graph_weight": _decades(-2, 1), "ridge": _decades(-4, 0)},
    ),
    _spec("SDE", "Semi-supervised discriminant embedding", GRAPH_AND_RIDGE),
    _spec("ESDE", "Exponential semi-supervised discriminant embedding", _esde_grid),
    _spec(
        "TCA",
        "Transductive component analysis",
        {"graph_weight": _decades(-3, 0), "margin_weight": _decades(-2, 1)},
    ),
    _spec("LapRLS", "Laplacian regularised least squares, kernel or linear", GRAPH_AND_RIDGE),
    _spec("FME", "Flexible manifold embedding", PROPAGATION),
    _spec("KFME", "Kernel flexible manifold embedding", PROPAGATION),
]
