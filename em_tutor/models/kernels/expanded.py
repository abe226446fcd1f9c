"""Distances and moments from (x − μ)² = x² − 2xμ + μ², which turns them into matrix products.

Nothing of size K × d × n is then made. But the subtraction loses digits if μ is many σ from 0. So x
is centred first, and a component that is still far out is worked the long way.
"""

import numpy as np

from em_tutor.core.frozen import Array
from em_tutor.core.memoising import memoised
from em_tutor.data.rows import Rows
from em_tutor.models.kernels.matrices import diagonal, fraction_of, outer, row_products, times
from em_tutor.models.kernels.moments import (
    Moments,
    squared_mahalanobis,
    weighted_mean,
    weighted_scatter,
)

FAR = 1000  # of μ² / σ², and so the most by which rounding error can grow
FAR_IN_A_STACK = 1e7
FEW_CELLS = 2000
BAND = 16
MOST_PAIRED = 64  # columns, of which each pair's products are kept for every row


@memoised
def _powers(rows: Rows, spherical: bool) -> Array:
    """The centred x, with x² under it (2d × n); or with only the mean of x² over the columns."""
    d = rows.width
    powers = np.empty((d + 1 if spherical else 2 * d, len(rows)))
    x = np.subtract(rows.x, rows.centre[:, None], out=powers[:d])
    if spherical:
        powers[d] = np.einsum("dn,dn->n", x, x) / d
    else:
        np.square(x, out=powers[d:])
    return powers


@memoised
def _centred(rows: Rows) -> Array:
    """Under a row of ones, by which a product can add a constant: (1 + d) × n."""
    centred = np.ones((1 + rows.width, len(rows)))
    np.subtract(rows.x, rows.centre[:, None], out=centred[1:])
    return centred


def full_distances(rows: Rows, means: Array, whitener: Array, far: float = FAR) -> Array:
    """(x − μ)ᵀ Σ⁻¹ (x − μ). A band of the triangular whitener needs only some rows of x."""
    offsets = whitener @ (means - rows.centre)[..., None]
    affine, found = np.concatenate([-offsets, whitener], axis=-1), np.zeros(1)
    for top in range(0, rows.width, BAND):
        band = affine[..., top : top + BAND, : 1 + top + BAND]
        scores = band.reshape(-1, band.shape[-1]) @ _centred(rows)[: band.shape[-1]]
        scores = scores.reshape(*band.shape[:-1], -1)
        found = found + np.einsum("...dn,...dn->...n", scores, scores)
    return _mended(found, offsets[..., 0] ** 2 > far, rows, means, whitener)


def diagonal_distances(rows: Rows, means: Array, whitener: Array, spherical: bool) -> Array:
    """Σ over the columns of (x − μ)² / σ²: … × K × n."""
    precisions, offsets = diagonal(whitener) ** 2, means - rows.centre
    slopes = offsets * precisions
    precisions = precisions.sum(axis=-1, keepdims=True) if spherical else precisions
    found = np.concatenate([-2 * slopes, precisions], axis=-1) @ _powers(rows, spherical)
    found += (squares := offsets * slopes).sum(axis=-1, keepdims=True)
    return _mended(found, squares > FAR, rows, means, whitener)


def tied_distances(rows: Rows, means: Array, whitener: Array) -> Array:
    """The same for one covariance, which whitens x once for all the components."""
    shared = whitener[..., 0, :, :]
    scores = times(shared, _centred(rows)[1:])
    offsets = (means - rows.centre) @ shared.swapaxes(-1, -2)
    found = times(-2 * offsets, scores)
    found += np.einsum("...dn,...dn->...n", scores, scores)[..., None, :]
    found += (squares := offsets**2).sum(axis=-1, keepdims=True)
    return _mended(found, squares > FAR, rows, means, whitener)


def _mended(found: Array, far: Array, rows: Rows, means: Array, whitener: Array) -> Array:
    for k in _far(far):
        found[k] = squared_mahalanobis(rows.x, means[k], whitener[k])
    return found


def _far(columns: Array) -> list[tuple[int, ...]]:
    """The components that are, in any of their columns (… × K × d)."""
    return list(map(tuple, np.argwhere(columns.any(axis=-1)))) if columns.any() else []


