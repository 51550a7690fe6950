"""How numbers, lists and names are written, the same in every format."""

import math
import re
from collections.abc import Callable, Iterable

from toolkit.study import MetricInfo, Task

ABSENT = "\N{EN DASH}"
OPTIMISTIC = "Scores are optimistic: parameters were chosen on the test rows (select_on: test)."
TEST_NAMES = {
    "corrected_t": "corrected t-test",
    "paired_t": "plain paired t-test",
    "mcnemar": "exact McNemar test",
    "bootstrap": "paired bootstrap",
    "bayesian": "Bayesian correlated t-test",
}
# Other metrics, a plugin's among them, need not be shares and are shown as they are.
_SHARES = {
    "accuracy": "accuracy",
    "error": "error",
    "balanced_accuracy": "balanced accuracy",
    "f1_macro": "macro F1",
    "f1": "F1",
    "precision": "precision",
    "recall": "recall",
    "gmean": "G-mean",
    "roc_auc": "ROC AUC",
}
_TITLES = {**_SHARES, "mcc": "MCC", "kappa": "kappa"}
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text on one line, without the control characters that would act on a terminal or break a file."""
    return _CONTROL.sub(" ", text)


def wrap(text: str, width: float, measure: Callable[[str], float]) -> list[str]:
    """Lines no wider than `width` by the format's own measure. A word is broken only if it fills a line."""
    lines: list[str] = []
    for word in printable(text).split():
        if lines and measure(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        elif measure(word) <= width:
            lines.append(word)
        else:
            lines.append("")
            for char in word:
                if lines[-1] and measure(lines[-1] + char) > width:
                    lines.append("")
                lines[-1] += char
    return lines


def metric_name(metric: MetricInfo) -> str:
    return _TITLES.get(metric.name, metric.name)


def metric_heading(metric: MetricInfo) -> str:
    name = metric_name(metric)
    name = name[0].upper() + name[1:] if metric.name in _TITLES else name
    return f"{name} (%)" if metric.name in _SHARES else name


def scale(metric: MetricInfo) -> int:
    return 100 if metric.name in _SHARES else 1


def score(value: float, metric: MetricInfo, sign: str = "") -> str:
    if math.isnan(value):
        return ABSENT
    return f"{value * 100:{sign}z.2f}" if metric.name in _SHARES else f"{value:{sign}z.4f}"


def level(value: float, metric: MetricInfo) -> str:
    """A score within a sentence."""
    return score(value, metric) + ("%" if metric.name in _SHARES else "")


def gap_unit(metric: MetricInfo) -> str:
    return " points" if metric.name in _SHARES else ""


def probability(p: float) -> str:
    if math.isnan(p):
        return ABSENT
    return "<0.0001" if p < 0.0001 else f"{p:.4f}"


def p_clause(p: float) -> str:
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.4f}"


def duration(seconds: float) -> str:
    value, unit = (seconds * 1000, "ms") if seconds < 0.9995 else (seconds, "s")
    return f"{value:.{2 if value < 9.995 else 1 if value < 99.95 else 0}f} {unit}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Iterable[str], limit: int = 30, last: str = "and") -> str:
    """`a, b and c`; past the limit, the rest are counted."""
    names = list(items)
    if len(names) > limit + 1:
        names = [*names[:limit], f"{len(names) - limit:,} more"]
    return f" {last} ".join([", ".join(names[:-1]), names[-1]]) if len(names) > 1 else "".join(names)


def partition_name(partition: str) -> str:
    if partition == "all":
        return ""
    return f"{partition} labelled/class" if partition.isdigit() else f"{float(partition) * 100:g}% labelled"


def qualified(name: str, partition: str) -> str:
    return name if partition == "all" else f"{name} ({partition_name(partition)})"


def task_name(task: Task) -> str:
    return qualified(task.dataset, task.partition)
