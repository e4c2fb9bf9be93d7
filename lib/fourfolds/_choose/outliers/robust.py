"""Statistics that outliers cannot pull, for each row of an array."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, special

MARGIN = 1.0  # Standard deviations beyond √(2 log m), which is about the largest that chance gives.
MEDIAN_SIZE = special.ndtri(3 / 4)  # Of normal values, in standard deviations.
_EFFICIENCY = 0.37  # A median size is as steady as the rms of this share of the samples.
_LOCAL_WINDOW = 49
_LOCAL_SHARE = 0.5  # Of a local size, so that a cluster of outliers seldom takes it over that of the whole row.
# Where the local sizes span this factor, the noise is uneven, and they count for more, to make up for their lag.
_UNEVEN = 5
_UNEVEN_SHARE = 1.5


def gross_size(count: int) -> float:
    """In robust standard deviations, among this many samples. Student's t allows for the scatter of that scale."""
    chance = special.ndtr(-np.sqrt(2 * np.log(count)) - MARGIN)
    return -special.stdtrit(_EFFICIENCY * count, chance)


def row_medians(rows: NDArray) -> NDArray:
    if np.iscomplexobj(rows):
        return row_medians(rows.real) + 1j * row_medians(rows.imag)
    return np.median(rows, axis=1)


def running_rank(rows: NDArray, window: int, rank: int) -> NDArray:
    """The value of this rank in a window that runs along each row."""
    reach = window // 2
    padded = np.pad(rows, ((0, 0), (reach, reach)), "reflect")
    ranked = ndimage.rank_filter(padded.ravel(), rank, window)  # One long line is far quicker than many.
    return ranked.reshape(padded.shape)[:, reach:-reach]


def running_median(rows: NDArray, window: int) -> NDArray:
    if np.iscomplexobj(rows):
        return running_median(rows.real, window) + 1j * running_median(rows.imag, window)
    return running_rank(rows, window, window // 2)


def robust_size(rows: NDArray) -> NDArray:
    """The standard deviation of normal values, from their median size, as (rows, 1)."""
    return np.median(np.abs(rows), axis=1, keepdims=True) / MEDIAN_SIZE


def local_size(rows: NDArray, is_line: bool = True) -> NDArray:
    """The same for each entry, and more where two thirds of those around it are large, as with uneven noise."""
    local = running_rank(np.abs(rows), _LOCAL_WINDOW, _LOCAL_WINDOW // 3) / special.ndtri(2 / 3)
    quiet, loud = np.quantile(local, [0.1, 0.9], axis=1, keepdims=True)
    is_uneven = is_line & (loud > _UNEVEN * quiet)  # In a picture, the outliers themselves make some rows loud.
    return np.maximum(robust_size(rows), np.where(is_uneven, _UNEVEN_SHARE, _LOCAL_SHARE) * local)
