"""What the Picard plot says about signal and noise: a hierarchical Bayesian model, averaged on a grid.

Each coefficient βᵢ = uᵢᴴb is Gaussian noise of variance σ² plus Gaussian signal of variance σ²·qᵢ. A *model* gives
every signal-to-noise ratio qᵢ, as a shape times a height. With N samples in all, of which some are *spare* (no x can
fit them, so they hold noise alone), a model's likeliest σ² and its log likelihood there are

    σ² = (Σ |βᵢ|²/(1 + qᵢ) + the energy of the spare samples)/N,
    log likelihood = −t·(N·log σ² + Σ log(1 + qᵢ))/2 + a constant.

The plain likelihood has t = 1. No shape is exactly right, so it is *tempered*: each sample counts as t < 1 of one.

`infer` weighs the models by that and by their prior, and keeps a sample of them. A coefficient far above what the
sampled models allow, such as a seasonal cycle, is then set aside as signal, and the models are weighed again.
The chapter *A rule to use* derives all this.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..solvers import Spectrum
from ..solvers._linalg import EPS, TINY
from ._screen import Screen


@dataclass(frozen=True)
class Prior:
    """Every constant that has a meaning. They were set with seeds from 1000, on the kinds that the chapter lists."""

    #: Shapes in which q is a power of the singular value. The first is a white Lx, as in marginal likelihood.
    powers: tuple[float, ...] = (2, 2.5, 3, 4, 8, 16, 32)
    #: Shapes in which the squared coefficients of x fall as a power of their rank.
    decays: tuple[float, ...] = (1, 2, 3, 4, 6, 8)
    #: Shapes in which those are level up to a fraction of the last rank, and then fall as its square, as in AR(1).
    knees: tuple[float, ...] = (0.1, 0.2, 0.45)
    #: The same, but they fall as the power ``cliff``.
    bands: tuple[float, ...] = (0.1, 0.2, 0.3, 0.45)
    cliff: float = 16
    #: Shapes in which they fall by e in every 2, 4, 8, … ranks, up to this fraction of the last rank.
    exponentials: float = 1 / 64
    #: The weight of each power, each decay or knee, and each band.
    weights: tuple[float, float, float] = (0.5, 1, 1 / 16)
    exponential_weight: float = 0.25
    #: That of the first shape when there is no penalty matrix: an x with no smoothness, as in regression.
    white: float = 8
    #: Where q > 1 in every direction, the weight is divided by 1 + log(least q)/hidden: once for a white x, else twice.
    hidden: float = 2
    #: t, the power to which the likelihood is raised. Spare samples get it too, as solvers differ on which are spare.
    temper: float = 0.7
    #: The odds of setting a coefficient aside are (rare + the number already set aside)/r, and at most e⁻².
    rare: float = 3e-4
    #: A group of directions counts as at most this many in that test, as no shape is exact.
    trust: float = 64
    #: A noise level that is given counts as this many spare samples, so the data can correct it.
    given: float = 20


PRIOR = Prior()

# These set the accuracy of the average, not its meaning.
LOG_HEIGHTS = np.r_[-4:36.0, 36:75:2]  # Logs of the greatest q, from data that are all noise to data that are exact.
SAMPLES = 16  # Models kept for each draw.
NEGLIGIBLE = 10  # A model this far under the best, in log probability, is never sampled.
_PASSES = 10  # Of setting coefficients aside.
_BLOCK = 256  # Draws weighed at once, to stay in cache.
_LOG_FLOOR = -200  # Keeps exponentials clear of underflow, which is slow.
_LEAST_LOG_ODDS = 2  # Against setting a coefficient aside.
_LEAK_LOG_ODDS = 0.5  # The same, next to a coefficient that is set aside: a cycle leaks into its neighbours.
_TIE = 1e-6  # Singular values this close, in log, are equal.
_NO_PENALTY = 1e-3  # Gains this close to 1/s², in log, show that there is no penalty matrix.

_HEIGHTS = np.exp(LOG_HEIGHTS)
_VISIBLE = (_HEIGHTS / (1 + _HEIGHTS))[:, None]


class Models(NamedTuple):
    """The grid of models: every shape at the first height, then every shape at the second, and so on."""

    #: As (shapes, r). The greatest entry of each is 1.
    shapes: NDArray
    #: The log of the prior probability, as (models,).
    log_prior: NDArray
    #: Whether the first shape is that of a white x.
    has_white: bool

    def heights(self, which: NDArray) -> NDArray:
        return _HEIGHTS[which // len(self.shapes)]

    def ratios(self, which: NDArray) -> NDArray:
        """q for the models with these indices, along a new last axis."""
        return self.heights(which)[..., None] * self.shapes[which % len(self.shapes)]

    def is_white(self, which: NDArray) -> NDArray:
        return (which % len(self.shapes) == 0) & self.has_white


class ModelPosterior(NamedTuple):
    """The posterior of each draw, as `SAMPLES` equally likely models, over the directions that are penalised."""

    models: Models
    #: The index of each sampled model and its σ², as (draws, samples).
    samples: NDArray
    noise2: NDArray
    #: Which coefficients are set aside, as (draws, r).
    aside: NDArray
    #: The log of the (tempered) marginal likelihood, up to a constant, with nothing set aside; as (draws,).
    evidence: NDArray


def _ranks(depth: NDArray, counts: NDArray) -> NDArray:
    """The rank of the middle direction at each singular value. Equal singular values get equal ranks."""
    counted = counts > 0
    middles = (counts.cumsum() - (counts - 1) / 2)[counted]
    below, above = np.interp([depth - _TIE, depth + _TIE], depth[counted], middles)
    return (below + above) / 2


@cache
def _parameters(prior: Prior) -> tuple[NDArray, ...]:
    """As columns: the powers, the decays, and the knees and bands with the power as which each falls."""
    falls = (2,) * len(prior.knees) + (prior.cliff,) * len(prior.bands)
    return tuple(np.array(values)[:, None] for values in (prior.powers, prior.decays, prior.knees + prior.bands, falls))


def model_grid(s: NDArray, counts: NDArray, gains: NDArray, prior: Prior = PRIOR) -> Models:
    powers, decays, corners, falls = _parameters(prior)
    depth = np.log(s[0] / s)
    rank = _ranks(depth, counts)
    log_gains = np.log(gains)
    lengths = 2 ** np.arange(1, np.log2(max(prior.exponentials * counts.sum(), 1)))
    # Each shape is a row of log q. A fall in x becomes one in b on dividing by the gain.
    in_x = [decays * np.log(rank), np.log1p((rank / rank[-1] / corners) ** falls), rank / lengths[:, None]]
    shapes = -np.concatenate([powers * depth, np.concatenate(in_x) + log_gains])
    shapes = np.maximum(shapes - shapes.max(axis=1, keepdims=True), _LOG_FLOOR)

    # The weights are (heights, shapes). They lean against models that hide the noise under the signal everywhere.
    log_least_ratio = LOG_HEIGHTS[:, None] + shapes.min(axis=1)
    discount = 1 + np.maximum(log_least_ratio, 0) / prior.hidden
    power, decay, band = prior.weights
    weights = [power] * len(powers) + [decay] * len(prior.decays + prior.knees) + [band] * len(prior.bands)
    weight = np.array(weights + [prior.exponential_weight] * len(lengths)) / discount**2
    log_scales = log_gains - 2 * depth
    has_white = bool(log_scales.max() - log_scales.min() < _NO_PENALTY)
    if has_white:
        weight[:, 0] = prior.white / discount[:, 0]
    weight *= _VISIBLE  # The models with no visible signal are all alike, and count once.
    return Models(np.exp(shapes), np.log(weight / weight.sum()).ravel(), has_white)


def systematic_resample(weights: NDArray) -> NDArray:
    """For each row, the indices that `SAMPLES` equal steps through its cumulative weight land on. Each sums to 1."""
    row = np.arange(len(weights))[:, None]
    steps = (np.arange(SAMPLES) + 0.5) / SAMPLES
    # The cumulative sum of the flattened array rises by one along each row, so one search serves them all.
    return weights.cumsum().searchsorted(row + steps) - row * weights.shape[1]


class Likelihood:
    """The formulas at the top of this file, for the draws of one fit. ``given`` is the rms noise of each, if known."""

    def __init__(self, fit: Spectrum, given: NDArray | None = None, prior: Prior = PRIOR) -> None:
        penalised = np.isfinite(fit.s)
        self.energy = fit.energy[:, penalised]
        self.counts = fit.counts[penalised]
        self.gains = fit.gains[penalised]
        self.models = model_grid(fit.s[penalised], self.counts, self.gains, prior)
        self._temper = prior.temper
        self._rare = prior.rare
        self._trusted_counts = self.counts / (1 + self.counts / prior.trust)
        self._spare = prior.temper * max(fit.m - fit.counts.sum(), 0)
        # No data are more exact than their digits.
        self._spare_energy = prior.temper * (fit.least_residual2 + EPS**2 * self.energy.sum(axis=1))
        if given is not None:
            self._spare += prior.given
            self._spare_energy = self._spare_energy + prior.given * given**2

    def _screen(self, rows: NDArray | slice, share: NDArray | float) -> Screen:
        tempered = share * self.counts, share * self.energy[rows]
        spare = self._spare, self._spare_energy[rows]
        return Screen(_HEIGHTS, self.models.shapes, self.models.log_prior, *tempered, *spare)

    @cached_property
    def screen(self) -> Screen:
        """A quick and rough form of `log_posterior`, for every model."""
        return self._screen(slice(None), self._temper)

    def _likely(self, rows: NDArray, aside: NDArray | None) -> NDArray:
        """The models that are worth weighing. Draws that set different coefficients aside cannot share a screen."""
        if aside is None:
            return self.screen.likely(rows, NEGLIGIBLE)
        if len(rows) > 1:
            return np.arange(len(self.models.log_prior))
        return self._screen(rows, self._temper * ~aside[0]).likely(np.arange(1), NEGLIGIBLE)

    def log_posterior(self, rows: NDArray, which: NDArray, aside: NDArray | None = None) -> tuple[NDArray, NDArray]:
        """Log prior plus log likelihood, and σ², as (rows, which). The coefficients set ``aside`` are left out."""
        share = np.full((1, 1), self._temper) if aside is None else self._temper * ~aside
        counts = share * self.counts
        size = self._spare + counts.sum(axis=1, keepdims=True)
        variances = 1 + self.models.ratios(which)
        noise2 = (share * self.energy[rows] / size) @ (1 / variances).T
        noise2 += self._spare_energy[rows, None] / size + TINY

        log_posterior = np.log(noise2)
        log_posterior *= -0.5 * size
        log_posterior += self.models.log_prior[which] - 0.5 * counts @ np.log(variances).T
        return log_posterior, noise2

    def by_strength(self) -> NDArray:
        """The draws, from the noisiest. Neighbours in this order favour the same models, so a block weighs fewer."""
        tail = self._spare_energy + self.energy[:, len(self.counts) // 2 :].sum(axis=1)
        return (self.energy.sum(axis=1) / (tail + TINY)).argsort()

    def evidence(self, rows: NDArray) -> NDArray:
        """The log of the sum over the models of prior times likelihood."""
        log_posterior, _ = self.log_posterior(rows, self.screen.likely(rows, 3 * NEGLIGIBLE))
        best = log_posterior.max(axis=1)
        return best + np.log(np.exp(np.maximum(log_posterior - best[:, None], _LOG_FLOOR)).sum(axis=1))

    def sample(self, rows: NDArray, aside: NDArray | None = None) -> tuple[NDArray, NDArray, NDArray]:
        """The sampled models of these draws, their σ², and `evidence` but for the negligible models."""
        which = self._likely(rows, aside)
        # Resampling is steadier when like models are neighbours: order them from the least signal to the most.
        noise_shares = (self.counts / (1 + self.models.ratios(which))).sum(axis=1)
        which = which[(-noise_shares).argsort(kind="stable")]

        log_posterior, noise2 = self.log_posterior(rows, which, aside)
        best = log_posterior.max(axis=1, keepdims=True)
        log_posterior -= best
        weights = np.exp(np.maximum(log_posterior, -NEGLIGIBLE, out=log_posterior), out=log_posterior)
        weights -= np.exp(-NEGLIGIBLE)  # So a model that the screen drops would have had no weight.
        total = weights.sum(axis=1, keepdims=True)
        weights /= total
        places = systematic_resample(weights)
        return which[places], noise2[np.arange(len(rows))[:, None], places], (best + np.log(total))[:, 0]

    def expected_variances(self, samples: NDArray, noise2: NDArray) -> NDArray:
        """The variance of each coefficient, averaged over the sampled models, as (draws, r)."""
        shapes = self.models.shapes.take(samples % len(self.models.shapes), axis=0)
        signal = ((noise2 * self.models.heights(samples))[:, None] @ shapes)[:, 0]
        return (signal + noise2.sum(axis=1, keepdims=True)) / SAMPLES

    def _log_odds(self, aside: NDArray, is_risky: NDArray | bool = False) -> NDArray:
        """The log of the prior odds against setting each coefficient aside, given those that already are."""
        odds = (self._rare + aside.sum(axis=1, keepdims=True) * np.logical_not(is_risky)) / aside.shape[1]
        log_odds = np.maximum(-np.log(odds), _LEAST_LOG_ODDS)
        if not aside.any():
            return log_odds
        near = np.zeros_like(aside)
        near[:, 1:] |= aside[:, :-1]
        near[:, :-1] |= aside[:, 1:]
        return np.where(near & (self.counts == 1), _LEAK_LOG_ODDS, log_odds)  # A group holds its own leak.

    def to_set_aside(self, rows: NDArray, samples: NDArray, noise2: NDArray, aside: NDArray) -> NDArray:
        """The coefficients that are so much likelier with a variance of their own as to overcome the odds against it.

        Two limits keep noise on a tiny s from passing for signal. That variance may add no more to x than x's largest
        coefficient does. And those already ``aside`` do not help one that would add more to x than all its noise does.
        """
        energy = self.energy[rows]
        counts = np.where(self.counts > 0, self.counts, np.inf)
        expected = self.expected_variances(samples, noise2)
        seen = energy / (counts * expected)  # This and the coefficient's own variance are in units of the expected.
        possible = seen * (self._trusted_counts / 2) > self._log_odds(aside)  # A bound on the test below, seldom met.
        if not possible.any():
            return possible
        noise = noise2.mean(axis=1, keepdims=True)
        wiener = 1 - noise / expected
        largest_in_x = np.max(self.gains * energy * wiener**2, axis=1, keepdims=True)
        own = np.clip(seen, 1, 1 + largest_in_x / self.gains / counts / expected)
        log_likelihood_ratio = self._trusted_counts * (seen * (1 - 1 / own) - np.log(own)) / 2
        noise_in_x = noise * np.sum(np.maximum(wiener, aside) * self.counts * self.gains, axis=1, keepdims=True)
        is_risky = self.gains * energy * (1 - wiener) ** 2 > noise_in_x
        return log_likelihood_ratio > self._log_odds(aside, is_risky)


def blocks(rows: NDArray) -> list[NDArray]:
    return [rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK)]


def infer(fit: Spectrum, given: NDArray | None = None, prior: Prior = PRIOR) -> ModelPosterior:
    """Weigh the models for each draw. ``given`` is the rms noise of each, if it is known."""
    likelihood = Likelihood(fit, given, prior)
    draws, r = likelihood.energy.shape
    samples = np.empty((draws, SAMPLES), dtype=int)
    noise2 = np.empty((draws, SAMPLES))
    aside = np.zeros((draws, r), dtype=bool)
    evidence = np.empty(draws)
    for rows in blocks(likelihood.by_strength()):
        samples[rows], noise2[rows], evidence[rows] = likelihood.sample(rows)
        for _ in range(_PASSES):
            found = likelihood.to_set_aside(rows, samples[rows], noise2[rows], aside[rows]) & ~aside[rows]
            aside[rows] |= found
            rows = rows[found.any(axis=1)]
            if not len(rows):
                break
            samples[rows], noise2[rows], _ = likelihood.sample(rows, aside[rows])
    return ModelPosterior(likelihood.models, samples, noise2, aside, evidence)


class WienerFactors(NamedTuple):
    """w = q/(1 + q) and 1 − w, the signal's and the noise's shares, with a row for each model that was sampled."""

    signal: NDArray
    noise: NDArray
    #: The row for each sample, as (draws, samples).
    places: NDArray


def wiener_factors(posterior: ModelPosterior, energy: NDArray, counts: NDArray) -> WienerFactors:
    """Draws that sampled the same model share its row, unless they set a coefficient aside.

    Such a coefficient is signal, but for the noise's own energy.
    """
    sampled = np.bincount(posterior.samples.ravel()) > 0
    index = (sampled.cumsum() - 1)[posterior.samples]
    q = posterior.models.ratios(np.flatnonzero(sampled))
    if posterior.aside.any():
        rows = posterior.aside.any(axis=1)
        own_variance = np.divide(energy, counts, out=np.zeros_like(energy), where=posterior.aside)[rows]
        own_q = np.maximum(q[index[rows]], own_variance[:, None] / posterior.noise2[rows, :, None] - 1)
        index[rows] = len(q) + np.arange(rows.sum() * SAMPLES).reshape(-1, SAMPLES)
        q = np.concatenate([q, *own_q])
    return WienerFactors(q / (1 + q), 1 / (1 + q), index)
