"""Where the blur is slight, the scene's own detail leaves gross residuals. Outliers must stand out from it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .robust import MEDIAN_SIZE, gross_size

_SHARP = 0.25  # With less than this share of the psf in one entry, the detail counts for less in proportion.
_EDGE_WINDOW = {2: 5, 3: 3}  # By the number of axes.
_EDGE_QUANTILES = 0.2, 0.8
_OF_EDGE = 0.5  # The share of an edge's height by which a sound sample on it may miss.
_USUAL_SHARE = 0.016  # Where this share of the samples are outliers, the margin is 1.
_LEAST_MARGIN = 0.5
MOST_MARGIN = 2


def _sorted_windows(picture: NDArray, side: int, places: NDArray) -> NDArray:
    """The values round each of these flat places, as (places, window)."""
    windows = sliding_window_view(np.pad(picture, side // 2, "symmetric"), (side,) * picture.ndim)
    return np.sort(windows[np.unravel_index(places, picture.shape)].reshape(len(places), side**picture.ndim))


class Detail:
    """The samples have the flat places ``kept`` in this shape. ``left`` holds their residuals, less any outliers'.

    ``peak`` is the share of the psf in its greatest entry.
    """

    def __init__(self, values: NDArray, left: NDArray, kept: NDArray, shape: tuple[int, ...], peak: float) -> None:
        self._peak = peak
        self._kept = kept
        self._picture = np.full(shape, np.median(values)).squeeze()
        self._picture.put(kept, values)
        self._sizes = np.zeros(self._picture.shape)
        self._sizes.put(kept, np.abs(left))

    def at(self, mask: NDArray) -> NDArray:
        """How far each sample in the mask may miss and yet be sound; 0 for the others.

        That is the size of a gross residual beside the nearest ones, or else a share of the height of any edge. The
        height is read from quantiles that outliers do not reach.
        """
        places = self._kept[mask]
        sizes = _sorted_windows(self._sizes, 3, places)
        texture = gross_size(len(mask)) * sizes[:, sizes.shape[1] // 2] / MEDIAN_SIZE
        values = _sorted_windows(self._picture, _EDGE_WINDOW[self._picture.ndim], places)
        low, high = (values[:, int(share * values.shape[1])] for share in _EDGE_QUANTILES)
        detail = np.zeros(len(mask))
        detail[mask] = min(self._peak / _SHARP, 1) * np.maximum(texture, _OF_EDGE * (high - low))
        return detail

    def margin(self, share: float) -> float:
        """The factor by which an outlier must exceed the detail. The commoner they are, the likelier each suspect is.

        Under a psf that is nearly a point, much of their share may itself be detail, and it counts for less.
        """
        share *= min(2 * (1 - self._peak), 1)
        return np.clip(np.sqrt(_USUAL_SHARE / share), _LEAST_MARGIN, MOST_MARGIN) if share else MOST_MARGIN
