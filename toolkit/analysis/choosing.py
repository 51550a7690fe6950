"""Choose the test for each dataset and metric, and run it."""

import pkgutil
from collections.abc import Callable, Iterable

import numpy as np

from toolkit.analysis.measuring import Measurement
from toolkit.analysis.model import MetricResult, TestInfo, is_best
from toolkit.analysis.significance import Design, Evidence, SignificanceTest, own_margins
from toolkit.config.model import Significance
from toolkit.errors import InputError, RunError, one_line
from toolkit.metrics.scoring import Prediction, needs_all_classes
from toolkit.plugin.registry import Registry
from toolkit.plugin.specs import TestSpec
from toolkit.stats.ties import TOLERANCE
from toolkit.study import MetricInfo, Study, Task

_BUILT_IN = "classifier-bench:"


class SignificanceTests:
    """The test that a study asks for, and the built-in ones that take its place where it does not apply."""

    def __init__(self, asked: str | None, registry: Registry) -> None:
        specs = [spec for spec, plugin in registry.tests.entries() if plugin.startswith(_BUILT_IN)]
        self.built_in = {spec.name: _load(spec) for spec in specs}
        self._tests = dict(self.built_in)
        self.asked = asked
        # A results folder must open without the plugin that it was made with.
        if asked and asked in registry.tests:
            self.asked = registry.tests[asked].name
            self._tests[self.asked] = _load(registry.tests[asked])

    def __getitem__(self, name: str) -> SignificanceTest:
        return self._tests[name]

    def obstacle(self, design: Design) -> str:
        """Why the test that was asked for does not apply, or ""."""
        if not self.asked:
            return ""
        return (
            self[self.asked].obstacle(design) if self.asked in self._tests else "its plugin is not installed"
        )

    def choose(self, design: Design) -> str:
        if self.asked and not self.obstacle(design):
            return self.asked
        return next(name for name, test in self.built_in.items() if test.is_default(design))

    def describe(self, name: str, design: Design, settings: Significance) -> TestInfo:
        if name not in self._tests:
            return TestInfo(name, f"test {name}", "")
        test = self[name]
        return TestInfo(
            name,
            test.title,
            f"{test.method(design)}, {test.rule(settings)}",
            tuple(test.caveats(design)),
            test.note,
        )


def _load(spec: TestSpec) -> SignificanceTest:
    try:
        test = pkgutil.resolve_name(spec.test)()
    except Exception as error:
        raise InputError(
            f"The test '{spec.name}' cannot be loaded from {spec.test}: {one_line(error)}"
        ) from None
    if not isinstance(test, SignificanceTest):
        raise InputError(
            f"The test '{spec.name}' must be a subclass of toolkit.SignificanceTest, and {spec.test} is not."
        )
    if type(test).compare is SignificanceTest.compare and type(test).p_value is SignificanceTest.p_value:
        raise InputError(f"The test '{spec.name}' ({spec.test}) must define `p_value` or `compare`.")
    test.title = test.title or spec.name
    return test


def check_test(name: str | None, registry: Registry, study: Study) -> None:
    """Raise `InputError` if there is no such test, or if it applies to no dataset and metric of the study.

    Where it applies to some, the others get their default test and the report says so. The same goes for a
    built-in test on single splits, so that one config can serve datasets with and without a fixed test set.
    """
    if name is None:
        return
    tests = SignificanceTests(registry.tests[name].name, registry)
    if tests.asked in tests.built_in and all(task.n_splits == 1 for task in study.tasks):
        return
    datasets = {dataset.name: dataset for dataset in study.datasets}
    designs = (
        Design(
            metric,
            task.n_splits,
            task.n_test / task.n_train,
            task.n_labeled / datasets[task.dataset].n_samples,
            pooled=task.always_pooled and needs_all_classes(metric),
            retested=round(task.n_splits * task.n_test) > datasets[task.dataset].n_samples,
            grouped=datasets[task.dataset].grouped,
        )
        for task in study.tasks
        for metric in study.metrics
    )
    refuse_unused(name, map(tests.obstacle, designs), "Remove `test:`")


def refuse_unused(name: str, obstacles: Iterable[str], advice: str) -> None:
    """Raise `InputError` if the test met an obstacle everywhere."""
    if all(reasons := list(obstacles)):
        raise InputError(
            f"The test {name} does not apply to this study, because {reasons[0]}. "
            f"{advice} to get the test that suits it."
        )


def compare_classifiers(
    study: Study,
    task: Task,
    design: Design,
    measured: Measurement,
    tests: SignificanceTests,
    predictions: Callable[[int], list[Prediction]],
) -> MetricResult:
    """The means, intervals and pairwise tests of one metric on one task."""
    settings, names, metric = study.significance, study.classifiers, design.metric
    values, k = measured.values, len(names)
    means = values.mean(axis=1)
    if settings.reference is None:
        anchor = int(np.argmax(is_best(means, metric)))
        a, b = np.triu_indices(k, 1)
    else:
        anchor = names.index(settings.reference)
        a, b = np.full(k - 1, anchor), np.delete(np.arange(k), anchor)
    name, obstacle = tests.choose(design), tests.obstacle(design)
    try:
        pairs = tests[name].compare(Evidence(design, settings, a, b, predictions, measured))
    except Exception as error:
        raise RunError(
            f"The test {name} failed on {task.dataset}: {one_line(error)}. The cells are kept, so mend the test or "
            "choose another, and run the command again."
        ) from error
    margin = own_margins(measured, design, settings.alpha)
    limits = _limits(measured, metric)
    return MetricResult(
        task=task,
        metric=metric,
        averaging=measured.averaging,
        values=values,
        means=means,
        stds=values.std(axis=1, ddof=1) if values.shape[1] > 1 else np.full(k, np.nan),
        low=np.clip(means - margin, *limits),
        high=np.clip(means + margin, *limits),
        reasons=tuple(measured.reasons),
        anchor=None if np.isnan(means[anchor]) else anchor,
        test=tests.describe(name, design, settings),
        replaced_test=tests.describe(tests.asked, design, settings) if tests.asked and obstacle else None,
        why_replaced=obstacle,
        a=a,
        b=b,
        pairs=pairs,
    )


def _limits(measured: Measurement, metric: MetricInfo) -> tuple[float, float]:
    """The lowest and highest possible scores, at which the interval of a mean is cut off."""
    values, limits = measured.values, (-np.inf, np.inf)
    if metric.percent:
        limits = (0, 1)
    # Any other value for flawless answers may depend on the rows, and need not be the best possible.
    elif metric.higher_is_better and abs(measured.perfect - 1) < TOLERANCE:
        limits = (-np.inf, 1)
    elif not metric.higher_is_better and abs(measured.perfect) < TOLERANCE:
        limits = (0, np.inf)
    return (-np.inf, np.inf) if ((values < limits[0]) | (values > limits[1])).any() else limits
