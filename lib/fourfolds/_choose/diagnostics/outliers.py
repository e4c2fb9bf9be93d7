"""Three tests for outliers: for one, for many, which hide each other, and for so many that none stands out."""

import numpy as np
from numpy.typing import NDArray

from ...solvers._linalg import TINY, abs2, row_sums
from ...solvers._spectrum import SpectralFit
from ..outliers.deleted import Deleted, of_chosen_fit
from ..outliers.robust import gross_size, robust_size, running_median
from ..outliers.search import excesses
from ..select import FREEDOM, Selection, select
from . import needs
from .finding import Finding, advice, sample_text
from .residuals import Examined

OUTLIER_MARGIN = 2.5  # Standard deviations beyond √(2 log m), which is about the largest that chance gives.
OUTLIER_SIZE = 0.05  # The share of the noise's energy.
# Standard deviations in the residual itself. Under that, it is only the signal that is unexpected.
OUTLIER_RESIDUAL = 2
# The residuals' mean less their median, over their rms: as it is, and times √ν.
SKEW_SIZE = 0.25
SKEW_SCORE = 4.0
_ONE_SIDED = 0.1  # How far from a half the share of positive residuals must be for that to be worked out.
_MANY = 3
_FOLLOWED = 0.25  # The ν for each sample under which a fit may have followed the outliers.
_FEWEST = 50  # Samples for each axis. In fewer, any feature is as narrow as a run.
_AROUND = 31  # Samples in a window.
_OVER_LOCAL = 6  # An outlier over the median scatter of the residuals in its window.
_HEAVY_TAILS = 4.5  # A kurtosis. Gaussian noise has 3, and noise with a tenth of gross outliers about 8.
_LEAST_REST = 1e-9  # Of the largest squared residual: keeps a ratio finite.


def _remedies(s: Selection) -> str:
    if s.options.robust:
        found = " Even robust=True could not take it out."
    else:
        found = advice(s, ("Choice", "the result's attribute outliers marks the gross ones"))
    return found + advice(
        s,
        ("robust", "to leave outliers out, pass robust=True"),
        ("weights", "give a bad reading zero weight"),
        ("psf", "mask bad samples, with nan_policy='omit'"),
    )


def _least_score(s: Selection) -> float:
    return np.sqrt(2 * np.log(s.fit.m)) + OUTLIER_MARGIN


def _has_heavy_tails(scores2: NDArray) -> NDArray:
    """A quick screen of squared scores: their kurtosis, and then whether several are gross."""
    rows = scores2.shape[1] * np.vecdot(scores2, scores2) > _HEAVY_TAILS * row_sums(scores2) ** 2
    if not rows.any():
        return rows
    scores = np.sqrt(scores2[rows])
    rows[rows] = np.sum(scores > gross_size(scores.shape[1]) * robust_size(scores), axis=1) >= _MANY
    return rows


def _searched(s: Selection, rows: NDArray) -> tuple[Selection, Deleted | None]:
    """These rows alone, as the search costs more than the rule does."""
    part = s if rows.all() else select(s.problem, s.options, s.backend.only(rows))
    return part, part.once(of_chosen_fit)


def _scores_of_many(s: Selection, deleted: Deleted) -> NDArray:
    """Each outlier's size in standard deviations, and 0 for other samples, in the rows that clearly have some."""
    scores = np.abs(deleted.residuals) / deleted.spread
    rows = _has_heavy_tails((scores / (scores.max() + TINY)) ** 2)
    if not rows.any():
        return np.zeros(scores.shape)
    sizes = np.abs(s.once(excesses, deleted).sizes) / deleted.spread
    # The largest residuals of uneven noise, or of a rough signal, are not large beside the scatter around them. That is
    # taken from the steps between residuals, as outliers on one side lift the fit away from all the sound samples.
    signed = deleted.residuals / deleted.spread
    steps = np.abs(np.diff(signed, prepend=signed[:, 1:2])) / np.sqrt(2)
    stand_out = sizes > _OVER_LOCAL * running_median(steps, _AROUND)
    rows &= 2 * stand_out.sum(axis=1) > np.count_nonzero(sizes, axis=1)
    return rows[:, None] * sizes * deleted.spread / (deleted.deviation + _LEAST_REST * sizes * deleted.spread + TINY)


