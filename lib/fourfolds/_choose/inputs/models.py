"""The three forms in which a caller gives A and the penalty. Making one checks shapes alone; values are read later."""

from functools import cached_property
from math import prod
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ... import _checks
from ...solvers._fft.convolution import BOUNDARIES, Convolution, centred
from . import arrays
from .operators import Operator, is_operator
from .times import read_times

MAX_SERIES = 10_000_000  # Entries of y.
MAX_ORDER = 6
MAX_PICTURE = 100_000_000  # Samples of the data with a margin as wide as the psf.


class Matrix:
    """An array, a sparse matrix or an operator. ``intercept`` is for a regression, and says whether it has one."""

    def __init__(self, A: Any, b: Any, penalty: Any, real: Any = False, intercept: bool | None = None) -> None:
        shape = arrays.shape_of(A)
        data = arrays.shape_of(b)
        if len(shape) != 2 or 0 in shape:
            raise ValueError(f"A must be a matrix with at least one row and one column, not of shape {shape}")
        self.m, self.n = shape
        if len(data) not in (1, 2) or data[0] != self.m or 0 in data:
            wanted = f"({self.m},) or ({self.m}, columns)"
            raise ValueError(f"b must have shape {wanted} to match A of shape {shape}, not {data}")
        self.columns = prod(data[1:])
        advice = "Pass fewer columns at a time." if self.columns > 1 else "Use a coarser grid."
        arrays.check_size("b", data, advice)
        arrays.check_size("the solution for every column of b", (self.n, self.columns), advice)
        _checks.boolean("real", real)
        self.A = A
        self.penalty = penalty
        self.real = bool(real)
        self.intercept = intercept
        self.sample_shape: tuple[int, ...] = (self.m,)
        self.unknown_shape: tuple[int, ...] = (self.n,)
        #: The order of the differences, or None for a penalty matrix.
        self.order = self._order()

    def _order(self) -> int | None:
        penalty = self.penalty
        if isinstance(penalty, Integral) and not isinstance(penalty, bool) and int(penalty) >= 0:
            if self.n <= int(penalty):
                raise ValueError(f"penalty={penalty} needs more than {penalty} unknowns, but A has {self.n}")
            return int(penalty)
        shape = arrays.shape_of(penalty)
        if len(shape) != 2 or shape[0] == 0 or shape[1] != self.n:
            found = f"of shape {shape}" if shape else repr(penalty)
            raise ValueError(
                f"penalty must be an order, 0, 1, 2 and so on, or a matrix with {self.n} columns, not {found}"
            )
        return None

    @property
    def is_matrix_free(self) -> bool:
        """Whether A is sparse or an operator, and the problem too large to hold in arrays."""
        rows = self.m if self.order == 0 else max((self.m, self.n, *arrays.shape_of(self.penalty)))
        return (sparse.issparse(self.A) or is_operator(self.A)) and rows * self.n > arrays.MAX_ENTRIES

    @cached_property
    def operator(self) -> Operator:
        return Operator("A", self.A, self.real)

    @cached_property
    def array(self) -> NDArray:
        return self.operator.to_array() if is_operator(self.A) else np.ascontiguousarray(arrays.finite("A", self.A))

    @cached_property
    def is_identity(self) -> bool:
        if self.m != self.n or self.is_matrix_free:
            return False
        return bool(np.all(self.array.diagonal() == 1) and np.count_nonzero(self.array) == self.n)

    def predict(self, x: NDArray) -> NDArray:
        """Ax for each row of x."""
        return np.array([self.operator.times(row) for row in x]) if self.is_matrix_free else x @ self.array.T


