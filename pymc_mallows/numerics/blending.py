"""Smooth interpolation of values that may be noisy, on an even grid.

An adaptive Chebyshev fit would chase noise for ever, and its pieces would not join smoothly. Here
the nodes are fixed, and between two of them the interpolant passes gently from the polynomial
through one's neighbours to the polynomial through the other's.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_SMOOTHNESS = 8  # the first derivative of the blending weight that is not 0 at the nodes


class ValueAndSlope(NamedTuple):
    """A function and its derivative, at some points."""

    value: np.ndarray
    slope: np.ndarray


class BlendedInterpolant:
    """Interpolates a function of the integers, whose values are computed when first needed.

    Parameters
    ----------
    function
        The value at one node.
    neighbours
        How many nodes on each side of a node its polynomial passes through.
    """

    def __init__(self, function: Callable[[int], float], neighbours: int) -> None:
        self._neighbours = neighbours
        self._offsets = np.arange(-neighbours, neighbours + 1)
        vandermonde = np.vander(self._offsets / neighbours, increasing=True)
        self._values_to_powers = np.linalg.inv(vandermonde)
        self._value = functools.cache(function)
        self._polynomial = functools.cache(self._fit_polynomial)

    def __call__(self, x: np.ndarray) -> ValueAndSlope:
        """The interpolant and its exact slope at a vector of points."""
        from scipy import special

        nodes, index = np.unique(np.floor(x), return_inverse=True)
        t = x - nodes[index]
        lower = self._evaluate_polynomials(nodes, index, t)
        upper = self._evaluate_polynomials(nodes + 1, index, t - 1)

        # The weight of the upper polynomial is the distribution function of Beta(k, k).
        k = _SMOOTHNESS
        weight = special.betainc(k, k, t)
        gap = upper.value - lower.value
        from_weight = gap * (t * (1 - t)) ** (k - 1) / special.beta(k, k)
        return ValueAndSlope(
            value=lower.value + weight * gap,
            slope=lower.slope + weight * (upper.slope - lower.slope) + from_weight,
        )

    def _evaluate_polynomials(
        self, nodes: np.ndarray, index: np.ndarray, offset: np.ndarray
    ) -> ValueAndSlope:
        """The polynomial of ``nodes[index[i]]`` at ``offset[i]`` from it, by Horner's rule."""
        coefficients = np.array([self._polynomial(int(node)) for node in nodes]).T
        u = offset / self._neighbours
        value = np.zeros(len(u))
        slope = np.zeros(len(u))
        for coefficient in coefficients[::-1]:
            slope = slope * u + value
            value = value * u + coefficient[index]
        return ValueAndSlope(value=value, slope=slope / self._neighbours)

    def _fit_polynomial(self, node: int) -> np.ndarray:
        """The coefficients of the rising powers of ``(x - node) / neighbours``."""
        values = np.array([self._value(node + offset) for offset in self._offsets.tolist()])
        middle = values[self._neighbours]  # taken out, so that a large level costs no digits
        coefficients = self._values_to_powers @ (values - middle)
        coefficients[0] = middle
        return coefficients
