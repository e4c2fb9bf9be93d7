"""Data as instruments deliver them: each flaw is named, and a deblurred picture is never much worse than its input."""

import numpy as np
import pytest
from choose.helpers import kinds, rms, white
from scipy import ndimage

from fourfolds import choose, deconvolve, smooth
from fourfolds._choose.plausible import _smoothness

pytestmark = pytest.mark.filterwarnings("ignore::fourfolds.ChoiceWarning")


def bell(*widths):
    offsets = np.ix_(*(np.arange(-round(4 * width), round(4 * width) + 1) / width for width in widths))
    psf = np.exp(-sum(each**2 for each in offsets) / 2)
    return psf / psf.sum()


def wave(m):
    return np.cos(np.linspace(0, 10, m))


SERIES = {
    "clipped": lambda m: np.minimum(wave(m) + 0.05 * white(m), 0.8),
    "filled": lambda m: (wave(m) + 0.05 * white(m)) * (np.arange(m) < 0.9 * m),
    "held": lambda m: np.repeat((wave(m) + 0.05 * white(m))[::3], 3),
    "rounded": lambda m: np.round(4 * wave(m) + 0.05 * white(m)),
    "correlated_noise, averaged": lambda m: wave(m) + 0.2 * ndimage.uniform_filter1d(white(m), 3),
    "correlated_noise, interpolated": lambda m: wave(m) + 0.1 * np.interp(np.arange(m) / 3, np.arange(m), white(m)),
    "correlated_noise, held": lambda m: wave(m) + 0.1 * np.repeat(white(m // 4), 4),
}


@pytest.mark.parametrize("m", [396, 3000, 30_000])
@pytest.mark.parametrize("flaw", SERIES)
def test_a_series_flaw_is_named_at_any_length(flaw, m):
    causes = {name.partition(",")[0] for name in SERIES}
    assert kinds(smooth(SERIES[flaw](m))) & causes == {flaw.partition(",")[0]}


def test_held_noise_does_not_break_the_quadrature():
    """Its Gram matrix is so nearly singular that the first shift was lost to rounding."""
    for seed in range(3):
        y = np.sin(np.linspace(0, 12, 30_000)) + 0.1 * np.repeat(white(30_000, seed)[::4], 4)
        assert np.isfinite(smooth(y).x).all()


@pytest.mark.parametrize("m", [300, 3000])
def test_whole_numbers_counts_and_seasons_are_no_flaw(m):
    counts = np.random.default_rng(0).poisson(1.2 + wave(m))
    season = np.sin(2 * np.pi * np.arange(m) / 12)
    assert not kinds(smooth(np.round(20 * wave(m) + white(m))))
    assert not kinds(smooth(counts)) & {"clipped", "filled", "held", "rounded"}
    assert "correlated_noise" not in kinds(smooth(wave(m) + season + 0.1 * white(m)))


@pytest.mark.parametrize("m", [300, 3000])
@pytest.mark.parametrize("weight", [1e-4, 1e-8])
def test_weights_are_doubted_only_if_the_data_contradict_them(m, weight):
    weights = np.where(np.arange(m) % 10, 1, weight)
    assert "contradicted_weights" in kinds(smooth(wave(m) + 0.1 * white(m), weights=weights))
    assert not kinds(smooth(wave(m) + 0.1 * white(m) / np.sqrt(weights), weights=weights))


SCENE = 0.2 + 0.6 * (ndimage.gaussian_filter(white((112, 112), 4), 4) > 0)
PSF = bell(1.5, 1.5)
TRUTH = SCENE[8:-8, 8:-8]
DATA = ndimage.convolve(SCENE, PSF)[8:-8, 8:-8] + 0.01 * white(TRUTH.shape)


@pytest.mark.parametrize(("factor", "doubted"), [(0.1, True), (0.8, False), (1.3, False), (30, True)])
def test_a_given_noise_is_doubted_only_if_the_data_contradict_it(factor, doubted):
    series = smooth(wave(2000) + 0.01 * white(2000), noise=0.01 * factor)
    for choice in series, deconvolve(DATA, PSF, noise=0.01 * factor):
        assert ("contradicted_noise" in kinds(choice)) == doubted


def registered(picture):
    return ndimage.shift(picture, 0.5, order=1, mode="reflect")


def without_corner(picture):
    return picture * (np.add.outer(np.arange(96), np.arange(96)) > 40)


PICTURES = {
    "registered": (registered(DATA), PSF, registered(TRUTH), "correlated_noise implausible"),
    "zero corner": (without_corner(DATA), PSF, without_corner(TRUTH), "filled"),
    "saturated": (np.minimum(DATA, 0.75), PSF, TRUTH, "clipped"),
    "rounded": (np.round(8 * DATA) / 8, PSF, TRUTH, "rounded"),
    "psf too wide": (DATA, bell(2.3, 2.3), TRUTH, "implausible"),
}


@pytest.mark.parametrize("flaw", PICTURES)
def test_a_spoiled_picture_is_doubted_and_not_much_worse_than_it_was(flaw):
    data, psf, truth, expected = PICTURES[flaw]
    choice = deconvolve(data, psf)
    assert rms(choice.x - truth) < 1.5 * rms(data - truth)
    assert kinds(choice) & set(expected.split())
    np.testing.assert_allclose(choice.at(choice.lam), choice.x, atol=1e-3)


@pytest.mark.parametrize("scale", [1, 1e120])
def test_auto_backs_off_and_another_rule_only_says_so(scale):
    data, psf, truth, _ = PICTURES["zero corner"]
    data = np.where(white(data.shape, 1) > 2.5, np.nan, data)
    auto, gcv = (deconvolve(data, scale * psf, rule=rule, nan_policy="omit") for rule in ("auto", "gcv"))
    assert any("safer λ" in text for text in auto.warnings)
    assert any("may be worse than the data" in text for text in gcv.warnings)
    assert rms(scale * auto.x - truth) < 1.5 * rms(PICTURES["zero corner"][0] - truth) < rms(scale * gcv.x - truth)


def test_clean_pictures_stars_and_gratings_are_plausible():
    rng = np.random.default_rng(0)
    stars = 0.05 + 20 * rng.random(SCENE.shape) * (rng.random(SCENE.shape) < 0.004)
    grating = np.add.outer(np.sin(np.arange(112)), np.zeros(112))
    for scene in SCENE, stars, grating:
        data = ndimage.convolve(scene, PSF) + 0.005 * white(scene.shape)
        assert "implausible" not in kinds(deconvolve(data, PSF))


def test_faint_interference_is_doubted():
    interference = 0.01 * np.sin(np.add.outer(1.1 * np.arange(96), 0.4 * np.arange(96)))
    smooth_scene = ndimage.gaussian_filter(SCENE, 3)
    data = (ndimage.convolve(smooth_scene, PSF) + 0.001 * white(SCENE.shape))[8:-8, 8:-8]
    assert not kinds(deconvolve(data, PSF))
    assert "implausible" in kinds(deconvolve(data + interference, PSF))


@pytest.mark.parametrize("slices", [3, 8])
def test_a_sound_thin_stack_is_plausible(slices):
    volume = 0.2 + 0.6 * (ndimage.gaussian_filter(white((30, 48, 48)), (1.5, 4, 4)) > 0)
    psf = bell(2, 1.2, 1.2)
    data = ndimage.convolve(volume, psf)[10 : 10 + slices] + 0.003 * white((slices, 48, 48), 1)
    assert "implausible" not in kinds(deconvolve(data, psf))


def test_smoothness_is_the_hurst_exponent():
    noise = white((3000, 40))
    ramp = np.ones(noise.shape).cumsum(axis=0)
    found = [_smoothness(values, np.array([1.0, 0])) for values in (noise, noise.cumsum(axis=0), ramp)]
    np.testing.assert_allclose(found, [0, 0.5, 1], atol=0.02)


def test_a_texture_that_rings_is_doubted_but_keeps_its_lambda():
    chirp = np.sin(np.hypot(*np.ogrid[:96, :96]) ** 2 / 200)
    data = ndimage.convolve(chirp, PSF) + 0.002 * white(chirp.shape)
    choice = deconvolve(data, PSF)
    assert any("Unless the scene has that fine a texture" in text for text in choice.warnings)
    assert rms(choice.x - chirp) < 0.1 * rms(data - chirp)


def test_sound_signals_that_swing_both_ways_or_spike_are_plausible():
    t = np.arange(600)
    spikes = np.random.default_rng(0).random(600) ** 40
    for signal in np.sin(t**2 / 1800), 3 * np.sin(t / 120) + 0.3 * np.sin(t / 2), spikes:
        for psf in bell(1.5), np.ones(9) / 9:
            assert "implausible" not in kinds(deconvolve(ndimage.convolve(signal, psf) + 0.002 * white(600), psf))


def test_a_psf_off_centre_is_named_and_a_ring_is_not():
    radius = np.hypot(*np.ogrid[-4:5, -4:5])
    ring = np.exp(-((radius - 3) ** 2))
    assert "off_centre" in kinds(deconvolve(DATA, np.pad(PSF, ((0, 0), (0, 10)))))
    assert "off_centre" in kinds(deconvolve(DATA, np.fft.ifftshift(np.pad(PSF, 10))))
    assert "off_centre" not in kinds(deconvolve(ndimage.convolve(SCENE, ring) + white(SCENE.shape), ring))
    assert "psf's sum     3\n" in f"{deconvolve(DATA, 3 * PSF)}\n"


@pytest.mark.parametrize("slices", [2, 5])
def test_a_thin_stack_comes_out_better_than_it_went_in(slices):
    volume = 1.0 * (ndimage.gaussian_filter(white((24, 32, 32)), (1.5, 3, 3)) > 0)
    psf, part = bell(2, 1, 1), np.s_[9 : 9 + slices]
    data = ndimage.convolve(volume, psf)[part] + 0.01 * white((slices, 32, 32), 1)
    assert rms(deconvolve(data, psf).x - volume[part]) < rms(data - volume[part])


def test_a_plane_is_not_bent_at_its_edges():
    plane = np.add.outer(np.arange(50.0), 2 * np.arange(50.0))
    assert np.abs(deconvolve(plane, PSF).x - plane).max() < 0.02 * np.ptp(plane)


def test_a_psf_that_sums_to_zero_meets_the_given_noise():
    psf = np.pad(bell(1, 1), 4) - bell(2, 2)
    data = ndimage.convolve(SCENE, psf)[8:-8, 8:-8] + 0.002 * white(TRUTH.shape)
    assert rms(deconvolve(data, psf, rule="discrepancy", noise=0.002).residual) == pytest.approx(0.002, rel=0.1)


def test_a_fit_that_reproduces_the_data_says_so_even_at_a_minimum():
    y = np.cumsum(np.cumsum(white(43)))
    for choice in smooth(y), choose(np.eye(43), y, penalty=2):
        assert (choice.dof > 42.99) == ("no_noise" in kinds(choice))
