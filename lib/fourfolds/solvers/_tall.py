"""A speed trick: the SVD of a tall matrix, without forming the Q of its QR factorisation.

If A = QR and R = WΣVᴴ, then U = QW. Q is a product of reflections I − τyyᴴ. With the vectors y as the columns of Y,
Q = I − YTYᴴ, where T⁻¹ is the strict upper triangle of YᴴY with 1/τ on its diagonal. So QW takes a few matrix products,
and only for the columns of W that stand clear of rounding.
"""

import numpy as np
from numpy.typing import NDArray

from ._linalg import rank, svd

# The trick pays from this many columns, and this many rows for each.
_COLUMNS = 64
_TALL = 3


def tall_svd(A: NDArray) -> tuple[NDArray, NDArray, NDArray] | None:
    """U, s and Vh, for the singular values that stand clear of rounding; or None."""
    m, n = A.shape
    if n < _COLUMNS or m < _TALL * n:
        return None
    packed, tau = np.linalg.qr(A, "raw")
    if not tau.all():  # A column that needed no reflection, such as one of zeros.
        return None
    Y = packed.T
    R = np.triu(Y[:n])
    W, s, Vh = svd(R)
    r = rank(s, A.shape)
    Y[:n] -= R
    np.fill_diagonal(Y, 1)
    Yh = Y.conj().T
    inverse_T = np.triu(Yh @ Y)
    np.fill_diagonal(inverse_T, 1 / tau)
    U = Y @ -np.linalg.solve(inverse_T, Yh[:, :n] @ W[:, :r])
    U[:n] += W[:, :r]
    return U, s[:r], Vh[:r]
