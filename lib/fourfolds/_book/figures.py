"""Figures without controls: matplotlib panels that follow the page's theme and stack on a phone."""

import io
import re
from collections.abc import Sequence
from html import escape
from typing import Any

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from .output import building, emit, markdown
from .pictures import small_png
from .style import INK, PALETTE, PAPER
from .text import finding, page_figure

_INKED = "text.color axes.edgecolor axes.labelcolor xtick.color ytick.color grid.color patch.edgecolor hatch.color"
_STYLE: dict[Any, Any] = {
    **dict.fromkeys(_INKED.split(), INK),
    **dict.fromkeys(("figure.facecolor", "axes.facecolor"), PAPER),
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.size": 9.5,
    "grid.alpha": 0.15,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.markersize": 5,
    "svg.hashsalt": "fourfolds",
}
_open: list[Figure] = []


def panels(count: int = 1, height: float = 3.0) -> Any:
    """Start a figure: one Axes, or a list of them. Each is a picture of its own, so that they can stack."""
    mpl.rcParams.update(_STYLE)
    _open[:] = [Figure((4.3 if count == 1 else 3.7, height), dpi=110, layout="constrained") for _ in range(count)]
    axes = [figure.add_subplot() for figure in _open]
    return axes[0] if count == 1 else axes


def _thin_ticks() -> None:
    """Drop the minor ticks of long logarithmic axes. They blur together, and are half the cost of drawing."""
    for axis in (axis for figure in _open for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
        low, high = sorted(axis.get_view_interval())
        if axis.get_scale() == "log" and high > 100 * low:
            axis.set_minor_locator(NullLocator())


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", dpi=200, transparent=True, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    svg = text.getvalue()[text.getvalue().index("<svg") :]
    # Inline, the picture's style sheet would apply to the whole page, and its group ids would repeat.
    svg = re.sub(r'<defs>\s*<style.*?</defs>|(?<=<g) id="[^"]*"', "", svg, flags=re.DOTALL)
    return svg.replace(INK, "currentColor").replace(PAPER, "var(--pst-color-background)")


def _png(figures: list[Figure]) -> str:
    pictures = []
    for figure in figures:
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        pictures.append(np.asarray(canvas.buffer_rgba()))
    if len(pictures) > 1:
        pictures += [np.full_like(pictures[0], 255)] * (len(pictures) % 2)
        pictures = [np.hstack(pair) for pair in zip(pictures[::2], pictures[1::2], strict=True)]
    return small_png(np.vstack(pictures))


def show(name: str, *, caption: str, alt_text: str, check: Any = True, claims: Sequence[str] = ()) -> None:
    """Show the figure that `panels` started. ``caption``, ``check`` and ``claims`` are as in `say`."""
    if not _open:
        raise RuntimeError("there is no figure to show: call panels() first")
    caption, alt_text = finding(caption, check, claims), " ".join(alt_text.split())
    _thin_ticks()
    if building():
        pictures = "".join(map(_svg, _open))
        page_figure(
            "plot", name, f'<div class="panels" role="img" aria-label="{escape(alt_text)}">{pictures}</div>', caption
        )
    else:
        emit({"image/png": _png(_open), "text/plain": alt_text})
        markdown(f"**Figure.** {caption}")
    _open.clear()
