"""`choose` through the dense solver. Each option is a change of variables before the one SVD, undone after it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..rules._known import Known
from ..solvers import Factorisation, Fit
from ..solvers._penalty import Penalty, from_differences, from_matrix, with_intercept
from ..solvers._spectrum import default_grid
from . import arrays, correlation, gaps, misfit, scaling
from .bounds import MAX_BOUNDED, BoundedPart
from .dense_part import DensePart, Shared
from .inputs import Inputs, order_of
from .job import Job
from .options import Options
from .units import Units, normalise, rescale

MAX_LEFT_OUT = 100_000  # Leave-one-out weighs every sample at every λ.
_BLOCK = 2**20  # Entries in one block of curves, so that memory does not grow with the columns of b.


def admit(shape: tuple[int, int], penalty: Any, options: Options) -> None:
    """Refuse, from the shapes alone, what is too large."""
    m, n = shape
    arrays.admit("A", shape, "A dense A takes an SVD: use a coarser grid, or pass a sparse matrix or a LinearOperator.")
    if order_of(penalty, n) != 0:
        size = max((n, *arrays.shape_of(penalty))), n
        arrays.admit("penalty, with its null space,", size, "Use fewer unknowns, or penalty=0.")
    folds = options.folds or min(4, m)
    if folds > m:
        raise ValueError(f"folds must be between 2 and the number of samples, {m}, not {folds}")
    if options.name == "leave_one_out" or (options.uses_folds and folds == m):
        if not 2 <= m <= MAX_LEFT_OUT:
            raise ValueError(
                f"rule {options.name!r} leaves out one sample at a time: A must have 2 to {MAX_LEFT_OUT:,} rows"
            )
    elif options.uses_folds and folds > (most := 10 * arrays.MAX_ENTRIES // (m * n)):
        raise ValueError(f"folds must be at most {most} for A of this size, as each holds an SVD, not {folds}")


def _penalty(penalty: Any, n: int, real: bool) -> tuple[Penalty | None, NDArray | int]:
    """The penalty, and the power of two that was taken out of it."""
    if isinstance(penalty, Penalty):
        return penalty, 0
    if (order := order_of(penalty, n)) is not None:
        return from_differences(n, order) if order else None, 0
    L, unit = normalise(arrays.finite("penalty", penalty))
    return from_matrix(np.vstack([L.real, L.imag]) if real and np.iscomplexobj(L) else L), unit


def _centred(A: NDArray, b: NDArray, weights: NDArray | None) -> NDArray:
    """Which columns of b were centred together with those of A, where that leaves no sample to spare."""
    m, n = A.shape
    found = np.zeros(b.shape[1], dtype=bool)
    if m < 8 or n < m - 1:
        return found
    for w in [np.ones(m)] + ([] if weights is None else [weights / weights.max()]):
        if (zero := np.abs(w @ b) < 1e-6 * (w @ np.abs(b))).any() and np.all(np.abs(w @ A) <= 1e-6 * (w @ np.abs(A))):
            found |= zero
    return found


@dataclass(frozen=True)
class System:
    """A and the data, as columns, on the samples ``kept``: less x0, and weighted. Any intercept is A's last column."""

    A: NDArray
    b: NDArray
    columns: NDArray
    kept: NDArray
    penalty: Penalty | None
    a_unit: NDArray
    b_unit: NDArray

    def only(self, place: int) -> "System":
        one = slice(place, place + 1)
        return replace(self, b=self.b[:, one], columns=self.columns[one], b_unit=self.b_unit[one])

    def white(self, noise: Any, real: bool) -> tuple[NDArray, NDArray]:
        """A and the right-hand sides, as rows, with white noise in them, and real if x is to be."""
        A, b = self.A, self.b
        if noise is not None:
            both = noise.whiten(np.hstack([A, b]), self.kept)
            A, b = both[:, : A.shape[1]], both[:, A.shape[1] :]
        if real:
            A, b = np.vstack([A.real, A.imag]), np.vstack([b.real, b.imag])
        return A, np.ascontiguousarray(b.T)