def many(s: Selection, fit: SpectralFit) -> Finding | None:
    """Those that the first round of ``robust=True`` would find."""
    if fit.m < _FEWEST * len(s.problem.samples.shape):
        return None
    examined = s.once(needs.residuals)
    is_followed = np.ones(len(s.lam), dtype=bool) if examined is None else examined.nu < _FOLLOWED * fit.m
    # Under a blur, the spikes that a fit can follow may well be in x. In a series they are judged as they stand.
    suspect = (is_followed | (s.solved.nu < _FOLLOWED * fit.m)) & s.problem.model.is_identity
    if examined is not None:
        suspect |= ~is_followed & _has_heavy_tails(examined.standardised2)
    if not suspect.any():
        return None
    part, deleted = _searched(s, suspect)
    if deleted is None:
        return None
    found = np.zeros((len(s.lam), deleted.residuals.shape[1]))
    found[suspect] = _scores_of_many(part, deleted) ** 2
    count = np.count_nonzero(found, axis=1)
    return Finding(
        found.sum(axis=1) > OUTLIER_SIZE * s.fit.m,
        lambda row: (
            f"{sample_text(s, found[row].argmax())} looks like an outlier"
            + (f", and is one of at least {count[row]:,}" if count[row] > 1 else "")
            + ". It is far from what the other samples predict, and may pull x and λ."
            + _remedies(s)
        ),
    )


def lopsided(s: Selection, e: Examined) -> Finding | None:
    """So many on one side that none stands out. They pull the residuals' mean away from their median."""
    r = e.residuals.values
    if np.iscomplexobj(r) or s.fit.m < _FEWEST:
        return None
    positive_share = (r > 0).sum(axis=1, dtype=np.int32) / r.shape[1]
    rows = (e.nu > _FOLLOWED * s.fit.m) & (np.abs(positive_share - 0.5) > _ONE_SIDED)
    if rows.any():
        r = r[rows]
        rms = np.sqrt(np.vecdot(r, r) / s.fit.m) + TINY
        skew = np.abs(r.mean(axis=1) - np.median(r, axis=1)) / rms
        rows[rows] = (skew > SKEW_SIZE) & (skew * np.sqrt(e.nu[rows]) > SKEW_SCORE)
    return Finding(
        rows,
        lambda _: (
            "The residuals are lopsided, as when many samples are outliers on one side. Those pull x their way, and "
            "over about a tenth of the samples they are too many to be found. Take out the bad readings at the source."
        ),
    )


def largest(s: Selection, e: Examined) -> Finding | None:
    """The largest externally studentised residual."""
    fit = s.fit
    largest2 = e.standardised2.max(axis=1)
    quadratic_form = np.vecdot(1 - e.residuals.filters, fit.energy) + fit.least_residual2  # bᴴ(I − H)b
    others = max(fit.m - fit.counts[np.isinf(fit.s)].sum() - 1, 1)
    noise2 = np.maximum((quadratic_form - largest2) / others, _LEAST_REST * largest2)  # Without that sample.
    score = np.sqrt(largest2 / noise2)
    flagged = (e.nu >= FREEDOM) & (score > _least_score(s)) & (score**2 > OUTLIER_SIZE * fit.m)
    if not flagged.any():
        return None
    rows = np.flatnonzero(flagged)
    residuals = e.residuals.values[rows, e.standardised2[rows].argmax(axis=1)]
    flagged[rows] = abs2(residuals) > OUTLIER_RESIDUAL**2 * noise2[rows]
    if flagged.any():  # Spare what the search sees, and takes for a step, a star or a noisy stretch.
        part, deleted = _searched(s, flagged)
        if deleted is not None:
            scores = np.abs(deleted.residuals) / deleted.spread
            is_gross = scores > gross_size(scores.shape[1]) * robust_size(scores)
            is_seen = np.any(is_gross & (np.abs(deleted.residuals) > deleted.floor), axis=1)
            flagged[flagged] = part.once(excesses, deleted).sizes.any(axis=1) | ~is_seen
    return Finding(
        flagged,
        lambda row: (
            f"{sample_text(s, e.standardised2[row].argmax())} looks like an outlier: it is {score[row]:,.0f} times the "
            "others' noise away from what they predict, and may pull x and λ." + _remedies(s)
        ),
    )
