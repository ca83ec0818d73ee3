"""What a row of ranks says, when it has ties or blanks."""

from collections.abc import Callable, Sequence
from enum import IntEnum

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.items import Label, listed
from pymc_mallows.data.limits import MAX_CELLS
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.blocks import blocks

RARE_SHARE = 0.05


class Kind(IntEnum):
    """The kinds of answer. Saved data sets hold these numbers."""

    COMPLETE = 0
    TOP_K = 1
    TIES = 2
    BLANK_CELLS = 3
    RANKED_SUBSET = 4
    PAIRWISE = 5
    PAIRWISE_WITH_A_CYCLE = 6
    TOP_K_WITH_TIES = 7
    BLANK_CELLS_WITH_TIES = 8

    def __str__(self) -> str:
        return self.name.lower().replace("top_k", "top-k").replace("_", " ")


TOP_K_KINDS = (Kind.TOP_K, Kind.TOP_K_WITH_TIES)
KINDS_WITH_BLANKS = (*TOP_K_KINDS, Kind.BLANK_CELLS, Kind.BLANK_CELLS_WITH_TIES)
KINDS_WITH_TIES = (Kind.TIES, Kind.TOP_K_WITH_TIES, Kind.BLANK_CELLS_WITH_TIES)
PAIRWISE_KINDS = (Kind.PAIRWISE, Kind.PAIRWISE_WITH_A_CYCLE)


def check_unranked(unranked: str | None) -> None:
    if not (unranked is None or (isinstance(unranked, str) and unranked in ("below", "unseen"))):
        raise RankingError(f"unranked must be 'below' or 'unseen', not {unranked!r}.")


def answers_from_ranks(
    ranks: np.ndarray,
    items: Sequence[Label],
    weights: np.ndarray,
    unranked: str | None,
    name: Callable[[int], str],
    marked: np.ndarray,
) -> tuple[Answers, np.ndarray, int]:
    """The answers, their kinds, and how many assessors had their last item filled in.

    ``ranks`` has 0 for a blank, and no row of blanks. ``weights`` counts the assessors of each
    row, of whom ``marked`` said that they skipped the last place.
    """
    n = ranks.shape[1]
    if all((np.sort(ranks[block]) == np.arange(1, n + 1)).all() for block in blocks(*ranks.shape)):
        return Answers.complete(ranks), np.zeros(len(ranks), np.int8), 0

    low, high, short = np.empty_like(ranks), np.empty_like(ranks), np.empty(len(ranks), bool)
    for block in blocks(*ranks.shape):
        low[block], high[block], short[block], valid = _bounds(ranks[block])
        if not valid.all():
            row = block.start + valid.argmin()
            raise RankingError(_tie_fault(ranks[row], name(row)))

    completed = 0
    if unranked is None and short.any():
        lacks_last = short & (np.count_nonzero(ranks, axis=1) == n - 1)
        unmarked = np.where(lacks_last, weights - marked, 0)
        rare = unmarked.sum() < RARE_SHARE * weights.sum()
        ambiguous = (short & ~lacks_last) | ((unmarked > 0) & ~rare)
        if ambiguous.any():
            row, ranked = int(ambiguous.argmax()), np.einsum("a,ai->i", weights, ranks > 0)
            raise RankingError(
                f"{weights[ambiguous].sum():,} of {weights.sum():,} answers rank only some of the "
                f"items, such as {name(row)} with {np.count_nonzero(ranks[row])} of {n}. Say what "
                "that means: unranked='below' if the other items come lower (a top-k list), or "
                "unranked='unseen' if only the ranked items were compared. (The least ranked is "
                f"{listed([items[ranked.argmin()]])}, in {ranked.min():,}. Is it an item?)"
            )
        completed = int(weights[lacks_last].sum())

    kinds = _kinds(ranks, low, high)
    subsets = np.flatnonzero(short) if unranked == "unseen" else np.empty(0, int)
    sizes = np.zeros(len(ranks), np.int64)
    pairs, sizes[subsets] = _neighbour_pairs(ranks[subsets])
    low[subsets], high[subsets], kinds[subsets] = 1, n, Kind.RANKED_SUBSET
    return Answers(low, high, pairs, np.append(0, np.cumsum(sizes))), kinds, completed


