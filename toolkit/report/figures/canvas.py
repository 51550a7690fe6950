"""A matplotlib figure addressed in points from its top left corner.

Each figure works out its own size from its text, so names are never clipped. It has no Axes, whose ticks and
layout passes would take most of the time of a report.
"""

import io
import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.lines import Line2D
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from toolkit.report.wording import printable, wrap

INK, GREY, FAINT = "#1a1a1a", "#767676", "#e2e2e2"
# Okabe and Ito's colours, less yellow. Shapes and labels repeat whatever a colour says.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
SHAPES = ("o", "s", "^", "D", "v", "P", "X", "<")
SIZE, LINE, MARGIN = 8.5, 12.0, 6.0

_CJK_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")
_FONTS = ["DejaVu Sans", *sorted(set(_CJK_FONTS) & set(fontManager.get_font_names()))]
_SETTINGS: Any = {"svg.fonttype": "none", "svg.hashsalt": "toolkit"}


class Canvas:
    def __init__(self, width: float, height: float, title: str, notes: Sequence[str]) -> None:
        """`title` goes above y = 0 and `notes` below y = `height`."""
        self.width, self.height, self.title = width, height, title
        self._strokes: dict[tuple[tuple[str, Any], ...], list[tuple[float, float]]] = defaultdict(list)
        self._texts: list[tuple[float, float, str, dict[str, Any]]] = []
        room = width - 2 * MARGIN
        for row, line in enumerate(reversed(wrap(title, room, text_width))):
            self.text(MARGIN, -(row + 0.6) * LINE, line)
        for row, line in enumerate(line for note in notes for line in wrap(note, room, text_width)):
            self.text(MARGIN, height + (row + 0.7) * LINE, line, colour=GREY)

    def line(
        self, *points: tuple[float, float], colour: str = INK, width: float = 0.7, dash: str = "-"
    ) -> None:
        self._stroke([*points, (np.nan, np.nan)], color=colour, linewidth=width, linestyle=dash)

    def markers(self, *points: tuple[float, float], colour: str, shape: str = "o", size: float = 5) -> None:
        self._stroke(points, color=colour, marker=shape, markersize=size, linestyle="none", markeredgewidth=0)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        align: Literal["left", "center", "right"] = "left",
        colour: str = INK,
    ) -> None:
        """Text centred on the height y."""
        self._texts.append((x, y + 0.35 * SIZE, printable(text), {"ha": align, "color": colour}))

    def render(self) -> tuple[bytes, bytes]:
        """The SVG and the PDF."""
        with matplotlib.rc_context(), warnings.catch_warnings():
            matplotlib.rcdefaults()
            matplotlib.rcParams.update(_SETTINGS)
            # The SVG keeps its text as text, for which the viewer finds a font.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            figure = self._figure()
            svg, pdf = io.BytesIO(), io.BytesIO()
            figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
            # Outlines: publishers refuse Type 3 fonts, and embedding TrueType takes longer than the drawing.
            for artist in figure.artists:
                if isinstance(artist, Text):
                    artist.set_text(_drawable(artist.get_text()))
                    artist.set_path_effects([Normal()])
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        return svg.getvalue(), pdf.getvalue()

    def _stroke(self, points: Sequence[tuple[float, float]], **style: Any) -> None:
        # One artist for each style, however many lines share it.
        self._strokes[tuple(style.items())] += points

    def _figure(self) -> Figure:
        heights = [y for _, y, _, _ in self._texts]
        top, bottom = min(heights) - SIZE - MARGIN, max(self.height, *heights) + MARGIN
        figure = Figure(figsize=(self.width / 72, (bottom - top) / 72))
        transform = Affine2D().translate(0, -bottom).scale(1 / 72, -1 / 72) + figure.dpi_scale_trans
        for style, points in self._strokes.items():
            x, y = np.reshape(points, (-1, 2)).T
            figure.add_artist(Line2D(x, y, transform=transform, solid_capstyle="butt", **dict(style)))
        font = FontProperties(family=[*_FONTS, "sans-serif"], size=SIZE)
        for left, height, text, options in self._texts:
            figure.add_artist(
                Text(
                    left, height, text, fontproperties=font, transform=transform, parse_math=False, **options
                )
            )
        return figure


@lru_cache(maxsize=4096)
def text_width(text: str) -> float:
    font = FontProperties(family=_FONTS, size=SIZE)
    return text_to_path.get_text_width_height_descent(_drawable(printable(text)), font, ismath=False)[0]


def _drawable(text: str) -> str:
    """The text with a code point in place of each character that no font here has."""
    if text.isascii():
        return text
    return "".join(char if ord(char) in _known_characters() else f"[U+{ord(char):04X}]" for char in text)


@cache
def _known_characters() -> frozenset[int]:
    return frozenset().union(
        *(get_font(findfont(FontProperties(family=[name]))).get_charmap() for name in _FONTS)
    )
