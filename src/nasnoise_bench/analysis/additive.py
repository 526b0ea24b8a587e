"""Least squares for additive effects of factors, on designs with missing results.

A factor is an array of codes 0, 1, 2, …, one for each score.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph, linalg


def group_means(values: NDArray, group: NDArray) -> NDArray:
    return np.bincount(group, values) / np.maximum(np.bincount(group), 1)


def residuals(scores: NDArray, first: NDArray, *others: NDArray) -> NDArray:
    """The scores less the fitted effects of all the factors."""
    scores = scores - group_means(scores, first)[first]
    if not others or not scores.any():
        return scores
    # On a full design, taking out each factor's means once is the whole fit.
    swept, scale = scores, np.abs(scores).max()
    for factor in others:
        swept = swept - group_means(swept, factor)[factor]
    if all(np.abs(group_means(swept, f)).max() < 1e-12 * scale for f in (first, *others[:-1])):
        return swept
    rows = np.arange(len(scores))
    blocks = [
        sparse.csr_array((np.bincount(factor)[factor] ** -0.5, (rows, factor)))
        for factor in (first, *others)
    ]
    design = sparse.hstack(blocks, format="csr")
    effects = linalg.lsqr(design, scores / scale, atol=1e-10, btol=1e-10, iter_lim=2000)[0]
    return scores - scale * (design @ effects)


def islands(rows: NDArray, columns: NDArray) -> NDArray:
    """Groups the scores that are linked through shared rows or columns, and numbers the groups."""
    offset = rows.max() + 1
    size = offset + columns.max() + 1
    links = sparse.csr_array((np.ones(len(rows)), (rows, offset + columns)), shape=(size, size))
    return csgraph.connected_components(links, directed=False)[1][rows]


def column_levels(scores: NDArray, rows: NDArray, columns: NDArray) -> tuple[NDArray, float]:
    """Each column's effect, and the effects' mean error variance for a unit residual variance."""
    counts = sparse.csr_array((np.ones(len(rows)), (rows, columns)))
    shares = sparse.diags_array(1 / np.maximum(np.bincount(rows), 1)) @ counts
    normal = np.diag(np.bincount(columns)) - (counts.T @ shares).toarray()
    inverse = np.linalg.pinv(normal, rtol=1e-10, hermitian=True)
    levels = inverse @ np.bincount(columns, residuals(scores, rows))
    return levels, np.trace(inverse) / max(len(levels) - 1, 1)


def levelled(grid: NDArray) -> NDArray:
    """Subtracts each replicate's level, so that rows with missing scores have comparable means.

    A full grid is returned as it is, which keeps its ties.
    """
    rows, columns = np.nonzero(~np.isnan(grid))
    if len(rows) == grid.size:
        return grid
    levels = column_levels(grid[rows, columns], rows, columns)[0]
    return grid - np.pad(levels, (0, grid.shape[1] - len(levels)))
