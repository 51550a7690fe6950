"""Which datasets and classifiers enter each comparison of ranks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

import numpy as np

from toolkit.analysis.model import LeftOut, RankResult, TaskResult
from toolkit.analysis.significance import criterion_of
from toolkit.config.model import Significance
from toolkit.stats.ranks import rank_classifiers
from toolkit.study import DatasetInfo, MetricInfo, Study


def find_same_data(datasets: Iterable[DatasetInfo]) -> tuple[tuple[str, ...], ...]:
    """The names of each set of datasets that hold the same rows and labels."""
    names = defaultdict(list)
    for dataset in datasets:
        names[dataset.table_digest or dataset.sha256].append(dataset.name)
    return tuple(tuple(same) for same in names.values() if len(same) > 1)


def rank_study(
    study: Study, tasks: Sequence[TaskResult], same_data: Sequence[tuple[str, ...]]
) -> Iterator[RankResult]:
    """The partitions of a dataset are not independent datasets, so each partition is ranked apart."""
    partitions = defaultdict(list)
    for task in tasks:
        partitions[task.task.partition].append(task)
    for metric in study.metrics:
        for partition, own in partitions.items():
            means = {task.task.dataset: task.metrics[metric.name].means for task in own}
            if ranked := rank_means(
                means, study.classifiers, metric, partition, study.significance, same_data
            ):
                yield ranked


def rank_means(
    means: dict[str, np.ndarray],
    names: Sequence[str],
    metric: MetricInfo,
    partition: str,
    settings: Significance,
    same_data: Sequence[tuple[str, ...]] = (),
) -> RankResult | None:
    """Rank a table that has each dataset's mean scores, with NaN for gaps. None if too little of it is complete."""
    means, merged = dict(means), []
    for same in same_data:
        if len(present := tuple(name for name in same if name in means)) > 1:
            means[present[0]] = np.mean([means[present[0]], *map(means.pop, present[1:])], axis=0)
            merged.append(present)
    datasets, table = list(means), np.array(list(means.values()))
    rows, columns = complete_block(~np.isnan(table))
    if rows.sum() < 2 or columns.sum() < 2:
        return None
    kept, scores = tuple(compress(names, columns)), table[np.ix_(rows, columns)]
    reference = settings.reference if settings.reference in kept else None
    control = None if reference is None else kept.index(reference)
    return RankResult(
        metric=metric,
        partition=partition,
        datasets=tuple(compress(datasets, rows)),
        names=kept,
        scores=scores,
        ranking=rank_classifiers(
            scores, metric.higher_is_better, criterion_of(settings), settings.posthoc, control
        ),
        reference=reference,
        rope=settings.rope,
        left_out=(
            *(LeftOut("dataset", name, "incomplete scores") for name in compress(datasets, ~rows)),
            *(LeftOut("classifier", name, "incomplete scores") for name in compress(names, ~columns)),
        ),
        merged=tuple(merged),
    )


def complete_block(known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The datasets (rows) and classifiers (columns) to keep so that no score is missing.

    A classifier that lacks most datasets goes first, then any dataset with a gap. Where that leaves
    fewer than two datasets, the classifiers with a gap go instead.
    """
    started = known.sum(axis=1) > 0
    columns = 2 * known.sum(axis=0) >= max(started.sum(), 1)
    rows = started & known[:, columns].all(axis=1)
    if rows.sum() < 2:
        return started, known.sum(axis=0) == started.sum()
    return rows, columns
