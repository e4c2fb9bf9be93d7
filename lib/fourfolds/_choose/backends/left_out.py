"""How a linear fit predicts a set O of samples from the others.

With H = U·diag(f)·Uᴴ and the residual r = (I − H)b, the distances from the predictions are (I − H_OO)⁻¹·r_O, and that
inverse is also their covariance for noise of size 1. This is the leave-one-out formula for a block, and needs no refit.
A series is instead smoothed again with gaps, which takes linear time. For a blur the system is solved by iteration.
"""

from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ...solvers._fft.conjugate_gradients import conjugate_gradients
from ...solvers._fft.fit import FourierFit
from ...solvers._whittaker.fit import Sampling
from .protocol import LeftOut

_BLOCK = 2**20  # Entries of U that are gathered at once.
_STEPS = 8  # Of conjugate gradients. Small clusters need few.
_ONE = 1 + 1e-9  # Keeps the inverse finite where the other samples say nothing of one that is left out.


def _by_inverse(B: NDArray, r: NDArray) -> tuple[NDArray, NDArray]:
    """(I − BBᴴ)⁻¹·r and the diagonal of that inverse, for a stack of B. A tall B goes by Woodbury's identity."""
    k, rank = B.shape[1:]
    Bh = B.conj().mT
    if k <= rank:
        inverse = np.linalg.inv(_ONE * np.eye(k) - B @ Bh)
        return (inverse @ r[..., None])[..., 0], inverse.diagonal(axis1=1, axis2=2).real
    C = B @ np.linalg.inv(_ONE * np.eye(rank) - Bh @ B)
    return r + (C @ (Bh @ r[..., None]))[..., 0], 1 + np.vecdot(B, C).real


def by_svd(U: NDArray, filters: NDArray, data: NDArray, mask: NDArray) -> LeftOut:
    """``filters``, ``data`` and ``mask`` have a row for each right-hand side."""
    residuals = data - (filters * (data @ U.conj())) @ U.T
    found = LeftOut(np.zeros_like(residuals), np.ones(mask.shape))
    most = max(mask.sum(axis=1).max(), 1)
    size = max(_BLOCK // (most * max(U.shape[1], 1)), 1)
    for start in range(0, len(mask), size):
        rows = np.arange(len(mask))[start : start + size, None]
        places = np.argsort(~mask[rows[:, 0]], axis=1, kind="stable")[:, :most]  # Short rows end in unmasked places.
        B = U[places] * np.sqrt(filters[rows]) * mask[rows, places, None]
        found.distances[rows, places], found.variances[rows, places] = _by_inverse(B, residuals[rows, places])
    return found


def by_smoothing(sampling: Sampling, lam: float, data: NDArray, mask: NDArray) -> LeftOut | None:
    """For one row of weighted ``data``. None if too few samples are left to smooth."""
    kept = ~mask[0]
    if len(np.unique(sampling.where[kept])) <= sampling.order:
        return None
    weights = sampling.scale**2 * sampling.weights
    y = data[0] / np.sqrt(weights)
    others = Sampling(sampling.t, sampling.where[kept], weights[kept], sampling.order)
    x, variance = others.posterior(others.split(y[kept]), lam)
    return LeftOut(sampling.whiten(y - x[sampling.where])[None], 1 + weights * variance[None, sampling.where])


def by_iteration(fit: FourierFit, complements: NDArray, offsets: NDArray, mask: NDArray) -> NDArray:
    """The distances alone, for the fit's own data plus ``offsets``. Those and the mask have the data's shape."""
    domain = fit.domain
    g = fit.by_frequency(complements, unseen=1.0)

    def unfitted(values: NDArray) -> NDArray:
        padded = np.zeros(domain.shape)
        domain.inside(padded)[...] = values
        return mask * domain.inside(domain.filtered(padded, g))

    # The fit's own values in the mask are near their predictions, so the iteration starts from those.
    residual = mask * fit.unfitted(complements) + unfitted(offsets * ~mask)
    *_, last = islice(conjugate_gradients(unfitted, np.copy, np.zeros(mask.shape), residual, 0), _STEPS + 1)
    return offsets + last.x
