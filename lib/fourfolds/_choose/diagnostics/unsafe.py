"""Signs that a rule made a real choice, and a poor one."""

import numpy as np
from numpy.typing import NDArray

from ... import rules
from ...rules._auto import expected_misses
from ...solvers._spectrum import SpectralFit, filter_factors
from ..rule import gcv_minima, penalised_s
from ..select import Selection
from . import needs
from .correlation import rough_or_slow, slow_noise
from .finding import Finding, advice, lam_text, size_text

APART = 3  # Minima closer than this factor in λ give much the same solution.
INFLATION = 3  # The held-out estimate of the noise over the in-sample one.
DISTANCE = 10  # From auto's solution, in multiples of the noise in that solution.
SCREEN = 0.7  # The share of that distance, from robust GCV's solution, at which auto is run.
UNSURE = 3  # The miss that one of auto's equally likely models may expect of its λ.
FREEDOM = 5  # The least ν at which ‖r‖/√ν is taken as a measure of the noise.
# Bounds are contradicted if they add this many noise variances to ‖r‖², for each degree of freedom and in all,
# and multiply it by this factor.
STRAIN_FOR_EACH = 3
STRAIN = 25
STRAIN_FACTOR = 1.5


def _in_sample_noise(fit: SpectralFit, index: NDArray) -> NDArray:
    """‖r‖/√ν at a grid point for each row; NaN where too little freedom is left for it to mean anything."""
    nu = fit.nu[index]
    return np.sqrt(fit.residual2[np.arange(len(index)), index] / np.where(nu >= FREEDOM, nu, np.nan))


def several_minima(s: Selection, fit: SpectralFit) -> Finding | None:
    traits = s.options.traits
    if not (traits.has_dips and traits.seeks == "lowest"):
        return None
    # Most curves only rise after the choice, which is far quicker to see than their minima are to find.
    curve = rules.gcv.curve(fit)
    falls = (curve[:, 1:] < curve[:, :-1]) & (np.arange(len(fit.lambdas) - 1) >= s.on_grid.index[:, None])
    suspect = np.flatnonzero(falls.any(axis=1) & ~s.on_grid.exact)
    largest = np.zeros(len(s.lam))
    if len(suspect):
        np.maximum.at(largest, *gcv_minima(fit, suspect, s.options.lambdas is None))
    return Finding(
        largest > APART * s.lam,
        lambda row: (
            f"GCV has several minima. Its lowest, at λ = {lam_text(s, s.lam[row])}, was taken, but there is another at "
            f"λ = {lam_text(s, largest[row])}, and a minimum at the smaller λ is often a chance fit to the noise."
            + advice(s, "compare rule='rightmost' and rule='auto'", ("Choice", "look at plot()"))
        ),
    )


def inflated(s: Selection, target: NDArray) -> Finding | None:
    if not s.options.traits.holds_out:
        return None
    in_sample = _in_sample_noise(s.fit, rules.rightmost(s.fit))
    return Finding(
        s.noise > INFLATION * in_sample,
        lambda row: (
            f"Rule {s.options.name!r} may be unsafe here, and oversmooth: the folds put the noise at "
            f"{size_text(s, s.noise, row)}, against {size_text(s, in_sample, row)} from the whole sample, because the "
            "samples kept cannot predict those held out." + advice(s, ("noise", "give noise"), "use rule='auto'")
        ),
    )


def _noise_gains(fit: SpectralFit) -> NDArray:
    """The norm that white noise of size 1 has in the solution at each λ.

    Above the spectrum hardly any gets through, and every other solution would seem far away. So it stops falling there.
    """
    filters = np.maximum(fit.filters, filter_factors(fit.s, penalised_s(fit)[0]))
    return np.sqrt(filters**2 @ (fit.counts * fit.gains))


def _distance(fit: SpectralFit, filters: NDArray, index: NDArray) -> NDArray:
    """From the x of these filters to that at a grid point, in multiples of the noise in the latter; NaN if unknown."""
    distance2 = (fit.energy * (filters - fit.filters[index]) ** 2) @ fit.gains
    spread = _in_sample_noise(fit, index) * fit.once(_noise_gains)[index]
    return np.sqrt(distance2) / np.where(spread > 0, spread, np.nan)


