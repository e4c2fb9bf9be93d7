"""Measurement that gives rivals the same conditions, in CPU seconds on one thread, and its printing as Markdown."""

import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from threadpoolctl import threadpool_limits

from fourfolds import ChoiceWarning

#: A call is repeated until it has used this many seconds, so a slow one is timed once.
REPEAT_SECONDS = 0.1
#: In a close race the sides take turns of this length, for this long and for at least this many rounds.
TURN_SECONDS = 0.02
RACE_SECONDS = 3
LEAST_ROUNDS = 5
#: A call that takes this long evens out a busy moment by itself.
LONG_SECONDS = 2
#: Errors whose ratio is below this count as the same.
SAME_ERROR = 1.01

Calls = dict[str, Callable[[], Any]]


class Job(NamedTuple):
    """One draw of a problem: each side's call, ours first, and the error of a call's result."""

    calls: Mapping[str, Callable[[], Any]]
    error: Callable[[Any], float]


class Score(NamedTuple):
    """One side's median time over the seeds, and its error on each."""

    seconds: float
    errors: NDArray

    def beside(self, ours: "Score") -> str:
        """The time, and the error's mean and standard deviation. Each is bold if it is better than ours."""
        spread = f" ± {figure(self.errors.std(ddof=1), 1)}" if len(self.errors) > 1 else ""
        seconds = bold(duration(self.seconds), self.seconds < ours.seconds)
        error = bold(figure(self.errors.mean(), 3), SAME_ERROR * self.errors.mean() < ours.errors.mean())
        return f"{seconds}; {error}{spread}"


def timed(call: Callable[[], Any], budget: float = REPEAT_SECONDS) -> tuple[float, Any]:
    """The call's least CPU time, and its result. Doubts are worked out as usual, but not printed."""
    times: list[float] = []
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ChoiceWarning):
        while not times or sum(times) < budget:
            result = None  # The last result would count towards the peak of memory.
            began = time.process_time()
            result = call()
            times.append(time.process_time() - began)
    return min(times), result


def in_turns(calls: Calls) -> dict[str, tuple[float, Any]]:
    """`timed` for each call, in many short rounds, so that a busy moment or cold memory cannot decide a close race."""
    end = time.process_time() + RACE_SECONDS
    best = {side: timed(call, TURN_SECONDS) for side, call in calls.items()}
    rounds = 1
    while rounds < LEAST_ROUNDS or time.process_time() < end:
        for side, call in calls.items():
            if best[side][0] < LONG_SECONDS:
                best[side] = min(best[side], timed(call, TURN_SECONDS), key=lambda run: run[0])
        rounds += 1
    return best


def compare(jobs: Iterable[Job]) -> dict[str, Score]:
    """Each side's score. The sides take turns on each draw, so that a busy moment hits them alike."""
    times, errors = defaultdict(list), defaultdict(list)
    for job in jobs:
        for side, call in job.calls.items():
            seconds, result = timed(call)
            times[side].append(seconds)
            errors[side].append(job.error(result))
    return {side: Score(float(np.median(times[side])), np.array(errors[side])) for side in times}


def relative_error(x: NDArray, truth: NDArray) -> float:
    return float(np.linalg.norm(x - truth) / np.linalg.norm(truth))


def figure(value: float, digits: int = 2) -> str:
    """The value to so many significant digits, with no exponent."""
    rounded = f"{value:.{digits - 1}e}"
    decimals = digits - 1 - int(rounded.partition("e")[2] or 0)
    return f"{float(rounded):,.{max(decimals, 0)}f}"


def duration(seconds: float) -> str:
    return f"{figure(1e3 * seconds)} ms" if seconds < 1 else f"{figure(seconds)} s"


def bold(text: str, condition: bool) -> str:
    return f"**{text}**" if condition else text


def say(line: str = "") -> None:
    print(line, flush=True)


def report(rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """Print the rows as a Markdown table, each as soon as it is known."""
    done: list[dict[str, Any]] = []
    for row in rows:
        if not done:
            say(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
        cells = (row.get(column, "") for column in (done[0] if done else row))
        say(f"| {' | '.join(f'{cell:.4g}' if isinstance(cell, float) else str(cell) for cell in cells)} |")
        done.append(row)
    say()
    return pd.DataFrame(done)


def summary(pairs: list[tuple[Score, Score]]) -> str:
    """Over pairs of our score and a peer's: our speed-up's geometric mean and worst, and our error over the peer's."""
    speeds = [theirs.seconds / ours.seconds for ours, theirs in pairs]
    ratios = [ours.errors.mean() / theirs.errors.mean() for ours, theirs in pairs]
    if len(pairs) == 1:
        return f"{figure(speeds[0])}; {ratios[0]:.2f}"
    return f"{figure(stats.gmean(speeds))} (worst {figure(min(speeds))}); {min(ratios):.2f} to {max(ratios):.2f}"


def contest(heading: str, cases: Mapping[str, Iterable[Job]]) -> None:
    """Print a row for each case, whose jobs are its seeds, and a last row that sums up each peer's column."""

    def rows() -> Iterator[dict[str, Any]]:
        pairs = defaultdict(list)
        for case, jobs in cases.items():
            scores = compare(jobs)
            first, *peers = scores
            ours = scores[first]
            for peer in peers:
                pairs[peer].append((ours, scores[peer]))
            cells = {side: score.beside(ours) for side, score in scores.items()}
            yield {heading: case, "Seeds": len(ours.errors)} | cells
        yield {heading: "*Speed-up; error ratio*"} | {peer: summary(each) for peer, each in pairs.items()}

    report(rows())
