"""Bounds on x: a step after the dense solver, on the small problem that its SVD leaves."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from ...rules._auto import Posterior
from ...solvers import Factorisation
from ...solvers._bounded import bounded_least_squares
from ...solvers._spectrum import SpectralFit
from ..inputs.groups import ColumnGroup
from ..inputs.units import rescale
from .dense import DenseBackend
from .dense_system import SharedFactors
from .protocol import Solved, nearest_lambda

#: λ is multiplied by the share of entries that are free, to this power. ``python -m benchmarks constants`` scans it.
FREE_POWER = 0.3
_LEAST_FACTOR = 0.05  # Of either correction, before its power.
_SUM_WEIGHT = 1000  # In a draw, a change in the sum of x counts this many times more than one in the fitted data.
_AT_BOUND = 1e-14  # The relative distance from a bound within which an entry is held there.


def _reduced(factors: Factorisation) -> tuple[NDArray, NDArray]:
    """M = UᴴA, for which ‖Ax − b‖² = ‖Mx − β‖² + a constant, and L."""
    L: Any = np.eye(factors.A.shape[1]) if factors.penalty is None else factors.penalty.L
    return factors.U.T @ factors.A, L.toarray() if sparse.issparse(L) else L


class BoundedBackend(DenseBackend):
    def __init__(self, shared: SharedFactors, group: ColumnGroup, bounds: NDArray, x0: NDArray | None) -> None:
        super().__init__(shared, group)
        shifted = bounds[:, None] - (np.zeros((len(group.columns), 1)) if x0 is None else x0[group.columns])
        low, high = rescale(shifted, -self.units.x[:, None])
        # The bounds on the solver's own unknowns, as (rows, n). An intercept has none.
        padding = (0, 0), (0, int(shared.system.intercept))
        self._low = np.pad(low, padding, constant_values=-np.inf)
        self._high = np.pad(high, padding, constant_values=np.inf)

    def _within_bounds(self, lam: NDArray) -> NDArray:
        M, L = self.fit.factors.once(_reduced)
        x = self.fit.solve(lam)
        for row in np.flatnonzero(np.any((x < self._low) | (x > self._high), axis=1)):
            target = np.concatenate([self.fit.beta[row], np.zeros(len(L))])
            x[row] = bounded_least_squares(np.vstack([M, lam[row] * L]), target, self._low[row], self._high[row])
        return x

    def _draw(self, posterior: Posterior, count: int, random: np.random.Generator) -> NDArray:
        """Each free draw goes to the point within the bounds that is nearest as the objective measures distance.

        That is the bounded solution for data and a prior mean that have been perturbed at random. But an entry at a
        bound can move only one way, which would bias the sum of x. So each draw keeps what the data say of that sum.
        """
        fit = self.fit
        M, L = fit.factors.once(_reduced)
        draws = super()._draw(posterior, count, random)
        for row, wiener in enumerate(posterior.wiener):
            lam = nearest_lambda(SpectralFit.on(fit, fit.lambdas, slice(row, row + 1)), wiener)[0]
            in_sum = wiener * fit.factors.X[self.unknowns].sum(axis=0)  # The estimate of the sum is in_sum·β.
            keep_sum = _SUM_WEIGHT * in_sum @ M / (linalg.norm(in_sum) or 1)
            metric = linalg.qr(np.vstack([keep_sum, M, lam * L]), mode="r")[0][: fit.n]
            for x in draws[:, row]:
                x[:] = bounded_least_squares(metric, metric @ x, self._low[row], self._high[row])
        return draws

    def _is_free(self, x: NDArray) -> NDArray:
        return ~(np.isclose(x, self._low, _AT_BOUND, 0) | np.isclose(x, self._high, _AT_BOUND, 0))

    def adjust(self, lam: NDArray) -> NDArray:
        """`auto`'s λ, lowered as far as the bounds do its work.

        λ² is the noise's variance over that of Lx. The spectrum knows nothing of bounds, and so understates the
        second in two ways: the bounded solution can be rougher than the free one, and only its free entries vary.
        """
        L = self.fit.factors.once(_reduced)[1]
        bounded = self._within_bounds(lam)
        before = np.sum((self.fit.solve(lam) @ L.T) ** 2, axis=1)
        after = np.sum((bounded @ L.T) ** 2, axis=1)
        smoothness = np.divide(before, after, out=np.ones(len(lam)), where=before < after)
        free_share = np.mean((self._low < bounded) & (bounded < self._high), axis=1)
        return lam * np.maximum(smoothness, _LEAST_FACTOR) * np.maximum(free_share, _LEAST_FACTOR) ** FREE_POWER

    def solve(self, lam: NDArray) -> Solved:
        """ν is that of the linear fit in which the entries at a bound are held there."""
        fit = self.fit
        M, L = fit.factors.once(_reduced)
        x = self._within_bounds(lam)
        nu = fit.at(lam)[1]
        for row, free in enumerate(self._is_free(x)):
            if not free.any():
                nu[row] = fit.m
            elif not free.all():
                held = Factorisation(M[:, free], None if fit.factors.penalty is None else L[:, free])
                nu[row] = fit.m - held.filters(lam[row]).sum()
        residual2 = np.sum((x @ M.T - fit.beta) ** 2, axis=1) + fit.least_residual2
        return Solved(x[:, self.unknowns], residual2, nu)
