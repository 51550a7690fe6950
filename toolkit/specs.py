"""What a plugin registers. Specs name their code as "module:attribute", so it loads only when used."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Grid = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class ClassifierSpec:
    """A scikit-learn estimator class, with the grid that it is tuned on by default.

    `grid` may be a function of the labelled, total and feature counts of the training rows. If that function
    also has an argument named `params`, it receives the parameters fixed in the YAML file.
    A `semi_supervised` classifier is also given the unlabelled rows, labelled -1.
    """

    name: str
    estimator: str
    grid: Grid | Callable[..., Grid] | None = None
    semi_supervised: bool = False
    description: str = ""


@dataclass(frozen=True)
class DatasetSpec:
    """A dataset by name. `loader(**params)` returns `(X, y)` or a `Table`."""

    name: str
    loader: str
    description: str = ""


@dataclass(frozen=True)
class ReaderSpec:
    """A file format. `reader(path, **options)` returns a `Table`; `suffixes` include their dot."""

    name: str
    reader: str
    suffixes: tuple[str, ...] = ()
    description: str = ""


@dataclass(frozen=True)
class MetricSpec:
    """A score of one split, computed on labels 0..C-1.

    `needs` decides the call: "labels" is `function(y_true, y_pred)`; "positive" adds `pos_label=`, the
    dataset's positive class; "scores" is `function(y_true, scores)`, with a column of scores for each class.
    """

    name: str
    function: str
    higher_is_better: bool = True
    needs: Literal["labels", "positive", "scores"] = "labels"
    description: str = ""