class Series:
    """A = I, with a penalty on divided differences over the times ``t``."""

    is_identity = True

    def __init__(self, y: Any, t: Any, order: Any) -> None:
        shape = arrays.shape_of(y)
        if len(shape) not in (1, 2) or 0 in shape:
            raise ValueError(f"y must have shape (samples,) or (samples, series), not {shape}")
        self.m = shape[0]
        self.columns = prod(shape[1:])
        if prod(shape) > MAX_SERIES:
            advice = "Pass fewer series at a time." if self.columns > 1 else "Average neighbouring samples."
            raise ValueError(f"y is too large: {prod(shape):,} samples are over the limit of {MAX_SERIES:,}. {advice}")
        found = arrays.shape_of(t)
        if t is not None and found != shape[:1]:
            advice = "" if found else ". Give the rule or the order by name"
            raise ValueError(f"t must have shape {shape[:1]}, one for each row of y, not {found}{advice}")
        _checks.whole("order", order, 1)
        if order > MAX_ORDER:
            raise ValueError(f"order must be at most {MAX_ORDER}, not {order}")
        self.t = t
        self.order = int(order)
        self.sample_shape = self.unknown_shape = shape[:1]

    @cached_property
    def times(self) -> tuple[NDArray, NDArray]:
        """The distinct times, and for each sample the index of its own."""
        return read_times(self.t, self.m)

    def predict(self, x: NDArray) -> NDArray:
        return x


class Blur:
    """Convolution with ``psf``, with a penalty on the differences of this order along every axis."""

    is_identity = False

    def __init__(self, data: Any, psf: Any, boundary: Any, crop: Any, order: Any) -> None:
        shape = arrays.shape_of(data)
        sides = arrays.shape_of(psf)
        if not 1 <= len(shape) <= 3 or 0 in shape or prod(shape) < 2:
            raise ValueError(f"data must have one to three dimensions and at least two samples, not shape {shape}")
        if len(sides) != len(shape) or 0 in sides:
            is_colour = len(shape) == 3 and len(sides) == 2
            advice = ". Deconvolve the channels of a colour picture one at a time" if is_colour else ""
            raise ValueError(f"psf must have {len(shape)} non-empty dimensions, as data has, not shape {sides}{advice}")
        if prod(n + k - 1 for n, k in zip(shape, sides, strict=True)) > MAX_PICTURE:
            raise ValueError(
                f"data is too large: shape {shape}, widened by a psf of shape {sides}, is over the limit of "
                f"{MAX_PICTURE:,} samples. Deconvolve overlapping tiles, with crop=True"
            )
        _checks.one_of("boundary", boundary, BOUNDARIES)
        if not (crop is None or isinstance(crop, bool | np.bool_)):
            raise ValueError(f"crop must be True, False or None, not {crop!r}")
        if isinstance(order, bool) or not isinstance(order, Integral) or order not in (0, 1, 2):
            raise ValueError(f"penalty must be 0, 1 or 2, not {order!r:.60}. For a matrix, give choose an operator")
        self._psf = psf
        self.boundary = boundary
        self.crop = None if crop is None else bool(crop)
        self.order = int(order)
        self.m = prod(shape)
        self.columns = 1
        self.sample_shape = self.unknown_shape = shape

    @cached_property
    def psf(self) -> NDArray:
        psf = arrays.finite("psf", self._psf)
        require_real("psf", psf)
        if not psf.any():
            raise ValueError("psf must not be all zeros")
        return psf

    @cached_property
    def convolution(self) -> Convolution:
        return Convolution(centred(self.psf), self.sample_shape, self.boundary)

    @property
    def line_psf(self) -> NDArray:
        """For data that are one row or column: the psf along it."""
        return self.convolution.psf.sum(axis=tuple(axis for axis, n in enumerate(self.sample_shape) if n == 1))

    def predict(self, x: NDArray) -> NDArray:
        return self.convolution(x.reshape(self.sample_shape)).reshape(1, -1)


def require_real(name: str, values: NDArray) -> None:
    if np.iscomplexobj(values):
        raise ValueError(f"{name} must be real. For a complex convolution, give choose a LinearOperator")


Model = Matrix | Series | Blur
