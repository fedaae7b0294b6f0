"""Charts as SVG images inside the page. Without matplotlib, a note stands in for each."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

lazy from matplotlib import style
lazy from matplotlib.figure import Figure

from seqcrf.base.tabulation import shown
from seqcrf.evaluation.calibration import Calibration
from seqcrf.pages.parts import note
from seqcrf.text.markup import escape

_BLUE, _GREY = "#2166ac", "#8c959f"
_LONGEST_NAME = 45
_STYLE = {
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "seqcrf",  # the same chart is the same bytes
    "text.parse_math": False,  # a $ in a word is a $
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e8ec",
}


def _chart(description: str, size: tuple[float, float], draw: Callable[[Any], None]) -> str:
    if not find_spec("matplotlib"):
        return note("For a chart here, run pip install matplotlib")

    image = io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(size)
        draw(figure.subplots())
        about = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(image, format="svg", bbox_inches="tight", metadata=about)
    data = base64.b64encode(image.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{data}">'


def _name_rows(axes: Any, names: Sequence[str]) -> None:
    lines = map(shown, names)
    cut = [n if len(n) <= _LONGEST_NAME else f"{n[: _LONGEST_NAME - 1]}…" for n in lines]
    axes.set_yticks(range(len(names)), cut)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(axis="x")


def interval_plot(
    what: str,
    names: Sequence[str],
    values: Sequence[float],
    intervals: Sequence[tuple[float, float]],
    line: float,
) -> str:
    def draw(axes: Any) -> None:
        axes.axvline(line, color=_GREY, linestyle="--", linewidth=1)
        axes.hlines(range(len(names)), *zip(*intervals, strict=True), color=_BLUE)
        axes.plot(values, range(len(names)), "o", color=_BLUE)
        axes.set_xlabel(shown(what))
        _name_rows(axes, names)

    return _chart(what, (6, 0.5 + 0.3 * len(names)), draw)


def reliability(found: Calibration) -> str:
    def draw(axes: Any) -> None:
        points = [(each.confidence, each.precision) for each in found.bins]
        axes.plot([0, 1], [0, 1], "--", color=_GREY, linewidth=1, label="perfect calibration")
        axes.plot(*zip(*points, strict=True), "o-", color=_BLUE, label="bins, with their mentions")
        for each, point in zip(found.bins, points, strict=True):
            axes.annotate(f"{each.mentions:,}", point, (5, -11), textcoords="offset points", size=8)
        axes.set(xlabel="mean confidence", ylabel="share exactly right")
        axes.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, fontsize=9)
        axes.grid()

    return _chart("precision against confidence", (5, 3.6), draw)


def loss_curve(losses: Sequence[float]) -> str:
    def draw(axes: Any) -> None:
        axes.plot(losses, color=_BLUE)
        scale = "log" if 0 < 30 * min(losses) < max(losses) else "linear"
        axes.set(xlabel="iteration", ylabel="loss", yscale=scale)
        axes.yaxis.set_major_formatter("{x:,g}")
        axes.yaxis.set_minor_formatter("")
        axes.grid()

    return _chart("loss by iteration", (6, 2.8), draw)
