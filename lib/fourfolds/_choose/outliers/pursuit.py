"""Outliers in a blurred picture or volume, by matching pursuit among *blots* and *stars*.

A blot is one sample, a short run of them along an axis, or a small block. A star is a copy of the psf. If the fit
leaves the residual r = Gb, then giving a shape a the height aᵀr/aᵀGa takes away the most that it can: the square of

    score = |aᵀr|/√(aᵀGa).

Each step takes away every shape that has a gross score, and the best one nearby. Blots are outliers. Stars are sharp
features of the scene, and compete so that their residuals are not taken for blots.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from ...solvers._fft.convolution import centre_and_width, roughness, transfer
from ...solvers._linalg import TINY, abs2
from ..inputs.models import Blur
from ..inputs.units import rescale
from ..select import Selection
from .deleted import Deleted
from .robust import gross_size, robust_size

_LONGEST_RUN = {1: 10, 2: 6, 3: 3}  # By the number of axes.
_STEPS = 3
_NEARBY = 5  # The side of the window in which a shape must be the best.
_STAR_WIDTH = 1.4  # How far a star reaches, in standard deviations of the psf.
_STAR_SCORE = 3  # In standard deviations. Taking away a star that is only chance does no harm.
_OVER_RIPPLE = 2  # A star is never taken away exactly, so a blot's score must be this far over the star's residual.
_TIE = 1.01  # A star wins against a blot of its own shape.
_COMMON = 0.003  # With this share of outliers, a bright spot on the edge is likelier one more than a star outside.


def _blots(shape: tuple[int, ...]) -> Iterator[NDArray]:
    """Each as the offsets of its samples, (samples, axes)."""
    axes = np.eye(len(shape), dtype=int)[np.greater(shape, 1)]
    yield 0 * axes[:1]
    for axis, length in product(axes, range(2, _LONGEST_RUN[len(axes)] + 1)):
        yield np.outer(range(length), axis)
    if len(axes) > 1:
        yield np.array(list(product((0, 1), repeat=len(axes)))) @ axes


class _Found(NamedTuple):
    """The places of one sort of blot, as flat indices (blots, samples), with the score and the height of each."""

    places: NDArray
    scores: NDArray
    heights: NDArray


class _Shapes:
    """The shapes and G, on a periodic grid with an empty margin. G is taken to be the same everywhere."""

    def __init__(self, s: Selection, model: Blur, filters: NDArray) -> None:
        psf = rescale(model.convolution.psf, s.backend.units.x - s.backend.units.b)
        blots = list(_blots(model.sample_shape))
        margins = np.maximum(np.array(psf.shape) // 2, np.concatenate(blots).max(axis=0)) + 1
        self.shape = tuple(fft.next_fast_len(side, real=True) for side in model.sample_shape + margins)

        centre, width = centre_and_width(psf)
        self.star_sides = 2 * np.round(_STAR_WIDTH * width).astype(int) + 1
        star = fft.irfftn(transfer(psf, self.shape), self.shape)
        self._star = fft.rfftn(np.roll(star, -np.round(centre).astype(int), range(psf.ndim)))
        self._may_be_star = np.full(self.shape, s.problem.replaced is None or s.problem.replaced.mean() < _COMMON)
        self._may_be_star[tuple(map(slice, model.sample_shape))] = True

        # Each frequency has the filter factor that the fit has at the same generalised singular value.
        power = abs2(self._star)
        singular = np.sqrt(power) / (np.sqrt(roughness(self.shape, model.order, periodic=True)) + np.sqrt(TINY))
        is_penalised = np.isfinite(s.fit.s)
        self._g = 1 - np.interp(singular, s.fit.s[is_penalised][::-1], filters[is_penalised][::-1])
        kernel = fft.irfftn(self._g, self.shape)
        strides = np.array(kernel.strides) // kernel.itemsize
        self.slack = kernel.flat[0]
        self._star_energy = fft.irfftn(self._g * power, self.shape).flat[0] + TINY
        self._blots = [(blot @ strides, kernel[*(blot[:, None] - blot).T].sum() + TINY) for blot in blots]

    def blots(self, r: NDArray, least: NDArray) -> Iterator[_Found]:
        """Those whose score is over the least at their first sample."""
        for offsets, energy in self._blots:
            sums = np.sum([np.roll(r.ravel(), -offset) for offset in offsets], axis=0)
            first = np.flatnonzero(np.abs(sums) > np.sqrt(energy) * least.ravel())
            places = (first[:, None] + offsets) % r.size
            yield _Found(places, np.abs(sums[first]) / np.sqrt(energy), sums[first] / energy)

    def stars(self, r: NDArray) -> tuple[NDArray, NDArray]:
        """The score and the height of one at each place."""
        sums = self._may_be_star * fft.irfftn(fft.rfftn(r) * self._star.conj(), self.shape)
        return _TIE * np.abs(sums) / np.sqrt(self._star_energy), sums / self._star_energy

    def residual(self, heights: NDArray, is_blurred: bool = False) -> NDArray:
        """What the fit leaves of single samples with these heights, or of stars."""
        return fft.irfftn(self._g * (self._star if is_blurred else 1) * fft.rfftn(heights), self.shape)


class _Step(NamedTuple):
    """On the grid: the blots' heights, the residual that goes with them and the stars, and the stars' part so far."""

    blots: NDArray
    taken: NDArray
    ripple: NDArray


def _step(shapes: _Shapes, r: NDArray, deviation: NDArray, gross: float, ripple: NDArray) -> _Step | None:
    """None if no blot is gross."""
    found = list(shapes.blots(r, gross * deviation))
    if not any(len(each.scores) for each in found):
        return None
    star_scores, star_heights = shapes.stars(r)
    best = ndimage.maximum_filter(star_scores, shapes.star_sides)
    for each in found:
        np.maximum.at(best.ravel(), each.places.ravel(), each.scores.repeat(each.places.shape[1]))
    best = ndimage.maximum_filter(best, _NEARBY)
    is_star = star_scores >= np.maximum(ndimage.maximum_filter(best, shapes.star_sides), _STAR_SCORE * deviation)
    of_stars = shapes.residual(star_heights * is_star, is_blurred=True)
    ripple = np.maximum(ripple, ndimage.maximum_filter(np.abs(of_stars), shapes.star_sides))

    least = np.maximum(best, _OVER_RIPPLE * ripple / np.sqrt(shapes.slack))
    blots = np.zeros(r.shape)
    for each in found:
        wins = each.scores >= least.take(each.places).max(axis=1)
        blots.ravel()[each.places[wins]] = each.heights[wins, None]
    return _Step(blots, of_stars + shapes.residual(blots), ripple)


def blot_excesses(s: Selection, model: Blur, deleted: Deleted) -> NDArray:
    """How far each outlier lies from where it should; 0 for every other sample."""
    shapes = _Shapes(s, model, deleted.filters[0])
    places = np.ravel_multi_index(np.unravel_index(s.backend.group.kept, model.sample_shape), shapes.shape)
    gross = gross_size(len(places))
    residuals = shapes.slack * deleted.residuals[0]
    first_size = robust_size(residuals[None]).item() + TINY
    r = np.zeros(shapes.shape)
    deviation = np.zeros(shapes.shape)
    ripple = np.zeros(shapes.shape)
    excess = np.zeros(len(places))
    for _ in range(_STEPS):
        shrunk = deleted.deviation[0] * robust_size(residuals[None]).item() / first_size
        r.put(places, residuals)
        each = np.sqrt(shapes.slack) * np.maximum(shrunk, deleted.floor[0])
        deviation.fill(each.mean())
        deviation.put(places, each)
        if (step := _step(shapes, r, deviation, gross, ripple)) is None:
            break
        excess += step.blots.take(places)
        residuals = residuals - step.taken.take(places)
        ripple = step.ripple
    return excess[None]
