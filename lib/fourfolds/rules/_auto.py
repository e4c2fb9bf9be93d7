"""The curve that `auto` minimises: the error to be expected at each λ, judging by the Picard plot.

Under one of the models in `_picard` the best estimate of x is a Wiener filter with factors w. The mean squared error
of x_λ, whose filter factors are f, is its squared distance from that estimate plus the posterior variance:

    error² = Σ gainᵢ·((fᵢ − wᵢ)²·|βᵢ|² + wᵢ·σ²)/n.

The curve is the geometric mean of the error over the sampled models, so its minimum is the λ at which they expect the
least log miss.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.interpolate import BSpline

from ..estimators import Estimator
from ..solvers import Spectrum
from ..solvers._linalg import TINY
from ..solvers._spectrum import ABOVE, BELOW, complement_factors, filter_factors
from . import _picard
from ._rule import Described, Traits

_KNOTS_PER_DECADE = 5  # The curve is computed at this many λ a decade, and a cubic spline joins their logarithms.
_BLOCK = 2**16  # Wiener factors in one block of draws, to stay in cache.
_FAR = 1e5  # Where the mean squared error is this many times its least, the models differ too little to matter.
_FAINT = 10  # A signal whose variance is nowhere this many times the noise's may be no signal at all.
_UNTEMPERED = replace(_picard.PRIOR, temper=1)


def _model_posterior(fit: Spectrum, noise: Estimator | None, prior: _picard.Prior) -> _picard.ModelPosterior:
    return _picard.infer(fit, None if noise is None else fit.once(noise), prior)


def _wiener_factors(fit: Spectrum, noise: Estimator | None, prior: _picard.Prior) -> _picard.WienerFactors:
    penalised = np.isfinite(fit.s)
    models = fit.once(_model_posterior, noise, prior)
    return _picard.wiener_factors(models, fit.energy[:, penalised], fit.counts[penalised])


def _last_variances(fit: Spectrum, models: _picard.ModelPosterior) -> NDArray:
    """Each sampled model's prior variance of x along the last direction that A can see, as (draws, samples)."""
    grid = models.models
    last_ratios = grid.heights(models.samples) * grid.shapes[models.samples % len(grid.shapes), -1]
    return models.noise2 * last_ratios * fit.gains[-1]


def _unseen_error2(fit: Spectrum, models: _picard.ModelPosterior) -> NDArray:
    """The mean squared error that a white x has in the directions that A cannot see, as (draws, samples).

    It is the same at every λ, but it makes a white model care little which λ is taken. The first m such directions
    are not counted: a blur with slightly too few samples can look white, and yet have almost nothing in them.
    """
    unseen_share = max(fit.n - 2 * fit.m, 0) / fit.n
    return unseen_share * models.models.is_white(models.samples) * _last_variances(fit, models)


