"""What a diagnostic may need. Each function gives it, or None where this call or its solver does not offer it."""

from numpy.typing import NDArray

from ...rules._known import Known
from ...solvers import Fit
from ...solvers._fft.fit import FourierFit
from ...solvers._spectrum import SpectralFit
from ...solvers._whittaker.fit import WhittakerFit
from ..select import Selection
from .residuals import Examined, examine
from .values import Ties, find_ties


def spectrum(s: Selection) -> SpectralFit:
    return s.fit


def posterior(s: Selection) -> SpectralFit | None:
    """The fit, if the rule has weighed `auto`'s models on it."""
    return s.fit if s.options.traits.expected_error else None


def callers_grid(s: Selection) -> NDArray | None:
    return s.fit.lambdas if s.options.lambdas is not None and len(s.fit.lambdas) > 1 else None


def target(s: Selection) -> NDArray | None:
    return s.on_grid.target


def given_noise(s: Selection) -> Known | None:
    return s.given_noise


def implausible_lam(s: Selection) -> float | None:
    return s.implausible_at


def ties(s: Selection) -> Ties | None:
    return find_ties(s)


def weights(s: Selection) -> NDArray | None:
    return s.problem.weights


def bounds(s: Selection) -> NDArray | None:
    return s.problem.bounds


def row_labels(s: Selection) -> NDArray | None:
    return s.backend.row_labels() if s.copies.any() else None


def matrix(s: Selection) -> Fit | None:
    return s.backend.dense_fit()


def series(s: Selection) -> WhittakerFit | None:
    return s.backend.series_fit()


def frequencies(s: Selection) -> FourierFit | None:
    return s.backend.fourier_fit()


def residuals(s: Selection) -> Examined | None:
    return examine(s)


def residuals_with_leverages(s: Selection) -> Examined | None:
    examined = s.once(residuals) if s.problem.is_ordered else None
    return examined if examined and examined.has_leverages else None


def _taken_for_white(s: Selection) -> bool:
    """Whether the samples have an order, and no correlation along it has been allowed for."""
    return s.problem.is_ordered and s.problem.correlation is None


def white_residuals(s: Selection) -> Examined | None:
    return s.once(residuals) if _taken_for_white(s) else None


def white_series(s: Selection) -> WhittakerFit | None:
    return series(s) if _taken_for_white(s) else None


def direct_readings(s: Selection) -> NDArray | None:
    """The weighted samples, if they are readings of x itself."""
    group = s.backend.group
    return group.data[:, group.order] if s.problem.model.is_identity and _taken_for_white(s) else None


def direction_lags(s: Selection) -> NDArray | None:
    return s.backend.direction_lags() if s.once(posterior) and _taken_for_white(s) else None
