"""The hooks of a plugin. Each is called once, when a command first looks for plugins."""

from collections.abc import Iterable

import pluggy

from toolkit.specs import ClassifierSpec, DatasetSpec, MetricSpec, ReaderSpec

hookspec = pluggy.HookspecMarker("toolkit")
hookimpl = pluggy.HookimplMarker("toolkit")


@hookspec
def toolkit_register_classifiers() -> Iterable[ClassifierSpec] | None:
    """Return the classifiers that `classifiers:` may name."""


@hookspec
def toolkit_register_datasets() -> Iterable[DatasetSpec] | None:
    """Return the datasets that `datasets:` may name."""


@hookspec
def toolkit_register_readers() -> Iterable[ReaderSpec] | None:
    """Return the file formats that a dataset's `path:` may have."""


@hookspec
def toolkit_register_metrics() -> Iterable[MetricSpec] | None:
    """Return the metrics that `metrics:` may name."""
