"""Outliers that stand alone in a line of samples, known by their deleted residuals. Gaps in the line close up."""

import numpy as np
from numpy.typing import NDArray

from ..inputs.models import Blur
from ..select import Selection
from .deleted import Deleted, is_explained
from .robust import robust_size, row_medians

_RADIUS = 7  # Of the window of neighbours.
_RIPPLE_RADIUS = 3
_OVER_RIPPLE = 4  # A deleted residual over the lower quartile of those within that radius.
_ONE_SIDE = 0.33  # The share of a window that agrees with a sample beside a step.
_OVER_CURVATURE = 4
_SHARPER = 1.6  # A fall over the greatest that the psf has.
# Shares of a sample's deleted residual.
_BESIDE = 1.4  # One this large beside it may be its cause.
_ALIKE = 0.5  # Values agree if they differ by less, and not grossly.
_CALM = 0.25  # A window's median is a fair guess if its values typically lie this near to it.


def _around(places: NDArray, radius: int, count: int) -> NDArray:
    """The places in a window round each of these, as (places, window), among so many. The ends are mirrors."""
    last = count - 1
    return np.maximum(last - np.abs(last - np.abs(places[:, None] + np.arange(-radius, radius + 1))), 0)


def _stand_out(deleted: Deleted) -> tuple[NDArray, NDArray]:
    """The rows and places of the gross residuals that are not caused by a larger one, or part of a feature's ripple."""
    sizes = np.abs(deleted.residuals)
    count = sizes.shape[1]
    rows, places = np.nonzero(sizes > deleted.limit)
    own = sizes[rows, places]
    found = sizes[rows[:, None], _around(places, 1, count)].max(axis=1) < _BESIDE * own
    ripple = sizes[rows[:, None], _around(places, _RIPPLE_RADIUS, count)]
    is_end = (places == 0) | (places == count - 1)  # It makes its own ripple.
    found &= is_end | (own > _OVER_RIPPLE * np.quantile(ripple, 0.25, axis=1))
    return rows[found], places[found]


class _Suspects:
    """Samples whose residuals stand out, each with its window of neighbours. Every array has an entry for each."""

    def __init__(self, s: Selection, deleted: Deleted, rows: NDArray, places: NDArray) -> None:
        values = s.backend.group.in_order
        self.value = values[rows, places]
        self.residual = deleted.residuals[rows, places]
        self.size = np.abs(self.residual)
        self.limit = deleted.limit[rows, places]
        self.window = _around(places, _RADIUS, values.shape[1])
        self.neighbours = values[rows[:, None], self.window]
        self.nearest = self.neighbours[:, _RADIUS - 1 : _RADIUS + 2]
        self.median = row_medians(self.neighbours)
        #: From the median. Other outliers disturb the residual, and not this.
        self.departure = self.value - self.median
        #: Between neighbours. In a regression it is large, and rows agree only by chance.
        self.usual_step = robust_size(np.diff(values))[rows, 0]

    def is_beside_step(self) -> NDArray:
        """Such a sample has a large residual too, but it agrees with the neighbours on its own side."""
        alike = np.minimum(_ALIKE * self.size, self.limit)
        is_no_chance = self.usual_step < _ALIKE * np.minimum(self.size, self.limit)
        agrees = np.abs(self.neighbours - self.value[:, None]) < alike[:, None]
        has_partner = agrees[:, _RADIUS - 1] | agrees[:, _RADIUS + 1]
        return (agrees.mean(axis=1) > _ONE_SIDE) & has_partner & is_no_chance

    def is_bent_end(self) -> NDArray:
        """At the end of a line the prediction runs straight on, so it misses by a few times the data's curvature."""
        is_end = self.window[:, _RADIUS - 1] == self.window[:, _RADIUS + 1]  # The window is mirrored there.
        slope, curvature = (np.median(np.abs(np.diff(self.neighbours[:, _RADIUS + 1 :], k)), axis=1) for k in (1, 2))
        is_curve = curvature < slope  # The rows of a regression are not.
        return is_end & is_curve & (self.size < _OVER_CURVATURE * curvature)

    def is_calm(self) -> NDArray:
        """Whether the neighbours agree well enough for their median to mean something."""
        scatter = row_medians(np.abs(self.neighbours - self.median[:, None]))
        return (self.usual_step < _ALIKE * self.size) & (scatter < _CALM * self.size)

    def is_sharper_than(self, psf: NDArray) -> NDArray:
        """Whether the sample is a top from which the data fall away faster than any blurred source can."""
        fastest = np.abs(np.diff(psf, prepend=0, append=0)).max() / np.abs(psf).max()
        fall = np.abs(self.nearest - self.value[:, None]).max(axis=1)
        is_top = np.abs(self.nearest - self.median[:, None]).max(axis=1) < _BESIDE * np.abs(self.departure)
        return is_top & (fall > _SHARPER * fastest * np.abs(self.departure))


def single_excesses(s: Selection, deleted: Deleted) -> NDArray:
    """How far each outlier lies from where it should; 0 for every other sample."""
    excess = np.zeros_like(deleted.residuals)
    if not np.any(np.abs(deleted.residuals) > deleted.limit):
        return excess
    rows, places = _stand_out(deleted)
    if not len(rows):
        return excess
    suspects = _Suspects(s, deleted, rows, places)
    is_calm = suspects.is_calm()

    # A star is explained by the flexible fit. So is a tight cluster, but that is sharper.
    is_feature = is_explained(s, deleted.residuals)[rows, places]
    if isinstance(s.problem.model, Blur):
        is_feature &= ~(is_calm & suspects.is_sharper_than(s.problem.model.line_psf))
    found = ~is_feature & ~suspects.is_beside_step() & ~suspects.is_bent_end()

    by_median = is_calm & (np.abs(suspects.departure) > _ALIKE * suspects.size)
    excess[rows[found], places[found]] = np.where(by_median, suspects.departure, suspects.residual)[found]
    return excess
