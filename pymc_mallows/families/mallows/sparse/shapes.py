"""The top lists and the ranked subsets among some answers."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers, is_complete, is_top_list


class Shape(NamedTuple):
    """The answers of one kind that name equally many items."""

    members: np.ndarray  # (answer,): their rows
    items: np.ndarray  # (answer, place): the items that each names, from the best

    @property
    def length(self) -> int:
        return self.items.shape[1]


def top_list_shapes(answers: Answers) -> list[Shape]:
    """Of the top lists that are not complete. An answer that says nothing has the length 0."""
    is_list = is_top_list(answers) & ~is_complete(answers)
    lengths = (answers.low == answers.high).sum(axis=1)
    shapes = []
    for length in np.unique(lengths[is_list]):
        members = np.flatnonzero(is_list & (lengths == length))
        items = np.argsort(answers.low[members], axis=1, kind="stable")[:, :length]
        shapes.append(Shape(members, items))
    return shapes


def subset_shapes(answers: Answers) -> list[Shape]:
    """Of the answers in which each pair's loser wins the next pair, and that say nothing else.

    The answers must have no cycle.
    """
    n_items = answers.low.shape[1]
    is_unbounded = ((answers.low == 1) & (answers.high == n_items)).all(axis=1)
    n_pairs = answers.pair_counts
    shapes = []
    for count in np.unique(n_pairs[is_unbounded & (n_pairs > 0)]):
        members = np.flatnonzero(is_unbounded & (n_pairs == count))
        pairs = answers.pairs[answers.pair_start[members, None] + np.arange(count)]
        winners, losers = np.moveaxis(pairs.astype(np.int64), -1, 0)
        is_chain = (losers[:, :-1] == winners[:, 1:]).all(axis=1)
        if is_chain.any():
            items = np.column_stack([winners, losers[:, -1]])
            shapes.append(Shape(members[is_chain], items[is_chain]))
    return shapes
