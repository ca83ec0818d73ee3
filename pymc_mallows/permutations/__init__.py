"""The mathematics of rankings, in NumPy and Numba.

``ranks[item]`` runs from 1 to n. ``order[position]`` is the item at a position, and both items
and positions count from 0.
"""

__all__: list[str] = []
