"""What the caller says of the noise, where the data contradict it."""

import numpy as np
from numpy.typing import NDArray

from ...rules._auto import posterior
from ...rules._known import Known
from ...solvers._linalg import TINY
from ..inputs.units import rescale
from ..outliers.deleted import Deleted
from ..outliers.robust import robust_size
from ..select import FREEDOM, Selection
from .finding import Finding, advice

NOISE_FACTOR = 2  # Between the given level and the one that auto arrives at.
_LIGHT = 1e-2  # A weight under this share of the median claims ten times the noise.
_FEWEST_LIGHT = 3
_QUIETER = 5  # The light samples' weighted residuals are this many times smaller than the others'.


def contradicted_noise(s: Selection, given: Known) -> Finding | None:
    """To `auto` a given level is worth some twenty spare samples, so many samples can outweigh it."""
    if not s.options.traits.expected_error:
        return None
    found = np.sqrt(s.posterior.noise2)

    def message(row: int) -> str:
        stated, alone = (
            rescale(levels * s.backend.units.noise, s.backend.units.b)[row]
            for levels in (given.levels, np.sqrt(posterior(s.fit).noise2))
        )
        return (
            f"The data contradict the given noise of {stated:.3g}: on their own they put it at {alone:.3g}. They "
            "outweigh the given level, so λ and the band are not for that."
            + advice(s, "check the units of noise", "leave it out", "force it with rule='discrepancy'")
        )

    return Finding((found > NOISE_FACTOR * given.levels) | (given.levels > NOISE_FACTOR * found), message)


def contradicted_weights(s: Selection, weights: NDArray) -> Finding | None:
    """A tiny weight says that a sample is very noisy. If it is not, it passes for a sign that there is no noise."""
    fit = s.fit
    group = s.backend.group
    weights = weights[group.kept_in_order]
    is_light = weights < _LIGHT * np.median(weights)
    if is_light.sum() < _FEWEST_LIGHT or fit.nu[-1] < 2 * FREEDOM:
        return None
    # The chosen fit may follow every sample, so one that leaves half the freedom is examined, if it is smoother.
    half = np.maximum(np.argmax(fit.nu >= (fit.nu[0] + fit.nu[-1]) / 2), s.on_grid.index)
    deleted = Deleted.of(s, s.backend.residuals(fit.complements[half], s.lam))
    scores = deleted.residuals / deleted.spread
    ratio = (robust_size(scores[:, ~is_light]) / np.maximum(robust_size(scores[:, is_light]), TINY))[:, 0]
    return Finding(
        ratio > _QUIETER,
        lambda row: (
            f"The data contradict the weights: the {is_light.sum():,} samples of least weight scatter "
            f"{ratio[row]:.3g} times less than their weights imply. That hides the noise, so λ may be far too small."
            + advice(s, "make {weights} one over each sample's variance", "to distrust a sample, give it zero weight")
        ),
    )
