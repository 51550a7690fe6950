"""The description of a planned comparison. It is stored with the cells, so a report needs nothing else."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class MetricInfo:
    name: str
    function: str
    higher_is_better: bool
    needs: Literal["labels", "positive", "scores"]


@dataclass(frozen=True)
class DatasetInfo:
    name: str
    source: str
    """The registered name or the path, as typed."""
    sha256: str
    """Of the content as read, whatever the file format."""
    n_samples: int
    n_features: int
    classes: tuple[str, ...]
    positive: int | None = None
    grouped: bool = False
    imputed: bool = False
    """Missing cells are filled in each fold: the median of a numeric column, a category of their own otherwise."""
    encoded: bool = False
    """Categories are one-hot encoded in each fold."""
    sparse: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Contestant:
    """One classifier as it runs on one task."""

    name: str
    estimator: str
    params: dict[str, Any]
    grid: dict[str, list[Any]]
    """Empty when the classifier is not tuned on this task."""
    preprocess: tuple[str, ...]
    """The steps as text, such as "minmax" or "pca(0.98)"."""
    semi_supervised: bool = False


@dataclass(frozen=True)
class Task:
    """One partition of one dataset. Row counts are means over its splits."""

    dataset: str
    partition: str
    """The `labeled` value as text, or "all"."""
    n_splits: int
    n_train: float
    """Labelled and unlabelled rows."""
    n_labeled: float
    n_test: float
    n_test_seen: float
    """Test rows whose features also occur in the training rows."""
    inner_folds: int
    """The fewest folds that tuning used; 0 where the labels allow none, or no inner split is made."""
    contestants: tuple[Contestant, ...]
    fixed_test: bool = False
    """The test rows come from the dataset's `test_path`, not from the protocol."""


@dataclass(frozen=True)
class ProtocolInfo:
    kind: Literal["kfold", "holdout", "semi_supervised"]
    repeats: int
    folds: int | None = None
    test: int | float | None = None
    labeled: tuple[int | float, ...] = ()


@dataclass(frozen=True)
class TuningInfo:
    folds: int
    metric: str
    select_on: Literal["validation", "test"] = "validation"


@dataclass(frozen=True)
class SignificanceInfo:
    test: Literal["corrected_t", "paired_t", "mcnemar", "bootstrap", "bayesian"] | None = None
    """None lets the design of each task choose."""
    reference: str | None = None
    alpha: float = 0.05
    correction: Literal["holm", "none"] = "holm"
    rope: float = 0.01
    posthoc: Literal["wilcoxon", "nemenyi"] = "wilcoxon"


@dataclass(frozen=True)
class Study:
    name: str
    seed: int
    protocol: ProtocolInfo
    tuning: TuningInfo
    significance: SignificanceInfo
    metrics: tuple[MetricInfo, ...]
    datasets: tuple[DatasetInfo, ...]
    tasks: tuple[Task, ...]
    config_text: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    """Python, this package and the numeric libraries."""
    hardware: str = ""
    """Of the machine that planned the run. `Results.conditions` says where the cells ran."""
    notes: tuple[str, ...] = ()
    """What the plan told the user before the run, such as a class too rare for the folds."""

    @property
    def classifiers(self) -> tuple[str, ...]:
        return tuple(contestant.name for contestant in self.tasks[0].contestants)
