"""The search for outliers: fit, put the fit's own values in their places, and fit again.

Replaced values leave no residual once they have settled, so x is then that of the other samples alone. Unlike gaps or
weights, they leave the columns of a batch with one factorisation, and a picture with one transform.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ...rules._auto import evidence
from ...solvers._linalg import abs2
from ..backends.routing import make_backends
from ..inputs.models import Blur
from ..inputs.options import Options, read_options
from ..inputs.prepare import PreparedProblem
from ..inputs.units import rescale
from ..select import Selection, select
from .deleted import Deleted, Excess, is_explained, of_chosen_fit
from .pursuit import blot_excesses
from .regrow import regrow
from .runs import run_excesses
from .singles import single_excesses

ROUNDS = 7
MOST_REPLACED = 1 / 3  # More than this share are no outliers: the model is wrong.
_LEAST_GAIN = 3  # In the log likelihood, for each outlier.
_SETTLED = 0.1  # The rms change in the replaced values, as a share of the size of a gross residual.
_LEAST_STEP = 0.55  # A residual is divided by at least this to correct a value. Under ½, runs would oscillate.
_NEAR_RUN = np.ones((1, 5))  # Here the deleted residuals are large, whatever the samples are.


def excesses(s: Selection, deleted: Deleted) -> Excess:
    if isinstance(s.problem.model, Blur) and not deleted.is_line:
        return blot_excesses(s, s.problem.model, deleted)
    runs = run_excesses(s, deleted)
    is_near_run = ndimage.binary_dilation(runs != 0, _NEAR_RUN)
    return Excess(np.where(is_near_run, runs, single_excesses(s, deleted)), deleted.limit)


def _round(s: Selection, offsets: NDArray, was_replaced: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The outliers, the change to make in each fitted value, and which rows have settled.

    ``offsets`` is how far each datum lies from the value that stood for it in this fit.
    """
    deleted = of_chosen_fit(s)
    if deleted is None:
        return was_replaced, np.zeros_like(offsets), np.ones(len(offsets), dtype=bool)
    excess, limit = excesses(s, deleted)
    excess = excess * ~s.on_grid.exact[:, None]
    is_found = excess != 0
    outliers = is_found
    if was_replaced.any():
        distances = offsets + np.where(is_found, excess, deleted.residuals)  # From each datum to its prediction.
        stays = np.abs(distances) > limit
        if deleted.is_line:  # In a picture, stars have already had their turn.
            stays &= ~is_explained(s, distances, offsets)
        outliers = np.where(was_replaced, stays, is_found)
    regrown = regrow(s, deleted, limit, outliers, offsets) if was_replaced.any() else None
    if regrown is None:
        correction = deleted.residuals * deleted.slack / np.maximum(deleted.slack, _LEAST_STEP)
        errors = np.where(is_found, excess, correction)
    else:
        outliers, errors = regrown
    change = np.where(outliers, -errors, offsets)
    change2 = abs2(change).sum(axis=1)
    is_still = change2 <= _SETTLED**2 * np.sum(limit**2, axis=1, where=outliers)
    return outliers, change, is_still | ~outliers.any(axis=1)  # With none left, the search would only begin again.


def without_outliers(problem: PreparedProblem, options: Options) -> PreparedProblem:
    """The problem with its outliers replaced. They are those of `auto`'s fit, whatever the rule and any bounds."""
    auto = read_options(len(problem.data), "auto", seed=options.seed, max_steps=options.max_steps)
    white = replace(problem, correlation=None, bounds=None)
    data = problem.data.copy()
    replaced = np.zeros(data.shape, dtype=bool)
    unsettled = np.ones(len(data), dtype=bool)
    log_likelihood = np.zeros(len(data))
    for count in range(ROUNDS):
        trial = replace(white, data=data, counted=problem.counted & unsettled[:, None], replaced=replaced)
        unsettled = np.zeros(len(data), dtype=bool)
        before = log_likelihood.copy()
        for backend in make_backends(trial, auto):
            s = select(trial, auto, backend)
            group = backend.group
            at = np.ix_(group.columns, group.kept_in_order)
            unit = (group.data_unit - group.weight_unit)[:, None]
            replaced[at], change, settled = _round(s, rescale(problem.data[at] - data[at], -unit), replaced[at])
            data = data.astype(np.result_type(data, change), copy=False)  # A complex A gives complex predictions.
            data[at] = np.where(replaced[at], data[at] + rescale(change, unit), problem.data[at])
            unsettled[group.columns] = ~settled
            log_likelihood[group.columns] = evidence(s.fit) - s.fit.m * np.log(2) * group.data_unit
            backend.release()
        if count == 0:
            as_given = log_likelihood.copy()
        elif count > 1:  # A few doubtful samples could go out and come back for ever.
            unsettled &= log_likelihood > before + _LEAST_GAIN
        if not unsettled.any():
            break
    # Taking out true outliers makes the data far likelier. Taking out chance, or part of a star, does not.
    replaced &= (log_likelihood - as_given >= _LEAST_GAIN * replaced.sum(axis=1))[:, None]
    replaced &= (replaced.sum(axis=1) <= MOST_REPLACED * problem.counted.sum(axis=1))[:, None]
    return replace(problem, data=np.where(replaced, data, problem.data), replaced=replaced)
