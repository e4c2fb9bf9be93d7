"""Bounds on x: a step after the dense solver, on the small problem that its SVD leaves."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..solvers import Factorisation
from ..solvers._bounded import bounded_least_squares
from .decide import Decision
from .dense_part import DensePart
from .units import rescale

MAX_BOUNDED = 2_000
_FREE_POWER = 0.3
_LEAST = 0.05  # Of either factor.


def _matrices(factors: Factorisation) -> tuple[NDArray, NDArray]:
    """UᴴA, for which ‖Ax − b‖² = ‖UᴴAx − β‖² + a constant, and L."""
    L: Any = np.eye(factors.A.shape[1]) if factors.penalty is None else factors.penalty.L
    return factors.U.T @ factors.A, L.toarray() if sparse.issparse(L) else L


@dataclass(frozen=True, eq=False)
class BoundedPart(DensePart):
    def _limits(self, row: int) -> NDArray:
        """The bounds on the solver's own unknowns, as (2, n). An intercept has none."""
        inputs, unit = self.shared.inputs, np.broadcast_to(self.units.x, len(self.columns))[row]
        shifted = np.array(inputs.bounds) - (0 if inputs.x0 is None else inputs.x0[self.columns[row]])
        extra = np.tile([[-np.inf], [np.inf]], self.fit.n - shifted.shape[1])
        return np.hstack([rescale(shifted, -unit), extra])

    def _within(self, row: int, lam: float) -> NDArray:
        M, L = self.fit.factors.once(_matrices)
        data = np.concatenate([self.fit.beta[row], np.zeros(len(L))])
        return bounded_least_squares(np.vstack([M, lam * L]), data, *self._limits(row))

    def choice(self, decision: Decision) -> NDArray:
        """`auto`'s λ, lowered as far as the bounds do its work.

        λ² is the noise's variance over that of Lx. The spectrum knows nothing of bounds, and so understates the
        second in two ways: the bounded solution can be rougher than the free one, and only its free entries vary.
        The powers of those two factors were fitted on non-negative peaks under blur, Laplace and dipolar kernels.
        """
        if decision.options.name != "auto":
            return decision.lam
        L, lam = self.fit.factors.once(_matrices)[1], decision.lam.copy()
        for row, (free, held) in enumerate(zip(self.fit.solve(lam), self._solve(lam), strict=True)):
            low, high = self._limits(row)
            before, after = np.sum((L @ free) ** 2), np.sum((L @ held) ** 2)
            if before < after:
                lam[row] *= max(before / after, _LEAST)
            lam[row] *= max(np.mean((low < held) & (held < high)), _LEAST) ** _FREE_POWER
        if decision.own_grid:
            return lam
        return decision.fit.lambdas[np.abs(np.log(decision.fit.lambdas / lam[:, None])).argmin(axis=1)]

    def _solve(self, lam: NDArray) -> NDArray:
        z = self.fit.solve(lam)
        for row, each in enumerate(lam):
            low, high = self._limits(row)
            if np.any((z[row] < low) | (z[row] > high)):
                z[row] = self._within(row, each)
        return z

    def solve(self, lam: NDArray) -> NDArray:
        x = self._restore(self.rescaled(self._solve(lam)))
        return np.clip(x, *self.shared.inputs.bounds)

    def dof(self, lam: NDArray, x: NDArray) -> NDArray:
        """That of the fit in which the entries at a bound are held there."""
        (M, L), (low, high), traces = self.fit.factors.once(_matrices), self.shared.inputs.bounds, []
        for each, entries in zip(lam, x, strict=True):
            free = np.ones(self.fit.n, dtype=bool)
            free[: len(entries)] = ~(np.isclose(entries, low, 1e-14, 0) | np.isclose(entries, high, 1e-14, 0))
            traces.append(Factorisation(M[:, free], L[:, free]).filters(each).sum() if free.any() else 0.0)
        return np.array(traces)
