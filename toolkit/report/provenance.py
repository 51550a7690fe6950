"""The data, settings, software and machines behind the numbers."""

import json

from toolkit.report.table import Table, plain_row
from toolkit.report.wording import count
from toolkit.results import Results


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
        plain_row(
            entry.name,
            entry.estimator,
            json.dumps(entry.params, default=str, ensure_ascii=False) if entry.params else "",
        )
        for entry in study.tasks[0].contestants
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
