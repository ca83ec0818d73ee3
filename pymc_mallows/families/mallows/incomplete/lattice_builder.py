"""Building the lattice of down-sets breadth first, for many answers at once.

A *frontier* is all the nodes of one depth. Each round finds the items that may take the next rank
at each of its nodes, which are the edges. Edges of one owner that leave the same items unplaced
lead to the same child, and the children are the next frontier. An answer is given up as soon as
it proves too large.
"""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.families.mallows.incomplete.lattice import DownSetLattice
from pymc_mallows.numerics.distinct import distinct_rows

MOST_CHOICES = 14  # items that may take the same rank next; k of them make about 2 ** k nodes
MOST_NODES = 2**15  # that one answer owns

_ITEMS_PER_WORD = 32  # not 64, since the hash of a row is weak in the top bits of a word


class _Statements(NamedTuple):
    """What each owner says. The last owns the shared nodes, and says nothing."""

    low: np.ndarray  # (m + 1, n)
    high: np.ndarray  # (m + 1, n)
    # [owner, winner, loser]: how often the pair is stated. If no answer has pairs, the last axis
    # has length 1 and broadcasts, which saves a factor of n in memory.
    wins: np.ndarray

    @property
    def shared_owner(self) -> int:
        return len(self.low) - 1


class _Frontier(NamedTuple):
    """The nodes of one depth."""

    owner: np.ndarray  # (nodes,)
    unplaced: np.ndarray  # (nodes, n) bool
    placed_bits: np.ndarray  # (nodes, words) uint32: the other items, packed for comparing nodes
    pending_losses: np.ndarray  # (nodes, n or 1): each item's stated losses to unplaced items

    def select(self, nodes: np.ndarray) -> "_Frontier":
        return _Frontier(
            owner=self.owner[nodes],
            unplaced=self.unplaced.take(nodes, axis=0),
            placed_bits=self.placed_bits.take(nodes, axis=0),
            pending_losses=self.pending_losses.take(nodes, axis=0),
        )


class _Layer(NamedTuple):
    """What the lattice keeps of a frontier and of the edges that leave it."""

    owner: np.ndarray  # (nodes,)
    degree: np.ndarray  # (nodes,): the number of its edges
    target: np.ndarray  # (edges,): counting the nodes of all the layers in turn
    item: np.ndarray  # (edges,)
    contradictions: np.ndarray  # (edges,)


def build_lattice(answers: Answers, mistakes: bool) -> tuple[DownSetLattice, np.ndarray]:
    """The lattice, and whether each answer fits in it. The others have only dead ends there.

    With ``mistakes``, a path may contradict the stated pairs.
    """
    n_answers, n_items = answers.low.shape
    statements = _statements(answers)
    frontier = _roots(statements)
    fits = np.ones(n_answers + 1, bool)
    nodes_owned = np.zeros(n_answers + 1, np.int64)
    n_nodes = 0
    layers = []
    for depth in range(n_items + 1):
        n_nodes += len(frontier.owner)
        nodes_owned += np.bincount(frontier.owner, minlength=n_answers + 1)
        choices = _choices(statements, frontier, depth + 1, mistakes)
        fits[frontier.owner[choices.sum(axis=1) > MOST_CHOICES]] = False
        fits[:n_answers] &= nodes_owned[:n_answers] <= MOST_NODES
        source, item = np.nonzero(choices & fits[frontier.owner, None])

        children, child_of_edge = _children(statements, frontier, source, item)
        children, merged_child = _share_unconstrained(statements, children, depth + 1)
        losses = np.broadcast_to(frontier.pending_losses, frontier.unplaced.shape)
        layers.append(
            _Layer(
                owner=frontier.owner,
                degree=np.bincount(source, minlength=len(frontier.owner)),
                target=n_nodes + merged_child[child_of_edge],
                item=item,
                contradictions=losses[source, item],
            )
        )
        frontier = children
    return _sort_by_owner(layers, n_answers), fits[:n_answers]


def _statements(answers: Answers) -> _Statements:
    n_answers, n_items = answers.low.shape
    wins = np.zeros((n_answers + 1, n_items, n_items if len(answers.pairs) else 1), np.int16)
    stated_by = np.repeat(np.arange(n_answers), np.diff(answers.pair_start))
    winners, losers = answers.pairs.T
    np.add.at(wins, (stated_by, winners, losers), 1)
    return _Statements(
        low=np.vstack([answers.low, np.ones(n_items, np.int16)]),
        high=np.vstack([answers.high, np.full(n_items, n_items, np.int16)]),
        wins=wins,
    )


