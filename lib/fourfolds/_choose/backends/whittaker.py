"""The solver for a long series as a backend. Each series has a spectrum of its own."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...rules import _auto
from ...rules._auto import Posterior
from ...solvers._spectrum import filter_factors
from ...solvers._whittaker.fit import Sampling, WhittakerFit, cosine_lags
from ...solvers._whittaker.penalty import polynomials
from ..inputs.correlation import Autoregression, likeliest
from ..inputs.groups import ColumnGroup
from ..inputs.models import Series
from ..inputs.options import Options
from ..inputs.prepare import PreparedProblem
from ..inputs.units import Units
from ..rule import given_noise
from .left_out import by_smoothing
from .protocol import Backend, LeftOut, Residuals, Solved, nearest_lambda, residual_lambda

_CORRELATION_SAMPLES = 4096  # From the middle of a longer series. They give ρ to about 0.015.


def _sampling(model: Series, group: ColumnGroup, rho: float) -> Sampling:
    times, where = model.times
    weights = np.ones(len(group.kept)) if group.root_weights is None else group.root_weights[group.order] ** 2
    return Sampling(times, where[group.kept_in_order], weights, model.order, rho)


class WhittakerBackend(Backend):
    """One column."""

    def __init__(self, model: Series, group: ColumnGroup, sampling: Sampling) -> None:
        self.group = group
        self.units = Units.of(group.data_unit, group.weight_unit)
        self.correlation = sampling.rho
        self._where = model.times[1]
        self._fit = WhittakerFit(sampling, group.unweighted[0, group.order])

    @property
    def fit(self) -> WhittakerFit:
        return self._fit

    @property
    def data(self) -> NDArray:
        return self.fit.sampling.whiten(self.fit.y)[None]

    def solve(self, lam: NDArray) -> Solved:
        return Solved(self.fit.solve(lam)[:, self._where], *self.fit.at(lam))

    def residuals(self, complements: NDArray, lam: NDArray) -> Residuals:
        fit = self.fit
        sampling = fit.sampling
        at, filters = residual_lambda(fit, complements, lam.item())
        slack = None
        if not sampling.rho:
            slack = 1 - (sampling.scale**2 * sampling.weights * fit.posterior(at)[1][sampling.where])[None]
        return Residuals(fit.residual(at)[None], slack, filters, filters @ (self.direction_lags() * fit.counts))

    def left_out(self, mask: NDArray, offsets: NDArray, filters: NDArray) -> LeftOut | None:
        return by_smoothing(self.fit.sampling, nearest_lambda(self.fit, filters[0])[0], self.data + offsets, mask)

    def _stand_in(self, posterior: Posterior) -> tuple[float, float]:
        """The λ whose x stands for the posterior mean, and the factor that takes its variance to the expected error.

        So the band is wider at the ends, in gaps and where samples are few, but not where x is rougher than elsewhere.
        """
        fit = self.fit
        lam = nearest_lambda(fit, posterior.wiener[0])[0]
        filters = filter_factors(fit.s, lam)
        error2 = (filters - posterior.wiener[0]) ** 2 * fit.energy[0] + posterior.variances[0] * fit.counts
        return lam, (error2 @ fit.gains) / ((filters * fit.counts) @ fit.gains)

    def moments(self, posterior: Posterior) -> tuple[NDArray, NDArray]:
        lam, factor = self._stand_in(posterior)
        x, variance = self.fit.posterior(lam)
        return x[None, self._where], factor * variance[None, self._where]

    def draws(self, posterior: Posterior, count: int, random: np.random.Generator) -> NDArray:
        lam, factor = self._stand_in(posterior)
        sampling = self.fit.sampling
        x = self.fit.posterior(lam)[0]
        draw = partial(sampling.smoother.deviations, lam / sampling.scale, count, random)
        deviations = (draw() + 1j * draw()) / np.sqrt(2) if np.iscomplexobj(x) else draw()
        return (x + np.sqrt(factor) / sampling.scale * deviations)[:, None, self._where]

    def row_labels(self) -> NDArray:
        return np.append(0, np.cumsum(np.diff(self.fit.sampling.where) > 0))

    def direction_lags(self) -> NDArray:
        return cosine_lags(self.fit.counts, self.fit.m)

    def series_fit(self) -> WhittakerFit:
        return self.fit


def _evidence_for(model: Series, group: ColumnGroup, options: Options, correlation: Autoregression) -> float:
    """The log of the likelihood of one series under `auto`'s models, if its noise has this correlation."""
    times, where = model.times
    start = max(len(group.kept) - _CORRELATION_SAMPLES, 0) // 2
    part = np.arange(len(group.kept))[group.order][start : start + _CORRELATION_SAMPLES]
    where = where[group.kept[part]]
    weights = np.ones(len(part)) if group.root_weights is None else group.root_weights[part] ** 2
    sampling = Sampling(times[where[0] : where[-1] + 1], where - where[0], weights, model.order, correlation.rho)
    fit = WhittakerFit(sampling, group.unweighted[0, part])
    noise = given_noise(fit, Units.of(group.data_unit, group.weight_unit), group.columns, options)
    # The polynomial has a flat prior, which adds the volume that whitening gives it.
    free = sampling.smoother.whiten(polynomials(sampling.t, model.order).T)
    return _auto.evidence(fit, noise)[0] - np.linalg.slogdet(free @ free.T)[1] / 2 + correlation.log_jacobian(where)


def whittaker_backends(problem: PreparedProblem, model: Series, options: Options) -> Iterator[WhittakerBackend]:
    rho = problem.correlation.rho if isinstance(problem.correlation, Autoregression) else 0.0
    for group in problem.groups:
        sampling = _sampling(model, group, rho)
        for row in range(len(group.columns)):
            single = group.only(slice(row, row + 1))
            if problem.correlation == "ar1":
                sampling = _sampling(model, group, likeliest(partial(_evidence_for, model, single, options)).rho)
            yield WhittakerBackend(model, single, sampling)
