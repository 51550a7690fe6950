"""The classifiers that ran at a disadvantage, and where."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from toolkit.report.wording import listing, task_name
from toolkit.study import Study

LISTED = 8


def untuned(study: Study) -> np.ndarray:
    """A row for each task and a column for each classifier."""
    return np.array([[not entry.grid for entry in task.contestants] for task in study.tasks])


def lacking_unlabelled(study: Study) -> np.ndarray:
    """Semi-supervised classifiers that had no unlabelled rows, laid out as in `untuned`."""
    return np.array(
        [
            [entry.semi_supervised and task.n_labeled >= task.n_train for entry in task.contestants]
            for task in study.tasks
        ]
    )


def name_series(study: Study, flagged: np.ndarray | Sequence[np.ndarray]) -> str:
    """The classifiers flagged on each task, with the tasks unless that is all of them."""
    by_tasks: dict[str, list[str]] = defaultdict(list)
    for name, column in zip(study.classifiers, np.transpose(flagged), strict=True):
        if column.any():
            tasks = listing((task_name(study.tasks[i]) for i in np.flatnonzero(column)), LISTED)
            by_tasks["" if column.all() else f" on {tasks}"].append(name)
    return "; ".join(listing(names) + tasks for tasks, names in by_tasks.items())