def _roots(statements: _Statements) -> _Frontier:
    """For each answer, the node at which no item is placed."""
    n_answers = statements.shared_owner
    n_items = statements.low.shape[1]
    n_words = (n_items + _ITEMS_PER_WORD - 1) // _ITEMS_PER_WORD
    return _Frontier(
        owner=np.arange(n_answers),
        unplaced=np.ones((n_answers, n_items), bool),
        placed_bits=np.zeros((n_answers, n_words), np.uint32),
        pending_losses=statements.wins[:n_answers].sum(axis=1, dtype=np.int16),
    )


def _choices(statements: _Statements, frontier: _Frontier, rank: int, mistakes: bool) -> np.ndarray:
    """For each node and item, whether the item may take this rank."""
    low = statements.low[frontier.owner]
    high = statements.high[frontier.owner]
    choices = frontier.unplaced & (low <= rank) & (rank <= high)
    if not mistakes:
        choices &= frontier.pending_losses == 0
    # An item whose interval ends here must be placed now.
    due = frontier.unplaced & (high == rank)
    return choices & (due | ~due.any(axis=1, keepdims=True))


def _children(
    statements: _Statements, frontier: _Frontier, source: np.ndarray, item: np.ndarray
) -> tuple[_Frontier, np.ndarray]:
    """The distinct nodes reached by placing ``item[e]`` at ``source[e]``, and which each e does."""
    placed_bits = frontier.placed_bits.take(source, axis=0)
    word, bit = np.divmod(item.astype(np.uint32), _ITEMS_PER_WORD)
    placed_bits[np.arange(len(source)), word] |= 1 << bit
    distinct = distinct_rows(np.column_stack([frontier.owner[source], placed_bits]))

    # Edges far outnumber children, so the wide arrays are made for one edge of each child only.
    parents = frontier.select(source[distinct.first])
    placed = item[distinct.first]
    unplaced = parents.unplaced
    unplaced[np.arange(len(placed)), placed] = False
    children = _Frontier(
        owner=parents.owner,
        unplaced=unplaced,
        placed_bits=placed_bits[distinct.first],
        pending_losses=parents.pending_losses - statements.wins[parents.owner, placed],
    )
    return children, distinct.inverse


def _share_unconstrained(
    statements: _Statements, nodes: _Frontier, depth: int
) -> tuple[_Frontier, np.ndarray]:
    """Hand to the shared owner the nodes whose unplaced items may come in any order.

    Returns the nodes that are distinct after that, and which of them each given node became.
    """
    n_items = nodes.unplaced.shape[1]
    if n_items - depth > MOST_CHOICES:  # the shared owner must always fit
        return nodes, np.arange(len(nodes.owner))
    next_rank = depth + 1
    constrained = (
        (statements.low[nodes.owner] > next_rank)
        | (statements.high[nodes.owner] < n_items)
        | (nodes.pending_losses > 0)
    )
    still_own = (nodes.unplaced & constrained).any(axis=1)
    owner = np.where(still_own, nodes.owner, statements.shared_owner)
    distinct = distinct_rows(np.column_stack([owner, nodes.placed_bits]))
    return nodes._replace(owner=owner).select(distinct.first), distinct.inverse


def _sort_by_owner(layers: list[_Layer], n_answers: int) -> DownSetLattice:
    """Join the layers, and renumber the nodes so that those of each owner are adjacent."""
    layer_sizes = [len(layer.owner) for layer in layers]
    depth = np.repeat(np.arange(len(layers), dtype=np.int16), layer_sizes)
    owner = np.concatenate([layer.owner for layer in layers])
    degree = np.concatenate([layer.degree for layer in layers])
    target = np.concatenate([layer.target for layer in layers])
    item = np.concatenate([layer.item for layer in layers])
    contradictions = np.concatenate([layer.contradictions for layer in layers])

    node_order = np.argsort(owner, kind="stable")
    edge_order = np.argsort(np.repeat(owner, degree), kind="stable")
    new_number = np.empty(len(owner), np.uint32)
    new_number[node_order] = np.arange(len(owner))
    return DownSetLattice(
        node_start=np.searchsorted(owner[node_order], np.arange(n_answers + 2)),
        depth=depth[node_order],
        edge_start=np.concatenate([[0], np.cumsum(degree[node_order])]),
        target=new_number[target[edge_order]],
        item=item[edge_order].astype(np.uint16),
        contradictions=contradictions[edge_order].astype(np.uint16),
    )
