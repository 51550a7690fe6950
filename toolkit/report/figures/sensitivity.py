"""How the validation score depends on one or two parameters."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.analysis.model import Validation
from toolkit.report import wording
from toolkit.report.figures.style import COLOURS, LINE, fold, label_log_axis, new_axes
from toolkit.study import MetricInfo

if TYPE_CHECKING:
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure


def draw_sensitivity(
    figure: "Figure",
    read: Callable[[], Validation | None],
    metric: MetricInfo,
    rows: str,
    parameter: str | None = None,
) -> None:
    """A line for one parameter and a heat map for two. `rows` says where the candidates were scored."""
    validation = read()
    if validation is None or (best := _best_varied(validation, parameter)) is None:
        figure.text(0.5, 0.5, "No validation scores are stored.", ha="center")
        return
    means = _means(validation) * wording.scale(metric)
    values, table = slice_through(validation.candidates, means, best, parameter)
    label = f"{rows} {wording.qualified(wording.metric_name(metric), '%' if metric.percent else '')}"
    if len(values) == 1:
        _draw_line(figure, *next(iter(values.items())), table, label)
    else:
        _draw_heat_map(figure, values, table, label, validation.higher_is_better)
    if held := {name: value for name, value in validation.candidates[best].items() if name not in values}:
        title = fold(wording.assignments(held))
        figure.axes[0].set_title(title, fontsize="medium")
        figure.set_figheight(figure.get_figheight() + LINE * len(title.splitlines()))


def _draw_heat_map(
    figure: "Figure", values: dict[str, list[Any]], table: np.ndarray, label: str, higher_is_better: bool
) -> None:
    (x_name, x_values), (y_name, y_values) = values.items()
    axes = new_axes(figure, x_name, y_name)
    axes.grid(False)
    colours = "viridis" if higher_is_better else "viridis_r"
    mesh = axes.pcolormesh(range(len(x_values)), range(len(y_values)), table.T, cmap=colours)
    _label_categories(axes.xaxis, x_values, 5 if any(isinstance(x, float) for x in x_values) else 7)
    _label_categories(axes.yaxis, y_values, 9)
    figure.colorbar(mesh, label=fold(label, 32))


def _means(validation: Validation) -> np.ndarray:
    """Each candidate's mean over the splits that scored it."""
    return pd.DataFrame(validation.scores).mean().to_numpy()


def _best_varied(validation: Validation, parameter: str | None) -> int | None:
    """The best scored candidate that shares its parameters' names with another. A lone point makes no plot."""
    names = [frozenset(candidate) for candidate in validation.candidates]
    sizes = Counter(names)
    means = np.where(
        [sizes[own] > 1 and (parameter is None or parameter in own) for own in names],
        _means(validation),
        np.nan,
    )
    if np.isnan(means).all():
        return None
    return int(np.nanargmax(means if validation.higher_is_better else -means))


def slice_through(
    candidates: Sequence[dict[str, Any]], means: np.ndarray, best: int, parameter: str | None = None
) -> tuple[dict[str, list[Any]], np.ndarray]:
    """The values of `parameter`, or else of the two that have the most, and the score at each combination."""
    point = candidates[best]
    # Another grid of a list may have other parameters.
    alike = [i for i, candidate in enumerate(candidates) if candidate.keys() == point.keys()]
    options = {name: _distinct([candidates[i][name] for i in alike]) for name in point}
    widest = [parameter] if parameter else sorted(options, key=lambda name: -len(options[name]))
    values = {name: options[name] for n, name in enumerate(widest[:2]) if n == 0 or len(options[name]) > 1}
    table = np.full([len(own) for own in values.values()], np.nan)
    for i in alike:
        if all(candidates[i][name] == point[name] for name in point.keys() - values.keys()):
            table[tuple(own.index(candidates[i][name]) for name, own in values.items())] = means[i]
    return values, table


def _distinct(values: list[Any]) -> list[Any]:
    distinct = list({repr(value): value for value in values}.values())
    return sorted(distinct) if _are_numbers(distinct) else distinct


def _are_numbers(values: list[Any]) -> bool:
    return all(type(value) in (int, float) and math.isfinite(value) for value in values)


def _draw_line(figure: "Figure", name: str, values: list[Any], scores: np.ndarray, label: str) -> None:
    axes = new_axes(figure, name, label)
    if not _are_numbers(values):
        axes.plot(scores, "o", color=COLOURS[0])
        _label_categories(axes.xaxis, values, 6)
        return
    scored = ~np.isnan(scores)
    axes.plot(np.array(values)[scored], scores[scored], "o-", color=COLOURS[0])
    if 0 < 100 * values[0] <= values[-1]:
        axes.set_xscale("log")
        label_log_axis(axes.xaxis)
    elif all(isinstance(value, int) for value in values):
        axes.locator_params("x", integer=True)


def _label_categories(axis: "Axis", values: list[Any], most: int) -> None:
    ticks = range(0, len(values), math.ceil(len(values) / most))
    texts = wording.as_powers_of_two(values) or [
        f"{value:.3g}" if isinstance(value, float) else wording.parameter_value(value) for value in values
    ]
    axis.set_ticks(ticks, [fold(texts[i], 12) for i in ticks])
