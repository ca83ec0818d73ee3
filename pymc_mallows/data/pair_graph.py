"""The pairs of some answers as one graph, in which each answer has its own copy of its items."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.answers import Answers


class PairGraph(NamedTuple):
    """A node is an item that is in one of an answer's pairs. The nodes are sorted by answer."""

    answer: np.ndarray  # (node,)
    item: np.ndarray  # (node,)
    edges: np.ndarray  # (pair, 2): the nodes of the winner and the loser


def pair_graph(answers: Answers) -> PairGraph:
    cells = answers.pairs + answers.n_items * answers.pair_owners()[:, None]
    nodes, node_cells = pd.factorize(cells.ravel())
    answer, item = np.divmod(node_cells, answers.n_items)
    return PairGraph(answer=answer, item=item, edges=nodes.reshape(-1, 2))
