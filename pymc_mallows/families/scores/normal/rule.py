"""The rule on one *panel*, an interval with eight Gauss-Legendre nodes.

A density is held as its *masses*: its values at the nodes, times their weights. A running integral
is that of the polynomial through the values. A chain of such integrals is Gauss collocation, whose
error falls as the 16th power of the panel's width.
"""

import numpy as np
from numpy.polynomial import legendre

from pymc_mallows.numerics.jit import jitable
from pymc_mallows.numerics.lanes import WIDTH, Lanes, load, total

UP = 1
DOWN = -1

_POINTS, _WEIGHTS = legendre.leggauss(WIDTH)
# (degree, node): from masses to the Legendre coefficients of the density, with its mean as mass.
_TO_SERIES = np.ascontiguousarray(
    (2 * np.arange(WIDTH)[:, None] + 1) * legendre.legvander(_POINTS, WIDTH - 1).T
)
# (source, target): the share of one node's mass that counts as lower than another node.
_SHARE_BELOW = legendre.legval(_POINTS, legendre.legint(_TO_SERIES, lbnd=-1)) / 2
_SHARES = np.ascontiguousarray(np.concatenate([_SHARE_BELOW, _SHARE_BELOW.T]))
_UNIT_PANEL = np.array([(_POINTS + 1) / 2, _WEIGHTS / 2])
_TYPICAL_DECAY = 0.25  # from one coefficient to the next, on a panel that is just fine enough


@jitable
def nodes(left: float, width: float) -> Lanes:
    return left + width * load(_UNIT_PANEL, 0)


@jitable
def node_weights(width: float) -> Lanes:
    return width * load(_UNIT_PANEL, 1)


@jitable
def share_passed(node: int, direction: int) -> Lanes:
    """How much of a node's mass has been passed at each node, on the way up or down."""
    return load(_SHARES, node if direction == UP else WIDTH + node)


@jitable
def running_sum(masses: Lanes, direction: int) -> Lanes:
    """The integral from the panel's near edge to each node."""
    passed = share_passed(0, direction) * masses[0]
    for node in range(1, WIDTH):
        passed += share_passed(node, direction) * masses[node]
    return passed


@jitable
def last_term(masses: Lanes) -> float:
    """The highest coefficient of the density's Legendre series, times the panel's width."""
    return total(masses * load(_TO_SERIES, WIDTH - 1))


@jitable
def roughness(masses: Lanes) -> float:
    """The squared relative size of the last terms of the series, which the rule's error follows.

    Two terms count, since symmetry can make either vanish.
    """
    size = total(abs(masses)) + 1e-300
    last = last_term(masses) / size
    before = _TYPICAL_DECAY * total(masses * load(_TO_SERIES, WIDTH - 2)) / size
    return last * last + before * before
