"""Signs in the residuals that the noise is not of one size, or that samples are copies.

The thresholds here and in `correlation` were set together, on the kinds of problem that `auto` was designed on, so
that few good answers under white noise are doubted; ``python -m benchmarks constants`` scans them.
With many samples a test would also catch harmless departures, so each asks for a least size of effect too.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...solvers._linalg import TINY, abs2, row_sums
from ..backends.protocol import Residuals
from ..select import FREEDOM, Selection, noise_residuals
from .finding import Finding, advice

REPEATED = 0.1  # The share of samples that must be copies before they are more than coincidence.
SLACK = 0.003  # The least share of a sample's noise that its residual must hold.
UNEVEN_SCORE = 18.0  # χ² on four degrees of freedom.
UNEVEN_SIZE = 0.05  # The share of the variance of the residuals' sizes that is explained.
_LITTLE_LEVERAGE = 0.6  # Where the mean of 1 − Hᵢᵢ is over this, it can stand for every sample's.
_UNEVEN_SAMPLES = 2**16  # Of larger data, this many at random are enough to show it.
_WAVES = 3  # Cosines along each axis, on which the sizes are regressed.


class Examined(NamedTuple):
    """A solver's residuals, with what the tests derive from them."""

    residuals: Residuals
    #: |r|² over its share of the noise's variance: σ² on average, at every sample.
    standardised2: NDArray
    #: Which samples are not fitted almost exactly, whatever their noise; None if all are.
    informative: NDArray | None
    nu: NDArray
    has_leverages: bool


def examine(s: Selection) -> Examined | None:
    fit = s.fit
    residuals = s.once(noise_residuals)
    if residuals is None:
        return None
    nu = fit.nu_of(1 - residuals.filters)
    slack = residuals.slack
    if slack is None and np.all(nu > _LITTLE_LEVERAGE * fit.m):
        slack = nu[:, None] / fit.m
    divisor = np.ones(1) if slack is None else slack  # Taking the leverages as 0 can only hide an outlier.
    informative = None
    if divisor.min() <= SLACK:
        informative = np.broadcast_to(divisor > SLACK, residuals.values.shape)
        divisor = np.where(informative, divisor, np.inf)
    standardised2 = abs2(residuals.values)
    standardised2 /= divisor
    standardised2 += TINY
    return Examined(residuals, standardised2, informative, nu, has_leverages=slack is not None)


def repeated(s: Selection, labels: NDArray) -> Finding:
    m = s.fit.m
    # Separate readings at one row of A sometimes agree by chance, but then many more of them differ.
    same_rows = m - 1 - labels.max()
    return Finding(
        (s.copies >= REPEATED * m) & (2 * s.copies > same_rows),
        lambda row: (
            f"Rows are repeated: {s.copies[row]} of the {m} samples copy another, in both {s.problem.caller.model} "
            f"and {s.problem.caller.data}. A copy gives away its twin, which defeats cross-validation and hides the "
            "noise, so λ may be far too small. Unless they are separate measurements, keep one of each."
        ),
    )


def _centred_unit(values: NDArray) -> NDArray:
    """In place."""
    values -= row_sums(values)[:, None] / values.shape[1]
    values /= np.sqrt(np.vecdot(values, values))[:, None] + np.finfo(values.dtype).tiny
    return values


def _bounded_sizes(standardised2: NDArray, informative: NDArray | None) -> NDArray:
    """The residuals' sizes, squashed so that no one sample decides. The uninformative ones get the others' mean.

    Single precision is ample for a correlation, and takes half the time.
    """
    size = np.empty(standardised2.shape, np.float32)
    np.divide(standardised2, row_sums(standardised2)[:, None], out=size, casting="same_kind")
    np.sqrt(size, out=size)
    count = standardised2.shape[1] if informative is None else np.maximum(informative.sum(axis=1, keepdims=True), 1)
    size /= size + row_sums(size)[:, None] / count
    return size if informative is None else np.where(informative, size, row_sums(size)[:, None] / count)


def uneven_noise(s: Selection, e: Examined) -> Finding:
    """Glejser's kind of test: regress the residuals' sizes on slow waves along the data, and on the fitted values."""
    m = s.fit.m
    taken = slice(None) if m <= _UNEVEN_SAMPLES else np.random.default_rng(0).integers(m, size=_UNEVEN_SAMPLES)
    places = np.arange(m)[taken]
    informative = None if e.informative is None else e.informative[:, taken]
    size = _centred_unit(_bounded_sizes(e.standardised2[:, taken], informative))

    shape = s.problem.samples.shape
    positions = [(places + 0.5) / m]
    if len(shape) > 1:
        indices = np.unravel_index(s.backend.group.caller_index(places), shape)
        positions = [(index + 0.5) / n for index, n in zip(indices, shape, strict=True)]
    phases = np.multiply.outer(np.pi * np.arange(1, _WAVES + 1), positions).reshape(-1, len(places))
    waves = np.cos(phases, dtype=size.dtype)
    by_place = abs2(size @ _centred_unit(waves).T).sum(axis=1)
    fitted = s.backend.data[:, taken] - e.residuals.values[:, taken]
    roots = np.abs(fitted, out=fitted).real
    roots = _centred_unit(np.sqrt(roots, out=roots))
    by_value = np.maximum(np.einsum("dm,dm->d", size, roots), 0) ** 2

    explained = by_place + by_value
    # Where little is left of a picture, much of that is the scene's edges, which are uneven whatever the noise.
    least_nu = 0 if s.backend.fourier_fit() is None else _LITTLE_LEVERAGE * m
    return Finding(
        (e.nu >= np.maximum(FREEDOM, least_nu))
        & (e.nu * len(places) / m * explained > UNEVEN_SCORE)
        & (explained > UNEVEN_SIZE),
        lambda row: (
            "The noise is uneven: the residuals "
            + (
                "grow with the data, as with counts"
                if 2 * by_value[row] > by_place[row]
                else "are larger in some places"
            )
            + ". The noisier samples may pass for signal, and make λ too small."
            + advice(
                s,
                ("weights", "give {weights} of one over each sample's variance; for counts, about 1 / ({data} + 1)"),
                ("crop", "if they are at the edges, pass crop=True"),
                ("psf", "for photon counts, compare Richardson–Lucy, as in skimage.restoration"),
            )
        ),
    )
