"""The look that all charts share, and their way to PNG or SVG."""

import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import Formatter, MaxNLocator

from rnnforecast.notices import warn
from rnnforecast.output.charts.fonts import BASE, families_for
from rnnforecast.output.text import number

INK, MUTED, RULE = "#1f2933", "#66727f", "#e3e7eb"
BLUE, ORANGE, GREEN, GREY = "#1668c1", "#d9730d", "#0f8a6c", "#9aa5b1"

_STYLE = {
    "font.size": 9,
    "text.parse_math": False,  # or "$5 to $9" would be set as a formula
    "text.color": INK,
    "svg.fonttype": "none",  # text stays text, which the viewer draws with its own fonts
    "svg.hashsalt": "rnnforecast",  # the same chart gives the same bytes
    "savefig.dpi": 150,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.1,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.labelcolor": MUTED,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.xmargin": 0.015,
    "axes.unicode_minus": False,
    "grid.color": RULE,
    "xtick.color": GREY,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "ytick.left": False,
    "ytick.minor.size": 0,
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.handlelength": 1.5,
    "legend.columnspacing": 1.4,
}


@dataclass(frozen=True)
class Chart:
    draw: Callable[[Figure], None]
    size: tuple[float, float]  # in inches

    def render(self, kind: str) -> bytes:
        """As "png" or "svg"."""
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(Glyph|Matplotlib currently does not support) ")
            figure = self._figure([BASE])
            words = "".join(text.get_text() for text in figure.findobj(Text))
            families, missing = families_for(words)
            if len(families) > 1:
                figure = self._figure(families)
            picture = io.BytesIO()
            figure.savefig(picture, format=kind, metadata={"Date": None})
        if missing and kind == "png":
            warn(
                "missing-font",
                f'No installed font has "{"".join(sorted(missing)[:12])}", so the chart shows '
                "boxes there. Install a font for that script (the Noto fonts cover most), or plot "
                "to .svg, whose text is drawn by the viewer.",
            )
        return picture.getvalue()

    def _figure(self, families: list[str]) -> Figure:
        matplotlib.rcParams["font.family"] = [*families, "sans-serif"]
        figure = Figure(self.size)
        self.draw(figure)
        return figure


def single(draw: Callable[[Axes], None], size: tuple[float, float] = (5.0, 2.9)) -> Chart:
    return Chart(lambda figure: draw(figure.subplots()), size)


def legend_above(axes: Axes) -> None:
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0, borderpad=0.2)


def number_ticks(axis: Axis, *, whole: bool = False) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
    axis.set_major_formatter(_Numbers())


class _Numbers(Formatter):
    """Written out in full, with as many decimals as tell the ticks apart."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return number(x)

    def format_ticks(self, values: Sequence[Any]) -> list[str]:
        step = 1.001 * abs(values[1] - values[0]) if len(values) > 1 else 0.0
        return [number(value + 0.0, spread=step, digits=1) for value in values]
