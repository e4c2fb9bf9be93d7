"""Whether a deblurred x is plausible beside its data, whatever may have spoiled them; and a safer λ if it is not.

Deblurring an edge makes it steeper, but keeps it within the values on its two sides. Deblurring a star or a line takes
it beyond the values around it, but in one direction only. An amplified artefact *rings*: it swings beyond them both
ways. So can a fine texture, and ringing therefore counts for more in a smooth scene. Alone it only raises a doubt, as a
faint regular pattern does. It takes a grosser sign to change λ.

Ringing and overshoot are measured against the *sharpening*, which is x less the fitted data.
``python -m benchmarks spoiled`` measures how well the thresholds serve.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from ..solvers._fft.convolution import centre_and_width, mean_power
from ..solvers._linalg import EPS, TINY

RINGING = 0.24  # The energy of x beyond the values nearby, on the side that has less, over that of the sharpening.
OVERSHOOT = 0.3  # The rms of x beyond the whole range of values, on the side that has less, over the sharpening's.
ROUGHER = 3.5  # x's total variation for its spread, over the data's.
ROUGHER_IF_RINGING = 2.5
# A picture is doubtful if its ringing, plus these multiples of its overshoot and smoothness, is over the limit.
DOUBTFUL = 0.31
_PER_OVERSHOOT = 0.25
_PER_SMOOTHNESS = 0.12
_SMOOTH_LAG = 4  # In standard deviations of the psf: far enough for the blur to matter little.
_ONE_WAY = 0.08  # With less ringing than this, a rough x is one of stars or spikes.
_SAFE_RINGING = 0.15  # A safer λ brings the ringing and the roughness under these.
_SAFE_ROUGHER = 1.9
_LEAST_CHANGE = 2  # x − data counts as at least this many times the noise, in energy, as noise has chance patterns.
_LEAST_SHARPENING = 0.5  # The same for the sharpening. So little does no harm, even if it rings.
_STEP = 2  # Between the values of λ that are tried.
_MOST_STEPS = 12
_ONE_SIGN = 0.8  # Σpsf over Σ|psf|. Under this the data are no picture of the scene, and say nothing of x's looks.
_FEWEST = 200  # Samples.
_FEWEST_FOR_PATTERN = 2000  # In fewer, a few waves can hold most of x − data by chance.
_PATTERN_SAMPLES = 2**18  # From the middle of larger data.
_RANGE = 0.002  # The share of the data that may lie beyond their range.
_SAMPLED = 2**16  # Entries that are enough for a quantile.
_WAVES = 8  # There is a pattern if this many frequencies, each
_WAVE_PASSED = 0.1  # passed by the blur to at least this share, hold
_WAVE_SHARE = 0.45  # this share of x − data.
_WAVE_SEEN = 0.1  # It is a grating if they hold this share of the data's variance too. Interference is fainter.


def _sample(values: NDArray) -> NDArray:
    return values.ravel()[:: 1 + 2 * (values.size // _SAMPLED // 2)]


def _roughness(values: NDArray) -> float:
    """The mean step between neighbours, over the mean distance from the median."""
    steps = sum(np.abs(np.diff(values, axis=axis)).mean() for axis in range(values.ndim) if values.shape[axis] > 1)
    return float(steps / (np.abs(values - np.median(_sample(values))).mean() + TINY))


def _energy(values: NDArray) -> float:
    return float(np.vdot(values, values))


def _smoothness(values: NDArray, widths: NDArray) -> float:
    """The Hurst exponent H, for which steps grow as lagᴴ. It is 0 for a fine texture or stars, and 1 for a ramp."""
    near = far = TINY
    for axis in np.flatnonzero((widths > 0) & np.greater(values.shape, 2)):
        lines = np.moveaxis(values, axis, 0)
        lag = np.clip(round(_SMOOTH_LAG * widths[axis]), 1, len(lines) // 3)
        near += np.mean((lines[lag:] - lines[:-lag]) ** 2)
        far += np.mean((lines[2 * lag :] - lines[: -2 * lag]) ** 2)
    return float(np.clip((np.log2(far) - np.log2(near)) / 2, 0, 1))


class Looks(NamedTuple):
    """Two of the signs, and the energy of x − data."""

    ringing: float
    rougher: float
    change2: float


class Verdict(Enum):
    SOUND = auto()
    DOUBTFUL = auto()
    SPOILT = auto()


class Plausibility:
    """For one picture, signal or volume. ``data`` has no gaps. They, their fit and their noise are in x's units."""

    def __init__(self, data: NDArray, fitted: NDArray, noise: float, psf: NDArray) -> None:
        self._data = data
        self._psf = psf
        self._roughness = _roughness(data)
        self._fitted = fitted
        self._noise2 = data.size * noise**2 + EPS**2 * _energy(data) + TINY
        self._widths = centre_and_width(psf)[1]
        reach = np.maximum(np.round(self._widths), self._widths > 0).astype(int)
        self._lowest = ndimage.minimum_filter(fitted, 2 * reach + 1)
        self._highest = ndimage.maximum_filter(fitted, 2 * reach + 1)

    @staticmethod
    def applies(psf: NDArray, samples: int) -> bool:
        return psf.size > 1 and abs(psf.sum()) > _ONE_SIGN * np.abs(psf).sum() and samples >= _FEWEST

    def _beyond(self, x: NDArray, lowest: NDArray, highest: NDArray) -> float:
        """The energy of x beyond these values, on the side that has less, over that of the sharpening."""
        over2 = _energy(np.maximum(x - highest, 0))
        under2 = _energy(np.minimum(x - lowest, 0))
        return min(over2, under2) / max(_energy(x - self._fitted), _LEAST_SHARPENING * self._noise2)

    def looks(self, x: NDArray) -> Looks:
        ringing = self._beyond(x, self._lowest, self._highest)
        return Looks(ringing, _roughness(x) / (self._roughness + EPS), _energy(x - self._data))

    def _overshoot(self, x: NDArray) -> float:
        return np.sqrt(self._beyond(x, *np.quantile(_sample(self._fitted), [_RANGE, 1 - _RANGE])))

    def _pattern(self, x: NDArray) -> Literal["grating", "faint"] | None:
        """Whether a few waves are most of what deblurring changed, and if so whether they are plain in the data."""
        side = round(_PATTERN_SAMPLES ** (1 / x.squeeze().ndim))
        part = tuple(slice(max(n - side, 0) // 2, (n + side) // 2) for n in x.shape)
        data = self._data[part]
        change2 = fft.dctn(x[part] - data, norm="ortho").ravel() ** 2
        is_passed = mean_power(self._psf, data.shape).ravel() > (_WAVE_PASSED * self._psf.sum()) ** 2
        waves = np.argpartition(change2 * is_passed, -_WAVES)[-_WAVES:]
        if change2[waves].sum() <= _WAVE_SHARE * max(change2.sum(), _LEAST_CHANGE * self._noise2 * data.size / x.size):
            return None
        data2 = fft.dctn(data - data.mean(), norm="ortho").ravel() ** 2
        return "grating" if data2[waves].sum() > _WAVE_SEEN * data2.sum() else "faint"

    def verdict(self, x: NDArray) -> Verdict:
        axes = x.squeeze().ndim
        pattern = self._pattern(x)
        if pattern == "grating" or (pattern == "faint" and axes == 1):
            return Verdict.SOUND
        looks = self.looks(x)
        overshoot = self._overshoot(x)
        rings = axes > 1 and looks.ringing > RINGING  # Along a line, many a sound signal swings both ways.
        is_rough = looks.ringing > _ONE_WAY and looks.rougher > (ROUGHER_IF_RINGING if rings else ROUGHER)
        if is_rough or (rings and overshoot > OVERSHOOT):
            return Verdict.SPOILT
        is_doubtful = rings
        if axes == 2:  # These weights were fitted to pictures, and would doubt many a sound volume.
            smoothness = _smoothness(self._fitted, self._widths)
            is_doubtful = looks.ringing + _PER_OVERSHOOT * overshoot + _PER_SMOOTHNESS * smoothness > DOUBTFUL
        is_patterned = pattern == "faint" and x.size >= _FEWEST_FOR_PATTERN
        return Verdict.DOUBTFUL if is_doubtful or is_patterned else Verdict.SOUND

    def safer(self, lam: float, x: NDArray, solve: Callable[[float], NDArray]) -> float:
        """The least λ above that of this x at which the solution looks sound, or else is nearest to the data."""
        looks = self.looks(x)
        for _ in range(_MOST_STEPS):
            following = self.looks(solve(_STEP * lam))
            if following.change2 > looks.change2:
                break
            lam *= _STEP
            looks = following
            if looks.ringing < _SAFE_RINGING and looks.rougher < _SAFE_ROUGHER:
                break
        return lam
