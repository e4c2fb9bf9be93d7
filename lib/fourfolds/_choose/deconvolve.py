"""The public call for a blurred signal, picture or volume."""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from .. import _checks
from ..rules import Rule
from ..solvers._convolution import BOUNDARIES, Convolution, centred, roughness
from ..solvers._fourier import BoundaryFit, CropFit
from . import arrays, dense, edges, inputs
from .blur_doubts import CHECKS
from .choice import Choice
from .iterative import IterativePart
from .job import Job, Layout
from .options import Options, read_options
from .pipeline import decide
from .units import Units, normalise, rescale

MAX_SAMPLES = 100_000_000  # Of the data with a margin as wide as the psf.
SMALL = 1024  # Samples for which the dense solver is quick.
_ADVICE = "The iteration is slow when the data hold little or no noise: give noise or lambdas, or try crop=True."


def _admit(data: tuple[int, ...], psf: tuple[int, ...]) -> None:
    if not 1 <= len(data) <= 3 or 0 in data or prod(data) < 2:
        raise ValueError(f"data must have one to three dimensions and at least two samples, not shape {data}")
    if len(psf) != len(data) or 0 in psf:
        colours = ". Deconvolve the channels of a colour picture one at a time" * (len(data) == 3 and len(psf) == 2)
        raise ValueError(f"psf must have {len(data)} non-empty dimensions, as data has, not shape {psf}{colours}")
    if prod(n + k - 1 for n, k in zip(data, psf, strict=True)) > MAX_SAMPLES:
        raise ValueError(
            f"data is too large: shape {data}, widened by a psf of shape {psf}, is over the limit of {MAX_SAMPLES:,} "
            "samples. Deconvolve overlapping tiles, with crop=True"
        )


def _real(name: str, value: Any) -> NDArray:
    values = arrays.finite(name, value, advice=". For gaps, give choose a LinearOperator" * (name == "data"))
    if np.iscomplexobj(values):
        raise ValueError(f"{name} must be real. For a complex convolution, give choose a LinearOperator")
    return values


def _dense_job(A: Convolution, data: NDArray, order: int, options: Options) -> Job:
    n = data.size
    units = np.eye(n).reshape(n, *data.shape)
    L: Any = 0
    if order:  # Any L with the right LᵀL will do.
        periodic, axes = A.mode == "wrap", range(1, units.ndim)
        forward, back = (fft.rfftn, fft.irfftn) if periodic else (fft.dctn, fft.idctn)
        root = np.sqrt(roughness(data.shape, order, periodic))
        L = back(root * forward(units, axes=axes), s=data.shape, axes=axes).reshape(n, n)
    matrix = A(units).reshape(n, n).T
    dense.admit((n, n), L, options)
    return dense.job(matrix, inputs.read(matrix, data.ravel(), None, None, None, "raise", False), L, None, options)


