"""The rankings that agree with an answer, as the paths through a graph.

A node is a set of items that may fill the top ranks, and an edge gives the next rank to one more
item. Once an answer says nothing about the items that are left, its paths join those of every
other answer, so all top-k answers share one table over subsets.
"""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers

MOST_CHOICES = 14  # items that may take the same rank next
MOST_NODES = 2**15  # for one answer


class Lattice(NamedTuple):
    """Nodes are sorted by owner and then by depth. The shared nodes come last."""

    node_start: np.ndarray  # (m + 2,): each answer's first node, which is its root
    depth: np.ndarray  # (nodes,) int16
    edge_start: np.ndarray  # (nodes + 1,)
    target: np.ndarray  # (edges,) uint32
    item: np.ndarray  # (edges,) uint16
    broken: np.ndarray  # (edges,) uint16: the stated pairs that the edge contradicts


def build_lattice(answers: Answers, mistakes: bool) -> tuple[Lattice, np.ndarray]:
    """The lattice, and whether each answer was small enough to be all in it."""
    m, n = answers.low.shape
    has_pairs = len(answers.pairs) > 0
    wins = np.zeros((m, n, n if has_pairs else 1), np.int16)
    np.add.at(wins, (np.repeat(np.arange(m), np.diff(answers.pair_start)), *answers.pairs.T), 1)
    # The shared nodes belong to one more answer, which says nothing.
    low = np.vstack([answers.low, np.ones(n, np.int16)])
    high = np.vstack([answers.high, np.full(n, n, np.int16)])
    wins = np.concatenate([wins, np.zeros((1, *wins.shape[1:]), np.int16)])
    # A node's code is the sum of a random word for each item left, and one for its owner.
    words = np.random.default_rng(0).integers(2**64, size=n + m + 1, dtype=np.uint64)

    owner, left, code = np.arange(m), np.ones((m, n), bool), np.zeros(m, np.uint64)
    waiting = wins[:m].sum(axis=1, dtype=np.int16)  # unplaced items stated to be above each item
    fits, sizes, layers, offset = np.ones(m + 1, bool), np.zeros(m + 1), [], 0
    for rank in range(1, n + 2):
        bottom, top = low[owner], high[owner]
        choices = left & (bottom <= rank) & (top >= rank) & (mistakes | (waiting == 0))
        due = left & (top == rank)
        choices &= due | ~due.any(axis=1, keepdims=True)
        sizes[:m] += np.bincount(owner, minlength=m + 1)[:m]
        fits[owner[choices.sum(axis=1) > MOST_CHOICES]] = False
        fits &= sizes <= MOST_NODES
        source, item = np.nonzero(choices & fits[owner, None])

        child_code = code[source] + words[item]
        _, first, target = np.unique(
            child_code + words[n + owner[source]], return_index=True, return_inverse=True
        )
        broken = waiting[source, item if has_pairs else 0]
        parent, placed, code = source[first], item[first], child_code[first]
        child, left = owner[parent], left[parent]
        left[np.arange(len(first)), placed] = False
        waiting = waiting[parent] - wins[child, placed]
        stated = left & ((low[child] > rank + 1) | (high[child] < n) | (waiting > 0))
        child[~stated.any(axis=1) & (n - rank <= MOST_CHOICES)] = m
        _, first, merged = np.unique(
            code + words[n + child], return_index=True, return_inverse=True
        )

        offset += len(owner)
        degree = np.bincount(source, minlength=len(owner))
        layers.append((owner, degree, offset + merged[target], item, broken))
        owner, left, code, waiting = child[first], left[first], code[first], waiting[first]

    depth = np.repeat(np.arange(n + 1, dtype=np.int16), [len(layer[0]) for layer in layers])
    owner, degree, target, item, broken = map(np.concatenate, zip(*layers, strict=True))
    nodes = np.argsort(owner, kind="stable")
    edges = np.argsort(np.repeat(owner, degree), kind="stable")
    lattice = Lattice(
        np.searchsorted(owner[nodes], np.arange(m + 2)),
        depth[nodes],
        np.concatenate([[0], np.cumsum(degree[nodes])]),
        np.argsort(nodes).astype(np.uint32)[target[edges]],
        item[edges].astype(np.uint16),
        broken[edges].astype(np.uint16),
    )
    return lattice, fits[:m]


def count_paths(lattice: Lattice, n_items: int) -> np.ndarray:
    """The number of rankings in the lattice for each answer, as floats that stop at 1e30."""
    count = (lattice.depth == n_items).astype(float)
    source = np.repeat(np.arange(len(count)), np.diff(lattice.edge_start))
    edges = np.argsort(-lattice.depth[source], kind="stable")
    for layer in np.split(edges, np.flatnonzero(np.diff(lattice.depth[source[edges]])) + 1):
        np.add.at(count, source[layer], np.minimum(count[lattice.target[layer]], 1e30))
    return count[lattice.node_start[:-2]]


def list_paths(
    lattice: Lattice, which: np.ndarray, n_items: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each ranking of some answers: its place in ``which``, its ranks, and its broken pairs."""
    node, steps = lattice.node_start[which], []
    for _ in range(n_items):
        degree = lattice.edge_start[node + 1] - lattice.edge_start[node]
        parent = np.repeat(np.arange(len(node)), degree)
        edge = (lattice.edge_start[node] - degree.cumsum() + degree)[parent]
        edge += np.arange(len(parent))
        steps.append((parent, edge))
        node = lattice.target[edge]
    rows = path = np.arange(len(node))
    ranks, broken = np.empty((len(rows), n_items), np.int16), np.zeros(len(rows), np.int64)
    for rank in range(n_items, 0, -1):
        parent, edge = steps[rank - 1]
        ranks[rows, lattice.item[edge[path]]] = rank
        broken += lattice.broken[edge[path]]
        path = parent[path]
    return path, ranks, broken
