"""Every diagnostic, in the order in which they run. A new one is a function and a row here.

A row names the kind of doubt, what its test needs, and the test. It runs wherever that need is met, on the columns
that no doubt in ``unless`` has already explained. Several tests may raise one kind.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..doubt import Doubt
from ..inputs.options import Options
from ..inputs.prepare import PreparedProblem
from ..select import Selection
from . import arguments, correlation, curve, memory, needs, outliers, residuals, scales, stated, unsafe, values
from .finding import Finding

_Offered = TypeVar("_Offered")
_NAMED_COLUMNS = 10  # In one message.


@dataclass(frozen=True)
class Diagnostic(Generic[_Offered]):
    kind: str
    needs: Callable[[Selection], _Offered | None]
    test: Callable[[Selection, _Offered], Finding | None]
    unless: tuple[str, ...] = ()
    #: False for a finding that is no fault, and only keeps later tests quiet.
    warns: bool = True


_NO_SIGNAL = ("exact", "level")
_NO_ROOM = (*_NO_SIGNAL, "no_root", "all_noise")
_NO_CHOICE = (*_NO_ROOM, "upper_edge", "lower_edge", "no_noise")
_NO_SCALE = (*_NO_SIGNAL, "unconverged", "repeated", "held", "rounded", "contradicted_weights")
_NOT_NOISE = (*_NO_SCALE, "clipped", "filled")

DIAGNOSTICS: tuple[Diagnostic[Any], ...] = (
    Diagnostic("unconverged", needs.spectrum, curve.unconverged),
    Diagnostic("exact", needs.spectrum, curve.exact),
    Diagnostic("repeated", needs.row_labels, residuals.repeated, ("exact",)),
    Diagnostic("level", needs.spectrum, curve.level, ("exact",)),
    Diagnostic("column_scales", needs.matrix, scales.column_scales, _NO_SIGNAL),
    Diagnostic("heavy_weight", needs.weights, scales.heavy_weight, ("exact",)),
    Diagnostic("rounding", needs.matrix, scales.rounding, _NO_SIGNAL),
    Diagnostic("contradicted_bounds", needs.bounds, unsafe.contradicted_bounds, ("level",)),
    Diagnostic("implausible", needs.implausible_lam, unsafe.implausible),
    # Are the data as they were read, and as the caller describes them?
    Diagnostic("clipped", needs.ties, values.clipped, _NO_SIGNAL),
    Diagnostic("filled", needs.ties, values.filled, _NO_SIGNAL),
    Diagnostic("held", needs.ties, values.held, (*_NO_SIGNAL, "repeated")),
    Diagnostic("rounded", needs.ties, values.rounded, (*_NO_SIGNAL, "repeated")),
    Diagnostic("contradicted_weights", needs.weights, stated.contradicted_weights, _NO_SIGNAL),
    Diagnostic("contradicted_noise", needs.given_noise, stated.contradicted_noise, ("level",)),
    # Is the noise what every rule takes it to be?
    Diagnostic("correlated_noise", needs.direct_readings, memory.plateau, _NOT_NOISE),
    Diagnostic("outlier", needs.spectrum, outliers.many, (*_NO_SCALE, "correlated_noise")),
    Diagnostic("outlier", needs.residuals, outliers.largest, (*_NOT_NOISE, "correlated_noise")),
    Diagnostic("uneven_noise", needs.residuals_with_leverages, residuals.uneven_noise, (*_NOT_NOISE, "outlier")),
    Diagnostic("outlier", needs.residuals, outliers.lopsided, (*_NOT_NOISE, "correlated_noise")),
    Diagnostic("fast_cycle", needs.white_series, correlation.fast_cycle, _NOT_NOISE, warns=False),
    Diagnostic("correlated_noise", needs.white_residuals, correlation.lag_one, (*_NOT_NOISE, "fast_cycle")),
    Diagnostic("correlated_noise", needs.direction_lags, correlation.bayes_factor, (*_NOT_NOISE, "fast_cycle")),
    Diagnostic("correlated_noise", needs.white_series, correlation.shelf, _NOT_NOISE),
    Diagnostic("correlated_noise", needs.frequencies, correlation.redness, (*_NOT_NOISE, "outlier")),
    # Did the rule make a real choice?
    Diagnostic("no_root", needs.target, curve.no_root, _NO_SIGNAL),
    Diagnostic("all_noise", needs.spectrum, curve.all_noise, (*_NO_SIGNAL, "no_root", "outlier")),
    Diagnostic("upper_edge", needs.callers_grid, curve.upper_edge, _NO_ROOM),
    Diagnostic("lower_edge", needs.callers_grid, curve.lower_edge, (*_NO_ROOM, "upper_edge")),
    Diagnostic("no_noise", needs.spectrum, curve.no_noise, _NO_ROOM),
    # Was it a good one? A spoilt curve can send the rule anywhere, so an edge does not explain that.
    Diagnostic("inaccurate", needs.series, scales.spoilt_quadrature, ("exact",)),
    Diagnostic("inaccurate", needs.series, scales.mismatched_residual, (*_NO_CHOICE, "repeated")),
    Diagnostic("several_minima", needs.spectrum, unsafe.several_minima, _NO_CHOICE),
    Diagnostic("inflated", needs.target, unsafe.inflated, _NO_CHOICE),
    Diagnostic("far_from_auto", needs.spectrum, unsafe.far_from_auto, (*_NO_CHOICE, "several_minima", "inflated")),
    Diagnostic("uncertain", needs.posterior, unsafe.uncertain, _NO_CHOICE),
)

#: Those that need only the arguments.
ARGUMENT_CHECKS = {
    "ignored": arguments.ignored,
    "misaligned": arguments.misaligned,
    "no_data": arguments.no_data,
    "off_centre": arguments.off_centre,
}

#: Every kind of doubt that can be raised.
KINDS = (*ARGUMENT_CHECKS, *dict.fromkeys(each.kind for each in DIAGNOSTICS if each.warns))


def check_arguments(problem: PreparedProblem, options: Options) -> Iterator[Doubt]:
    for kind, check in ARGUMENT_CHECKS.items():
        if complaint := check(problem, options):
            yield Doubt(kind, *complaint)


def diagnose(s: Selection) -> Iterator[Doubt]:
    """The doubts about one backend's columns. A message quotes the numbers of the first that it concerns."""
    flagged: dict[str, NDArray] = {}
    for each in DIAGNOSTICS:
        explained = [rows for kind, rows in flagged.items() if kind == each.kind or kind in each.unless]
        if any(rows.all() for rows in explained) or (offered := s.once(each.needs)) is None:
            continue
        if (finding := each.test(s, offered)) is None:
            continue
        found = finding.rows
        for rows in explained:
            found = found & ~rows
        if not np.count_nonzero(found):
            continue
        flagged[each.kind] = found | flagged.get(each.kind, False)
        if each.warns:
            rows = np.flatnonzero(found)
            yield Doubt(each.kind, tuple(s.backend.group.columns[rows].tolist()), finding.message(rows[0]))


def _which_columns(columns: list[int], problem: PreparedProblem) -> str:
    if not (columns and problem.samples.batch):
        return ""
    names = [problem.samples.column_name(column) for column in columns[:_NAMED_COLUMNS]]
    if len(columns) == 1:
        return f"Column {names[0]} of {problem.caller.data}: "
    more = f" and {len(columns) - len(names):,} more" if len(columns) > len(names) else ""
    return f"Columns {', '.join(names)}{more} of {problem.caller.data}. In column {names[0]}: "


def merge(doubts: list[Doubt], problem: PreparedProblem) -> tuple[Doubt, ...]:
    """One doubt of each kind, whose message names its columns. One that names none concerns them all."""
    merged = []
    for kind in dict.fromkeys(doubt.kind for doubt in doubts):
        same = sorted((doubt for doubt in doubts if doubt.kind == kind), key=lambda doubt: doubt.columns[:1])
        columns = sorted(chain.from_iterable(doubt.columns for doubt in same))
        message = _which_columns(columns, problem) + same[0].message
        merged.append(Doubt(kind, tuple(columns or range(len(problem.data))), message))
    return tuple(merged)
