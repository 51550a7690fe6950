"""Check and time a classifier from a test suite.

`classifier` is a registered name, "module:Class" or "file.py:Class". `benchmark` is pytest-benchmark's fixture.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sklearn.base import clone
from threadpoolctl import threadpool_limits

from toolkit.conformance.check import explain
from toolkit.conformance.sample import make_sample
from toolkit.conformance.subject import open_subject

__all__ = ["assert_conforms", "benchmark_fit", "benchmark_predict"]

Data = tuple[Any, Any, Any]
"""(X, y, X_test)."""


def assert_conforms(classifier: str, *, semi_supervised: bool | None = None) -> None:
    """Fail with each fault that `toolkit check` finds, and its remedy."""
    from toolkit.conformance.suite import check_classifier

    verdicts = check_classifier(classifier, semi_supervised)
    if faults := [verdict for verdict in verdicts if verdict.status == "failed"]:
        raise AssertionError(explain(faults))


def benchmark_fit(
    benchmark: Callable[..., Any],
    classifier: str,
    *,
    params: Mapping[str, Any] | None = None,
    data: Data | None = None,
) -> None:
    """Time cloning and fitting, at one thread. `data` defaults to 600 seeded rows of 50 features in 5 classes."""
    with _warmed(classifier, params, data) as (model, (X, y, _)):
        benchmark(lambda: clone(model).fit(X, y))


def benchmark_predict(
    benchmark: Callable[..., Any],
    classifier: str,
    *,
    params: Mapping[str, Any] | None = None,
    data: Data | None = None,
) -> None:
    """Time predicting, at one thread, after the same fit as `benchmark_fit`. The default has 600 test rows."""
    with _warmed(classifier, params, data) as (model, (_, _, X_test)):
        benchmark(model.predict, X_test)


@contextmanager
def _warmed(
    classifier: str, params: Mapping[str, Any] | None, data: Data | None
) -> Iterator[tuple[Any, Data]]:
    with open_subject(classifier) as subject:
        X, y, X_test = data or make_sample(600, 50, 5, subject.semi_supervised).inputs()
        model = subject.make(params)
        # The first call pays for imports and compilation, and loads the libraries that the limit must find.
        model.fit(X, y)
        model.predict(X_test)
        with threadpool_limits(1):
            yield model, (X, y, X_test)
