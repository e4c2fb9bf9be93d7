"""The public call for a series."""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks
from ..solvers._banded import divided_differences, span
from . import arrays, banded, dense, gaps, times
from .choice import Choice
from .inputs import Inputs, _labels, _misaligned
from .job import Layout
from .options import Options, read_options
from .pipeline import decide

MAX_SAMPLES = 10_000_000
MAX_ORDER = 6
SHORT = 400  # At this length one SVD takes about as long as the banded solver takes for one series.
MAX_DENSE = 2_000
_DENSE_RANGE = 1e11  # An SVD loses the singular values that are much further than this under the greatest.


def _sizes(y: Any, t: Any, weights: Any, order: Any) -> tuple[int, int]:
    """The number of samples and of series, from the shapes alone."""
    shape = arrays.shape_of(y)
    if len(shape) not in (1, 2) or 0 in shape:
        raise ValueError(f"y must have shape (samples,) or (samples, series), not {shape}")
    if prod(shape) > MAX_SAMPLES:
        raise ValueError(
            f"y is too large: {prod(shape):,} samples are over the limit of {MAX_SAMPLES:,}. "
            "Pass fewer series at a time, or average neighbouring samples."
        )
    for name, value in ("t", t), ("weights", weights):
        if value is not None and (found := arrays.shape_of(value)) != shape[:1]:
            advice = ". Give the rule or the order by name" * (name == "t" and not found)
            raise ValueError(f"{name} must have shape {shape[:1]}, one for each row of y, not {found}{advice}")
    _checks.whole("order", order, 1)
    if order > MAX_ORDER:
        raise ValueError(f"order must be at most {MAX_ORDER}, not {order}")
    return shape[0], prod(shape[1:])


def _inputs(y: Any, t: Any, weights: Any) -> Inputs:
    shape = arrays.shape_of(y)
    layout = Layout(shape[:1], len(shape) == 2, _labels(y), _labels(y, 1), t.copy() if hasattr(t, "copy") else t)
    return Inputs(
        B=np.ascontiguousarray(arrays.finite("y", y, gaps=True).reshape(shape[0], -1).T),
        weights=None if weights is None else arrays.positive("weights", weights, zero=True),
        x0=None,
        bounds=None,
        real=False,
        samples=layout,
        unknowns=layout,
        doubts=_misaligned({"y": _labels(y), "t": _labels(t), "weights": _labels(weights)}),
    )


def _patterns(inputs: Inputs, where: NDArray, order: int) -> int:
    """How many different sets of gaps the series have. Each must leave something to smooth."""
    count = 0
    for columns, kept in gaps.patterns(inputs.B, inputs.weights):
        if (found := np.count_nonzero(np.bincount(where[kept]))) <= order:
            name = f"column {columns[0]} of y" if inputs.samples.batch else "y"
            raise ValueError(f"order={order} needs data at more than {order} different times, but {name} has {found}")
        count += 1
    return count


def _refuse_dense(options: Options, correlation: Any, series: str) -> None:
    """Refuse what only the dense solver offers."""
    options.refuse_folds(f"the solver for {series}")
    if correlation is not None:
        raise ValueError(
            f"correlation needs a dense SVD, which cannot serve {series}: leave it out, and average the series "
            "in blocks longer than the noise's memory"
        )


def smooth(
    y: ArrayLike,
    t: ArrayLike | None = None,
    *,
    order: int = 2,
    rule: Any = "auto",
    noise: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    correlation: Any = None,
    folds: int | None = None,
    safety: float = 1.01,
    lambdas: ArrayLike | None = None,
) -> Choice:
    """Smooth a series by Whittaker's method, choosing λ as `choose` does.

    x minimises Σ wᵢ(xᵢ − yᵢ)² + λ²·Σ hᵢ·(d!·x[tᵢ, …, tⱼ])², where the brackets are divided differences of order d = j −
    i over the distinct times, and hᵢ = (tⱼ − tᵢ)/d. The second sum stands for the integral of the squared dth
    derivative. t is measured in its mean step, so λ does not depend on its unit, and with even steps the problem is
    that of ``choose(np.eye(len(y)), y, penalty=order)``.

    Time and memory are linear in the length, and y may have 10,000,000 entries. ``correlation`` and the rules that hold
    out samples take a dense SVD, and are refused past 2,000 samples. No argument is modified.

    Parameters
    ----------
    y : array_like, shape (m,) or (m, series)
        Real or complex. NaN is a gap, and is filled. Each column gets its own λ, and may have its own gaps.
    t : array_like, shape (m,), optional
        Numbers, dates or durations, in any order; they may repeat. Without it the steps are even, whatever pandas
        labels y has: pass ``y.index`` to use those.
    order : int
        d, from 1 to 6: 1 penalises slope and 2 curvature. For a derivative, take an order above the derivative's.
    weights : array_like, shape (m,), optional
        One over each sample's variance, or any multiple of that. Zero marks a gap.
    rule, noise, correlation, folds, safety, lambdas
        As in `choose`. Folds follow the order given, and ``correlation`` needs it to be that of t.

    Returns
    -------
    Choice
        ``x`` is the smoothed y, in the order given and with any pandas labels of y.

    Raises
    ------
    ValueError
        If an argument is invalid or too large. The message names it, and the entry at fault.

    Warns
    -----
    ChoiceWarning
        As in `choose`.

    Examples
    --------
    Samples at random times, a tenth of them lost:

    >>> import numpy as np
    >>> from fourfolds import smooth
    >>> rng = np.random.default_rng(0)
    >>> t = rng.uniform(0, 10, 5000)
    >>> y = np.sin(t) + 0.1 * rng.standard_normal(5000)
    >>> y[::10] = np.nan
    >>> choice = smooth(y, t)
    >>> round(choice.noise, 1)
    0.1
    >>> bool(np.std(choice.x - np.sin(t)) < 0.01)
    True
    """
    m, columns = _sizes(y, t, weights, order)
    options = read_options(columns, rule, noise, lambdas, safety, folds)
    if m > MAX_DENSE:
        _refuse_dense(options, correlation, f"more than {MAX_DENSE:,} samples")
    inputs, (distinct, where), order = _inputs(y, t, weights), times.read(t, m), int(order)
    if correlation is not None and not arrays.shape_of(correlation) and len({*np.sign(np.diff(where))} - {0}) > 1:
        raise ValueError("correlation links each sample to the next, so t must be in order: sort y and t by t")
    cheaper = _patterns(inputs, where, order) * (m / SHORT) ** 3 <= columns
    if m <= MAX_DENSE and (cheaper or options.holds_out or correlation is not None):
        low, high = span(distinct, np.ones(len(distinct)), order, 0.75)
        if high < _DENSE_RANGE * low:
            dense.admit((m, m), order, options)
            A = np.eye(m)[np.unique(where, return_index=True)[1][where]]  # Samples at one time have one row.
            job = dense.job(A, inputs, divided_differences(distinct, where, order), correlation, options)
            return decide(replace(job, predict=np.asarray, labels=True), options)
        _refuse_dense(options, correlation, f"times this long or this clustered at order={order}")
    return decide(replace(banded.job(distinct, where, order, inputs), labels=True), options)
