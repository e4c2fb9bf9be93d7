"""Four tests for noise that is correlated between neighbours. Each solver offers what at least one of them needs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import rules
from ...rules import _picard
from ...rules._auto import tempered_evidence
from ...solvers._fft.fit import FourierFit
from ...solvers._linalg import TINY, abs2
from ...solvers._spectrum import SpectralFit
from ...solvers._whittaker.fit import WhittakerFit
from ..backends.protocol import nearest_lambda
from ..select import Selection
from . import needs
from .finding import Finding, advice
from .residuals import FREEDOM, Examined

# The residuals' excess lag-one correlation: in standard errors, and as it is.
LAG_SCORE = 2.5
LAG_SIZE = 0.2

# The log Bayes factor for coloured noise counts from COLOUR_SCORE, less twice the log of the miss that it implies,
# if that miss is at least COLOUR_SIZE. From COLOUR_SURE it counts whatever the miss.
COLOUR_SCORE = 3.0
COLOUR_SIZE = 1.15
COLOUR_SURE = 10.0
SEEN = 0.5  # ν over m. With less, too little of the noise is seen for a weaker factor to name its form.
# That factor is not sought where there are this many spare samples, and their correlation is under this score.
_CLEARING_SPARE = 32
_CLEARING_SCORE = 1.0
_MOST_MISS = 3
_AR1_RHO = 0.8  # Of one of the two colours that are tried.
_FILTERED_FLOOR = 1e-3  # The white part of the other.
_CYCLE_MARGIN = 6  # Beyond log r, which is about the greatest |β|²/2 that chance gives.

_STEADY = 20  # Directions in a node whose mean energy is steady.
_PEAK = 5  # The height of a peak over the lowest node before it.
_UNFOLLOWED = 0.05  # The share of ‖r‖² that no λ can take out.
# Along a shelf the rank grows by the first factor, and |β|² falls by less than the second.
_SHELF_LENGTH = 4
_SHELF_FALL = 1.6
_SHELF_HEIGHT = 2  # Over the noise's variance.
_ROUGH = 0.1  # The degrees of freedom for each sample from which a fit is suspect.
_KURTOSIS = 4.5  # Gaussian noise has 3.

# The residual's redness: as it is, and times √ν.
RED_SIZE = 0.5
RED_SCORE = 10
_UNDER = 3  # Redness is taken at a λ this much smaller than the choice, which leaves less signal in the residual.


def correlated(s: Selection, rows: NDArray) -> Finding:
    return Finding(
        rows,
        lambda _: (
            "The noise looks correlated between neighbouring samples, as it is after filtering, resampling or "
            "compression, or with drift. Slow noise passes for signal, so λ may be too small and the band too narrow."
            + advice(s, ("correlation", "try correlation='ar1'"), "use the raw data")
            + " If the noise is known to be independent, the model fails to explain a smooth part of the data."
        ),
    )


def _lag_excess(s: Selection) -> NDArray | None:
    """The Durbin–Watson idea. Fitting alone gives the residuals the correlation −tr(S·H)/ν, which is added back."""
    e = s.once(needs.residuals)
    if e is None or e.residuals.lag_trace is None:
        return None
    r = e.residuals.values
    seen = np.vecdot(r[:, 1:], r[:, :-1]).real / (np.vecdot(r, r).real + TINY)
    return seen + e.residuals.lag_trace / np.maximum(e.nu, 1)


def lag_one(s: Selection, e: Examined) -> Finding | None:
    excess = s.once(_lag_excess)
    if excess is None:
        return None
    return correlated(s, (e.nu >= FREEDOM) & (excess * np.sqrt(e.nu) > LAG_SCORE) & (excess > LAG_SIZE))


def _may_hide_colour(s: Selection) -> NDArray:
    """The rows that the residuals do not clear. Where most samples are spare, slow noise leaves a trace in them."""
    spare = s.fit.m - s.fit.counts.sum()
    excess = s.once(_lag_excess) if spare >= max(SEEN * s.fit.m, _CLEARING_SPARE) else None
    if excess is None:
        return np.arange(len(s.lam))
    return np.flatnonzero(excess * np.sqrt(spare) > _CLEARING_SCORE)


def _colours(lags: NDArray) -> list[NDArray]:
    """The variance of two kinds of slow noise, along directions with these autocorrelations: AR(1), and filtered."""
    return [1 / (1 + _AR1_RHO**2 - 2 * _AR1_RHO * lags), ((1 + lags) / 2) ** 2 + _FILTERED_FLOOR]


def _has_cycle(s: Selection) -> NDArray:
    """Whether one coefficient stands far above what is expected of it. That bends the Picard plot too."""
    counts = s.fit.counts
    seen = s.fit.energy * (1 - s.posterior.wiener) / np.where(counts > 0, counts, np.inf)
    limit = 2 * (np.log(len(counts)) + _CYCLE_MARGIN) * s.posterior.noise2
    return s.posterior.aside.any(axis=1) | (seen.max(axis=1) > limit)


def _log_factors(whitened: SpectralFit, offset: NDArray, least: float) -> NDArray:
    """Each row's tempered evidence less its ``offset``, or −∞ where a cheap bound puts that under ``least``."""
    likelihood = _picard.Likelihood(whitened)
    bounds = np.concatenate([likelihood.screen.most_evidence(rows) for rows in _picard.blocks(np.arange(len(offset)))])
    log_factors = np.full(len(offset), -np.inf)
    for rows in _picard.blocks(np.flatnonzero(bounds - offset > least)):
        log_factors[rows] = likelihood.evidence(rows) - offset[rows]
    return log_factors


