"""`deconvolve` on real pictures that are spoiled as instruments and software spoil them.

The scenes and flaws marked as held out played no part in setting the check of the answer. A psf that does not sum to 1
only scales x, which no data can show, so it is counted apart.
"""

import gzip
import io
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.resources import files
from itertools import product
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd
import pywt
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage import color, data, restoration, transform
from sklearn.datasets import load_sample_image

from fourfolds import ChoiceWarning, deconvolve
from fourfolds.kinds._recordings import _file, portrait, terrain

from .timing import report

SIDE = 128
MARGIN = 16
TOLERATED = 1.5  # The result's error over its input's.


def _stars(seed: int, count: int) -> NDArray:
    rng = np.random.default_rng(seed)
    sky = np.full((SIDE + 2 * MARGIN,) * 2, 0.05)
    sky[tuple(rng.integers(0, len(sky), (2, count)))] += 15 * rng.random(count) ** 3
    return sky


def _crop(picture: NDArray, top: int, left: int, step: int) -> NDArray:
    picture = color.rgb2gray(picture) if picture.ndim == 3 else picture / 255
    picture = ndimage.uniform_filter(picture, step)[::step, ::step]
    return picture[top : top + SIDE + 2 * MARGIN, left : left + SIDE + 2 * MARGIN]


def _photograph(name: str, top: int, left: int, step: int = 2) -> NDArray:
    return _crop(getattr(data, name)(), top, left, step)


def _demo(name: str) -> NDArray:
    with (files("mahotas") / "demos/data" / name).open("rb") as file:
        return np.asarray(Image.open(file).convert("L"))


def _head_scan() -> NDArray:
    with gzip.open(_file("s1045.ima.gz")) as file:
        return np.frombuffer(file.read(), ">u2").reshape(256, 256)


DESIGN_SCENES: dict[str, Callable[[], NDArray]] = {
    "camera": lambda: _photograph("camera", 20, 40),
    "astronaut": lambda: _photograph("astronaut", 0, 40),
    "brick": lambda: _photograph("brick", 40, 40),
    "coins": lambda: _photograph("coins", 80, 100, 1),
    "galaxies": lambda: _photograph("hubble_deep_field", 100, 100, 1),
    "stars": lambda: _stars(0, 60),
    "coffee": lambda: _photograph("coffee", 20, 60),
    "moon": lambda: _photograph("moon", 40, 40),
    "text": lambda: _photograph("text", 5, 150, 1),
    "tissue": lambda: _photograph("immunohistochemistry", 40, 40),
    "gravel": lambda: _photograph("gravel", 100, 100, 1),
    "other galaxies": lambda: _photograph("hubble_deep_field", 200, 250),
    "crowded stars": lambda: _stars(1, 400),
    "cat": lambda: _photograph("chelsea", 60, 120, 1),
    "rocket": lambda: _photograph("rocket", 40, 80),
    "grass": lambda: _photograph("grass", 40, 40),
    "page": lambda: _photograph("page", 10, 100, 1),
    "retina": lambda: _photograph("retina", 100, 40, 4),
    "few stars": lambda: _stars(2, 25),
    "temple": lambda: _crop(load_sample_image("china.jpg"), 40, 40, 2),
    "flower": lambda: _crop(load_sample_image("flower.jpg"), 30, 80, 2),
    "motorcycle": lambda: _crop(data.stereo_motorcycle()[0], 50, 100, 2),
    "portrait": lambda: _crop(portrait(), 40, 50, 2),
    "terrain": lambda: _crop(terrain() / 4, 80, 120, 1),
    "cell": lambda: _photograph("cell", 100, 110),
    "other stars": lambda: _stars(3, 150),
    "faces": lambda: np.block([list(row) for row in data.lfw_subset()[:49].reshape(7, 7, 25, 25)])[:160, :160],
    "clock": lambda: _photograph("clock", 70, 130, 1),
    "logo": lambda: _crop(data.logo()[..., :3], 0, 0, 3),
    "trees": lambda: _crop(load_sample_image("china.jpg"), 260, 460, 1),
    "shelves": lambda: _crop(data.stereo_motorcycle()[1], 0, 560, 1),
    "helmet": lambda: _photograph("astronaut", 340, 280, 1),
    "sparse stars": lambda: _stars(4, 40),
}
HELD_OUT_SCENES: dict[str, Callable[[], NDArray]] = {
    "aerial view": lambda: _crop(pywt.data.aero(), 40, 40, 2),
    "aerial detail": lambda: _crop(pywt.data.aero(), 20, 330, 1),
    "staircase": lambda: _crop(pywt.data.ascent(), 50, 50, 2),
    "staircase detail": lambda: _crop(pywt.data.ascent(), 20, 20, 1),
    "drawing": lambda: _crop(_demo("DepartmentStore.jpg"), 20, 60, 4),
    "drawing detail": lambda: _crop(_demo("DepartmentStore.jpg"), 500, 700, 1),
    "man": lambda: _crop(_demo("luispedro.jpg"), 40, 140, 1),
    "nuclei": lambda: _crop(_demo("nuclear.png"), 100, 200, 3),
    "head scan": lambda: _crop(_head_scan(), 48, 48, 1),
    "last stars": lambda: _stars(5, 100),
}
SCENES = {name: cache(scene) for name, scene in (DESIGN_SCENES | HELD_OUT_SCENES).items()}