def _blocks(draws: int, r: int) -> Iterator[slice]:
    size = max(1, _BLOCK // (_picard.SAMPLES * r))
    return (slice(start, start + size) for start in range(0, draws, size))


def _average(terms: NDArray, filter_terms: NDArray) -> tuple[NDArray, NDArray]:
    """The mean log error at each knot, and each sample's miss, where error² is ``terms @ filter_terms.T``."""
    draws, samples, width = terms.shape
    equally = np.full(samples, 1 / samples)  # A product with this is quicker than NumPy's mean over so short an axis.

    # Far under the best λ the error is all amplified noise, on which the models agree, so one mean serves for them.
    mean_error2 = (equally @ terms) @ filter_terms.T
    is_near = mean_error2 / _FAR <= mean_error2.min(axis=1, keepdims=True)
    first = is_near.any(axis=0).argmax()
    far = np.log(mean_error2[:, :first])

    error2 = filter_terms[first:] @ terms.reshape(-1, width).T
    log_error2 = np.log(error2, out=error2).reshape(-1, draws, samples)
    near = (log_error2.reshape(-1, samples) @ equally).reshape(-1, draws).T
    at_choice = log_error2[near.argmin(axis=1), np.arange(draws)]
    return np.concatenate([far, near], axis=1) / 2, np.exp((at_choice - log_error2.min(axis=0)) / 2)


class _Knots(NamedTuple):
    log_lambdas: NDArray
    #: The log of the curve, as (draws, knots).
    log_errors: NDArray
    #: The miss that each sampled model expects at the curve's minimum, as (draws, samples).
    misses: NDArray


def _knots(fit: Spectrum, noise: Estimator | None, predictive: bool, prior: _picard.Prior) -> _Knots:
    models = fit.once(_model_posterior, noise, prior)
    penalised = np.isfinite(fit.s)
    s = fit.s[penalised]
    counts = fit.counts[penalised]
    energy = fit.energy[:, penalised]
    gains = np.full(len(s), 1 / fit.m) if predictive else fit.gains[penalised] / fit.n
    lowest_step = -np.ceil((np.log10(s[0] / s[-1]) + BELOW) * _KNOTS_PER_DECADE)
    lambdas = s[0] * 10 ** (np.arange(lowest_step, ABOVE * _KNOTS_PER_DECADE + 1) / _KNOTS_PER_DECADE)

    # With g = 1 − f and v = 1 − w, (f − w)² = f²·v + g²·w − w·v. That makes the sum one matrix product. The last term
    # is about the size of the posterior variance, so taking it away loses no digits.
    filter_terms = np.column_stack(
        [filter_factors(s, lambdas) ** 2, complement_factors(s, lambdas) ** 2, np.ones(len(lambdas))]
    )
    w, v, index = fit.once(_wiener_factors, noise, prior)
    shares = np.column_stack([v, w, np.ones(len(w))])
    size2 = gains * energy
    sizes2 = np.column_stack([size2, size2, np.ones(len(energy))])
    scatter = models.noise2 * (w @ (counts * gains))[index] + TINY
    if not predictive and fit.n > 2 * fit.m:
        scatter += _unseen_error2(fit, models)

    log_errors = np.empty((len(energy), len(lambdas)))
    misses = np.empty(index.shape)
    for rows in _blocks(*energy.shape):
        terms = shares.take(index[rows], axis=0)  # (draws, samples, 2r + 1)
        terms *= sizes2[rows, None]
        terms[..., -1] = scatter[rows] - np.einsum("dsr,dsr->ds", terms[..., : len(s)], w.take(index[rows], axis=0))
        log_errors[rows], misses[rows] = _average(terms, filter_terms)
    return _Knots(np.log(lambdas), log_errors, misses)


def _spline(knots: NDArray, values: NDArray) -> BSpline:
    """The cubic through each row of values on equally spaced knots. It is level at both ends, as the curve is."""
    coefficients = ndimage.spline_filter1d(values.T, axis=0, mode="mirror")
    mirrored = np.concatenate([coefficients[1:2], coefficients, coefficients[-2:-1]])
    extended = knots[0] + (knots[1] - knots[0]) * np.arange(-3, len(knots) + 3)
    return BSpline.construct_fast(extended, np.ascontiguousarray(mirrored), 3)


@dataclass(frozen=True)
class ExpectedError(Described):
    """The criterion of `auto`: the geometric mean over the posterior of the rms error of x_λ, as (draws, λ).

    ``noise(fit)`` gives the rms noise of each draw, if it is known. With ``predictive`` the error is that of Ax.
    The part of x that A cannot see is left out, unless x is white and A is very wide. With a penalty matrix the
    directions in x need not be orthogonal; their lengths are used and their angles are not.
    """

    noise: Estimator | None = None
    predictive: bool = False
    prior: _picard.Prior = _picard.PRIOR

    def __call__(self, fit: Spectrum) -> NDArray:
        if not np.isfinite(fit.s).any():
            return np.zeros((len(fit.energy), len(fit.lambdas)))
        # Tempering lends weight to models that see no noise. Their exact fit to few samples predicts new ones badly.
        prior = replace(self.prior, temper=1) if self.predictive else self.prior
        knots, log_errors, _ = fit.once(_knots, self.noise, self.predictive, prior)
        at = np.log(fit.lambdas).clip(knots[0], knots[-1])
        if len(log_errors) > len(knots):  # Interpolation is linear, so many draws can share one matrix.
            log_curve = log_errors @ _spline(knots, np.eye(len(knots)))(at).T
        else:
            log_curve = _spline(knots, log_errors)(at).T
        return np.exp(log_curve, out=log_curve)

    def _traits(self) -> Traits:
        return Traits(
            "expected error",
            "spectrum",
            self.noise,
            takes_noise=True,
            pointwise=True,
            expected_error="Ax" if self.predictive else "x",
        )


class Posterior(NamedTuple):
    """What `auto` believes, averaged over its models. Each array has a row for each draw."""

    #: σ².
    noise2: NDArray
    #: The signal in each direction has mean ``wiener``·β and these ``variances``, both (draws, r).
    wiener: NDArray
    variances: NDArray
    #: The variance of x along a direction that A cannot see: the prior's, at the last direction that it can.
    unseen: NDArray
    #: The probability that the signal is so faint that the data may be all noise.
    faint: NDArray
    #: The coefficients that no model explains, and that are taken for signal, as (draws, r).
    aside: NDArray


def _least_squares_noise2(fit: Spectrum, noise: Estimator | None) -> NDArray:
    """σ² where nothing is penalised, so that there are no models to weigh."""
    return fit.least_residual2 / max(fit.m - fit.counts.sum(), 1) if noise is None else fit.once(noise) ** 2


def posterior(fit: Spectrum, noise: Estimator | None = None) -> Posterior:
    """The posterior behind ``ExpectedError(noise)``, with which it shares its work."""
    penalised = np.isfinite(fit.s)
    draws = len(fit.energy)
    wiener = np.ones(fit.energy.shape)
    aside = np.zeros(fit.energy.shape, dtype=bool)
    if not penalised.any():
        noise2 = _least_squares_noise2(fit, noise)
        return Posterior(noise2, wiener, wiener * noise2[:, None], np.zeros(draws), np.zeros(draws), aside)

    models = fit.once(_model_posterior, noise, _picard.PRIOR)
    factors = fit.once(_wiener_factors, noise, _picard.PRIOR)
    counts = fit.counts[penalised]
    noise2 = models.noise2.mean(axis=1)
    size2 = fit.energy[:, penalised] / np.maximum(counts, 1)
    mean, variance = np.empty((2, *size2.shape))
    for rows in _blocks(*size2.shape):
        w = factors.signal.take(factors.places[rows].T, axis=0)  # (samples, draws, r)
        mean[rows] = w.mean(axis=0)
        within_models = np.einsum("ds,sdr->dr", models.noise2[rows], w)
        w -= mean[rows]
        between_models = np.einsum("sdr,sdr->dr", w, w) * size2[rows]
        variance[rows] = (within_models + between_models) / len(w)
    variances = wiener * noise2[:, None]
    variances[:, penalised] = variance
    wiener[:, penalised] = mean
    aside[:, penalised] = models.aside
    unseen = _last_variances(fit, models).mean(axis=1)
    faint = np.mean(models.models.heights(models.samples) < _FAINT, axis=1) * ~aside.any(axis=1)
    return Posterior(noise2, wiener, variances, unseen, faint, aside)


def evidence(fit: Spectrum, noise: Estimator | None = None) -> NDArray:
    """The log marginal likelihood of the penalised part of b, up to a constant that depends on its size."""
    if not np.isfinite(fit.s).any():
        return -0.5 * (fit.m - fit.counts.sum()) * np.log(_least_squares_noise2(fit, noise) + TINY)
    likelihood = _picard.Likelihood(fit, None if noise is None else fit.once(noise), _UNTEMPERED)
    return np.concatenate([likelihood.evidence(rows) for rows in _picard.blocks(np.arange(len(fit.energy)))])


def tempered_evidence(fit: Spectrum) -> NDArray:
    """The same for the tempered likelihood, by which `auto` weighs its models. Some direction must be penalised."""
    return fit.once(_model_posterior, None, _picard.PRIOR).evidence


def expected_misses(fit: Spectrum, noise: Estimator | None = None) -> NDArray:
    """The miss that each of the equally likely sampled models expects of `auto`'s λ, as (draws, samples)."""
    return fit.once(_knots, noise, False, _picard.PRIOR).misses