def _weigh_colour(s: Selection, rows: NDArray, variances: NDArray, spare_variance: NDArray) -> tuple[NDArray, NDArray]:
    """For these rows, whether the Bayes factor for this colour is sure, and whether it is fair and implies a miss."""
    fit = s.fit
    whitened = SpectralFit(
        (fit.m, fit.n),
        fit.s,
        fit.counts,
        fit.gains * variances,
        fit.energy[rows] / variances,
        fit.least_residual2[rows] / spare_variance,
        fit.lambdas,
    )
    spare = fit.m - fit.counts.sum()
    log_volume = np.log(variances) @ (fit.counts * np.isfinite(fit.s)) + spare * np.log(spare_variance)
    offset = _picard.PRIOR.temper * log_volume / 2 + tempered_evidence(fit)[rows]
    least = COLOUR_SCORE - 2 * np.log(_MOST_MISS)
    log_factor = _log_factors(whitened, offset, least)
    sure = log_factor > COLOUR_SURE

    # The miss costs most of the time, so it is worked out only where it could decide.
    miss = np.ones(len(rows))
    undecided = np.flatnonzero(~sure & (log_factor > least))
    if len(undecided):
        curve = rules.auto.curve(whitened.on(fit.lambdas, undecided))
        miss[undecided] = curve[np.arange(len(curve)), s.on_grid.index[rows[undecided]]] / curve.min(axis=1)
    return sure, (log_factor + 2 * np.log(np.minimum(miss, _MOST_MISS)) > COLOUR_SCORE) & (miss >= COLOUR_SIZE)


class SlowNoise(NamedTuple):
    """Masks of the rows whose Picard plot is bent as slow noise would bend it."""

    #: The noise is the likelier cause.
    named: NDArray
    #: So little of the noise is seen that a rough solution would bend it in the same way.
    or_rough: NDArray


