"""Outliers that lie close together hide the curve, and sound samples among them are easily taken out too.

So the whole cluster is left out, and the fit grows back into it from both sides, as in a forward search. Each step
takes back the samples that are nearest to their prediction, if that is near enough for how unsure it is.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..select import Selection
from .deleted import Deleted

_BRIDGE = 3  # So few samples between two outliers, or between one and the end, are part of the cluster.
_NEAR = 4  # Standard deviations of a prediction.
_UNSUSPECTED = 1.5  # A sample that is only in a cluster by its place may be this many times further.
_STEPS = 8


def _clusters(outliers: NDArray) -> NDArray:
    padded = np.pad(outliers, ((0, 0), (1, 1)), constant_values=True)
    grown = ndimage.maximum_filter1d(padded, _BRIDGE + 1)
    return ndimage.minimum_filter1d(grown, _BRIDGE + 1, origin=-1)[:, 1:-1]


def regrow(
    s: Selection, deleted: Deleted, limit: NDArray, outliers: NDArray, offsets: NDArray
) -> tuple[NDArray, NDArray] | None:
    """The outliers that remain, and how far the value that stood for each in this fit lies from its prediction.

    ``offsets`` is how far each datum lies from that value. None if the solver cannot leave samples out.
    """
    sizes = s.backend.group.noise_sizes
    noise = deleted.deviation / deleted.spread * sizes
    is_line = deleted.is_line and s.problem.is_ordered
    left_out = _clusters(outliers) if is_line else outliers
    steps = _STEPS if is_line else 1
    lenience = np.where(outliers, 1, _UNSUSPECTED)
    for step in range(steps + 1):
        predicted = s.backend.left_out(left_out, offsets / sizes, deleted.filters)
        if predicted is None:
            return None
        distances = predicted.distances * sizes
        near = lenience * np.maximum(limit, _NEAR * noise * np.sqrt(predicted.variances))
        scores = np.where(left_out, np.abs(distances) / near, np.inf)
        returning = scores < 1
        if is_line:  # One at a time from each side, as each that returns sharpens the prediction of the next.
            returning &= scores == ndimage.minimum_filter1d(scores, 3)
        if step == steps or not returning.any():
            break
        left_out = left_out & ~returning
    return left_out, distances - offsets
