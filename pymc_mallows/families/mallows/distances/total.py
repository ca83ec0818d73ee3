"""Reading a distance's table from Python."""

import numpy as np

from pymc_mallows.families.mallows.distances.base import Distance, DistanceKernels
from pymc_mallows.numerics.jit import kernel


def table_total(distance: Distance, table: np.ndarray, ranks: np.ndarray) -> float:
    """The total distance from the rankings behind ``table`` to one ranking."""
    ranks = ranks.astype(np.int64)
    return _total(distance.kernels(len(ranks)), np.array(table), ranks, np.argsort(ranks))


@kernel
def _total(
    distance: DistanceKernels, table: np.ndarray, ranks: np.ndarray, order: np.ndarray
) -> float:
    return distance.table_total(table, ranks, order)
