"""Deleted residuals: each sample's distance from what the others predict, which is rᵢ/(1 − Hᵢᵢ) for a linear fit H.

One is gross if it is far out on a scale that outliers cannot inflate, the median absolute deviation. A peak or a star
is hard to predict too, but a more flexible fit predicts it much better, and no fit predicts an outlier.
"""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...solvers._linalg import abs2
from ...solvers._spectrum import complement_factors
from ..backends.protocol import Residuals
from ..select import FREEDOM, Selection, noise_residuals
from .robust import gross_size, local_size, running_rank

PERSISTS = 0.4  # The share of an outlier's deleted residual that must remain in the flexible fit.
_CHANCE = 2  # Standard deviations by which that fit may shrink one without explaining it.
_LEAST_SHARE = 0.02  # The least ν for each sample at which an outlier shows.
_LEAST_SHARE_OF_SERIES = 0.4  # At uneven times, a few close pairs would hold nearly all of a smaller ν.
_HARDLY_ANY = 1 / 3  # Of either.
_FLEXIBLE = 10  # The rule's λ over the flexible fit's,
_FLEXIBLE_SHARES = 0.001, 0.3  # which is kept where ν has made between these shares of its rise.
_UNIT_STEPS = 5  # The least step is a unit if this many steps
_SAME_UNIT = 1.001  # are within this factor of it.
_STEP_WINDOW = 13  # The step between neighbours is the lower quartile of this many.
_LEAST_SLACK = 1e-6


def least_noise(s: Selection) -> NDArray:
    """A floor under the noise of each sample, for data in which a median would find none.

    Whole numbers, such as sparse counts, are uncertain by half a unit. And where a fit reproduces smooth data, a
    departure of less than a step between neighbours is only the curve's own bend.
    """
    group = s.backend.group
    steps = np.abs(np.diff(group.in_order, prepend=group.in_order[:, :1]))
    is_read = np.ones(steps.shape, dtype=bool)
    if s.problem.replaced is not None:
        is_read = ~s.problem.replaced[np.ix_(group.columns, group.kept_in_order)]
    counts = (steps > 0) & is_read & np.roll(is_read, 1, axis=1)
    unit = np.min(steps, axis=1, keepdims=True, initial=np.inf, where=counts)
    is_lattice = np.sum(counts & (steps < _SAME_UNIT * unit), axis=1, keepdims=True) >= _UNIT_STEPS
    floor = np.broadcast_to(np.where(is_lattice, unit, 0), steps.shape)
    is_reproduced = s.fit.at(s.rule_lam)[1] < _LEAST_SHARE * s.fit.m
    if is_reproduced.any():
        floor = np.maximum(floor, is_reproduced[:, None] * running_rank(steps, _STEP_WINDOW, _STEP_WINDOW // 4))
    return floor / 2


@dataclass(frozen=True)
class Deleted:
    """Those of one fit, not weighted. Every array is (rows, kept), with neighbours together."""

    residuals: NDArray
    #: 1 − Hᵢᵢ, and the standard deviation of each deleted residual for weighted noise of size 1.
    slack: NDArray
    spread: NDArray
    floor: NDArray
    #: A picture of one row or column is a line too.
    is_line: bool
    #: The fit's filter factors, as (rows, r).
    filters: NDArray

    @classmethod
    def of(cls, s: Selection, fitted: Residuals) -> "Deleted":
        group = s.backend.group
        slack = fitted.slack
        if slack is None:  # The mean stands for every sample's.
            slack = s.fit.nu_of(1 - fitted.filters)[:, None] / s.fit.m
        slack = np.broadcast_to(np.maximum(slack, _LEAST_SLACK), fitted.values.shape)
        residuals = fitted.values / slack
        kept = len(group.kept)
        if residuals.shape[1] > kept:  # Imaginary parts are stacked under the real ones.
            residuals = residuals[:, :kept] + 1j * residuals[:, kept:]
            slack = np.minimum(slack[:, :kept], slack[:, kept:])
        return cls(
            residuals * group.noise_sizes,
            slack,
            group.noise_sizes / np.sqrt(slack),
            s.once(least_noise),
            max(s.problem.samples.shape) == prod(s.problem.samples.shape),
            fitted.filters,
        )

    @cached_property
    def deviation(self) -> NDArray:
        """The robust standard deviation of each."""
        return np.maximum(local_size(self.residuals / self.spread, self.is_line) * self.spread, self.floor)

    @cached_property
    def limit(self) -> NDArray:
        """The size from which each is gross."""
        return gross_size(self.residuals.shape[1]) * self.deviation


class Excess(NamedTuple):
    """What one fit shows. Both are (rows, kept)."""

    #: How far each outlier lies from where it should; 0 for every other sample.
    sizes: NDArray
    #: The distance from its prediction within which a sample is sound.
    limit: NDArray


def _least_nu(s: Selection) -> float:
    return max(FREEDOM, (_LEAST_SHARE_OF_SERIES if s.problem.model.is_identity else _LEAST_SHARE) * s.fit.m)


def of_chosen_fit(s: Selection) -> Deleted | None:
    """Of a smoother fit where the chosen one follows every sample, as runs of outliers can make it do."""
    fit = s.fit
    least = _least_nu(s)
    residuals = s.once(noise_residuals)
    complements = np.zeros(fit.energy.shape) if residuals is None else 1 - residuals.filters
    # auto's own fit can keep much freedom and yet follow a spike, by setting it aside. Its λ then keeps hardly any.
    too_close = (fit.nu_of(complements) < least) | (fit.at(s.rule_lam)[1] < _HARDLY_ANY * least)
    if too_close.any() and fit.nu[-1] >= 2 * least:
        complements[too_close] = fit.complements[np.argmax(fit.nu >= least)]
        residuals = s.backend.residuals(complements, s.lam)
    return None if residuals is None else Deleted.of(s, residuals)


def of_flexible_fit(s: Selection) -> Deleted:
    fit = s.fit
    rise = fit.nu - fit.nu[0]
    least, most = (fit.lambdas[np.argmax(rise >= share * rise[-1])] for share in _FLEXIBLE_SHARES)
    searched = np.maximum(s.lam, fit.lambdas[np.argmax(fit.nu >= _least_nu(s))])
    lam = np.clip(searched / _FLEXIBLE, least, most)
    return Deleted.of(s, s.backend.residuals(complement_factors(fit.s, lam), s.lam))


def is_explained(s: Selection, distances: NDArray, offsets: NDArray | float = 0.0) -> NDArray:
    """Whether the flexible fit takes away most of each distance from a prediction, and more than chance would.

    The distances are those of values that lie at ``offsets`` from the data that were fitted.
    """
    flexible = s.once(of_flexible_fit)
    left = flexible.residuals + offsets
    has_shrunk = (left * distances.conj()).real < PERSISTS * abs2(distances)
    return has_shrunk & (np.abs(distances - left) > _CHANCE * flexible.deviation)
