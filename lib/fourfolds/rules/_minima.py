"""Minima of curves on a grid. Each function takes (draws, λ) and treats the rows apart.

Neighbours within a relative `LEVEL` of each other are level, and a level minimum resolves to its largest λ,
so rounding on a plateau makes no minimum.
"""

import numpy as np
from numpy.typing import NDArray

LEVEL = 1e-9


def _rises(low: NDArray, high: NDArray) -> NDArray:
    return high > low + LEVEL * np.abs(low)


def lowest(curves: NDArray) -> NDArray:
    """The index of each curve's global minimum, the grid's edges included."""
    index = curves.argmin(axis=1)
    rows = np.arange(len(curves))
    while len(rows):  # Step to the right along the rows that are still level.
        rows = rows[index[rows] < curves.shape[1] - 1]
        rows = rows[~_rises(curves[rows, index[rows]], curves[rows, index[rows] + 1])]
        index[rows] += 1
    return index


def interior_minima(curves: NDArray) -> NDArray:
    """A mask of the points where a curve starts to rise, having last moved down."""
    up = _rises(curves[:, :-1], curves[:, 1:])
    down = _rises(curves[:, 1:], curves[:, :-1])
    # A level step continues the last move. That matters only on the rows where a rise follows one.
    level = ~(up | down)
    rows = np.flatnonzero((level[:, :-1] & up[:, 1:]).any(axis=1))
    steps = np.arange(level.shape[1], dtype=np.int32)
    last_move = np.maximum.accumulate(steps * ~level[rows], axis=1)
    down[rows] = down[rows[:, None], last_move]

    mask = np.zeros(curves.shape, dtype=bool)
    mask[:, 1:-1] = down[:, :-1] & up[:, 1:]
    return mask


def is_interior_minimum(curves: NDArray, index: NDArray) -> NDArray:
    """`interior_minima` at one point of each curve. Its two neighbours decide, unless the step before it is level."""
    rows = np.arange(len(curves))
    before = curves[rows, np.maximum(index - 1, 0)]
    here = curves[rows, index]
    after = curves[rows, np.minimum(index + 1, curves.shape[1] - 1)]
    found = _rises(here, after) & (index > 0)
    unsure = found & ~_rises(here, before)
    if unsure.any():
        found[unsure] = interior_minima(curves[unsure])[np.arange(unsure.sum()), index[unsure]]
    return found


def last(mask: NDArray, otherwise: NDArray | int) -> NDArray:
    """The index of the last True in each row."""
    return np.where(mask.any(axis=1), mask.shape[1] - 1 - mask[:, ::-1].argmax(axis=1), otherwise)


def rightmost_minimum(curves: NDArray) -> NDArray:
    """The index of each curve's interior minimum of largest λ; of its global minimum where it has none."""
    return last(interior_minima(curves), lowest(curves))
