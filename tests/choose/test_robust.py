"""`robust=True` and `Choice.outliers`. The reference is the same call on the data before they were spoiled."""

import pickle

import numpy as np
import pandas as pd
import pytest
from choose.helpers import kinds, rms, white
from choose.routes import BLUR, SERIES, blur_matrix
from scipy import ndimage

from fourfolds import choose, deconvolve, smooth
from fourfolds._choose.backends import left_out
from fourfolds.kinds._recordings import portrait
from fourfolds.solvers import Factorisation
from fourfolds.solvers._fft.domain import Domain
from fourfolds.solvers._fft.fit import FourierFit
from fourfolds.solvers._spectrum import complement_factors
from fourfolds.solvers._whittaker.fit import Sampling

pytestmark = pytest.mark.filterwarnings("ignore::fourfolds.ChoiceWarning")
PSF = np.outer(*[np.array([1, 4, 6, 4, 1]) / 16] * 2)


def wave(m):
    return np.sin(np.linspace(0, 9, m))


def spoil(data, share, run, seed=0):
    """Runs that never touch, each lifted or dropped by one to three times the data's range; and their mask."""
    rng = np.random.default_rng(seed)
    slots = data.size // (run + 2)
    offsets = np.zeros((slots, run + 2))
    count = round(share * data.size / run)
    sizes = np.ptp(np.abs(data)) * rng.uniform(1, 3, count) * rng.choice([-1, 1], count)
    offsets[rng.choice(slots, count, replace=False), 1:-1] = sizes[:, None]
    offsets = np.pad(offsets.ravel(), (0, data.size - offsets.size)).reshape(data.shape)
    return data + offsets, offsets != 0


def scene():
    return 0.2 + 0.6 * (ndimage.gaussian_filter(white((84, 84), 3), 3) > 0)


def picture():
    part = np.s_[10:-10, 10:-10]
    return lambda data, **options: deconvolve(data, PSF, **options), ndimage.convolve(scene(), PSF)[part], scene()[part]


def regression():
    A, x = white((300, 12), 1), white(12, 2)
    return lambda b, **options: choose(A, b, **options), A @ x, x


PROBLEMS = {f"series, {name}": (call, wave(360), wave(360)) for name, call in SERIES.items() if name != "Krylov"}
PROBLEMS |= {f"blur, {name}": (call, blur_matrix(360) @ wave(360), wave(360)) for name, call in BLUR.items()}
PROBLEMS |= {"long series": (smooth, wave(4000), wave(4000)), "picture": picture(), "regression": regression()}


@pytest.mark.parametrize(("share", "run"), [(0.01, 1), (0.1, 1), (0.1, 3)])
@pytest.mark.parametrize("name", PROBLEMS)
def test_outliers_are_marked_and_do_not_pull_x(name, share, run):
    call, clean, truth = PROBLEMS[name]
    data = clean + 0.02 * white(clean.shape)
    spoiled, mask = spoil(data, share, run)
    reference, plain, robust = call(data), call(spoiled), call(spoiled, robust=True)
    omit = {} if name in ("series, dense series", "series, Kalman", "long series") else {"nan_policy": "omit"}
    gaps = call(np.where(mask, np.nan, data), **omit)  # Losing the samples can itself cost a fifth.
    assert (
        rms(robust.x - truth) < max(1.25 * rms(reference.x - truth), 1.1 * rms(gaps.x - truth)) < rms(plain.x - truth)
    )
    assert robust.noise == pytest.approx(reference.noise, rel=0.1)
    assert robust.outliers[mask].all()
    assert robust.outliers.sum() <= 1.1 * mask.sum() + 1
    assert plain.outliers[mask].all()
    assert "outlier" in kinds(plain) - kinds(robust)
    np.testing.assert_allclose(robust.fitted + robust.residual, spoiled)


@pytest.mark.parametrize("name", PROBLEMS)
def test_clean_data_are_left_alone(name):
    call, clean, _ = PROBLEMS[name]
    data = clean + 0.02 * white(clean.shape)
    robust = call(data, robust=True)
    assert not robust.outliers.any()
    assert np.array_equal(robust.x, call(data).x)


