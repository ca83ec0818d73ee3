"""Reducing Spearman terms to a field, quickly enough to do so before every draw."""

import numpy as np

from pymc_mallows.numerics.jit import kernel


@kernel
def fill_field(
    tables: np.ndarray,
    places: np.ndarray,
    edges: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    of_rankings: bool,
) -> None:
    """Tabulate the sum of weight * |ranks - point|^2 for each edge.

    Each row of ``places`` is one term: its indices into the flat ``edges``, ``points`` and
    ``weights``. With ``of_rankings`` a point stands for rankings of which it is the mean.
    """
    n = tables.shape[1] - 1
    squares = n * (n + 1) * (2 * n + 1) / 6
    for edge in range(len(tables)):
        for column in range(n + 1):
            tables[edge, column] = 0.0
    for term in range(len(places)):
        edge, start, weight = edges[places[term, 0]], places[term, 1] * n, weights[places[term, 2]]
        own_squares = 0.0
        for item in range(n):
            tables[edge, item] -= 2.0 * weight * points[start + item]
            own_squares += points[start + item] ** 2
        tables[edge, n] += weight * (squares + (squares if of_rankings else own_squares))
