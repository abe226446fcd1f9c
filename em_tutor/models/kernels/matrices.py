"""Arithmetic on stacks of small matrices."""

import numpy as np
from scipy.linalg.lapack import dgeev, dpotrf, dtrtri

from em_tutor.core.frozen import Array

TINY = np.finfo(float).tiny
FEW_ROWS = 3
LONG_ROWS = 250
UNTHREADED = 10_000


def outer(vectors: Array) -> Array:
    return vectors[..., :, None] * vectors[..., None, :]


def diagonal(matrices: Array) -> Array:
    return matrices.diagonal(0, -2, -1)


def fraction_of(part: Array, whole: Array | float) -> Array:
    """part / whole, and 0 where the whole is 0 (the part is then 0 as well)."""
    return part / np.maximum(whole, TINY)


def times(matrices: Array, columns: Array) -> Array:
    """matrices @ columns. For 1 × 1 matrices `*` is the same product, and far quicker."""
    return matrices * columns if matrices.shape[-1] == 1 else matrices @ columns


def row_products(a: Array, b: Array) -> Array:
    """a @ bᵀ. A few long rows go quicker as separate dot products than as one matrix product."""
    if b.shape[-2] <= FEW_ROWS and b.shape[-1] > UNTHREADED:
        return np.einsum("...in,...jn->...ij", a, b)  # BLAS would wake threads for too little work
    if b.shape[-2] <= FEW_ROWS and b.shape[-1] >= LONG_ROWS:
        return (a[..., :, None, None, :] @ b[..., None, :, :, None])[..., 0, 0]
    return a @ b.swapaxes(-1, -2)


def real_parts_of_eigenvalues(matrix: Array) -> list[float]:
    """Of a small matrix, for which NumPy's checks would take longer than the work."""
    return dgeev(matrix, 0, 0)[0].tolist()


def is_positive_definite(matrix: Array) -> bool:
    return not dpotrf(matrix)[1]


def inverse_roots(matrices: Array) -> Array:
    """The inverse of each Cholesky factor; NaN for a matrix that is not positive definite."""
    if matrices.shape[-1] == 1:
        return np.where(matrices > 0, matrices, np.nan) ** -0.5
    roots = matrices.copy()
    stack = roots.reshape(-1, *roots.shape[-2:]).swapaxes(1, 2)  # in LAPACK's order
    for i in range(len(stack)):
        root = stack[i]
        # Upper triangles, worked in place. Naming these flags would double the cost of a call.
        if dpotrf(root, 0, 1, 1)[1] or dtrtri(root, 0, 0, 1)[1]:
            root[:] = np.nan
    return roots
