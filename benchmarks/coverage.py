"""How often the 95% error bars from `Choice.sample` hold the truth: for rates, regional means and the whole sum."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourfolds import Choice, ChoiceWarning, choose, deconvolve, kinds

from .accuracy import peaks
from .outliers import series
from .spoiled import HELD_OUT_SCENES, PSFS, make
from .timing import report

DRAWS = 200
REGIONS = 8  # Along each axis.
RATE_STEPS = 40  # A rate is the change over one of this many steps along the last axis.
TAIL = 1e-3  # A peak ends at this share of the greatest, so that a bar from 0 to 0 is not wrong by 1e-20.

Trials = Iterator[tuple[Choice, NDArray]]


def _rates(x: NDArray) -> NDArray:
    return np.diff(x[..., :: max(x.shape[-1] // RATE_STEPS, 1)])


def _regional_sums(x: NDArray) -> NDArray:
    for axis, side in enumerate(x.shape):
        x = np.add.reduceat(x, side * np.arange(REGIONS) // REGIONS, axis)
    return x


QUANTITIES: dict[str, Callable[[NDArray], Any]] = {"Rates": _rates, "Regional means": _regional_sums, "The sum": np.sum}


def _smoothed(count: int) -> Trials:
    for seed, problem in product(range(count // 8), series()):
        noise = np.random.default_rng(seed).standard_normal(len(problem.clean))
        yield problem.call(problem.clean + 0.03 * np.ptp(problem.clean) * noise), problem.truth


def _of_kinds(count: int) -> Trials:
    for seed, kind in product(range(count // len(kinds.KINDS)), kinds.KINDS):
        trial = kinds.draw(kind, seed)
        yield choose(trial.A, trial.b, penalty=trial.penalty), trial.x


def _bounded(kernel: str, order: int, count: int) -> Trials:
    for A, b, x in (peaks(kernel, seed) for seed in range(count)):
        tails = x * (x < TAIL * x.max())
        yield choose(A, b - A @ tails, penalty=order, bounds=(0, np.inf)), x - tails


def _pictures(crop: bool | None, count: int) -> Trials:
    for psf, scene in list(product(PSFS, HELD_OUT_SCENES))[: count // 4]:
        case = make(scene, psf, "none")
        yield deconvolve(case.data, case.psf, crop=crop), case.truth


def _coverage(trials: Trials) -> dict[str, Any]:
    shares = []
    for choice, truth in trials:
        draws = choice.sample(DRAWS)
        bars = [np.quantile([each(x) for x in draws], [0.025, 0.975], axis=0) for each in QUANTITIES.values()]
        true = [each(truth) for each in QUANTITIES.values()]
        shares.append([np.mean((low <= t) & (t <= high)) for (low, high), t in zip(bars, true, strict=True)])
    means = np.mean(shares, axis=0)
    return {"Data sets": len(shares)} | {name: f"{mean:.0%}" for name, mean in zip(QUANTITIES, means, strict=True)}


def main(quick: bool) -> None:
    problems: dict[str, Callable[[int], Trials]] = {
        "`smooth`": _smoothed,
        "`choose`, on every kind": _of_kinds,
        "`deconvolve`, on crops": partial(_pictures, None),
        "The same, with `crop=True`": partial(_pictures, True),
        "Blurred peaks, x ≥ 0, order 0": partial(_bounded, "blur", 0),
        "Blurred peaks, x ≥ 0, order 2": partial(_bounded, "blur", 2),
        "Laplace transforms, x ≥ 0, order 0": partial(_bounded, "Laplace", 0),
        "Laplace transforms, x ≥ 0, order 2": partial(_bounded, "Laplace", 2),
    }
    with warnings.catch_warnings(action="ignore", category=ChoiceWarning):
        report({"Problems": name} | _coverage(trials(40 if quick else 160)) for name, trials in problems.items())
