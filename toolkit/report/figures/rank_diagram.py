"""The critical-difference diagram (Demsar 2006)."""

import math
from typing import TYPE_CHECKING

import numpy as np

from toolkit.analysis.model import RankResult
from toolkit.report.figures.style import COLOURS, GREY, INK, LINE, WIDTH, fold
from toolkit.report.wording import fixed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Heights are in lines of text, downwards from the axis.
_FAN, _BAR_STEP = 1.2, 0.55
MOST_IN_A_COLUMN = 16
"""With more classifiers the dots would touch, and the diagram takes both columns."""


def draw_rank_diagram(figure: "Figure", rank: RankResult, marks: list[str]) -> None:
    """Each classifier's line leaves the axis at its mean rank, and has a dot on each bar that joins it."""
    ranking, k = rank.ranking, len(rank.names)
    ranks, groups, half = ranking.mean_ranks, ranking.groups(), math.ceil(k / 2)
    # The axis covers only the ranks that occur, unless it must be long enough for Nemenyi's ruler.
    low, high = (1, k) if ranking.posthoc == "nemenyi" else _whole_limits(ranks)
    stems = np.empty(k)
    stems[ranking.order] = spread_apart(ranks[ranking.order], (high - low) / max(13, k), low, high)

    axes = figure.add_subplot()
    top = bottom = _FAN + _BAR_STEP * (len(groups) + 0.5)
    for side, edge, outwards in ((ranking.order[:half], low, -1), (ranking.order[half:][::-1], high, 1)):
        y = top
        for i in side:
            label = fold(f"{rank.names[i]}{marks[i]} ({fixed(ranks[i])})", 17)
            lines = label.count("\n") + 1
            middle, y = y + lines / 2, y + lines
            end = edge + outwards * 0.03 * (high - low)
            path = [ranks[i], stems[i], stems[i], end], [0, _FAN, middle, middle]
            axes.plot(*path, color=INK, linewidth=0.6, clip_on=False)
            axes.annotate(
                label,
                (end, middle),
                (2 * outwards, 0),
                textcoords="offset points",
                ha="right" if outwards < 0 else "left",
                va="center",
                weight="bold" if rank.names[i] == rank.reference else "normal",
                annotation_clip=False,
            )
        bottom = max(bottom, y)
    for row, group in enumerate(groups, 1):
        heights = [_FAN + row * _BAR_STEP] * len(group)
        axes.plot(stems[group], heights, "o-", color=COLOURS[0], lw=1.2, ms=3.8, clip_on=False, gid="bar")
    if not ranking.can_reject:
        # Without this, the lack of bars would read as if every pair differed.
        axes.text(
            (low + high) / 2,
            bottom + 0.8,
            "Too few datasets to test any pair",
            ha="center",
            va="center",
            color=GREY,
        )
        bottom += 1.4
    elif ranking.posthoc == "nemenyi":
        bottom = _draw_ruler(axes, ranking.nemenyi_cd, bottom)

    axes.set(
        xlim=(low, high), ylim=(bottom, 0), xticks=range(low, high + 1, (high - low) // 9 + 1), yticks=[]
    )
    axes.set_xlabel("Mean rank")
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.spines[:].set_visible(False)
    axes.spines["top"].set_visible(True)
    figure.set_size_inches(WIDTH if k <= MOST_IN_A_COLUMN else 2 * WIDTH, LINE * (bottom + 3))


def _whole_limits(ranks: np.ndarray) -> tuple[int, int]:
    low, high = math.floor(ranks.min()), math.ceil(ranks.max())
    return (low, high) if low < high else (1, len(ranks))


def spread_apart(positions: np.ndarray, gap: float, low: float, high: float) -> np.ndarray:
    """Move sorted positions a little, so that they are at least `gap` apart and stay between the limits."""
    steps = gap * np.arange(len(positions))
    slack = positions - steps
    # Halfway between pushing crowded positions up and pushing them down.
    balanced = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return np.clip(balanced, low, high - steps[-1]) + steps


def _draw_ruler(axes: "Axes", critical_difference: float, top: float) -> float:
    """Nemenyi's critical difference, under the labels. Returns the new bottom."""
    axes.plot([1, 1 + critical_difference], [top + 0.5] * 2, "|-", color=INK, clip_on=False)
    axes.text(1, top + 1.4, f"CD = {fixed(critical_difference)}", va="center")
    return top + 2
