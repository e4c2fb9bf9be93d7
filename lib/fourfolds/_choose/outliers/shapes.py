"""The shapes that a fit's residual is matched against, in a blurred picture or volume.

A *blot* is one sample, a short run of them along an axis, or a small block. A *star* is a copy of the psf. If the fit
leaves the residual r = Gb, then giving a shape a the height aᵀr/aᵀGa takes away the most that it can: the square of

    score = |aᵀr|/√(aᵀGa).

G is taken to be the same everywhere, on a periodic grid that has an empty margin round the samples.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from ...solvers._fft.convolution import centre_and_width, roughness, transfer
from ...solvers._linalg import TINY, abs2
from ..inputs.models import Blur
from ..inputs.units import rescale
from ..select import Selection

_LONGEST_RUN = {2: 6, 3: 3}  # By the number of axes.
_STAR_WIDTH = 1.4  # How far a star reaches, in standard deviations of the psf.


def _blots(shape: tuple[int, ...]) -> Iterator[NDArray]:
    """Each as the offsets of its samples, (samples, axes)."""
    axes = np.eye(len(shape), dtype=int)[np.greater(shape, 1)]
    yield 0 * axes[:1]
    for axis, length in product(axes, range(2, _LONGEST_RUN[len(axes)] + 1)):
        yield np.outer(range(length), axis)
    yield np.array(list(product((0, 1), repeat=len(axes)))) @ axes


class Blots(NamedTuple):
    """The places of one sort, as flat indices (blots, samples), with the score and the height of each."""

    places: NDArray
    scores: NDArray
    heights: NDArray


class Shapes:
    """For the fit with these filter factors."""

    def __init__(self, s: Selection, model: Blur, filters: NDArray) -> None:
        psf = rescale(model.convolution.psf, s.backend.units.x - s.backend.units.b)
        blots = list(_blots(model.sample_shape))
        margins = np.maximum(np.array(psf.shape) // 2, np.concatenate(blots).max(axis=0)) + 1
        self.grid = tuple(fft.next_fast_len(side, real=True) for side in model.sample_shape + margins)

        centre, width = centre_and_width(psf)
        self.star_sides = 2 * np.round(_STAR_WIDTH * width).astype(int) + 1
        star = fft.irfftn(transfer(psf, self.grid), self.grid)
        self._star = fft.rfftn(np.roll(star, -np.round(centre).astype(int), range(psf.ndim)))

        # Each frequency has the filter factor that the fit has at the same generalised singular value.
        power = abs2(self._star)
        singular = np.sqrt(power) / np.sqrt(roughness(self.grid, model.order, periodic=True) + TINY)
        is_penalised = np.isfinite(s.fit.s)
        self._g = 1 - np.interp(singular, s.fit.s[is_penalised][::-1], filters[is_penalised][::-1])
        kernel = fft.irfftn(self._g, self.grid)
        strides = np.array(kernel.strides) // kernel.itemsize
        #: The diagonal of G.
        self.slack = kernel.flat[0]
        self._star_energy = fft.irfftn(self._g * power, self.grid).flat[0] + TINY
        self._blots = [(blot @ strides, kernel[*(blot[:, None] - blot).T].sum() + TINY) for blot in blots]

    def blots(self, r: NDArray, least: NDArray) -> Iterator[Blots]:
        """Those whose score is over the least at their first sample."""
        wrapped = np.tile(r.ravel(), 2)
        for offsets, energy in self._blots:
            sums = reduce(np.add, (wrapped[offset : offset + r.size] for offset in offsets))
            first = np.flatnonzero(np.abs(sums) > np.sqrt(energy) * least.ravel())
            places = (first[:, None] + offsets) % r.size
            yield Blots(places, np.abs(sums[first]) / np.sqrt(energy), sums[first] / energy)

    def stars(self, r: NDArray) -> tuple[NDArray, NDArray]:
        """The score and the height of one at each place."""
        sums = fft.irfftn(fft.rfftn(r) * self._star.conj(), self.grid)
        return np.abs(sums) / np.sqrt(self._star_energy), sums / self._star_energy

    def residual_of_samples(self, heights: NDArray) -> NDArray:
        """What the fit leaves of single samples with these heights."""
        return fft.irfftn(self._g * fft.rfftn(heights), self.grid)

    def residual_of_stars(self, heights: NDArray) -> NDArray:
        return fft.irfftn(self._g * self._star * fft.rfftn(heights), self.grid)

    def blurred(self, heights: NDArray) -> NDArray:
        """Stars of these heights, as they lie in the data."""
        return fft.irfftn(self._star * fft.rfftn(heights), self.grid)
