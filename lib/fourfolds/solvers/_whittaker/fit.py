"""A series as a `Spectrum`, with x and its variance at any λ."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._memory import read_only
from .._linalg import EPS
from .._spectrum import SpectralFit
from . import quadrature
from .kalman import KalmanSmoother
from .penalty import polynomials, singular_range
from .smoother import Smoother, Sums

_LUMPED = 1e-3  # This share of the directions, those of least s, may be lumped together.
_TRACE_SLACK = 0.01  # Traces rise as λ falls. One that falls by more than this shows that rounding has taken over.


def cosine_lags(counts: NDArray, m: int) -> NDArray:
    """The lag-one autocorrelation at each node: that of cosines with as many changes of sign as its directions have."""
    frequencies = np.pi * np.append(0, counts.cumsum()) / m
    return np.diff(np.sin(frequencies)) / np.diff(frequencies)


class Split(NamedTuple):
    """A series, divided by its ``size``. Each array has a row for the real part, and one for any imaginary part."""

    size: float
    #: At each time, the polynomial that fits best, and the rest of the mean of the samples there.
    trend: NDArray
    rest: NDArray
    #: About those means. As in an SVD, it is never less than its rounding.
    scatter: NDArray


class Sampling:
    """Samples at ``t[where]``, with positive weights: what every series with these gaps shares.

    ``t`` increases, and more than ``order`` of its times have a sample. With ``rho``, the weighted noise at times i and
    j has the correlation rho^|i − j|, and no time may have two samples.
    """

    def __init__(self, t: NDArray, where: NDArray, weights: NDArray, order: int, rho: float = 0.0) -> None:
        self.t = t
        self.where = where
        self.order = order
        self.rho = rho
        self.scale = np.sqrt(weights.mean())
        self.weights = weights / weights.mean()
        self.pooled = np.bincount(where, self.weights, len(t))
        self.rank = int(np.count_nonzero(self.pooled))
        if rho:
            memory = np.zeros(len(t))
            memory[where[1:]] = rho ** np.diff(where)
            self.smoother = Smoother(t, self.pooled, order, memory)
        else:
            self.smoother = KalmanSmoother(t, self.pooled, order)
        least, greatest = singular_range(t, self.pooled, order, _LUMPED)
        # Whitening multiplies the roughest direction by this, and divides the smoothest by it.
        colour = np.sqrt((1 + rho) / (1 - rho))
        self.poles = quadrature.place_poles(*sorted([least * colour, greatest / colour]))

    def whiten(self, values: NDArray) -> NDArray:
        """A value for each sample, in the units in which the noise is white."""
        if not self.rho:
            return self.scale * np.sqrt(self.weights) * values
        at_times = np.zeros(len(self.t), values.dtype)
        at_times[self.where] = values
        return self.scale * self.smoother.whiten(at_times)[self.where]

    def split(self, y: NDArray) -> Split:
        size = np.abs(y).max() or 1.0
        parts = (y.real, y.imag) if np.iscomplexobj(y) else (y,)
        trend, rest, scatter = map(np.array, zip(*(self._split_real(part / size) for part in parts), strict=True))
        return Split(size, trend, rest, scatter)

    def _split_real(self, y: NDArray) -> tuple[NDArray, NDArray, float]:
        seen = self.pooled > 0
        basis = polynomials(self.t, self.order)
        means = np.bincount(self.where, self.weights * y, len(self.t)) / np.where(seen, self.pooled, 1)
        trend = basis @ np.linalg.lstsq(self.smoother.whiten(basis.T).T, self.smoother.whiten(means))[0]
        scatter = self.weights @ ((y - means[self.where]) ** 2 + EPS**2) if self.rank < len(y) else 0.0
        return trend, (means - trend) * seen, scatter

    def posterior(self, series: Split, lam: float) -> tuple[NDArray, NDArray]:
        """x, and its variance if the weighted noise has variance 1 and Lx is white noise of variance 1/λ²."""
        rests, variances = zip(*(self.smoother.solve(part, lam / self.scale) for part in series.rest), strict=True)
        parts = series.size * (rests + series.trend)
        x = parts[0] + 1j * parts[1] if len(parts) == 2 else parts[0]
        return x, variances[0] / self.scale**2

    def nodes(self, parts: NDArray) -> quadrature.Nodes:
        """The spectrum of a series that is given as its real part and any imaginary one."""
        with np.errstate(all="ignore"):
            objective, slope, trace = np.sum([self.smoother.sums(part, self.poles) for part in parts], axis=0)
        if not (np.isfinite([objective, slope, trace]).all() and np.diff(trace, prepend=0).min() > -_TRACE_SLACK):
            raise ValueError(
                f"t or weights vary too widely for order={self.order}: lower the order, or smooth each stretch apart"
            )
        return quadrature.nodes(self.poles, Sums(objective, slope, trace / len(parts)), self.rank - self.order)


class WhittakerFit(SpectralFit):
    """One series ``y``, not yet weighted. x has an entry for each time; its error is measured at the samples."""

    def __init__(self, sampling: Sampling, y: NDArray) -> None:
        self.sampling = sampling
        self.y = y
        self._latest: dict[float, tuple[NDArray, NDArray]] = {}
        self._split = sampling.split(y)
        size, trend, rest, scatter = self._split
        nodes = sampling.nodes(rest)
        self.rounding = nodes.rounding

        # The first node is the polynomial, which is not penalised.
        s = np.append(np.inf, sampling.scale * nodes.s)
        counts = np.append(sampling.order, nodes.counts)
        energy = np.append(np.sum(sampling.smoother.whiten(trend) ** 2), nodes.energy)
        # A unit of whitened noise along a direction is, in x, the AR(1) spectrum at that direction's frequency.
        rho = sampling.rho
        gains = (1 - rho**2) / (1 + rho**2 - 2 * rho * cosine_lags(counts, len(y))) / sampling.scale**2
        unit2 = (size * sampling.scale) ** 2
        least_residual2 = unit2 * scatter.sum(keepdims=True)
        super().__init__((len(y), len(sampling.t)), s, counts, gains, unit2 * energy[None], least_residual2)

    def posterior(self, lam: float) -> tuple[NDArray, NDArray]:
        """x and its variance, as in `Sampling.posterior`."""
        if lam not in self._latest:  # The diagnostics ask again at the chosen λ; a sweep over λ must not pile up.
            self._latest = {lam: read_only(self.sampling.posterior(self._split, lam))}
        return self._latest[lam]

    def solve(self, lam: ArrayLike) -> NDArray:
        return self.posterior(np.asarray(lam).item())[0][None]

    def residual(self, lam: float) -> NDArray:
        """y − x at each sample, whitened."""
        return self.sampling.whiten(self.y - self.posterior(lam)[0][self.sampling.where])