def test_steps_peaks_and_stars_are_not_outliers():
    t = np.arange(600)
    for curve in 1.0 * (t // 100 % 2), 3 * np.exp(-0.5 * ((t - 300) / 4) ** 2):
        assert not smooth(curve + 0.05 * white(600), robust=True).outliers.any()
    sky = np.zeros((64, 64))
    sky[8::12, 8::12] = np.geomspace(1, 100, 25).reshape(5, 5)
    assert not deconvolve(ndimage.convolve(sky, PSF) + 0.02 * white(sky.shape), PSF, robust=True).outliers.any()


@pytest.mark.parametrize("shape", [(400,), (1, 400), (400, 1)])
def test_spikes_of_x_under_a_box_stay_while_outliers_go(shape):
    x = np.zeros(400)
    x[40::60] = np.linspace(0.3, 1, 6)
    mask = np.isin(np.arange(400), [15, 130, 131, 132, 250, 370])
    data = ndimage.convolve(x, np.ones(5) / 5) + 0.002 * white(400) + 0.15 * mask
    psf = np.ones([min(side, 5) for side in shape]) / 5
    assert np.array_equal(deconvolve(data.reshape(shape), psf, robust=True).outliers.ravel(), mask)


def test_a_cluster_of_hot_pixels_is_not_a_star():
    call, clean, _ = PROBLEMS["picture"]
    hot = np.zeros(clean.shape, dtype=bool)
    hot[20:22, 30:32] = True
    assert np.array_equal(call(clean + 0.005 * white(clean.shape) + 2 * hot, robust=True).outliers, hot)


@pytest.mark.parametrize("blot", [(2, 2), (1, 6), (6, 1), (3, 1)])
def test_blocks_and_runs_along_either_axis_of_a_picture(blot):
    call, clean, truth = PROBLEMS["picture"]
    data = clean + 0.01 * white(clean.shape)
    seeds = np.zeros(clean.shape)
    seeds[5::9, 5::9] = np.sign(white((7, 7), 1)) * (0.4 + np.abs(white((7, 7), 2)))
    offsets = ndimage.convolve(seeds, np.ones(blot), mode="constant")
    robust = call(data + offsets, robust=True)
    assert np.array_equal(robust.outliers, offsets != 0)
    assert rms(robust.x - truth) < 1.1 * rms(call(data).x - truth)


@pytest.mark.parametrize("shape", [(12, 24, 24), (2, 40, 40), (1, 500), (500, 1)])
def test_volumes_and_thin_pictures_with_gaps(shape):
    psf = np.ones([3 if side > 1 else 1 for side in shape])
    data = ndimage.convolve(ndimage.gaussian_filter(white(shape, 1), 3), psf / psf.sum())
    spoiled, mask = spoil(data + 0.01 * np.ptp(data) * white(shape), 0.02, 1)
    spoiled[(white(shape, 2) > 2) & ~mask] = np.nan
    assert np.array_equal(deconvolve(spoiled, psf / psf.sum(), robust=True, nan_policy="omit").outliers, mask)


@pytest.mark.parametrize("seed", range(3))
def test_what_is_left_of_bright_stars_under_a_streak_costs_little(seed):
    rng = np.random.default_rng(seed)
    sky = np.zeros((120, 120))
    sky[*rng.integers(120, size=(2, 200))] = 15 * rng.random(200) ** 3
    psf = np.ones((1, 7)) / 7
    inside = np.s_[10:-10, 10:-10]
    data = ndimage.convolve(sky, psf)[inside] + 0.003 * white((100, 100), seed)
    errors = [rms(deconvolve(data, psf, robust=robust).x - sky[inside]) for robust in (False, True)]
    assert errors[1] < 1.05 * errors[0]


@pytest.mark.parametrize("psf", [np.outer(*[[0.17, 0.66, 0.17]] * 2), [[0.5, 0.3, 0.15, 0.05]], np.ones((1, 3)) / 3])
def test_edges_under_a_sharp_psf_are_not_outliers(psf):
    data = ndimage.convolve(scene(), psf) + 0.01 * white(scene().shape)
    errors = [rms(deconvolve(data, psf, robust=robust).x - scene()) for robust in (False, True)]
    assert errors[1] < 1.05 * errors[0]


@pytest.mark.parametrize("psf", [np.ones((1, 7)) / 7, np.eye(5) / 5])
def test_a_photographs_detail_across_a_streak_is_kept_when_the_noise_is_low(psf):
    truth = portrait()[330:458, 300:428] / 255
    data = ndimage.convolve(truth, psf) + 0.001 * white(truth.shape)
    errors = [rms(deconvolve(data, psf, robust=robust).x - truth) for robust in (False, True)]
    assert errors[1] < 1.05 * errors[0]


@pytest.mark.parametrize("length", [3, 7])
def test_runs_that_look_like_stars_under_a_streak_are_known_by_going_both_ways(length):
    psf = np.ones((1, length)) / length
    data = ndimage.convolve(scene(), psf) + 0.01 * white(scene().shape)
    rng = np.random.default_rng(0)
    starts = (rng.random(data.shape) < 0.025) * rng.uniform(0.5, 1, data.shape) * rng.choice([-1, 1], data.shape)
    spoiled = data + ndimage.convolve(starts, np.ones((1, 3)), mode="constant")  # Some runs touch.
    robust = deconvolve(spoiled, psf, robust=True)
    assert rms(robust.x - scene()) < 1.25 * rms(deconvolve(data, psf).x - scene())
    assert {"outlier", "implausible"} & kinds(deconvolve(spoiled, psf))


@pytest.mark.parametrize("sign", [1, -1])
def test_most_stars_under_a_sharp_psf_stay_among_common_outliers(sign):
    sky = np.zeros((96, 96))
    sky[*np.random.default_rng(0).integers(4, 92, (2, 64))] = sign * np.linspace(2, 6, 64)
    psf = np.outer(*[[0.17, 0.66, 0.17]] * 2)
    data = ndimage.convolve(sky, psf) + 0.01 * white(sky.shape)
    mask = (white(sky.shape, 1) > 1.6) & ~ndimage.binary_dilation(sky != 0, np.ones((3, 3)))
    robust = deconvolve(data + 0.5 * mask * np.sign(white(sky.shape, 2)), psf, robust=True)
    assert robust.outliers[sky != 0].mean() < 0.2
    assert robust.outliers[mask].mean() > 0.95


def test_two_neighbours_far_out_are_doubted_and_not_followed():
    y = wave(300) + 0.05 * white(300)
    y[100:102] += 30
    assert "outlier" in kinds(smooth(y))
    assert rms(smooth(y, robust=True).x - wave(300)) < 0.02


def test_the_doubt_does_not_go_quiet_when_a_third_are_spikes():
    y = wave(1000) + 0.05 * white(1000) + (white(1000, 1) > 0.5) * (1 + np.abs(white(1000, 2)))
    assert "outlier" in kinds(smooth(y))


@pytest.mark.parametrize("seed", range(6))
def test_runs_that_all_lift_the_fit_are_still_called_outliers(seed):
    rng = np.random.default_rng(seed)
    A = 1 / (1 + np.subtract.outer(np.arange(160) / 4, np.arange(40)) ** 2 / 9)
    lifts = np.zeros(160)
    lifts[rng.choice(np.arange(5, 155, 6), 5, replace=False)] = rng.uniform(15, 100, 5)
    b = A @ wave(40) + 0.1 * (white(160, seed) + np.convolve(lifts, np.ones(3), "same"))
    assert "outlier" in kinds(choose(A, b))


def test_x_is_that_of_the_other_samples_alone():
    y, mask = spoil(wave(500) + 0.05 * white(500), 0.08, 2)
    robust, gaps = smooth(y, robust=True), smooth(np.where(mask, np.nan, y))
    assert rms(robust.x - gaps.at(robust.lam)) < 0.1 * rms(gaps.x - wave(500))
    assert np.median(np.subtract(*robust.band())) == pytest.approx(np.median(np.subtract(*gaps.band())), rel=0.1)


def test_labels_order_gaps_and_weights():
    order = np.random.default_rng(0).permutation(500)
    sizes = np.linspace(0.02, 0.1, 500)
    y, mask = spoil(wave(500) + sizes * white(500), 0.05, 3)
    y[40:50], mask[40:50] = np.nan, False
    series = pd.Series(y[order], pd.date_range("2020", periods=500)[order])
    choice = smooth(series, series.index, weights=sizes[order] ** -2, robust=True)
    pd.testing.assert_series_equal(choice.outliers, pd.Series(mask[order], series.index))
    assert f"{mask.sum()} of 500 samples replaced" in repr(choice)
    assert pickle.loads(pickle.dumps(choice)).outliers.equals(choice.outliers)


@pytest.mark.parametrize(
    ("factor", "options"),
    [
        (1e200, {}),
        (1e-200, {"weights": np.full(200, 1e150)}),
        (1 + 1j, {}),
        (1 + 1j, {"real": True}),
        (1, {"bounds": (-1, 1)}),
        (1, {"x0": 0.5}),
        (1, {"correlation": 0.2}),
        (1, {"rule": "gcv"}),
    ],
)
def test_with_the_other_options(factor, options):
    A = blur_matrix(200)
    noise = white(200) + (1j * white(200, 1) if np.iscomplex(factor) else 0)
    b, mask = spoil(A @ wave(200) + 0.02 * noise, 0.05, 1)
    A = A * (factor if np.iscomplex(factor) else 1)
    choice = choose(A, factor * b, penalty=1, robust=True, **options)
    assert np.array_equal(choice.outliers, mask)
    assert rms(choice.x / (1 if np.iscomplex(factor) else factor) - wave(200)) < 0.04


def test_each_column_of_a_batch_is_as_it_is_alone():
    B = wave(200)[:, None] + 0.05 * white((200, 4))
    B[:, 1], B[:, 2], B[:, 3] = spoil(B[:, 1], 0.1, 2)[0], np.nan, spoil(B[:, 3], 0.02, 1)[0]
    batch = smooth(B, robust=True)
    assert batch.outliers.sum(axis=0).tolist() == [0, 20, 0, 4]
    np.testing.assert_allclose(batch.x[:, 1], smooth(B[:, 1], robust=True).x, atol=1e-6)
    np.testing.assert_allclose(batch.at(batch.lam), batch.x, atol=1e-9)


def test_tiny_and_exact_data_have_none_and_the_option_is_checked():
    assert not choose([[1], [1]], [1, 5], robust=True).outliers.any()
    assert not smooth(np.arange(100.0), robust=True).outliers.any()
    assert not deconvolve(np.ones((20, 20)), PSF, robust=True).outliers.any()
    with pytest.raises(ValueError, match="robust must be"):
        smooth(wave(50), robust="yes")


def test_the_end_of_a_fast_curve_is_no_outlier():
    y = np.sin(np.arange(400) * np.pi / 6)[:, None] + 0.02 * white((400, 10))
    assert "outlier" not in kinds(smooth(y))
    assert not smooth(y, robust=True).outliers.any()
    y[-1] += 3
    assert smooth(y).outliers[-1].all()


@pytest.mark.parametrize("rate", [0.1, 0.3])
def test_sparse_counts_are_not_outliers(rate):
    counts = np.random.default_rng(0).poisson(rate, 400)
    choice = smooth(counts, robust=True)
    assert choice.x.mean() == pytest.approx(counts.mean(), rel=0.15)
    assert not kinds(choice) & {"exact", "filled"}


@pytest.mark.parametrize("curve", [np.sin, np.log1p, lambda t: np.abs(t - 3), lambda t: np.exp(-3 * t)])
def test_a_curve_without_noise_has_none(curve):
    choice = smooth(curve(np.linspace(0, 6, 400)))
    assert not choice.outliers.any()
    assert "outlier" not in kinds(choice)


def test_a_spike_that_a_given_noise_makes_the_fit_follow_is_doubted():
    assert "outlier" in kinds(smooth(wave(200) + 0.05 * white(200) + 9 * (np.arange(200) == 50), noise=0.05))


def test_real_data_with_a_complex_matrix():
    A = white((40, 2)) + 0j
    b = A.real @ [1, 2] + 0.01 * white(40, 1) + 50 * (np.arange(40) == 5)
    assert np.flatnonzero(choose(A, b, robust=True).outliers).tolist() == [5]


def _precise_samples(rng):
    weights = rng.lognormal(0, 2, 200)
    return wave(200) + 0.05 * rng.standard_normal(200) / np.sqrt(weights), {"weights": weights}


def _sparse_times(rng):
    t = np.sort(rng.lognormal(0, 1, 200))
    return np.sin(t) + 0.05 * rng.standard_normal(200), {"t": t}


AWKWARD = {
    "precise samples": _precise_samples,
    "sparse times": _sparse_times,
    "whole numbers": lambda rng: (np.round(10 * wave(200) + rng.standard_normal(200)), {}),
    "noise in proportion": lambda rng: (np.geomspace(1, 50, 200) * rng.normal(1, 0.05, 200), {}),
    "steep growth": lambda rng: (np.geomspace(1, 400, 200) + 0.05 * rng.standard_normal(200), {}),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_clean_series_seldom_lose_a_sample(name):
    cases = [AWKWARD[name](np.random.default_rng(seed)) for seed in range(100, 112)]
    assert sum(smooth(y, robust=True, **options).outliers.any() for y, options in cases) <= 1


@pytest.mark.parametrize("m", [300, 1000])
def test_runs_at_random_times_are_taken_out(m):
    for seed in range(4):
        t = np.sort(np.random.default_rng(seed).random(m))
        data = np.sin(14 * t) + 0.02 * white(m, seed)
        spoiled, mask = spoil(data, 0.1, 3, seed)
        np.testing.assert_array_equal(smooth(spoiled, t, robust=True).outliers, mask)


@pytest.mark.parametrize("m", [300, 1000])
@pytest.mark.parametrize("places", [[-4], [0, 9], [139, 141, 142, 144, 147, 148], [139, 140, 141, 144, 145, 146]])
def test_sound_samples_beside_and_between_outliers_are_kept(m, places):
    data = np.sin(np.arange(m) / 12) + 0.02 * white(m)
    spoiled = data.copy()
    spoiled[places] -= 1
    assert np.flatnonzero(smooth(spoiled, robust=True).outliers).tolist() == sorted(np.mod(places, m))


@pytest.mark.parametrize("count", [3, 14])
@pytest.mark.parametrize("is_complex", [False, True])
def test_leaving_samples_out_by_formula_is_refitting_without_them(count, is_complex):
    A, B = white((30, 8)), white((2, 30), 1)
    if is_complex:
        A, B = A + 1j * white((30, 8), 2), B + 1j * white((2, 30), 3)
    U, s, _ = np.linalg.svd(A, full_matrices=False)
    lambdas = np.array([[0.5], [3.0]])
    mask = np.array([np.arange(30) < count, np.arange(30) >= 31 - count])
    found = left_out.by_svd(U, s**2 / (s**2 + lambdas**2), B, mask)
    for b, out, lam, distances, variances in zip(B, mask, lambdas, *found, strict=True):
        covariance = np.linalg.inv(A[~out].conj().T @ A[~out] + lam**2 * np.eye(8))
        np.testing.assert_allclose(distances[out], b[out] - A[out] @ covariance @ A[~out].conj().T @ b[~out], atol=1e-7)
        np.testing.assert_allclose(variances[out], 1 + np.diag(A[out] @ covariance @ A[out].conj().T).real, atol=1e-7)


def test_leaving_samples_out_of_a_series_agrees_with_that_formula():
    weights = np.random.default_rng(0).uniform(1, 9, 60)
    data = white((1, 60))
    mask = np.isin(np.arange(60), [0, 1, 20, 21, 22, 24])[None]
    factors = Factorisation(np.diag(np.sqrt(weights)), np.diff(np.eye(60), 2, axis=0))
    by_svd = left_out.by_svd(factors.U, factors.filters([4.0]), data, mask)
    by_smoothing = left_out.by_smoothing(Sampling(np.arange(60.0), np.arange(60), weights, 2), 4.0, data, mask)
    for ours, theirs in zip(by_smoothing, by_svd, strict=True):
        np.testing.assert_allclose(ours[mask], theirs[mask], rtol=1e-5)


def test_leaving_pixels_out_by_iteration_is_fitting_with_gaps():
    _, clean, _ = picture()
    data = clean + 0.02 * white(clean.shape)
    offsets = 0.1 * white(data.shape, 1)
    mask = white(data.shape, 2) > 1.5
    fit = FourierFit(Domain.of(data, PSF, 1, periodic=False))
    with_gaps = FourierFit(Domain.of(np.where(mask, np.nan, data + offsets), PSF, 1, periodic=False), 0.3)
    distances = left_out.by_iteration(fit, complement_factors(fit.s, 0.3), offsets, mask)
    np.testing.assert_allclose(distances[mask], (data + offsets - with_gaps.fitted(0.3))[mask], atol=3e-3)


@pytest.mark.parametrize("run", [1, 3])
def test_spikes_that_a_fit_at_uneven_times_follows_are_doubted(run):
    for seed in range(6):
        t = np.cumsum(np.random.default_rng(seed).gamma(2, size=250))
        spoiled, _ = spoil(np.cos(t / 30) + 0.02 * white(250, seed), 0.008 * run, run, seed)
        assert "outlier" in kinds(smooth(spoiled, t))
