"""Run the studies under both protocols, and print the tables of docs/studies.md.

Usage: python benchmarks/studies/claims.py [STUDY ...]. Stored cells are reused.
"""

import sys
from pathlib import Path

import pandas as pd
import yaml

import toolkit

HERE = Path(__file__).parent
PROTOCOLS = {
    "paper": {"tuning": {"select_on": "test"}, "significance": {"test": "paired_t", "correction": "none"}},
    "default": {},
}


def run(study, protocol):
    """The scores and the tests of a study."""
    config = yaml.safe_load((HERE / f"{study}.yaml").read_text())
    for section, settings in PROTOCOLS[protocol].items():
        config[section] = config.get(section, {}) | settings
    name = f"{study}-paper" if protocol == "paper" else study
    out = HERE / "results" / name
    scores = toolkit.run({"name": name, **config}, out=out).scores
    if (scores.status != "ok").any():
        sys.exit(f"Some cells failed: see {out / 'report.html'}")
    scores = scores.assign(
        accuracy=100 * scores.accuracy, ms=1000 * (scores.fit_seconds + scores.predict_seconds)
    )
    return scores, pd.read_csv(out / "significance.csv")


def show(title, table, digits=1):
    print(f"\n{title}\n\n{table.round(digits).to_markdown()}")


def means(scores, value, by):
    return scores.pivot_table(value, "classifier", by, sort=False)


def verdicts(tests):
    """Counts of the tests in which `a` was significantly better, significantly worse, or neither."""
    better, worse = (tests.significant & (sign * tests.difference > 0) for sign in (1, -1))
    return pd.DataFrame({"better": better, "worse": worse, "neither": ~better & ~worse}).astype(int)


def against_rivals(study, protocol):
    scores, tests = run(study, protocol)
    accuracy = means(scores, "accuracy", ["dataset", "partition"])
    show(f"{study}, {protocol}: accuracy", accuracy.set_axis(map(" ".join, accuracy.columns), axis=1))
    table = verdicts(tests).groupby(tests.b, sort=False).sum()
    table.loc["all"] = table.sum()
    table["mean gap"] = 100 * tests.groupby("b").difference.mean()
    show(f"{study}, {protocol}: the reference against each rival", table)


def timing(study, protocol):
    scores, _ = run(study, protocol)
    show(f"{study}, {protocol}: accuracy", means(scores, "accuracy", "dataset"))
    show(f"{study}, {protocol}: fit + predict, ms", means(scores, "ms", "dataset"))


def twins(study, protocol):
    scores, tests = run(study, protocol)
    overall = scores.groupby("classifier", sort=False)[
        ["accuracy", "ms", "fit_seconds", "tune_seconds"]
    ].mean()
    show(f"{study}, {protocol}: means over the datasets", overall, 4)
    for kernel in ("", " rbf"):
        pair = tests[(tests.a == f"PTSVM{kernel}") & (tests.b == f"LSPTSVM{kernel}")]
        # One planned comparison a dataset, so its p needs no correction for the other 44 pairs.
        pair = pair.assign(significant=pair.p < 0.05, difference=-pair.difference)
        show(
            f"{study}, {protocol}: LSPTSVM{kernel} against PTSVM{kernel}",
            verdicts(pair).sum().to_frame("datasets"),
        )


STUDIES = {
    "atpcrc": against_rivals,
    "atpcrc-ablation": against_rivals,
    "atpcrc-timing": timing,
    "lsptsvm": twins,
    "cross-planes": timing,
    "ndc": timing,
}

if __name__ == "__main__":
    for study in sys.argv[1:] or STUDIES:
        for protocol in ["default"] if study == "ndc" else PROTOCOLS:
            STUDIES[study](study, protocol)
