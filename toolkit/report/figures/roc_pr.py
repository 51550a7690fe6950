"""ROC and precision-recall curves."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from toolkit.analysis.curves import Curve
from toolkit.report.figures.style import GREY, add_legend, line_style, new_axes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw_roc_or_pr(
    figure: "Figure",
    curve_of: Callable[[str], Curve | None],
    names: Sequence[str],
    labels: tuple[str, str],
    chance: tuple[float, float] | None,
    reference: str | None,
) -> None:
    """A line for each classifier that has a curve. `chance` is where guessing starts and ends."""
    axes, lines = new_axes(figure, *labels), {}
    if chance:
        axes.plot([0, 1], chance, color=GREY, linewidth=0.5)
    for i, name in enumerate(names):
        if curve := curve_of(name):
            (lines[name],) = axes.plot(*curve, **line_style(i, name == reference, marker=""))
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    if lines:
        add_legend(figure, lines)