def bell(width: float, side: int = 25) -> NDArray:
    line = np.exp(-0.5 * ((np.arange(side) - side // 2) / width) ** 2)
    return np.outer(line, line) / line.sum() ** 2


_DISC = np.hypot(*np.ogrid[-3:4, -3:4]) <= 2.6
PSFS = {"narrow": bell(1.0, 9), "wide": bell(2.2, 19), "disc": _DISC / _DISC.sum(), "streak": np.ones((1, 7)) / 7}


class Case(NamedTuple):
    data: NDArray
    truth: NDArray
    psf: NDArray


def _both(change: Callable[[NDArray], NDArray]) -> Callable[[Case], Case]:
    """A change of geometry, which the truth shares."""
    return lambda case: case._replace(data=change(case.data), truth=change(case.truth))


def _data(change: Callable[[NDArray], NDArray]) -> Callable[[Case], Case]:
    return lambda case: case._replace(data=change(case.data))


def _psf(change: Callable[[NDArray], NDArray]) -> Callable[[Case], Case]:
    return lambda case: case._replace(psf=change(case.psf))


def _zoomed(psf: NDArray, factor: float) -> NDArray:
    padded = np.pad(psf, [(side if side > 1 else 0,) * 2 for side in psf.shape])
    centre = np.array(padded.shape) // 2
    wider = ndimage.affine_transform(padded, np.eye(2) / factor, centre - centre / factor, order=1)
    return wider / wider.sum()


def _enlarged(case: Case) -> Case:
    grown = (ndimage.zoom(each, 1.5, order=3, mode="reflect", grid_mode=True) for each in case[:2])
    return Case(*grown, _zoomed(case.psf, 1.5))  # type: ignore[call-arg]


def _compressed(picture: NDArray, form: str = "JPEG") -> NDArray:
    low, span = picture.min(), np.ptp(picture)
    file = io.BytesIO()
    Image.fromarray(np.uint8(np.round(255 * (picture - low) / span))).save(file, form, quality=75)
    return low + span * np.asarray(Image.open(file).convert("L")) / 255


def _interpolated_columns(picture: NDArray) -> NDArray:
    picture = picture.copy()
    picture[:, 1:-1:2] = (picture[:, :-2:2] + picture[:, 2::2]) / 2
    return picture


_ROW, _COLUMN = np.ogrid[:SIDE, :SIDE]
_CHANCE = np.random.default_rng(0).random((SIDE, SIDE))
_CROSS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]]) / 4
_JITTERED = np.broadcast_arrays(_ROW, _COLUMN + _CHANCE[:, :1] - 0.5)

