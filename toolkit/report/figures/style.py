"""The size, colours and legend that the figures share."""

import math
import textwrap
from typing import TYPE_CHECKING, Any

from toolkit.report.wording import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

WIDTH, HEIGHT, LINE = 3.4, 2.3, 0.15
"""In inches: one column of a two-column journal, a plot without its legend, and a line of text."""
INK, GREY, FAINT = "#1a1a1a", "#767676", "#e2e2e2"
# Okabe and Ito's colours less yellow, and then three darker ones. Shapes and dashes repeat them for greyscale.
COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#000000",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#882255",
    "#999933",
    GREY,
)
_SHAPES = ("o", "s", "^", "D", "v", "P", "X", "<")
_DASHES = ("-", "--", "-.", ":", (0, (6, 1, 1, 1, 1, 1)))
_LEGEND_CHARACTERS = 50


def line_style(classifier: int, is_reference: bool = False, **changes: Any) -> dict[str, Any]:
    """The same for a classifier in every figure. The reference's line is thicker, and lies on top."""
    return {
        "color": COLOURS[classifier % len(COLOURS)],
        "marker": _SHAPES[classifier % len(_SHAPES)],
        "linestyle": _DASHES[classifier % len(_DASHES)],
        **({"linewidth": 2, "zorder": 3} if is_reference else {}),
        **changes,
    }


def fold(text: str, width: int = 40) -> str:
    """A user's text on as many lines as it needs."""
    return textwrap.fill(printable(text), width)


def new_axes(figure: "Figure", x_label: str, y_label: str) -> "Axes":
    axes = figure.add_subplot()
    axes.set(xlabel=fold(x_label), ylabel=fold(y_label, 32))
    axes.grid(True)
    axes.locator_params(nbins=5)
    return axes


def add_legend(figure: "Figure", lines: dict[str, Any]) -> None:
    """Name the lines under the plot, and make the figure taller by that much."""
    labels = [fold(name) for name in lines]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    columns = max(_LEGEND_CHARACTERS // (longest + 5), 1)
    rows = math.ceil(sum(label.count("\n") + 1 for label in labels) / columns)
    figure.set_figheight(figure.get_figheight() + rows * LINE)
    spacing: dict[str, Any] = {"columnspacing": 1, "handletextpad": 0.4, "labelspacing": 0.3, "borderpad": 0}
    figure.legend(list(lines.values()), labels, loc="outside lower center", ncols=columns, **spacing)


def label_log_axis(axis: "Axis") -> None:
    """Plain numbers as labels, since exponents would be set below 7 pt."""
    from matplotlib.ticker import LogLocator, NullLocator

    low, high = axis.get_view_interval()
    steps = (1,) if high / low > 300 else (1, 3) if high / low > 30 else (1, 2, 5)
    axis.set_major_locator(LogLocator(subs=steps, numticks=6))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:,g}")
