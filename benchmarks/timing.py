"""Measurement that gives rivals the same conditions: CPU seconds, on one thread."""

import multiprocessing
import resource
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

#: ``job(*arguments)`` makes its data, and returns the call to time and a function that gives the error of its result.
Job = Callable[..., tuple[Callable[[], Any], Callable[[Any], float]]]


def best_times(*calls: Callable[[], object], rounds: int = 5, budget: float = 2.0) -> list[float]:
    """The least CPU time of each call. They take turns, so that a busy moment on the machine hits them alike."""
    best, start = [float("inf")] * len(calls), time.process_time()
    with threadpool_limits(1):
        for done in range(10_000):
            if done >= rounds and time.process_time() - start > budget:
                break
            for i, call in enumerate(calls):
                began = time.process_time()
                call()
                best[i] = min(best[i], time.process_time() - began)
    return best


def _measure(job: Job, arguments: tuple[Any, ...]) -> dict[str, Any]:
    call, error = job(*arguments)
    times: list[float] = []
    with threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        while len(times) < 7 and sum(times) < 1.5:
            result = None  # The last result would count towards the peak.
            began = time.process_time()
            try:
                result = call()
            except ValueError as refusal:
                return {"note": f"refused: {refusal}"[:60]}
            times.append(time.process_time() - began)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"seconds": min(times), "error": error(result), "peak MB": peak / 1e6, "note": "warned" if caught else ""}


def measure(job: Job, *arguments: Any, timeout: float = 900) -> dict[str, Any]:
    """A job's least CPU ``seconds``, its ``error``, the ``peak MB`` of a process of its own, and a ``note``.

    The peak is resident memory, so it counts compiled code's, the data and the interpreter.
    """
    blank = dict.fromkeys(["seconds", "error", "peak MB"], np.nan)
    # A child of this process would inherit its peak; a child of the fork server starts small.
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        try:
            found = pool.apply_async(_measure, (job, arguments)).get(timeout)
        except multiprocessing.TimeoutError:
            return blank | {"note": f"stopped after {timeout:g} s"}
        pool.close()  # A child that is killed leaks its semaphores.
        pool.join()
    return blank | found


def report(rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """Print the rows as a table."""
    table = pd.DataFrame(rows)
    print(table.to_string(index=False, float_format="{:.4g}".format, na_rep=""), flush=True)
    return table
