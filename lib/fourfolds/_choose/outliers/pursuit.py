"""Outliers in a blurred picture or volume, by matching pursuit among the blots and stars of `shapes`.

Each step takes away every shape that has a gross score, and the best one nearby. Blots are outliers. Stars are sharp
features of the scene, and compete so that their residuals are not taken for blots.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ...solvers._linalg import TINY
from ..inputs.models import Blur
from ..select import Selection
from .deleted import Deleted, Excess
from .robust import MEDIAN_SIZE, gross_size, robust_size
from .shapes import Shapes

_STEPS = 3
_NEARBY = 5  # The side of the window in which a shape must be the best.
_EDGE_WINDOW = {1: 15, 2: 5, 3: 3}  # By the number of axes.
_EDGE_PERCENTILES = 20, 80
_OF_EDGE = 0.5  # Under a sharp psf, the share of an edge's height by which a sound sample on it may miss.
_STAR_SCORE = 3  # In standard deviations. Taking away a star that is only chance does no harm.
_TIE = 1.01  # A star wins against a blot of its own shape.
_OVER_RIPPLE = 2  # A star is never taken away exactly, so a blot's score must be this far over the star's residual.
# The share of the psf in its greatest entry.
_SHARP = 0.25  # Over this, the scene's own detail leaves gross residuals, and a few outliers together make a star.
_POINT = 0.7  # Over this, so does one alone.
# The share of the samples that are outliers.
_SOME = 0.003  # From here a bright spot on the edge is likelier to be one more than a star outside.
_COMMON = 0.02  # From here so is any spot under a sharp psf.
_OVER_DETAIL = 2  # Until then, one must be this many times further over the detail around it.


class _Step(NamedTuple):
    """On the grid: the blots' heights, the residual that goes with them and the stars, and the stars' part so far."""

    blots: NDArray
    taken: NDArray
    ripple: NDArray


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
    of_stars = shapes.residual_of_stars(star_heights * is_star)
    ripple = np.maximum(ripple, ndimage.maximum_filter(np.abs(of_stars), shapes.star_sides))

    least = np.maximum(best, _OVER_RIPPLE * ripple / np.sqrt(shapes.slack))
    blots = np.zeros(r.shape)
    for each in found:
        wins = each.scores >= least.take(each.places).max(axis=1)
        blots.ravel()[each.places[wins]] = each.heights[wins, None]
    return _Step(blots, of_stars + shapes.residual_of_samples(blots), ripple)


def _pursue(shapes: Shapes, deleted: Deleted, places: NDArray, may_be_star: NDArray) -> tuple[NDArray, NDArray]:
    """At the samples, which have these places on the grid: the blots' heights, and the deleted residuals left over."""
    gross = gross_size(len(places))
    left = deleted.residuals[0]
    first_size = robust_size(left[None]).item() + TINY
    r = np.zeros(shapes.grid)
    deviation = np.zeros(shapes.grid)
    ripple = np.zeros(shapes.grid)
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
        ripple = step.ripple
    # A long run can score by its length alone, as a faint line of the scene does.
    return heights * (np.sqrt(shapes.slack) * np.abs(heights) > gross * each), left


def _detail(left: NDArray, kept: NDArray, shape: tuple[int, ...]) -> NDArray:
    """The size from which a residual is gross, beside those that are left over at the nearest samples."""
    sizes = np.zeros(shape)
    sizes.put(kept, np.abs(left))
    return gross_size(len(kept)) * ndimage.median_filter(sizes, 3).take(kept) / MEDIAN_SIZE


def _contrast(values: NDArray, kept: NDArray, shape: tuple[int, ...]) -> NDArray:
    """The height of any edge near each sample, from quantiles that outliers do not reach."""
    picture = np.full(shape, np.median(values))
    picture.put(kept, values)
    picture = picture.squeeze()
    side = _EDGE_WINDOW[picture.ndim]
    low, high = (ndimage.percentile_filter(picture, percent, side).take(kept) for percent in _EDGE_PERCENTILES)
    return high - low


def blot_excesses(s: Selection, model: Blur, deleted: Deleted) -> Excess:
    shapes = Shapes(s, model, deleted.filters[0])
    kept = s.backend.group.kept
    places = np.ravel_multi_index(np.unravel_index(kept, model.sample_shape), shapes.grid)
    peak = np.abs(model.psf).max() / np.abs(model.psf).sum()
    share = 0 if s.problem.replaced is None else s.problem.replaced.mean()

    may_be_star = np.zeros(shapes.grid, dtype=bool)
    if peak <= (_SHARP if share > _COMMON else _POINT):
        may_be_star[... if share < _SOME else tuple(map(slice, model.sample_shape))] = True
    heights, left = _pursue(shapes, deleted, places, may_be_star)
    if peak <= _SHARP:
        return Excess(heights[None], deleted.limit)

    contrast = _contrast(s.backend.group.data[0], kept, model.sample_shape)
    detail = np.maximum(_detail(left, kept, model.sample_shape), _OF_EDGE * contrast)
    if max(share, np.mean(np.abs(heights) > _OVER_DETAIL * detail)) <= _COMMON:
        detail *= _OVER_DETAIL
    return Excess((heights * (np.abs(heights) > detail))[None], np.maximum(deleted.limit, detail))