DESIGN_FLAWS: dict[str, Callable[[Case], Case]] = {
    "registered": _both(lambda a: ndimage.shift(a, 0.5, order=1, mode="reflect")),
    "enlarged": _enlarged,
    "compressed": _data(_compressed),
    "zero border": _both(lambda a: np.pad(a[6:-6, 6:-6], 6)),
    "zero corner": _both(lambda a: a * (_ROW + _COLUMN >= 60)),
    "saturated": _data(lambda a: np.minimum(a, np.quantile(a, 0.97))),
    "hot pixels": _data(lambda a: a + np.ptp(a) * (_CHANCE < 0.005)),
    "rounded": _data(lambda a: np.round(a * 16) / 16),
    "median filtered": _data(lambda a: ndimage.median_filter(a, 3)),
    "rotated": _both(lambda a: ndimage.rotate(a, 3, reshape=False, order=1, mode="reflect")),
    "interpolated columns": _data(_interpolated_columns),
    "row offsets": _data(lambda a: a + 0.1 * a.std() * (_CHANCE[:, :1] - 0.5) * 3),
    "dead column": _data(lambda a: a * (_COLUMN != 50)),
    "mosaic seam": _data(lambda a: a + 0.3 * a.std() * (_COLUMN > 70)),
    "sharpened": _data(lambda a: 2 * a - ndimage.gaussian_filter(a, 1.5)),
    "doubled pixels": _data(lambda a: np.kron(a[::2, ::2], np.ones((2, 2)))),
    "dead pixels": _data(lambda a: a * (_CHANCE > 0.01)),
    "uneven gain": _data(lambda a: a * (1 + 0.03 * (_COLUMN % 2) + 0.03 * (_ROW % 2))),
    "interference": _data(lambda a: a + 0.05 * a.std() * np.sin(1.1 * _ROW + 0.4 * _COLUMN)),
    "black level cut": _data(lambda a: np.maximum(a, np.quantile(a, 0.15))),
    "stamped label": _data(lambda a: np.where((abs(_ROW - 110) < 3) & (_COLUMN % 6 < 3) & (_COLUMN < 40), a.max(), a)),
    "interlaced": _data(lambda a: np.where(_ROW % 2, ndimage.shift(a, (0, 1), order=0, mode="nearest"), a)),
    "ghost": _data(lambda a: 0.85 * a + 0.15 * ndimage.shift(a, (2, 6), order=0, mode="nearest")),
    "denoised": _data(lambda a: restoration.denoise_tv_chambolle(a, 0.02)),
    "gamma curve": _both(lambda a: np.maximum(a, 0) ** 0.6),
    "column gains": _data(lambda a: a * (1 + 0.06 * (_CHANCE[:1] - 0.5))),
    "cosmic rays": _data(lambda a: a + 0.5 * np.ptp(a) * ndimage.binary_dilation(_CHANCE < 0.0005, np.eye(5))),
    "hum": _data(lambda a: a + 0.1 * a.std() * np.sin(0.8 * (_ROW * SIDE + _COLUMN))),
    "repeated rows": _data(lambda a: a[np.arange(SIDE) - (_CHANCE[:, 1] < 0.05)]),
    "dithered": _data(lambda a: np.floor(32 * a + (2 * (_ROW % 2) + 3 * (_COLUMN % 2)) % 4 / 4 + 1 / 8) / 32),
    "quadrant offsets": _data(lambda a: a + 0.15 * a.std() * ((_ROW > 63) * 1.0 - (_COLUMN > 63))),
    "flat-field error": _data(lambda a: a * (1 + 0.2 * ndimage.gaussian_filter(_CHANCE - 0.5, 1))),
    "scratch": _data(lambda a: a * (1 - 0.4 * (abs(2 * _ROW - _COLUMN - 40) < 2))),
    "lens corrected": _both(lambda a: transform.swirl(a, strength=0.1, radius=200, order=3, clip=False)),
    "wrapped counts": _data(lambda a: np.where(a > np.quantile(a, 0.995), a.min(), a)),
    "smeared readout": _data(lambda a: 0.8 * a + 0.2 * np.roll(a, 1, axis=1)),
}
HELD_OUT_FLAWS: dict[str, Callable[[Case], Case]] = {
    "demosaicked": _data(lambda a: np.where((_ROW + _COLUMN) % 2, ndimage.convolve(a, _CROSS, mode="mirror"), a)),
    "wavelet denoised": _data(restoration.denoise_wavelet),
    "WebP": _data(partial(_compressed, form="WEBP")),
    "stuck bit": _data(lambda a: (np.round(256 * a).astype(int) | 4) / 256),
    "row jitter": _data(lambda a: ndimage.map_coordinates(a, _JITTERED, order=1, mode="nearest")),
    "dust shadows": _data(lambda a: a * (1 - 5 * ndimage.gaussian_filter(1.0 * (_CHANCE < 0.001), 2))),
    "column smear": _data(lambda a: a + 0.1 * (a.mean(axis=0) - a.mean())),
}
WRONG_PSFS: dict[str, Callable[[Case], Case]] = {
    "psf 1.5 times too wide": _psf(lambda psf: _zoomed(psf, 1.5)),
    "psf 2.35 times too wide": _psf(lambda psf: _zoomed(psf, 2.355)),
    "psf off centre": _psf(lambda psf: np.pad(psf, ((0, 0), (0, 12)))),
    "psf not normalised": _psf(lambda psf: psf / psf.max()),
}
FLAWS = {"none": lambda case: case} | DESIGN_FLAWS | HELD_OUT_FLAWS | WRONG_PSFS