def _systems(A: NDArray, inputs: Inputs, penalty: Penalty | None, intercept: bool) -> Iterator[System]:
    """A system for each set of columns that can share a factorisation."""
    B = inputs.B if inputs.x0 is None else inputs.B - inputs.x0 @ A.T
    for columns, kept in gaps.patterns(inputs.B, inputs.weights):
        whole = len(kept) == len(A)
        (A_kept, a_unit), weights = normalise(A if whole else A[kept]), inputs.weights
        rows, b_unit = normalise(B if whole and len(columns) == len(B) else B[np.ix_(columns, kept)], rows=True)
        weights = None if weights is None else weights[kept]
        # Centring takes the noise out of one direction, which would pass for an exact fit. An intercept explains it.
        free = np.full(len(columns), True) if intercept else _centred(A_kept, rows.T, weights)
        for added in np.unique(free):
            which = free == added
            matrix, data, units = A_kept, rows if which.all() else rows[which], (a_unit, b_unit[which])
            if added:
                matrix = np.column_stack([matrix, np.full(len(kept), np.abs(matrix).max() or 1.0)])
            if weights is not None:
                root = np.sqrt(weights)
                (matrix, a_more), (data, b_more) = normalise(root[:, None] * matrix), normalise(root * data, rows=True)
                units = units[0] + a_more, units[1] + b_more
            extended = with_intercept(penalty, A.shape[1]) if added else penalty
            yield System(matrix, data.T, columns[which], kept, extended, *units)


def _evidence(system: System, stacked: bool, options: Options, model: correlation.Autoregression) -> float:
    """The log of the likelihood of one column under `auto`'s models, if its noise has this correlation."""
    A, b = system.white(model, stacked)
    fit, told = Fit(Factorisation(A, system.penalty), b, [1]), None
    if options.noise is not None:
        told = Known(rescale(options.noise[system.columns], -system.b_unit) / np.sqrt(1 + stacked))
    return scaling.evidence(fit, told)[0] + (1 + stacked) * model.log_jacobian(system.kept)


def job(A: Any, inputs: Inputs, penalty: Any, noise: Any, options: Options, intercept: bool | None = None) -> Job:
    """``intercept`` is for a regression alone, and says whether it has one."""
    if inputs.bounds and (n := inputs.unknowns.shape[0]) > MAX_BOUNDED:
        raise ValueError(f"bounds take an active-set solver, so A may have at most {MAX_BOUNDED:,} columns, not {n:,}")
    A = arrays.finite("A", A)
    noise = correlation.read(noise, len(A))
    L, l_unit = _penalty(penalty, A.shape[1], inputs.real)
    given: list[Any] = [A, inputs.B, inputs.x0, getattr(noise, "values", 0), *(L or ())]
    is_complex = any(map(np.iscomplexobj, given))
    if inputs.bounds and is_complex and not inputs.real:
        raise ValueError("bounds need a real x: with complex A, b or penalty, pass real=True")
    stacked = inputs.real and is_complex
    # A regression's rows have no order, and a correlation that was given or estimated is already allowed for.
    checks = [*scaling.CHECKS, *(misfit.UNORDERED if intercept is not None else misfit.CHECKS)]
    checks = [each for each in checks if noise is None or each is not misfit.correlated_noise]

    def split(system: System, model: Any) -> Iterator[DensePart]:
        matrix, rows = system.white(model, stacked)
        shared = Shared(Factorisation(matrix, system.penalty), inputs, system.kept)
        grid = default_grid(shared.factors.s)
        step = max(1, _BLOCK // len(grid if options.lambdas is None else options.lambdas))
        for start in range(0, len(rows), step):
            block = slice(start, start + step)
            b_unit = system.b_unit[block]
            units = Units(system.a_unit - l_unit, b_unit, b_unit - system.a_unit, np.sqrt(2) if stacked else 1.0)
            fit = Fit(shared.factors, rows[block], grid)
            yield (BoundedPart if inputs.bounds else DensePart)(
                system.columns[block], fit, units, checks, shared, correlation=0.0 if model is None else model.rho
            )

    def each_part() -> Iterator[DensePart]:
        for system in _systems(A, inputs, L, bool(intercept)):
            if isinstance(noise, str):
                for single in map(system.only, range(len(system.columns))):
                    yield from split(single, correlation.likeliest(partial(_evidence, single, stacked, options)))
            else:
                yield from split(system, noise)

    predict = A.T.__rmatmul__
    return Job(each_part(), inputs.B, predict, inputs.samples, inputs.unknowns, inputs.doubts, bounds=inputs.bounds)
