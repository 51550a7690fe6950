"""The data, settings, software and machines behind the numbers."""

import json
from collections import defaultdict

from toolkit.report.table import Table, plain_row
from toolkit.report.wording import count, listing, task_name
from toolkit.results import Results
from toolkit.study import Study


def provenance_tables(results: Results) -> tuple[Table, ...]:
    study = results.study
    datasets = tuple(
        plain_row(
            data.name,
            data.source,
            f"{data.n_samples:,}",
            f"{data.n_features:,}",
            str(len(data.classes)),
            data.sha256,
        )
        for data in study.datasets
    )
    classifiers = tuple(
        plain_row(entry.name, entry.estimator, _fixed_parameters(study, position))
        for position, entry in enumerate(study.tasks[0].contestants)
    )
    machines = [
        (
            "Ran on",
            f"{used.host} ({used.hardware}): {count(used.cells, 'cell')} with {count(used.jobs, 'job')}",
        )
        for used in results.conditions
    ]
    setting = [
        ("Seed", str(study.seed)),
        *study.versions.items(),
        *(machines or [("Planned on", study.hardware)]),
    ]
    return (
        Table(
            "Datasets",
            "The hash covers the content as read, whatever the file format.",
            plain_row("Dataset", "Source", "Rows", "Features", "Classes", "SHA-256"),
            datasets,
            numeric=False,
        ),
        Table(
            "Classifiers",
            "",
            plain_row("Classifier", "Estimator", "Fixed parameters"),
            classifiers,
            numeric=False,
        ),
        Table(
            "Software and hardware",
            "",
            plain_row("Item", "Value"),
            tuple(plain_row(*row) for row in setting),
            numeric=False,
        ),
    )


def _fixed_parameters(study: Study, classifier: int) -> str:
    """They differ between tasks where a grid that depends on the data shrinks to one point."""
    tasks: dict[str, list[str]] = defaultdict(list)
    for task in study.tasks:
        params = task.contestants[classifier].params
        tasks[json.dumps(params, default=str, ensure_ascii=False) if params else ""].append(task_name(task))
    return "; ".join(
        params + f" on {listing(names)}" * (len(tasks) > 1) for params, names in tasks.items() if params
    )