def slow_noise(s: Selection, lags: NDArray) -> SlowNoise:
    """Weigh `auto`'s models again under each colour of noise."""
    fit = s.fit
    found = np.zeros((2, 2, len(s.lam)), dtype=bool)
    if s.given_noise is None and np.isfinite(fit.s).any() and len(rows := _may_hide_colour(s)):
        spare = max(fit.m - fit.counts.sum(), 1)
        spare_lag = np.clip(-(lags @ fit.counts) / spare, -1, 1)  # The lags of all m directions sum to 0.
        colours = zip(_colours(lags), _colours(spare_lag), strict=True)
        found[..., rows] = [_weigh_colour(s, rows, *colour) for colour in colours]
    if not found.any():
        return SlowNoise(*found[0])
    (ar1_sure, ar1_harmful), (filtered_sure, filtered_harmful) = found & ~_has_cycle(s)
    sure = ar1_sure | filtered_sure
    is_seen = fit.m - s.posterior.wiener @ fit.counts >= SEEN * fit.m
    # A blurred rough solution often has the spectrum of filtered noise, so that colour is named only where it is seen.
    named = sure | ar1_harmful | (filtered_harmful & is_seen)
    return SlowNoise(named, (ar1_harmful | filtered_harmful) & ~sure & ~is_seen)


def bayes_factor(s: Selection, lags: NDArray) -> Finding:
    """Slow noise can pass wholly for signal and leave no trace in the residuals, but it bends the Picard plot."""
    named, or_rough = s.once(slow_noise, lags)
    return Finding(named, lambda row: rough_or_slow(s) if or_rough[row] else correlated(s, named).message(row))


def rough_or_slow(s: Selection) -> str:
    return (
        "The data cannot tell noise from a rough solution. Most of them were taken for signal, but noise that is "
        "correlated between neighbouring samples would look the same, and then λ would be too small."
        + advice(
            s,
            ("noise", "if you know the noise level, pass it as noise"),
            ("correlation", "if the noise may be correlated, try correlation='ar1'"),
        )
    )


def _picard_plot(fit: WhittakerFit) -> tuple[NDArray, NDArray, NDArray]:
    """s, the rank and the mean |β|² at each node, from the first that has enough directions to be steady."""
    steady = np.logical_or.accumulate(fit.counts > _STEADY)
    return fit.s[steady], fit.counts.cumsum()[steady], fit.energy[0, steady] / fit.counts[steady]


def _has_peak(sizes: NDArray) -> bool:
    return bool(np.any(sizes > _PEAK * np.minimum.accumulate(sizes)))


def fast_cycle(s: Selection, fit: WhittakerFit) -> Finding:
    """A peak in the Picard plot that no λ can follow. What it leaves in the residuals would pass for correlation."""
    lam, distance2 = nearest_lambda(fit, s.posterior.wiener[0])
    unfollowed = distance2 > _UNFOLLOWED * fit.at(np.array([lam]))[0]
    return Finding(_has_peak(_picard_plot(fit)[2]) & unfollowed, lambda _: "The series has a fast cycle.")


def shelf(s: Selection, fit: WhittakerFit) -> Finding | None:
    """In a long series, correlated noise that passes wholly for signal is a level shelf in the Picard plot."""
    singular, ranks, sizes = _picard_plot(fit)
    if fit.m - s.solved.nu.item() < _ROUGH * fit.m or not len(singular) or _has_peak(sizes):
        return None
    later = np.interp(_SHELF_LENGTH * ranks, ranks, sizes)
    on_shelf = (sizes < _SHELF_FALL * later) & (later > _SHELF_HEIGHT * s.noise**2)
    if not on_shelf.any():
        return None
    # Narrow peaks make a shelf too, but they are not spread along the series as noise is.
    rest2 = abs2(fit.residual(singular[on_shelf.argmax()]))
    return correlated(s, np.array([np.mean(rest2**2) < _KURTOSIS * np.mean(rest2) ** 2]))


def redness(s: Selection, fit: FourierFit) -> Finding:
    """The lag-one test, taken over the frequencies and along every axis."""
    lam = s.rule_lam / _UNDER
    excess = fit.redness(lam.item())
    return correlated(s, (excess > RED_SIZE) & (excess * np.sqrt(fit.at(lam)[1]) > RED_SCORE))