def tie_groups(ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row and each rank from 0 (blank) to n: how many items have it, and a better one."""
    m, n = ranks.shape
    cells = ranks + (n + 1) * np.arange(m)[:, None]
    sizes = np.bincount(cells.ravel(), minlength=m * (n + 1)).reshape(m, n + 1)
    sizes[:, 0] = 0
    return sizes, np.cumsum(sizes, axis=1) - sizes


def _bounds(ranks: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each item's lowest and highest rank; which rows rank k < n items as 1..k; which are valid."""
    n = ranks.shape[1]
    values = np.arange(n + 1)
    sizes, better = tie_groups(ranks)
    used = sizes > 0
    dense = used.sum(axis=1) == ranks.max(axis=1)  # 1, 1, 2 stands for 1, 1, 3
    start = np.where(dense[:, None], better + 1, values)
    reach = np.maximum.accumulate(np.where(used, start + sizes - 1, 0), axis=1)
    overlap = (used[:, 1:] & (start[:, 1:] <= reach[:, :-1])).any(axis=1)
    valid = ~overlap & (reach[:, -1] <= n)

    free = np.where(dense[:, None], reach[:, -1:], reach)[:, 1:] < values[1:]
    first_free, last_free = free.argmax(axis=1) + 1, n - free[:, ::-1].argmax(axis=1)
    start[:, 0], sizes[:, 0] = first_free, last_free - first_free + 1
    low = np.take_along_axis(start, ranks, axis=1)
    high = low + np.take_along_axis(sizes, ranks, axis=1) - 1
    stated = np.count_nonzero(ranks, axis=1)
    return low, high, (stated < n) & (reach[:, -1] == stated), valid


def _tie_fault(row: np.ndarray, where: str) -> str:
    stated = np.sort(row[row > 0])
    return (
        f"For {where}, the rank {np.bincount(stated).argmax()} is repeated, but the ranks "
        f"({listed(stated.tolist(), 30)}) do not form a ranking with ties. Correct the row, or "
        "write ties as 1, 1, 3 or as 1, 1, 2."
    )


def _kinds(ranks: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    open_, blank = low < high, ranks == 0
    tied = (open_ & ~blank).any(axis=1)
    at_the_end = np.where(blank, low, ranks.shape[1]).min(axis=1) > (~blank).sum(axis=1)
    unlisted = (open_ & blank).any(axis=1)  # a lone blank has only one rank left to take
    without_blanks = np.where(tied, Kind.TIES, Kind.COMPLETE)
    top_k = np.where(tied, Kind.TOP_K_WITH_TIES, Kind.TOP_K)
    blank_cells = np.where(tied, Kind.BLANK_CELLS_WITH_TIES, Kind.BLANK_CELLS)
    return np.select([~unlisted, at_the_end], [without_blanks, top_k], blank_cells).astype(np.int8)


def _neighbour_pairs(ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each ranked item paired with those in the next place, and the number of pairs in each row."""
    pairs, counts, total = [np.empty((0, 2), np.int16)], [np.empty(0, np.int64)], 0
    for block in blocks(*ranks.shape):
        row, item = np.nonzero(ranks[block])
        place = row * (ranks.shape[1] + 1) + ranks[block][row, item]
        order = np.argsort(place, kind="stable")
        row, item, place = row[order], item[order], place[order]
        start = np.searchsorted(place, place, side="right")
        following = np.minimum(start, len(place) - 1)
        size = np.where(row[following] == row, start[following] - start, 0)
        if (total := total + size.sum()) > MAX_CELLS:
            raise RankingError(
                f"The ties in these ranked subsets make more than {MAX_CELLS:,} pairs, which is "
                "the limit. Use a sample of the answers."
            )
        losers = np.repeat(start - np.cumsum(size) + size, size) + np.arange(size.sum())
        pairs.append(np.column_stack([np.repeat(item, size), item[losers]]).astype(np.int16))
        counts.append(np.bincount(row, size).astype(np.int64))
    return np.concatenate(pairs), np.concatenate(counts)
