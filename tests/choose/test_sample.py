"""`Choice.sample`: its draws agree with the band, and give error bars that cover."""

from unittest.mock import patch

import numpy as np
import pytest
from choose.helpers import kinds, white
from choose.routes import BLUR, SERIES, blur_matrix
from scipy import ndimage, sparse

from fourfolds import choose, deconvolve, smooth
from fourfolds._choose.inputs import arrays

pytestmark = pytest.mark.filterwarnings("ignore::fourfolds.ChoiceWarning")


def covers(draws, truth):
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    return (low < truth) & (truth < high)


def curve(m, seed):
    """As smooth everywhere, but another for each seed."""
    return 4 * ndimage.gaussian_filter1d(white(m, 100 + seed), m / 30) * np.sqrt(m / 200)


ROUTES = {f"series, {name}": (call, np.eye(200)) for name, call in SERIES.items() if name != "Krylov"}
ROUTES |= {f"blur, {name}": (call, blur_matrix(200)) for name, call in BLUR.items() if name != "Krylov"}


@pytest.mark.parametrize("route", ROUTES)
def test_the_draws_have_the_bands_centre_and_width(route):
    call, A = ROUTES[route]
    choice = call(A @ curve(200, 0) + 0.1 * white(200))
    draws = choice.sample(600)
    low, high = choice.band()
    assert draws.shape == (600, 200)
    assert np.mean((low < draws) & (draws < high)) == pytest.approx(0.95, abs=0.02)
    assert np.array_equal(draws, choice.sample(600))
    assert not np.array_equal(choice.sample(1), choice.sample(1, seed=1))


@pytest.mark.parametrize("m", [200, 440])
def test_error_bars_on_rates_and_integrals_cover(m):
    def regional_means(x):
        return x.reshape(*x.shape[:-1], 10, -1).mean(axis=-1)

    def rates(x):
        return np.diff(x[..., :: m // 40])

    covered = []
    for seed in range(12):
        truth = curve(m, seed)
        draws = smooth(truth + 0.1 * white(m, seed), order=3).sample(200)
        covered.append([covers(each(draws), each(truth)).mean() for each in (regional_means, rates)])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.04)


def test_draws_keep_within_bounds_without_inflating_a_sum():
    """Clipping each entry of a free draw would make the sum twice what it is."""
    t = np.linspace(0, 1, 60)
    x = np.exp(-(((t - 0.3) / 0.03) ** 2)) + np.exp(-(((t - 0.7) / 0.03) ** 2))
    A = ndimage.gaussian_filter1d(np.eye(60), 3, axis=0)
    draws = choose(A, A @ x + 0.005 * white(60), bounds=(0, np.inf)).sample(100)
    assert draws.min() >= 0
    assert draws.sum(axis=1) == pytest.approx(x.sum(), rel=0.05)


@pytest.mark.parametrize("penalty", [0, 2])
@pytest.mark.parametrize("sign", [1, -1])
def test_error_bars_on_a_sum_cover_although_most_of_x_is_at_a_bound(sign, penalty):
    """Noise can lift those entries but not lower them, so the sum of the bounded x itself is too high."""
    x = sign * np.maximum(1 - (np.arange(-20, 20) / 5) ** 2, 0)
    A = np.eye(40) + 0.3 * np.eye(40, k=1)
    bounds = sorted([0, sign * np.inf])
    choices = [choose(A, A @ x + 0.01 * white(40, seed), penalty=penalty, bounds=bounds) for seed in range(20)]
    sums = np.array([choice.sample(100).sum(axis=1) for choice in choices]).T
    assert covers(sums, x.sum()).sum() >= 17


def test_bounds_that_are_far_off_leave_the_draws_as_they_are():
    A = blur_matrix(60)
    b = A @ curve(60, 0) + 0.1 * white(60)
    np.testing.assert_allclose(choose(A, b, bounds=(-100, 100)).sample(3), choose(A, b).sample(3), atol=1e-6)


def test_a_pictures_band_is_steady_between_seeds():
    scene = ndimage.gaussian_filter(white((80, 80), 9), 1.5)
    psf = np.ones((5, 5)) / 25
    clean = ndimage.convolve(scene, psf)[8:-8, 8:-8]
    bands = [deconvolve(clean + 0.005 * white(clean.shape, seed), psf).band() for seed in range(5)]
    widths = [np.median(high - low) for low, high in bands]
    assert max(widths) < 1.2 * min(widths)


def grid_gradient(side):
    steps = sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(side - 1, side))
    return sparse.vstack([sparse.kron(steps, sparse.eye_array(side)), sparse.kron(sparse.eye_array(side), steps)])


def test_a_grid_has_a_band_although_its_gradient_is_too_large_for_the_dense_solver():
    A = sparse.eye_array(144, format="csr")[::2]
    b = A @ np.sin(np.add.outer(np.arange(12), np.arange(12)) / 4).ravel() + 0.1 * white(72)
    dense = choose(A, b, penalty=grid_gradient(12))
    with patch.object(arrays, "MAX_ENTRIES", 144**2):
        iterative = choose(A, b, penalty=grid_gradient(12))
        assert iterative.lam != dense.lam
        np.testing.assert_allclose(iterative.sample(2), dense.sample(2), atol=1e-9)
        # One posterior, so each reach is 1.96·hypot(x − its mean, its deviation), and differs only as far as x does.
        reaches = [choice.band()[1] - choice.x for choice in (iterative, dense)]
        assert np.all(np.abs(np.subtract(*reaches)) <= 1.96 * np.abs(iterative.x - dense.x) + 1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_a_probes_own_correlation_is_not_blamed_on_the_noise(seed):
    A = sparse.eye_array(144, format="csr")[::2]
    b = A @ np.sin(np.add.outer(np.arange(12), np.arange(12)) / 4).ravel() + 0.1 * white(72, seed)
    with patch.object(arrays, "MAX_ENTRIES", 144**2):
        assert "correlated_noise" not in kinds(choose(A, b, penalty=grid_gradient(12)))


@pytest.mark.parametrize(("arguments", "message"), [((0,), "count must"), ((10**9,), "at most"), ((1, -1), "seed")])
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        smooth(curve(50, 0) + white(50)).sample(*arguments)
