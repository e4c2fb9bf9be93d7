"""The columns of the data, in groups that share their gaps, as a solver takes them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .units import normalise

_NEGLIGIBLE = 1e-9  # A weight over the median one.
_SMALL = 1e-2  # A weighted datum over the median one.


@dataclass(frozen=True, eq=False)
class ColumnGroup:
    """Some ``columns`` on the samples ``kept``. Both are the caller's indices, increasing."""

    columns: NDArray
    kept: NDArray
    #: Takes the kept samples into the order in which they are neighbours.
    order: NDArray | slice
    #: The roots of the weights, if there are any, and the power of two taken out of them.
    root_weights: NDArray | None
    weight_unit: NDArray
    #: The weighted data less A·x0, as (columns, kept), and the power of two taken out of each row.
    data: NDArray
    data_unit: NDArray

    def only(self, rows: NDArray | slice) -> "ColumnGroup":
        return replace(self, columns=self.columns[rows], data=self.data[rows], data_unit=self.data_unit[rows])

    @property
    def unweighted(self) -> NDArray:
        return self.data if self.root_weights is None else self.data / self.root_weights

    @property
    def kept_in_order(self) -> NDArray:
        """The caller's indices of the samples, with neighbours together."""
        return self.kept[self.order]

    @property
    def in_order(self) -> NDArray:
        """The data, not weighted, with neighbours together."""
        return self.unweighted[:, self.order]

    @property
    def noise_sizes(self) -> NDArray:
        """One over the root of each weight, with neighbours together."""
        return np.ones(1) if self.root_weights is None else 1 / self.root_weights[self.order]

    def caller_index(self, places: NDArray) -> NDArray:
        """The caller's index of the samples at these places in a solver's residuals."""
        return self.kept_in_order[places % len(self.kept)]  # Imaginary parts may be stacked under the real ones.


def present(data: NDArray, weights: NDArray | None) -> NDArray:
    """A mask, as (columns, m), of the samples that count. NaN, a zero weight and a negligible one each mark a gap.

    A tiny weight on a datum of ordinary size would pass for a sample with no noise in it. One that only offsets a
    huge datum, as 1/b² does, is an honest weight.
    """
    kept = ~np.isnan(data)
    if weights is None:
        return kept
    kept &= weights > 0
    if kept.any():
        tiny = weights < _NEGLIGIBLE * np.median(weights[weights > 0])
        for row in np.flatnonzero((kept & tiny).any(axis=1)):
            size = np.sqrt(weights / weights.max()) * np.abs(data[row])
            kept[row] &= ~(tiny & (size < _SMALL * np.median(size[kept[row]])))
    return kept


def patterns(kept: NDArray) -> list[NDArray]:
    """The sets of columns whose rows of the mask are equal."""
    if (kept == kept[0]).all():
        return [np.arange(len(kept))]
    found: dict[bytes, list[int]] = {}
    for column, row in enumerate(kept):
        found.setdefault(row.tobytes(), []).append(column)
    return [np.array(columns) for columns in found.values()]


def make_group(
    data: NDArray, columns: NDArray, kept: NDArray, weights: NDArray | None, places: NDArray | None
) -> ColumnGroup:
    """``places`` gives each sample's position, if the samples are not in order."""
    if (len(columns), len(kept)) != data.shape:
        data = data[np.ix_(columns, kept)]
    data, data_unit = normalise(data, rows=True)
    root_weights = None
    weight_unit = np.array(0)
    if weights is not None:
        root_weights, weight_unit = normalise(np.sqrt(weights[kept]))
        data, further_unit = normalise(root_weights * data, rows=True)
        data_unit = data_unit + weight_unit + further_unit
    order = slice(None) if places is None else np.argsort(places[kept], kind="stable")
    return ColumnGroup(columns, kept, order, root_weights, weight_unit, data, data_unit)


def stack(values: NDArray, axis: int) -> NDArray:
    """Real parts and then imaginary ones, which makes complex samples into twice as many real ones."""
    return np.concatenate([values.real, values.imag], axis=axis)
