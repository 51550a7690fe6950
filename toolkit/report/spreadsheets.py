"""results.csv and significance.csv: full precision, and no text that a spreadsheet would run as a formula."""

import io

import numpy as np
import pandas as pd

from toolkit.report.model import Report

_FORMULA = r"^(?=[\t\r]|\s*[=+\-@])"
_ESTIMATES = ("difference", "statistic", "p", "p_adjusted", "significant")


def results_csv(report: Report) -> bytes:
    return _to_csv(report.results.scores, report.alert)


def significance_csv(report: Report) -> bytes:
    tests = [test for task in report.tasks for test in task.tests]
    sizes = [len(test.a) for test in tests]
    names = np.array(report.study.classifiers, dtype=object)

    def repeated(values: list[str]) -> np.ndarray:
        return np.repeat(np.array(values, dtype=object), sizes)

    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(test.pairs, field) for test in tests])

    chances = np.concatenate(
        [np.full((len(test.a), 3), np.nan) if test.chances is None else test.chances for test in tests]
    )
    frame = pd.DataFrame(
        {
            "dataset": repeated([test.scores.task.dataset for test in tests]),
            "partition": repeated([test.scores.task.partition for test in tests]),
            "metric": repeated([test.metric.name for test in tests]),
            "a": names[np.concatenate([test.a for test in tests])],
            "b": names[np.concatenate([test.b for test in tests])],
            "test": repeated([test.test for test in tests]),
            **{field: joined(field) for field in _ESTIMATES},
            "ci_low": joined("low"),
            "ci_high": joined("high"),
            "detectable": np.where(joined("significant"), np.nan, joined("detectable")),
            **dict(zip(("p_worse", "p_rope", "p_better"), chances.T, strict=True)),
            "note": np.concatenate([test.why_untested() for test in tests]).astype(object),
        }
    )
    plain_t = (frame["test"] == "paired_t") & (frame["note"] == "")
    frame.loc[plain_t, "note"] = "this test overstates significance"
    return _to_csv(frame, report.alert)


def _to_csv(frame: pd.DataFrame, alert: str) -> bytes:
    guarded = {
        name: _as_text(column) for name, column in frame.select_dtypes(exclude=["number", "bool"]).items()
    }
    frame = frame.assign(**guarded, **({"caveat": alert} if alert else {}))
    header = _as_text(frame.columns.to_series()).tolist()
    # With "\r\n" the writer also quotes a lone carriage return, which would otherwise start a new row.
    content = io.BytesIO()
    frame.to_csv(content, index=False, header=header, lineterminator="\r\n", errors="replace")
    return content.getvalue()


def _as_text(column: pd.Series) -> np.ndarray:
    """Put an apostrophe before any text that starts like a formula."""
    codes, values = pd.factorize(column.astype(object).fillna(""))
    return values.map(str).astype(object).str.replace(_FORMULA, "'", regex=True).to_numpy(object)[codes]