def make(scene: str, psf: str, flaw: str, repeat: int = 0) -> Case:
    """A crop of the blurred scene, with white noise of 0.2 to 2% of full scale, and then the flaw."""
    rng = np.random.default_rng([crc32(f"{scene} {psf} {flaw}".encode()), repeat])
    whole = SCENES[scene]()
    inside = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    noise = 10 ** rng.uniform(-2.7, -1.7) * rng.standard_normal((SIDE, SIDE))
    return FLAWS[flaw](Case(ndimage.convolve(whole, PSFS[psf])[inside] + noise, whole[inside], PSFS[psf]))


def results(scenes: list[str], flaws: list[str]) -> Iterator[dict[str, Any]]:
    for scene, psf, flaw in product(scenes, PSFS, flaws):
        for repeat in range(3 if flaw == "none" else 1):
            case = make(scene, psf, flaw, repeat)
            choice = deconvolve(case.data, case.psf)
            ratio = np.linalg.norm(choice.x - case.truth) / np.linalg.norm(case.data - case.truth)
            doubts = " ".join(doubt.kind for doubt in choice.doubts)
            yield {"scene": scene, "psf": psf, "flaw": flaw, "ratio": ratio, "doubts": doubts}


def summary(table: pd.DataFrame, by: Any) -> Iterator[dict[str, Any]]:
    for name, rows in table.groupby(by, sort=False):
        beyond = rows[rows.ratio > TOLERATED]
        yield {
            "Cases": name,
            "Count": len(rows),
            "Error over the input's: median (worst)": f"{rows.ratio.median():.2f} ({rows.ratio.max():.2f})",
            "Doubted": f"{np.mean(rows.doubts != ''):.0%}",
            f"Beyond {TOLERATED}": len(beyond),
            "Of those, silent": np.sum(beyond.doubts == ""),
        }


def thin_stacks() -> Iterator[dict[str, Any]]:
    """Stacks of fewer slices than the psf is deep."""
    line = np.exp(-0.5 * (np.arange(-5, 6) / 2) ** 2)
    psf = line[:, None, None] * bell(1.2, 9) / line.sum()
    for seed, slices, level in product(range(3), (2, 3, 5, 8), (0.003, 0.03)):
        rng = np.random.default_rng(seed)
        volume = 0.2 + 0.6 * (ndimage.gaussian_filter(rng.standard_normal((30, 48, 48)), (1.5, 4, 4)) > 0)
        part = np.s_[10 : 10 + slices]
        seen = ndimage.convolve(volume, psf)[part] + level * rng.standard_normal((slices, 48, 48))
        choice = deconvolve(seen, psf)
        ratio = np.linalg.norm(choice.x - volume[part]) / np.linalg.norm(seen - volume[part])
        yield {"flaw": "thin stack", "ratio": ratio, "doubts": " ".join(doubt.kind for doubt in choice.doubts)}


def _sort_of(row: pd.Series) -> str:
    if row.flaw in ("psf not normalised", "thin stack"):
        return row.flaw
    sort = "clean" if row.flaw == "none" else "wrong psf" if row.flaw in WRONG_PSFS else "spoiled"
    return f"{sort}, held out" if row.scene in HELD_OUT_SCENES or row.flaw in HELD_OUT_FLAWS else f"{sort}, design"


def main(quick: bool) -> None:
    with warnings.catch_warnings(action="ignore", category=ChoiceWarning):
        table = pd.DataFrame([*results(list(SCENES)[:: 4 if quick else 1], list(FLAWS)), *thin_stacks()])
    report(summary(table, "flaw"))
    table["sort"] = table.apply(_sort_of, axis=1)
    report(summary(table.sort_values("sort"), "sort"))