def far_from_auto(s: Selection, fit: SpectralFit) -> Finding | None:
    if s.options.traits.expected_error:
        return None
    # Running auto takes longer than most rules do, so it is asked only where robust GCV disagrees nearly as much.
    index = rules.robust_gcv.curve(fit).argmin(axis=1)
    filters = filter_factors(fit.s, s.lam)
    suspect = ~(_distance(fit, filters, index) < SCREEN * DISTANCE)
    if s.options.lambdas is not None and len(fit.lambdas) > 1:
        suspect &= s.inside  # The others have a doubt about the grid already.
    if not suspect.any():
        return None
    index[suspect] = rules.auto(SpectralFit.on(fit, fit.lambdas, suspect))
    check = [] if s.given_noise is None else ["check noise"]
    return Finding(
        suspect & (_distance(fit, filters, index) > DISTANCE),
        lambda row: (
            f"Rule {s.options.name!r} may be unsafe here: it takes λ = {lam_text(s, s.lam[row])} where rule 'auto' "
            f"takes about {lam_text(s, fit.lambdas[index[row]])}, and their solutions differ by far more than the "
            "noise explains." + advice(s, *check, ("Choice", "look at plot()"), "use rule='auto' if in doubt")
        ),
    )


def uncertain(s: Selection, fit: SpectralFit) -> Finding:
    """Two readings of the data want very different λ: one of `auto`'s own models, or slow noise, against the rest."""
    split = np.zeros(len(s.lam), dtype=bool)
    if s.options.traits.expected_error == "x" and s.options.lambdas is None:
        split = expected_misses(fit, s.given_noise).max(axis=1) > UNSURE
    rough = np.zeros_like(split)
    if (lags := s.once(needs.direction_lags)) is not None:
        named, or_rough = s.once(slow_noise, lags)
        rough = or_rough & ~named

    def message(row: int) -> str:
        if rough[row]:
            return rough_or_slow(s)
        give = [("noise", "if you know the noise level, pass it as noise")] if s.given_noise is None else []
        return (
            "The data cannot tell noise from a rough solution. They can be read in two ways, with more of them signal "
            "or more of them noise, and under the less likely reading this λ is far from the best."
            + advice(s, *give, "compare at(lam) at ten times and a tenth of it")
        )

    return Finding(split | rough, message)


def contradicted_bounds(s: Selection, bounds: NDArray) -> Finding:
    """If the truth is within the bounds, the x within them fits nearly as well as the free one does."""
    free_residual2, nu = s.fit.at(s.rule_lam)
    allowed = s.posterior.noise2 * (STRAIN_FOR_EACH * (s.fit.m - nu) + STRAIN)
    residual2 = s.solved.residual2
    return Finding(
        (residual2 > free_residual2 + allowed) & (residual2 > STRAIN_FACTOR * free_residual2),
        lambda row: (
            "The data contradict the bounds: within them the rms residual is "
            f"{size_text(s, np.sqrt(residual2 / s.fit.m), row)}, and without them it is "
            f"{size_text(s, np.sqrt(free_residual2 / s.fit.m), row)}. Widen the bounds, or look for an offset or a "
            "wrong sign in A or b."
        ),
    )


def implausible(s: Selection, lam: float) -> Finding:
    if s.lam.item() > lam:
        action = f"The safer λ = {lam_text(s, s.lam.item())} was taken instead, so x may be less sharp than it could be"
    else:
        action = "Unless the scene has that fine a texture, x may be worse than the data"
    return Finding(
        np.ones(1, dtype=bool),
        lambda _: (
            f"At λ = {lam_text(s, lam)}, x is implausible: it rings, brings out a regular pattern, or is far rougher "
            f"than the data. {action}. The data may have been resampled, sharpened, compressed or clipped, or may "
            "carry interference; or the psf may be too wide."
            + advice(s, "check the psf", "use the raw data", ("robust", "for hot pixels, pass robust=True"))
        ),
    )
