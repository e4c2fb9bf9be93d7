"""Outliers in a blurred picture or volume, by matching pursuit among the blots and stars of `shapes`.

Each step takes away every shape that has a gross score, and the best one nearby. Blots are outliers. Stars are sharp
features of the scene, and compete so that their residuals are not taken for blots.

Where outliers are common, some fall together in the shape of a small psf. But those go both ways, and real stars do
not. So unless the stars that win are mostly of one sign, the pursuit is then run again without any.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ...solvers._linalg import TINY
from ..inputs.models import Blur
from ..select import Selection
from .deleted import Deleted, Excess
from .detail import MOST_MARGIN, Detail
from .robust import gross_size, robust_size
from .shapes import Shapes

_STEPS = 3
_NEARBY = 5  # The side of the window in which a shape must be the best.
_STAR_SCORE = 3  # In standard deviations. Taking away a star that is only chance does no harm.
_TIE = 1.01  # A star wins against a blot of its own shape.
_OVER_RIPPLE = 2  # A star is never taken away exactly, so a blot's score must be this far over the star's residual.
_ONE_SIGN = 0.75  # The share of the stars' energy that has one sign in a star field.
# The share of the psf in its greatest entry.
_COMPACT = 0.1  # Over this, a few outliers together can have the shape of a star.
_POINT = 0.7  # Over this, so has one alone.
# The share of the samples that are outliers.
_SOME = 0.003  # From here a bright spot on the edge is likelier to be one more than a star outside.
_COMMON = 0.01  # From here so is any spot, except in a star field.


class _Step(NamedTuple):
    """On the grid: the heights of blots and stars, the residual that was taken away, and the stars' ripple."""

    blots: NDArray
    stars: NDArray
    taken: NDArray
    ripple: NDArray


class _Found(NamedTuple):
    """The blots' heights and the deleted residuals left over, at the samples; and the stars', on the grid."""

    blots: NDArray
    left: NDArray
    stars: NDArray

    @property
    def is_star_field(self) -> bool:
        """Or has no stars at all."""
        bright, dark = (np.sum(self.stars[sign * self.stars > 0] ** 2) for sign in (1, -1))
        return max(bright, dark) >= _ONE_SIGN * (bright + dark)


def _step(
    shapes: Shapes, r: NDArray, deviation: NDArray, gross: float, may_be_star: NDArray, ripple: NDArray
) -> _Step | None:
    """None if no blot is gross."""
    found = list(shapes.blots(r, gross * deviation))
    if not any(len(each.scores) for each in found):
        return None
    star_scores, star_heights = shapes.stars(r)
    star_scores *= _TIE * may_be_star
    best = ndimage.maximum_filter(star_scores, shapes.star_sides)
    for each in found:
        np.maximum.at(best.ravel(), each.places.ravel(), each.scores.repeat(each.places.shape[1]))
    best = ndimage.maximum_filter(best, _NEARBY)

    is_star = star_scores >= np.maximum(ndimage.maximum_filter(best, shapes.star_sides), _STAR_SCORE * deviation)
    stars = star_heights * is_star
    of_stars = shapes.residual_of_stars(stars)
    ripple = np.maximum(ripple, ndimage.maximum_filter(np.abs(of_stars), shapes.star_sides))

    least = np.maximum(best, _OVER_RIPPLE * ripple / np.sqrt(shapes.slack))
    blots = np.zeros(r.shape)
    for each in found:
        wins = each.scores >= least.take(each.places).max(axis=1)
        blots.ravel()[each.places[wins]] = each.heights[wins, None]
    return _Step(blots, stars, of_stars + shapes.residual_of_samples(blots), ripple)


def _pursue(shapes: Shapes, deleted: Deleted, places: NDArray, may_be_star: NDArray) -> _Found:
    """The samples have these places on the grid."""
    gross = gross_size(len(places))
    left = deleted.residuals[0]
    first_size = robust_size(left[None]).item() + TINY
    r = np.zeros(shapes.grid)
    deviation = np.zeros(shapes.grid)
    ripple = np.zeros(shapes.grid)
    stars = np.zeros(shapes.grid)
    heights = np.zeros(len(places))
    for _ in range(_STEPS):
        r.put(places, shapes.slack * left)
        shrunk = deleted.deviation[0] * robust_size(left[None]).item() / first_size
        each = np.sqrt(shapes.slack) * np.maximum(shrunk, deleted.floor[0])
        deviation.fill(each.mean())
        deviation.put(places, each)
        if (step := _step(shapes, r, deviation, gross, may_be_star, ripple)) is None:
            break
        heights += step.blots.take(places)
        left = left - step.taken.take(places) / shapes.slack
        stars += step.stars
        ripple = step.ripple
    # A long run can score by its length alone, as a faint line of the scene does.
    return _Found(heights * (np.sqrt(shapes.slack) * np.abs(heights) > gross * each), left, stars)


def blot_excesses(s: Selection, model: Blur, deleted: Deleted) -> Excess:
    shapes = Shapes(s, model, deleted.filters[0])
    kept = s.backend.group.kept
    places = np.ravel_multi_index(np.unravel_index(kept, model.sample_shape), shapes.grid)
    peak = np.abs(model.psf).max() / np.abs(model.psf).sum()
    replaced = np.zeros(len(kept), dtype=bool) if s.problem.replaced is None else s.problem.replaced[0, kept]
    share = replaced.mean()

    may_be_star = np.zeros(shapes.grid, dtype=bool)
    may_be_star[... if share < _SOME else tuple(map(slice, model.sample_shape))] = peak <= _POINT
    found = _pursue(shapes, deleted, places, may_be_star)

    detail = Detail(s.backend.group.data[0], found.left, kept, model.sample_shape, peak)

    def share_beyond_doubt(heights: NDArray) -> float:
        is_gross = np.abs(heights) > deleted.limit[0]
        return np.mean(is_gross & (np.abs(heights) > MOST_MARGIN * detail.at(is_gross)))

    if peak > _COMPACT and not found.is_star_field:
        share_of_stars = share_beyond_doubt(shapes.blurred(found.stars).take(places))
        if max(share, share_of_stars) > _COMMON:
            found = _pursue(shapes, deleted, places, np.zeros_like(may_be_star))

    share = max(share, share_beyond_doubt(found.blots))
    least = detail.margin(share) * detail.at(replaced | (found.blots != 0))
    return Excess((found.blots * (np.abs(found.blots) > least))[None], np.maximum(deleted.limit, least))
