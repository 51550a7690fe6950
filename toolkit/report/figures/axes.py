"""Scales, grid lines and direct labels for a canvas."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from toolkit.report import wording
from toolkit.report.figures.canvas import FAINT, GREY, LINE, Canvas
from toolkit.study import MetricInfo

LABEL_INDENT = 22.0


@dataclass(frozen=True)
class Scale:
    """Maps the values from `low` to `high` to the positions from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    ticks: dict[float, str]

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)


def score_scale(values: np.ndarray, metric: MetricInfo, start: float, end: float) -> Scale:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    pad = 0.06 * (high - low) if high - low > 1e-6 else 0.01 * max(abs(high), 1)
    low, high, factor = low - pad, high + pad, wording.scale(metric)
    floor, ceiling = (max(low, 0), min(high, 1)) if factor == 100 else (low, high)
    ticks = np.round(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high), 12)
    return Scale(
        low, high, start, end, {tick: f"{tick * factor:zg}" for tick in ticks if floor <= tick <= ceiling}
    )


def time_scale(log_seconds: np.ndarray, start: float, end: float) -> Scale:
    """A logarithmic scale, of values that are base-10 logarithms."""
    pad = max(0.06 * np.ptp(log_seconds), (0.8 - np.ptp(log_seconds)) / 2)
    low, high = log_seconds.min() - pad, log_seconds.max() + pad
    steps = (1, 2, 5) if high - low < 1.8 else (1, 3) if high - low < 2.8 else (1,)
    powers = range(math.floor(low), math.ceil(high) + 1, math.ceil((high - low) / 6))
    times = [step * 10.0**power for power in powers for step in steps]
    ticks = {math.log10(time): f"{time:g} s" if time >= 1 else f"{time * 1000:g} ms" for time in times}
    return Scale(low, high, start, end, {tick: label for tick, label in ticks.items() if low <= tick <= high})


def draw_x_axis(canvas: Canvas, scale: Scale, top: float, bottom: float, title: str) -> None:
    for value, label in scale.ticks.items():
        canvas.line((scale(value), top), (scale(value), bottom), colour=FAINT, width=0.5)
        canvas.text(scale(value), bottom + 0.75 * LINE, label, "center")
    canvas.line((scale.start, bottom), (scale.end, bottom), colour=GREY)
    canvas.text((scale.start + scale.end) / 2, bottom + 1.9 * LINE, title, "center")


def draw_y_axis(canvas: Canvas, scale: Scale, left: float, right: float) -> None:
    for value, label in scale.ticks.items():
        canvas.line((left, scale(value)), (right, scale(value)), colour=FAINT, width=0.5)
        canvas.text(left - 4, scale(value), label, "right")


def spread(heights: Sequence[float], top: float, bottom: float) -> np.ndarray:
    """Heights for labels, near the given ones and in their order, but at least a line apart."""
    order = np.argsort(heights, kind="stable")
    steps = LINE * np.arange(len(order))
    slack = np.asarray(heights)[order] - steps
    # Halfway between pushing crowded labels down and pushing them up.
    balanced = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    placed = np.empty(len(order))
    placed[order] = np.clip(balanced, top, bottom - steps[-1]) + steps
    return placed
