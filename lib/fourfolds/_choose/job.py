"""What a public call hands to the pipeline: its columns in parts, each with a solver's fit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..solvers._spectrum import SpectralFit
from .units import Units, rescale

if TYPE_CHECKING:
    from .decide import Decision
    from .review import Check, Doubt


@dataclass(frozen=True)
class Layout:
    """The form in which the caller knows b, or x. Inside, each column of either is a flat row.

    ``index`` and ``columns`` are pandas labels. ``abscissa`` is where `Choice.plot` draws the entries.
    """

    shape: tuple[int, ...]
    batch: bool = False
    index: Any = None
    columns: Any = None
    abscissa: Any = None

    def plain(self, rows: NDArray) -> NDArray:
        return rows.T.reshape(*self.shape, len(rows)) if self.batch else rows[0].reshape(self.shape)

    def labelled(self, rows: NDArray) -> Any:
        if self.index is None:
            return self.plain(rows)
        import pandas as pd  # The caller has already loaded it.

        return pd.DataFrame(rows.T, self.index, self.columns) if self.batch else pd.Series(rows[0], self.index)


@dataclass(frozen=True, eq=False)
class Part:
    """Some ``columns`` of b, as the rows of one ``fit`` of white noise. ``checks`` are the solver's own doubts.

    The methods take λ in the fit's units, one for each row, and answer in the caller's. A subclass overrides them
    to undo a change of variables, or to add a step after the solver.
    """

    columns: NDArray
    fit: SpectralFit
    units: Units = Units()
    checks: Sequence["Check"] = ()
    #: The lag-one correlation that was taken out of the noise.
    correlation: float = field(default=0.0, kw_only=True)

    def rescaled(self, x: NDArray) -> NDArray:
        """Rows of x, from the fit's units to the caller's."""
        return rescale(x, np.reshape(self.units.x, (-1, 1)))

    def choice(self, decision: "Decision") -> NDArray:
        """The λ to use, given the rule's."""
        return decision.lam

    def solve(self, lam: NDArray) -> NDArray:
        """x, as (rows, n)."""
        return self.rescaled(self.fit.solve(lam))

    def dof(self, lam: NDArray, x: NDArray) -> NDArray:
        """The trace of the influence matrix."""
        return self.fit.m - self.fit.at(lam)[1]

    def moments(self, shares: NDArray, variances: NDArray, unseen: NDArray) -> tuple[NDArray, NDArray]:
        """The posterior mean and standard deviation of x; `SpectralFit.moments` gives the arguments."""
        mean, variance = self.fit.moments(shares, variances, unseen)
        return self.rescaled(mean), self.rescaled(np.sqrt(variance))

    def residuals(self, decision: "Decision", complements: NDArray) -> tuple[NDArray, NDArray] | None:
        """The fit's residuals in order, and the diagonal of I − H, where H leaves these (rows, r) shares of β unfitted.

        Both broadcast to (rows, m). A solver may give those of ``decision.x`` instead, or none.
        """
        return None

    def lags(self) -> NDArray | None:
        """The lag-one autocorrelation of the directions at each value of the spectrum, if the samples have an order."""
        return None

    def sample(self, place: int) -> int:
        """The caller's index for one of the `residuals`."""
        return place

    def copies(self) -> NDArray:
        """How many samples repeat an earlier one, both its row of A and its datum."""
        return np.zeros(len(self.columns), dtype=int)


@dataclass(frozen=True, eq=False)
class Job:
    """A whole problem. ``parts`` cover each column once, and may be made as they are asked for.

    ``data`` is b as (columns, m), with NaN in its gaps. ``predict`` takes rows of x to rows of Ax, gaps included. Both
    are in the caller's units. ``doubts`` concern the call as a whole. With ``labels``, x itself is labelled.
    ``notes`` are further rows for the summary.
    """

    parts: Iterable[Part]
    data: NDArray
    predict: Callable[[NDArray], NDArray]
    samples: Layout
    unknowns: Layout
    doubts: Sequence["Doubt"] = ()
    labels: bool = False
    bounds: tuple[NDArray, NDArray] | None = None
    notes: Mapping[str, str] = field(default_factory=dict)
