"""`robust=True` on problems other than those that set its thresholds, against the same call on clean data."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import cycle, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from fourfolds import choose, deconvolve, smooth

from .spoiled import HELD_OUT_SCENES, MARGIN, PSFS, SCENES, bell
from .timing import relative_error, report, timed

TOLERATED = 1.25
SEEDS = 8


class Spoil(NamedTuple):
    """The share of the samples that are outliers, the length of their runs, and the ways that they go."""

    share: float
    run: int = 1
    signs: tuple[int, ...] = (-1, 1)


SPOILS = {
    "none": Spoil(0),
    "1%": Spoil(0.01),
    "10%": Spoil(0.1),
    "3%, runs of 3": Spoil(0.03, 3),
    "10%, runs of 3": Spoil(0.1, 3),
    "The same, all upward": Spoil(0.1, 3, (1,)),
}


class Problem(NamedTuple):
    call: Callable[..., Any]
    clean: NDArray
    truth: NDArray


def series() -> Iterator[Problem]:
    rng = np.random.default_rng(1)
    for m in 250, 1500:
        t = np.linspace(0, 1, m)
        for curve in np.exp(-3 * t) * np.cos(30 * t), np.tanh(25 * (t - 0.4)), 1 / (1 + (12 * t - 7) ** 2):
            yield Problem(smooth, curve, curve)
        times = np.cumsum(rng.gamma(2, size=m)) / (2 * m)
        curve = times**2 + 0.3 * np.cos(17 * times)
        yield Problem(partial(smooth, t=times), curve, curve)


def _matrices() -> Iterator[Problem]:
    rng = np.random.default_rng(1)
    for m, n in (160, 40), (500, 60):
        t = np.linspace(0, 1, m)[:, None]
        s = np.linspace(0, 1, n)
        x = np.sin(np.pi * s) + 0.5 * np.sin(3 * np.pi * s) ** 2
        gravity = (0.01 + (t - s) ** 2) ** -1.5
        green = np.minimum(t, s) - t * s
        regression = rng.standard_normal((m, n)) + rng.standard_normal((m, 1)) * np.cos(9 * s)
        for A in gravity, green, regression:
            yield Problem(partial(choose, A, nan_policy="omit"), A @ x, x)


def _signals() -> Iterator[Problem]:
    t = np.arange(500)
    for psf in bell(1.5, 13).sum(axis=0), np.ones(5) / 5:
        for x in np.cos((t / 90) ** 2), t // 60 % 3 * 1.0, (t % 83 == 40) * t / 500:  # A chirp, steps and spikes.
            yield Problem(partial(deconvolve, psf=psf, nan_policy="omit"), ndimage.convolve(x, psf), x)


def _pictures(psfs: Iterable[NDArray]) -> Iterator[Problem]:
    inside = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    for name, psf in zip(HELD_OUT_SCENES, cycle(psfs)):
        scene = SCENES[name]()
        yield Problem(
            partial(deconvolve, psf=psf, nan_policy="omit"), ndimage.convolve(scene, psf)[inside], scene[inside]
        )


def _outliers(shape: tuple[int, ...], spoil: Spoil, rng: np.random.Generator) -> NDArray:
    """Runs at random places, each of 15 to 100 standard deviations."""
    share, run, signs = spoil
    offsets = np.zeros(np.prod(shape))
    for start in rng.integers(len(offsets) - run, size=round(share * len(offsets) / run)):
        offsets[start : start + run] = rng.uniform(15, 100) * rng.choice(signs)
    return offsets.reshape(shape)


def _row(problems: list[Problem], spoil: Spoil, seeds: int) -> dict[str, Any]:
    errors, slowdowns, marked, doubted = [], [], [], []
    for problem, seed in product(problems, range(seeds)):
        rng = np.random.default_rng(seed)
        noise = 0.01 * np.ptp(problem.clean)
        data = problem.clean + noise * rng.standard_normal(problem.clean.shape)
        offsets = noise * _outliers(data.shape, spoil, rng)
        reference = timed(partial(problem.call, data), 0)[1]
        plain_seconds, plain = timed(partial(problem.call, data + offsets), 0)
        seconds, robust = timed(partial(problem.call, data + offsets, robust=True), 0)
        told = timed(partial(problem.call, np.where(offsets, np.nan, data)), 0)[1]
        errors.append([relative_error(each.x, problem.truth) for each in (robust, reference, told)])
        slowdowns.append(seconds / plain_seconds)
        marked += robust.outliers[offsets != 0].tolist()
        doubted.append(any(doubt.kind == "outlier" for doubt in plain.doubts))
    robust_errors, clean_errors, told_errors = np.reshape(errors, (len(problems), seeds, 3)).T
    ratios = (robust_errors / clean_errors).ravel()
    by_problem = np.linalg.norm(robust_errors, axis=0) / np.linalg.norm(clean_errors, axis=0)
    return {
        "Worst problem": f"{by_problem.max():.2f}",
        "Error ratio: median (worst)": f"{np.median(ratios):.2f} ({max(ratios):.2f})",
        f"Within {TOLERATED}": f"{np.sum(np.less(ratios, TOLERATED))} of {len(ratios)}",
        "The same, if told which": np.sum(told_errors < TOLERATED * clean_errors),
        "Marked": f"{np.mean(marked):.1%}" if marked else "",
        "Doubted without it": f"{sum(doubted)} of {len(doubted)}",
        "Time ratio: median (worst)": f"{np.median(slowdowns):.1f} ({max(slowdowns):.1f})",
    }


def main(quick: bool) -> None:
    calls = {
        "`smooth`": list(series()),
        "`choose`": list(_matrices()),
        "Blurred signals": list(_signals()),
        "Pictures": list(_pictures(PSFS.values())),
        "Bell of width 0.6": list(_pictures([bell(0.6, 5)]))[::2],
        "Streak of 3": list(_pictures([np.ones((1, 3)) / 3]))[1::2],
    }
    report(
        {"Call": name, "Outliers": spoil} | _row(problems, SPOILS[spoil], seeds=1 if quick else SEEDS)
        for (name, problems), spoil in product(calls.items(), SPOILS)
    )
