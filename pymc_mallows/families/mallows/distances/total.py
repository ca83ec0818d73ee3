"""Reading a distance's table from Python."""

import numpy as np

from pymc_mallows.families.mallows.distances.base import Distance, DistanceKernels
from pymc_mallows.numerics.jit import kernel


def table_total(distance: Distance, table: np.ndarray, ranks: np.ndarray) -> float:
    """The total distance from the rankings behind ``table`` to one ranking."""
    ranks = ranks.astype(np.int64)
    writable = np.array(table)  # Numba would compile again for a read-only array
    return _total(distance.kernels(len(ranks)), writable, ranks, np.argsort(ranks))


@kernel
def _total(
    kernels: DistanceKernels, table: np.ndarray, ranks: np.ndarray, order: np.ndarray
) -> float:
    return kernels.table_total(table, ranks, order)
