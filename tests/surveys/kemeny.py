"""The ranking that agrees most with a table of pairwise margins, found exactly."""

import numba
import numpy as np


def kemeny_ranks(margins):
    """`margins[a, b]` is a's lead over b. None may be 0, apart from the diagonal."""
    order = []
    for block in _blocks(margins):
        order.extend(block[_best_order(margins[np.ix_(block, block)])])
    return np.argsort(order) + 1


def _blocks(margins):
    """The smallest sets of items that each beat every later item. The best ranking keeps them."""
    losses = (margins < 0).sum(axis=1)
    order = np.argsort(losses)
    # The first k items lose only to each other if they have as many losses as pairs.
    is_closed = losses[order].cumsum() == np.arange(len(order)).cumsum()
    return np.split(order, np.flatnonzero(is_closed)[:-1] + 1)


@numba.njit
def _best_order(margins):
    """By the best last item of every subset."""
    n_items = len(margins)
    best = np.full(2**n_items, -np.inf)
    best[0] = 0.0
    last = np.zeros(2**n_items, np.int64)
    for subset in range(1, 2**n_items):
        for item in range(n_items):
            if not subset >> item & 1:
                continue
            total = best[subset - (1 << item)]
            for other in range(n_items):
                total += (subset >> other & 1) * margins[other, item]
            if total > best[subset]:
                best[subset] = total
                last[subset] = item

    order = np.zeros(n_items, np.int64)
    left = 2**n_items - 1
    for place in range(n_items - 1, -1, -1):
        order[place] = last[left]
        left -= 1 << last[left]
    return order
