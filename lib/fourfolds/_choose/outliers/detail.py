"""Under a sharp psf, the scene's own detail leaves gross residuals. An outlier must stand out from those too."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from .robust import MEDIAN_SIZE, gross_size

_EDGE_WINDOW = {1: 15, 2: 5, 3: 3}  # By the number of axes.
_EDGE_PERCENTILES = 20, 80
_OF_EDGE = 0.5  # The share of an edge's height by which a sound sample on it may miss.
_USUAL_SHARE = 0.016  # Where this share of the samples are outliers, the margin is 1.
_LEAST_MARGIN = 0.5
MOST_MARGIN = 2


def _texture(left: NDArray, kept: NDArray, shape: tuple[int, ...]) -> NDArray:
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


def detail_sizes(values: NDArray, left: NDArray, kept: NDArray, shape: tuple[int, ...]) -> NDArray:
    """How far each sample may miss and yet be sound. ``left`` holds the deleted residuals, less any outliers' part."""
    return np.maximum(_texture(left, kept, shape), _OF_EDGE * _contrast(values, kept, shape))


def margin(share: float) -> float:
    """The factor by which an outlier must exceed the detail. The commoner they are, the likelier each suspect is."""
    return np.clip(np.sqrt(_USUAL_SHARE / share), _LEAST_MARGIN, MOST_MARGIN) if share else MOST_MARGIN
