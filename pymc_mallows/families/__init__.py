"""Probability models of an assessor's ranking, in NumPy and Numba. ``base.py`` is the interface.

``ranks[item]`` runs from 1 to n. ``order[position]`` is the item at a position, and both items
and positions count from 0.
"""
