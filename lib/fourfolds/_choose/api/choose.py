"""The public call for a matrix."""

from typing import Any

from numpy.typing import ArrayLike

from ...rules import Rule
from ..inputs.layout import Caller
from ..inputs.models import Matrix
from ..inputs.options import read_options
from ..inputs.prepare import Request
from ..pipeline import run
from ..result import Choice


def choose(
    A: Any,
    b: ArrayLike,
    rule: str | Rule = "auto",
    *,
    noise: ArrayLike | None = None,
    penalty: Any = 0,
    weights: ArrayLike | None = None,
    folds: int | None = None,
    safety: float = 1.01,
    lambdas: ArrayLike | None = None,
    bounds: Any = None,
    x0: ArrayLike | None = None,
    nan_policy: str = "raise",
    correlation: Any = None,
    real: bool = False,
    seed: int = 0,
    max_steps: int = 1000,
    progress: bool = False,
    robust: bool = False,
) -> Choice:
    """Choose λ, and find the x that minimises Σ wᵢ|rᵢ|² + λ²‖L(x − x₀)‖², where r = Ax − b.

    The rules assume that the noise in the weighted samples is of one size, and independent unless ``correlation``
    says otherwise. The work is one dense SVD, with one more for each fold, so A may have at most 10,000,000 entries
    (5,000 × 2,000). The same limit applies to b, to x, to a penalty matrix and, if there is a penalty, to n².
    No argument is modified.

    A sparse matrix or a ``LinearOperator`` past that limit, with up to 10,000,000 rows and columns, is only multiplied
    by, at two or three times the cost of one LSQR solve for each column of b. That solver refuses ``bounds``,
    ``correlation``, ``band()`` and the rules that hold out samples.

    Parameters
    ----------
    A : array_like, sparse matrix or LinearOperator, shape (m, n)
        Real or complex, of any shape and rank. Where the data and the penalty leave x open, x − x₀ has the least norm.
        If A is not tall, and its columns and b have been centred, the mean counts as an unpenalised intercept.
    b : array_like, shape (m,) or (m, columns)
        The data. Each column gets its own λ. Columns with the same gaps share one factorisation.
    rule : str or callable
        A name from :mod:`fourfolds.rules`, such as ``auto``, ``gcv``, ``discrepancy`` or ``l_curve``, or any rule
        that the study takes. The library's rules behave alike as names and as objects. One of your own chooses on the
        grid, and is not refined between its points. ``leave_one_out`` takes at most 100,000 samples.
    noise : float or array_like of shape (columns,), optional
        The rms noise in a weighted sample. ``auto`` uses it if it is given. Without it the other rules that take
        it, such as ``discrepancy``, use the k-fold estimate.
    penalty : int or array_like of shape (p, n)
        L, or the order of the differences that make it: 0 penalises size, 1 slope, 2 curvature, and so on. L may have
        a null space.
    weights : array_like, shape (m,), optional
        A weight for each sample: one over its variance, or any multiple of that. Zero marks a gap, and so does a
        weight under 1e-9 of the median on a datum of ordinary size.
    folds : int, optional
        The number of folds, interleaved in row order, for ``k_fold`` and the k-fold estimate; min(4, m) by default.
    safety : float
        ``discrepancy`` aims at ‖r‖ = safety·√m·noise.
    lambdas : array_like, optional
        The only values of λ to consider, at most 10,000. By default a grid spans the singular values with a wide
        margin, and minima and roots are refined between its points.
    bounds : pair of float or array_like of shape (n,), optional
        ``(low, high)``, as in SciPy's ``lsq_linear``; ``(0, np.inf)`` keeps x from being negative. x is then the least
        of the same objective within them. ``auto`` allows for them in choosing λ; other rules choose as if there
        were none.
    x0 : float or array_like of shape (n,) or (n, columns), optional
        The solution to shrink towards, in place of 0.
    nan_policy : ``{"raise", "omit"}``
        With ``omit``, a NaN or masked entry of b is a gap. A column with no data gets NaN, and a warning.
    correlation : ``"ar1"``, float or array_like of shape (m, m), optional
        That of the noise in the weighted samples. A number ρ gives samples i and j the correlation ρ^|i − j|;
        ``"ar1"`` estimates ρ for each column, at the cost of about a dozen SVDs. Folds hold out whitened samples.
    real : bool
        Find a real x although A, b or L is complex.
    seed, max_steps, progress : int, int, bool
        For a sparse A or an operator past the dense limit: the seed of the random vectors that count the degrees of
        freedom, the most steps from any one vector (up to 5,000), and whether to show a progress bar.
    robust : bool
        Find the gross outliers, alone or in short runs, and put the fit's own values in their places, so that they
        pull neither λ nor x. `Choice.outliers` marks them. It takes up to seven more fits, and needs samples to
        spare: an outlier shows only where the other samples can predict it. A real peak that is only a few samples
        wide may be taken for outliers too, so look at what was marked.

    Returns
    -------
    Choice
        ``x``, ``lam`` and ``noise``, with ``fitted``, ``band()``, ``plot()`` and more.

    Raises
    ------
    ValueError
        If an argument is invalid or too large. The message names it, and the entry at fault.

    Warns
    -----
    ChoiceWarning
        Once for each kind of doubt, and if the rule has no use for a given ``noise``, ``folds`` or ``safety``.

    Examples
    --------
    Smooth a noisy curve, and learn the noise level on the way:

    >>> import numpy as np
    >>> from fourfolds import choose
    >>> curve = np.sin(np.linspace(0, 6, 200))
    >>> b = curve + 0.1 * np.random.default_rng(0).standard_normal(200)
    >>> choice = choose(np.eye(200), b, penalty=2)
    >>> round(choice.noise, 1)
    0.1
    >>> bool(np.linalg.norm(choice.x - curve) < np.linalg.norm(b - curve) / 3)
    True

    GCV has two minima here, and ``rightmost`` takes the one of larger λ:

    >>> from fourfolds import choose
    >>> A = [[1, 0], [0, 0.001], [0, 0]]
    >>> choice = choose(A, [1, 0.3, 0.1], "rightmost")
    >>> [f"{lam:.4g}" for lam in choice.minima], f"{choice.lam:.4g}"
    (['0.0003536', '0.2294'], '0.2294')
    """
    model = Matrix(A, b, penalty, real)
    options = read_options(model.columns, rule, noise, folds, safety, lambdas, seed, max_steps, progress, robust)
    return run(Request(_CALLER, model, b, weights, nan_policy, correlation, x0, bounds), options)


_CALLER = Caller.of(choose, data="b", model="A")
