"""Outliers in short runs. Their samples predict each other, so a run is known by the abrupt jumps at its two ends.

Slow data are measured from their running median, as in Hampel's filter. Data that bend too much for that are measured
from the sample before the run, by summing the jumps. Either way a step is spared because it never returns, and a peak
because it rises gently. A star under a sharp-edged psf is spared if it has the psf's shape, or if the
flexible fit explains it.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..inputs.models import Blur
from ..select import Selection
from .deleted import Deleted, least_noise, of_flexible_fit
from .robust import gross_size, local_size, running_median, running_rank

LONGEST_RUN = 10
_SLOW = 1.1  # Half of slow data depart by less than this from their running median, in noise deviations.
_SLOPE_WINDOW = 7
_GROSS_JUMP = 3.5  # In standard deviations of the difference between neighbours.
# On a narrow peak the slope itself is unsure, so a gross jump is also well over the fourth least of nine differences.
_STEEPER = 1.75
_STEEPNESS_RANK = 3
_STEEPNESS_WINDOW = 9
_MOST_JUMPS = 6  # In one run.
# Shares of a run's height.
_ABRUPT = 0.6  # The least in the jump at an end.
_LEFT_OVER = 0.35  # The most in the sum of its jumps, or in a jump just outside it.
_MEMBER = 0.25  # The least in each of its samples.
_UNEXPLAINED = 0.25  # The least in its greatest deleted residual.
_STAR = 0.9  # The share of a run's energy that a copy of the psf must explain for it to be a star.
_MANY_STARS = 0.3  # The share of the suspects that must be in stars for those to be spared.


class _Stretches:
    """The unbroken stretches of a mask: each sample's line, place and stretch, and each stretch's ends and height."""

    def __init__(self, mask: NDArray, sizes: NDArray) -> None:
        self.line, self.place = np.nonzero(mask)
        is_first = np.diff(self.line * (mask.shape[1] + 1) + self.place, prepend=-2) > 1
        self.stretch = np.cumsum(is_first) - 1
        self.first = np.flatnonzero(is_first)
        self.last = np.append(self.first[1:], len(is_first))[: len(self.first)] - 1
        self.height = np.maximum.reduceat(sizes[mask], self.first)


def _from_median(lines: NDArray, jumps: NDArray, noise: NDArray) -> NDArray:
    """The gross departures from a running median, in stretches that begin and end abruptly."""
    departures = lines - running_median(lines, 2 * LONGEST_RUN + 1)
    sizes = np.abs(departures)
    is_slow = np.mean(sizes < _SLOW * noise, axis=1, keepdims=True) > 0.5
    found = is_slow & (sizes > gross_size(lines.shape[1]) * noise)
    gross = _Stretches(found, sizes)
    found[found] = sizes[found] > _MEMBER * gross.height[gross.stretch]  # A low run beside a high one waits its turn.

    runs = _Stretches(found, sizes)
    line = runs.line[runs.first]
    padded = np.pad(np.abs(jumps), ((0, 0), (1, 1)), constant_values=np.nan)  # The data's own ends have no jump.
    opening = padded[line, runs.place[runs.first]]
    closing = padded[line, runs.place[runs.last] + 1]
    greater = np.fmax(opening, closing)
    lesser = np.where(np.isnan(opening + closing), _ABRUPT * greater, np.fmin(opening, closing))
    is_run = lesser > _GROSS_JUMP * np.sqrt(2) * noise[line, runs.place[runs.first]]
    is_run &= (greater > _ABRUPT * runs.height) & (lesser > _LEFT_OVER * runs.height)
    found[found] = is_run[runs.stretch]
    return departures * found


def _from_jumps(jumps: NDArray, steepness: NDArray, noise: NDArray) -> NDArray:
    """The sums of gross jumps that soon come back to nothing."""
    least = np.maximum(_GROSS_JUMP * np.hypot(noise[:, 1:], noise[:, :-1]), _STEEPER * steepness)
    line, place = np.nonzero(np.abs(jumps) > least)
    size = jumps[line, place]
    # The jumps on each side, counted as positive if they go the same way.
    padded = np.pad(jumps, ((0, 0), (1, 1)))
    before = (padded[line, place] / np.sign(size)).real
    after = (padded[line, place + 2] / np.sign(size)).real
    chance = np.sqrt(2) * noise[line, place]

    # For each gross jump, the fewest further ones that close a run which it opens; 0 if none do.
    first = np.arange(len(line))
    further = np.zeros_like(first)
    total = size
    height = np.abs(size)
    for step in range(1, _MOST_JUMPS):
        last = np.minimum(first + step, len(line) - 1)
        total = total + size[last]
        is_near = (last - first == step) & (line[last] == line) & (place[last] - place <= LONGEST_RUN)
        returns = np.abs(total) < _LEFT_OVER * height + chance
        is_abrupt = np.maximum(before, after[last]) < _LEFT_OVER * height
        is_abrupt &= np.maximum(np.abs(size), np.abs(size[last])) > _ABRUPT * height
        is_between_spikes = np.maximum(before, after[last]) < -_LEFT_OVER * height
        further[is_near & returns & is_abrupt & ~is_between_spikes & (further == 0)] = step
        height = np.maximum(height, np.abs(total))

    excess = np.zeros(noise.shape, jumps.dtype)
    free_from = 0
    for opening in np.flatnonzero(further).tolist():  # From the left, as the end of one run must not open another.
        if opening >= free_from:
            free_from = opening + further[opening] + 1
            start = place[opening]
            stop = place[free_from - 1]
            sums = jumps[line[opening], start : stop + 1].cumsum()
            excess[line[opening], start + 1 : stop + 1] = sums[:-1] - sums[-1] / 2
    return excess


def _is_in_star(excess: NDArray, psf: NDArray, replaced: NDArray | None) -> NDArray:
    """Whether each excess is part of a copy of the psf. A few such copies among many outliers are only chance."""
    matched = ndimage.correlate1d(excess, psf / np.linalg.norm(psf), mode="constant")
    energy = ndimage.correlate1d(excess**2, np.ones(len(psf) + 2), mode="constant")
    is_in_star = ndimage.maximum_filter1d(matched**2 > _STAR * energy, len(psf)) & (excess != 0)
    suspects = np.count_nonzero(excess) + (0 if replaced is None else replaced.sum())
    return is_in_star & (is_in_star.sum() > _MANY_STARS * suspects)


def run_excesses(s: Selection, deleted: Deleted) -> NDArray:
    """How far each sample in a run lies from where it should; 0 for every other sample."""
    values = s.backend.group.in_order
    if not s.problem.is_ordered or values.shape[1] <= 2 * LONGEST_RUN:
        return np.zeros_like(values)
    sizes = np.broadcast_to(s.backend.group.noise_sizes, values.shape)
    # The noise is measured in second differences, which hold no slope.
    spread = np.sqrt(sizes[:, :-2] ** 2 + 4 * sizes[:, 1:-1] ** 2 + sizes[:, 2:] ** 2)
    level = local_size(np.pad(np.diff(values, 2) / spread, ((0, 0), (1, 1)), "edge"))
    # A running median is as noisy as the samples around it.
    noise = np.maximum(level * np.maximum(sizes, running_median(sizes, _SLOPE_WINDOW)), s.once(least_noise))
    # A sample that its neighbours hardly predict, being far from them or much more precise, may differ from them more.
    noise *= np.maximum(np.sqrt(np.median(deleted.slack, axis=1, keepdims=True) / deleted.slack), 1)
    differences = np.diff(values)
    jumps = differences - running_median(differences, _SLOPE_WINDOW)
    steepness = running_rank(np.abs(differences), _STEEPNESS_WINDOW, _STEEPNESS_RANK)
    from_median = _from_median(values, jumps, noise)
    # The jumps alone could take the stretch between two runs for a run.
    is_near = ndimage.maximum_filter1d(from_median != 0, 2 * LONGEST_RUN + 1)
    excess = np.where(is_near, from_median, _from_jumps(jumps, steepness, noise))
    if isinstance(s.problem.model, Blur):
        excess[_is_in_star(excess, s.problem.model.line_psf, s.problem.replaced)] = 0
    if excess.any() and not s.problem.model.is_identity:  # A series has no psf to make a star look like a run.
        unexplained = np.abs(s.once(of_flexible_fit).residuals) * (excess != 0)
        excess *= ndimage.maximum_filter1d(unexplained, LONGEST_RUN + 1) > _UNEXPLAINED * np.abs(excess)
    return excess
