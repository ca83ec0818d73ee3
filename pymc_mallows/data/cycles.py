"""Finding the pairs that contradict each other, such as a > b, b > c and c > a.

SciPy's graphs are slow to import, and only pairwise answers need them, so each function does so.
"""

from typing import TYPE_CHECKING

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.pair_graph import pair_graph
from pymc_mallows.numerics.blocks import blocks

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def has_cycle(answers: Answers) -> np.ndarray:
    """Whether the pairs of each answer form a cycle."""
    is_cyclic = np.zeros(answers.n_answers, bool)
    rows = np.flatnonzero((answers.pair_counts > 1) & ~answers.is_one_block)
    if not rows.size:
        return is_cyclic
    for block in blocks(len(rows), int(answers.pair_counts[rows].mean())):
        graph = pair_graph(answers.select(rows[block]))
        on_a_cycle = graph.edges[_is_on_a_cycle(graph.edges, n_nodes=len(graph.item)), 0]
        is_cyclic[rows[block][graph.answer[on_a_cycle]]] = True
    return is_cyclic


def shortest_cycle(pairs: np.ndarray, n_items: int) -> list[int]:
    """The items of a shortest cycle through the first pair that is on one. It ends as it starts."""
    from scipy.sparse import csgraph

    winner, loser = pairs[_is_on_a_cycle(pairs, n_items).argmax()].tolist()
    _, predecessor = csgraph.breadth_first_order(_graph(pairs, n_items), loser)
    path = [winner]
    while path[-1] != loser:
        path.append(predecessor[path[-1]])
    return [winner, *reversed(path)]


def _is_on_a_cycle(edges: np.ndarray, n_nodes: int) -> np.ndarray:
    """An edge is on a cycle when both of its ends are in one strongly connected component."""
    from scipy.sparse import csgraph

    _, component = csgraph.connected_components(_graph(edges, n_nodes), connection="strong")
    source, target = edges.T
    return component[source] == component[target]


def _graph(edges: np.ndarray, n_nodes: int) -> "csr_array":
    from scipy.sparse import csr_array

    source, target = edges.T
    return csr_array((np.ones(len(edges)), (source, target)), shape=(n_nodes, n_nodes))
