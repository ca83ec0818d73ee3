"""The values of theta at which tables are computed, and interpolation between them."""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.numerics.jit import jit_methods

STENCIL = 8  # nodes that one interpolated value is made from


@jit_methods
class ThetaGrid(NamedTuple):
    """Nodes that are ``step`` apart in log(1 + theta / unit), from theta = 0."""

    unit: float
    step: float
    n_nodes: int  # at least STENCIL

    def theta_at(self, node: int) -> float:
        return self.unit * math.expm1(node * self.step)

    def fill_stencil(self, theta: float, weights: np.ndarray) -> int:
        """Write the weights of STENCIL consecutive nodes, and return the first of those nodes.

        They are Lagrange's. Past the grid they continue the line through its last two nodes, as
        a log probability does once only the nearest rankings count.
        """
        last = self.n_nodes - 1
        place = math.log1p(theta / self.unit) / self.step
        if place > last:
            end = self.theta_at(last)
            beyond = (theta - end) / (end - self.theta_at(last - 1))
            for index in range(STENCIL - 2):
                weights[index] = 0.0
            weights[STENCIL - 2] = -beyond
            weights[STENCIL - 1] = 1.0 + beyond
            return self.n_nodes - STENCIL

        first = min(max(int(place) + 1 - STENCIL // 2, 0), self.n_nodes - STENCIL)
        for index in range(STENCIL):
            numerator = 1.0
            denominator = 1.0
            for other in range(STENCIL):
                if other != index:
                    numerator *= place - first - other
                    denominator *= index - other
            weights[index] = numerator / denominator
        return first


def grid_up_to(largest: float, unit: float, widest_step: float) -> ThetaGrid:
    """The grid whose last node is ``largest``."""
    span = math.log1p(largest / unit)
    n_steps = max(math.ceil(span / widest_step), STENCIL - 1)
    return ThetaGrid(unit=unit, step=span / n_steps, n_nodes=n_steps + 1)
