"""What `choose`, `smooth` and `deconvolve` return."""

from dataclasses import dataclass, field
from html import escape
from math import prod
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import arrays
from .review import Doubt
from .solution import Solution


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count > 1)}"


def _span(values: Any) -> str:
    low, high = f"{np.min(values):.4g}", f"{np.max(values):.4g}"
    return low if low == high else f"{low} to {high}"


@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    """A choice of λ with its solution. In a notebook it displays as a summary.

    For a two-dimensional b, each result has a column or an entry for each column of b. Where A or b has pandas
    labels, `fitted`, `residual`, `at` and `band` carry them; `choose`'s ``x`` is always an array. A pickle holds every
    result but not the factorisation, so it offers all but `at`.

    Attributes
    ----------
    x : numpy.ndarray
        The solution at ``lam``.
    lam : float or numpy.ndarray
        The chosen λ. scikit-learn's ``alpha`` is its square.
    noise : float or numpy.ndarray
        The rms noise in a weighted sample: the level that the rule used, or ‖r‖/√ν for a rule that uses none, where
        ν is the degrees of freedom left in the residual r.
    minima : numpy.ndarray or list of numpy.ndarray
        The λ of each interior minimum of GCV, in increasing order, whatever the rule.
    rule : str
        The rule's name.
    warnings : tuple of str
        The message of each `ChoiceWarning` that the call raised. Their wording may change between versions.
    doubts : tuple
        The same warnings, each with a stable ``kind``, the ``columns`` of b that it concerns, and its ``message``.
    """

    __module__ = "fourfolds"

    x: NDArray
    lam: Any
    noise: Any
    minima: Any
    rule: str
    warnings: tuple[str, ...]
    doubts: tuple[Doubt, ...] = field(default=(), kw_only=True)
    _solution: Solution = field(kw_only=True)

    def _each(self, values: NDArray) -> Any:
        return values.copy() if self._solution.samples.batch else float(values[0])

    @property
    def fitted(self) -> Any:
        """Ax, in the gaps too."""
        return self._solution.samples.labelled(self._solution.fitted.copy())

    @property
    def residual(self) -> Any:
        """b − Ax, not weighted; NaN where b is."""
        return self._solution.samples.labelled(self._solution.data - self._solution.fitted)

    @property
    def dof(self) -> Any:
        """How many parameters the fit is worth, as the trace of the influence matrix. Entries at a bound count none."""
        return self._each(self._solution.dof)

    @property
    def correlation(self) -> Any:
        """The noise's lag-one correlation, as given or as ``"ar1"`` estimated it; NaN for a given matrix."""
        return self._each(self._solution.correlation)

    @property
    def curve(self) -> tuple[NDArray, NDArray]:
        """The curve that the rule read, as ``(lambdas, values)``.

        If A, b or the penalty is over 10³⁰ or under 10⁻³⁰ in size, the values are true up to a constant factor.
        """
        if self._solution.curve is None:
            raise ValueError(f"rule {self.rule!r} has no curve: give it a method curve(fit), or use rules.Minimise")
        lambdas, values = self._solution.curve
        return lambdas.copy(), (values.T if self._solution.samples.batch else values[0]).copy()

    def at(self, lam: ArrayLike) -> Any:
        """x at another λ, or at one for each column, with no new factorisation and the same options."""
        count = len(self._solution.x)
        if arrays.shape_of(lam) not in ((), (count,)):
            raise ValueError(
                f"lam must be one number, or one for each column of b, not of shape {arrays.shape_of(lam)}"
            )
        return self._solution.unknowns.labelled(self._solution.at(np.broadcast_to(arrays.positive("lam", lam), count)))

    def band(self, level: float = 0.95) -> tuple[Any, Any]:
        """Error bars, as ``(low, high)`` for each entry of x. They allow for the smoothing's bias as well as the noise.

        They come from the posterior of `auto`, whatever the rule, and lie within any bounds. About ``level`` of the
        entries are covered, on average over x: fewer at a sharp feature, and more where x is smooth. For a complex x,
        the real and imaginary parts of ``low`` and ``high`` bound those of x.
        """
        if isinstance(level, bool) or not isinstance(level, Real) or not 0 < float(level) < 1:
            raise ValueError(f"level must lie between 0 and 1, not {level!r}")
        low, high = map(self._solution.unknowns.labelled, self._solution.band(float(level)))
        return low, high

    def plot(self, axes: Any = None, *, column: int = 0, samples: Any = None, unknowns: Any = None) -> Any:
        """Draw the data and fit, the residuals, x and its band, the Picard plot, the L-curve and the rule's curve.

        This needs matplotlib, which the ``plot`` extra installs.

        Parameters
        ----------
        axes : three, four or six matplotlib Axes, optional
            Where to draw: the first three panels, the last four, or all. By default, all on a new figure.
        column : int
            The column of a two-dimensional b to draw.
        samples, unknowns : array_like, shapes (m,) and (n,), optional
            The abscissae of the data and of x. By default, their pandas labels, `smooth`'s t, or their positions.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the first panel.
        """
        count = len(self._solution.x)
        if isinstance(column, bool) or not isinstance(column, Integral) or not 0 <= column < count:
            raise ValueError(f"column must be a whole number from 0 to {count - 1}, not {column!r}")
        try:
            import matplotlib  # noqa: F401
        except ImportError as error:
            raise ImportError("plot() needs matplotlib: install it, or the plot extra, fourfolds[plot]") from error
        from .plot import draw

        return draw(self, self._solution, column, axes, samples, unknowns)

    def _lines(self) -> list[tuple[str, str]]:
        solution = self._solution
        size = f"{_count(solution.data.shape[1], 'sample')}, {_count(prod(solution.unknowns.shape), 'unknown')}"
        if solution.samples.batch:
            size += f", {_count(len(solution.x), 'column')}"
            minima = f"{_span([len(each) for each in self.minima])} for each column"
        else:
            minima = ", ".join(f"{lam:.4g}" for lam in self.minima) or "none"
        noise = f"{_span(self.noise)} ({'given' if solution.told else 'estimated'})"
        rows = {"rule": self.rule, "problem": size, "λ": _span(self.lam), "noise": noise, "GCV's minima": minima}
        return [*rows.items(), *solution.notes.items(), *(("warning", text) for text in self.warnings)]

    def __repr__(self) -> str:
        """Plain ASCII, which every terminal can print."""
        rows = (f"  {name.replace('λ', 'lambda'):<13} {text}" for name, text in self._lines())
        return "\n".join(["Choice", *rows]).replace("λ", "lambda").encode("ascii", "backslashreplace").decode()

    def _repr_html_(self) -> str:
        left = 'style="text-align: left"'
        rows = (
            f'<tr><th scope="row" {left}>{escape(k)}</th><td {left}>{escape(v)}</td></tr>' for k, v in self._lines()
        )
        return f'<table class="results" aria-label="Choice of λ"><tbody>{"".join(rows)}</tbody></table>'