def deconvolve(
    data: ArrayLike,
    psf: ArrayLike,
    *,
    boundary: str = "reflect",
    crop: bool | None = None,
    rule: str | Rule = "auto",
    noise: float | None = None,
    penalty: int = 1,
    safety: float = 1.01,
    lambdas: ArrayLike | None = None,
) -> Choice:
    """Choose λ, and find the x that minimises ‖psf ∗ x − data‖² + λ²‖Lx‖².

    ``psf ∗ x`` is ``scipy.ndimage.convolve(x, psf, mode=boundary)``, unless the data are a crop: see ``crop``. The
    data, widened by the psf, may have at most 100,000,000 samples. The work is a few FFTs with ``"wrap"``, or with
    ``"reflect"`` and a psf that is symmetric along each axis. A crop takes some tens, and other cases hundreds; for
    these the psf may span at most 20,000 samples along an axis. No argument is modified.

    Parameters
    ----------
    data : array_like
        Real, in one to three dimensions, with independent noise of one size.
    psf : array_like
        The point spread function, with as many dimensions. Its centre is at index ``side // 2`` along each axis. It is
        used as given: for x to have the brightness of the data, it must sum to 1.
    boundary : ``{"reflect", "mirror", "nearest", "constant", "wrap"}``
        How x goes on past its edges, as in ndimage; the constant is 0.
    crop : bool, optional
        True if the data are part of a larger blurred scene, as a photograph is. What lies beyond the edges is then
        estimated along with x, and ``boundary`` plays no part. False holds x to ``boundary``. By default ``"reflect"``
        gives way to a crop if that fits the edges clearly better, and any other boundary holds. The result's summary
        says which was used.
    rule, noise, safety, lambdas
        As in `choose`. A rule that holds out samples needs a boundary that holds, and at most 1,024 samples.
    penalty : {0, 1, 2}
        L: 0 penalises the size of x, 1 its gradient and 2 its Laplacian. The differences wrap round with ``"wrap"``,
        and otherwise reflect, so that only a constant is free.

    Returns
    -------
    Choice
        Its ``x``, ``fitted``, ``residual``, ``at()`` and ``band()`` have the shape of ``data``.

    Raises
    ------
    ValueError
        If an argument is invalid or too large.

    Warns
    -----
    ChoiceWarning
        As `choose` does, and if an iteration has not converged.

    Examples
    --------
    A smeared picture, cut from a larger one:

    >>> import numpy as np
    >>> from scipy import ndimage
    >>> from fourfolds import deconvolve
    >>> rng = np.random.default_rng(0)
    >>> scene = 1.0 * (ndimage.gaussian_filter(rng.standard_normal((120, 120)), 4) > 0)
    >>> psf, part = np.eye(9) / 9, np.s_[20:100, 20:100]
    >>> data = ndimage.convolve(scene, psf)[part] + 0.02 * rng.standard_normal((80, 80))
    >>> choice = deconvolve(data, psf)
    >>> round(choice.noise, 2)
    0.02
    >>> bool(np.linalg.norm(choice.x - scene[part]) < np.linalg.norm(data - scene[part]) / 1.5)
    True
    """
    _admit(arrays.shape_of(data), arrays.shape_of(psf))
    _checks.one_of("boundary", boundary, BOUNDARIES)
    if not (crop is None or isinstance(crop, bool | np.bool_)):
        raise ValueError(f"crop must be True, False or None, not {crop!r}")
    if isinstance(penalty, bool) or not isinstance(penalty, int | np.integer) or penalty not in (0, 1, 2):
        raise ValueError(f"penalty must be 0, 1 or 2, not {penalty!r:.60}. For a matrix, give choose a LinearOperator")
    options, small = read_options(1, rule, noise, lambdas, safety), prod(arrays.shape_of(data)) <= SMALL
    if not small:
        options.refuse_folds(f"deconvolve, on more than {SMALL:,} samples,")
    data, psf = _real("data", data), _real("psf", psf)
    if not psf.any():
        raise ValueError("psf must not be all zeros")

    A, layout = Convolution(centred(psf), data.shape, boundary), Layout(data.shape)
    (b, b_unit), (kernel, a_unit) = normalise(data), normalise(A.psf)
    fit = edges.fit_for(b, kernel, penalty, boundary, None if crop is None else bool(crop))
    cropped = type(fit) is CropFit
    if cropped:
        options.refuse_folds("deconvolve, on data that it takes for a crop,")

    def predict(x: NDArray) -> NDArray:
        if type(fit) is CropFit:
            return rescale(fit.fitted(fit.solves[0][0]), b_unit)
        return A(x.reshape(data.shape)).reshape(1, -1)

    if small and (options.holds_out or isinstance(fit, BoundaryFit)):
        job = _dense_job(A, data, penalty, options)
    else:
        units = Units(a_unit, b_unit[None], b_unit[None] - a_unit)
        part = IterativePart(np.arange(1), fit, units, CHECKS, _ADVICE)
        job = Job([part], data.reshape(1, -1), predict, layout, layout)
    notes = {"edges": "a crop of a larger scene" if cropped else boundary}
    return decide(replace(job, samples=layout, unknowns=layout, notes=notes), options)
