"""The lattice of all subsets, which depends only on the pattern of ties."""

import functools

import numpy as np

from pymc_mallows.families.mallows.extended.lattice import Lattice
from pymc_mallows.numerics.jit import kernel


def whole_lattice(sizes: tuple[int, ...]) -> Lattice:
    """A state's code has a digit for each group: the number of items taken from it."""

    def total(terms: list[np.ndarray]) -> np.ndarray:
        return functools.reduce(lambda low, high: np.add.outer(high, low).ravel(), terms)

    digits = [np.arange(size + 1, dtype=np.int16) for size in sizes]
    level = total(digits)
    degree = total([(digit < digit[-1]).astype(np.int16) for digit in digits])
    codes = level.argsort(kind="stable")
    state = np.empty(len(codes), np.int32)
    state[codes] = np.arange(len(codes))
    edges = np.append(np.int32(0), degree[codes].cumsum(dtype=np.int32))
    target, group = np.empty(edges[-1], np.int32), np.empty(edges[-1], np.int16)
    parent, last = np.zeros(len(codes), np.int32), np.zeros(len(codes), np.int16)
    left, strides = np.array(sizes), np.cumprod([1, *np.add(sizes, 1)])
    _link(left.copy(), left, strides, state, edges, target, group, parent, last)
    levels = np.append(0, np.bincount(level).cumsum())
    return Lattice(levels, edges, target, group, parent, last, np.empty(0))


@kernel
def _link(
    sizes: np.ndarray,
    left: np.ndarray,
    strides: np.ndarray,
    state: np.ndarray,
    edges: np.ndarray,
    target: np.ndarray,
    group: np.ndarray,
    parent: np.ndarray,
    last: np.ndarray,
) -> None:
    for code in range(len(state) - 1):
        edge = edges[state[code]]
        for g in range(len(sizes)):
            if left[g]:
                target[edge], group[edge] = state[code + strides[g]], g
                edge += 1
        g = 0
        while not left[g]:
            left[g] = sizes[g]
            g += 1
        left[g] -= 1
        parent[state[code + 1]], last[state[code + 1]] = state[code + 1 - strides[g]], g
