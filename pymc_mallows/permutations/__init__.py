"""The mathematics of rankings, in NumPy and Numba.

``ranks[item]`` runs from 1 to n. ``order[position]`` is the item at a position, and both items
and positions count from 0.
"""

from pymc_mallows.permutations.partition import log_partition, log_partition_extended

__all__ = ["log_partition", "log_partition_extended"]
