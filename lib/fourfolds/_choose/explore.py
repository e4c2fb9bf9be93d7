"""`Choice.explore`: a slider on λ, with a picture that follows it. Only that method imports this module."""

import io
import warnings
from typing import Any

import ipywidgets
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .plot import Abscissa
from .plot_spectrum import RED, SpectrumPanels, ink
from .solution import AnySolution

_DECADES = 3  # To each side of the choice.
_STEP = 0.05  # In decades.


def _legend_below(ax: Axes) -> None:
    """Inside the axes, it would jump about as the slider moves."""
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, fontsize="small", frameon=False)


def _picture(solution: AnySolution, column: int, panels: SpectrumPanels, lam: float) -> bytes:
    summary = solution.summary
    x = solution.at(np.full(len(summary.lam), lam))[column]
    figure = Figure(figsize=(10, 3.4))
    figure.subplots_adjust(left=0.06, right=0.99, bottom=0.28, top=0.9, wspace=0.3)
    data_axes, x_axes, rule_axes = figure.subplots(1, 3)

    samples = Abscissa(summary.samples, None, "samples", "$i$")
    samples.draw(data_axes, summary.data[column], ".", "data", color=ink(data_axes), markersize=3, alpha=0.5)
    data_axes.set_title("Data")

    unknowns = Abscissa(summary.unknowns, None, "unknowns", "$j$")
    unknowns.draw(x_axes, x, "-", "at the slider", color=RED)
    x_axes.set_title(f"Solution at λ = {lam:.3g}")
    if len(unknowns.shape) == 1 and np.isrealobj(x):
        unknowns.draw(x_axes, summary.x[column], "--", "at the choice", linewidth=1)
        _legend_below(x_axes)

    panels.rule(rule_axes, slider=lam)
    _legend_below(rule_axes)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=90, pil_kwargs={"compress_level": 1})
    return png.getvalue()


def explorer(solution: AnySolution, column: int) -> ipywidgets.VBox:
    chosen = float(solution.summary.lam[column])
    panels = SpectrumPanels(solution, column)
    slider = ipywidgets.FloatLogSlider(
        chosen,
        min=np.log10(chosen) - _DECADES,
        max=np.log10(chosen) + _DECADES,
        step=_STEP,
        description="λ",
        readout_format=".3g",
        layout={"width": "90%"},
    )
    image = ipywidgets.Image(format="png", layout={"max_width": "100%"})
    notice = ipywidgets.Label()

    def redraw(_: Any = None) -> None:
        with warnings.catch_warnings(record=True, action="always") as caught:  # Raised in a callback, none would show.
            image.value = _picture(solution, column, panels, slider.value)
        notice.value = str(caught[0].message) if caught else f"{slider.value / chosen:.3g} times the chosen λ"

    redraw()
    slider.observe(redraw, names="value")
    return ipywidgets.VBox([slider, image, notice])