def diagonal_moments(rows: Rows, weights: Array, totals: Array, spherical: bool) -> Moments:
    """With only the diagonal of each scatter, or only its trace, spread evenly along it."""
    averages = weighted_mean(_powers(rows, spherical), weights, totals)
    offsets, squares = averages[..., : rows.width], averages[..., rows.width :]
    variances = squares - ((offsets**2).mean(axis=-1, keepdims=True) if spherical else offsets**2)
    scatter, means = totals[..., None] * variances * np.ones(rows.width), offsets + rows.centre
    for k in _far(squares > FAR * variances):
        means[k] = weighted_mean(rows.x, weights[k][None], totals[k][None])[0]
        scatter[k] = (rows.x - means[k][:, None]) ** 2 @ weights[k]
    return Moments(totals, means, scatter[..., None] * np.eye(rows.width))


def _products(rows: Rows, weights: Array) -> Array:
    """Σ weight × xxᵀ, of the centred x with its 1, for each component: … × (1 + d) × (1 + d)."""
    if rows.width * len(rows) < FEW_CELLS:
        return row_products(_centred(rows) * weights[..., None, :], _centred(rows))
    found = np.empty((*weights.shape[:-1], 1 + rows.width, 1 + rows.width))
    for k in np.ndindex(weights.shape[:-1]):
        scaled = _centred(rows) * np.sqrt(weights[k])
        found[k] = scaled @ scaled.T  # of which BLAS works out only one half
    return found


@memoised
def _pairs(rows: Rows) -> tuple[tuple[Array, ...], Array]:
    """Each pair among the rows of the centred x with its 1, and that pair's products."""
    x = _centred(rows)
    a, b = np.triu_indices(len(x))
    products = np.empty((len(a), len(rows)))
    for j, first in enumerate(np.flatnonzero(a == b)):
        np.multiply(x[j], x[j:], out=products[first : first + len(x) - j])
    return (a, b), products


def _pays_to_pair(rows: Rows, components: int) -> bool:
    """The pairs of a wide table take longer to read than a few components take to work out."""
    return rows.width <= min(MOST_PAIRED, 4 * components)


def stacked_distances(rows: Rows, means: Array, whitener: Array) -> Array:
    """For many models at once, as one product. It loses digits if a covariance is nearly flat."""
    if not _pays_to_pair(rows, means[..., 0].size):
        return full_distances(rows, means, whitener, FAR_IN_A_STACK)
    (a, b), products = _pairs(rows)
    offsets = whitener @ (means - rows.centre)[..., None]
    affine = np.concatenate([-offsets, whitener], axis=-1)
    form = (affine.swapaxes(-1, -2) @ affine)[..., a, b] * np.where(a == b, 1, 2)
    found = (form.reshape(-1, len(a)) @ products).reshape(*form.shape[:-1], -1)
    return _mended(found, offsets[..., 0] ** 2 > FAR_IN_A_STACK, rows, means, whitener)


def stacked_moments(rows: Rows, weights: Array, totals: Array) -> Moments:
    if not _pays_to_pair(rows, totals.size):
        return _moments(_products(rows, weights), rows, weights, totals, FAR_IN_A_STACK)
    (a, b), products = _pairs(rows)
    sums = (weights.reshape(-1, len(rows)) @ products.T).reshape(*totals.shape, -1)
    square = np.empty((*totals.shape, 1 + rows.width, 1 + rows.width))
    square[..., a, b] = square[..., b, a] = sums
    return _moments(square, rows, weights, totals, FAR_IN_A_STACK)


def full_moments(rows: Rows, weights: Array, totals: Array) -> Moments:
    return _moments(_products(rows, weights), rows, weights, totals, FAR)


def _moments(products: Array, rows: Rows, weights: Array, totals: Array, far: float) -> Moments:
    offsets, squares = fraction_of(products[..., 0, 1:], totals[..., None]), products[..., 1:, 1:]
    scatter, means = squares - totals[..., None, None] * outer(offsets), offsets + rows.centre
    for k in _far(diagonal(squares) > far * diagonal(scatter)):
        means[k] = weighted_mean(rows.x, weights[k][None], totals[k][None])[0]
        scatter[k] = weighted_scatter(rows.x, weights[k], means[k])
    return Moments(totals, means, scatter)


def pooled_moments(rows: Rows, weights: Array, totals: Array) -> Moments:
    """With only the sum of the scatters, of which each component is given an equal part."""
    offsets = weighted_mean(_centred(rows)[1:], weights, totals)
    squares, means = _products(rows, weights.sum(axis=-2))[..., 1:, 1:], offsets + rows.centre
    within = squares - (totals[..., None, None] * outer(offsets)).sum(axis=-3)
    if (diagonal(squares) > FAR * diagonal(within)).any():
        return full_moments(rows, weights, totals)
    k = totals.shape[-1]
    return Moments(totals, means, (within / k)[..., None, :, :].repeat(k, axis=-3))
