"""What a row of ranks says, when it has ties or blanks.

Throughout, ``ranks`` is a (row, item) table with 0 for a blank.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.choices import AS_SCORES, MEANINGS_OF_UNRANKED, Choice, ChoiceNeeded
from pymc_mallows.data.item_blocks import Blocks
from pymc_mallows.data.items import Label, listed
from pymc_mallows.data.kinds import Kind
from pymc_mallows.data.parts import Notes
from pymc_mallows.data.ranks import ranks_of_keys
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.blocks import blocks

# Answers that lack only their last item are taken for slips while they are rarer than this.
RARE_SHARE = 0.05

_MISSING = Choice({"unranked": "missing"}, "if blanks are lost ranks, and fill any gaps")


class RankRows(NamedTuple):
    """One answer for each row of a table of ranks, and what was done to the row."""

    answers: Answers
    kinds: np.ndarray  # (row,): a ``Kind``
    is_short: np.ndarray  # (row,): whether it ranks only k < n items, as 1..k
    is_filled_in: np.ndarray  # (row,): whether a blank had only one rank left to take
    has_gap: np.ndarray  # (row,): whether its ranks were closed up

    def notes(self, counts: np.ndarray) -> Notes:
        """``counts`` holds the number of assessors of each row."""
        noted = {
            "answers whose ranks were closed up": self.has_gap,
            "answers completed with their last item": self.is_filled_in & self.is_short,
            "answers whose one blank took the rank left over": self.is_filled_in & ~self.is_short,
        }
        return {note: int(counts[mask].sum()) for note, mask in noted.items()}


class Stating(NamedTuple):
    """How much the rows state, and how many assessors stand behind them."""

    n_stated: np.ndarray  # (row,): its number of ranks
    times_ranked: np.ndarray  # (item,): by how many assessors
    counts: np.ndarray  # (row,)
    n_skipped_last: np.ndarray  # (row,)


class _RankBounds(NamedTuple):
    """The ranks that each item can have, if blanks take the ranks that are left over."""

    low: np.ndarray  # (row, item)
    high: np.ndarray  # (row, item)
    is_short: np.ndarray  # (row,): whether it ranks only k < n items, as 1..k
    is_valid: np.ndarray  # (row,): whether its ties leave room for each other


def check_unranked(unranked: object) -> None:
    is_known = isinstance(unranked, str) and unranked in ("below", "unseen", "missing")
    if unranked is not None and not is_known:
        raise RankingError(f"unranked must be 'below', 'unseen' or 'missing', not {unranked!r}.")


def closes_gaps(unranked: str | None) -> bool:
    """Whether only the order of a row's ranks counts. If not, blanks take the ranks it skips."""
    return unranked in ("below", "unseen")


def read_table(
    ranks: np.ndarray,
    items: Sequence[Label],
    *,
    counts: np.ndarray,
    n_skipped_last: np.ndarray,
    unranked: str | None,
    name_answer: Callable[[int], str],
) -> RankRows:
    """`read_rows` for all of the data. Short rows are refused unless their meaning is clear.

    ``counts`` holds the number of assessors of each row, of whom ``n_skipped_last`` said that they
    skipped the last place.
    """
    read = read_rows(ranks, unranked, name_answer)
    if unranked is None and read.is_short.any():
        times_ranked = np.einsum("a,ai->i", counts, ranks > 0)
        stating = Stating(np.count_nonzero(ranks, axis=1), times_ranked, counts, n_skipped_last)
        check_unambiguous(read.is_short, stating, items, name_answer)
    return read


def read_rows(
    ranks: np.ndarray, unranked: str | None, name_answer: Callable[[int], str]
) -> RankRows:
    """Read each row as an answer. No row may be all blank.

    ``name_answer`` gives what a message calls a row.
    """
    n_rows, n_items = ranks.shape
    no_rows = np.zeros(n_rows, bool)
    has_gap = no_rows
    if closes_gaps(unranked):
        ranks, has_gap = close_gaps(ranks)
    if _are_complete(ranks):
        kinds = np.full(n_rows, Kind.COMPLETE, np.int8)
        return RankRows(Answers.complete(ranks), kinds, no_rows, no_rows, has_gap)

    low, high, is_short, _ = _checked_bounds(ranks, name_answer)
    kinds = _classify(ranks, low, high)
    subsets = None
    if unranked == "unseen" and is_short.any():
        subsets = Blocks.from_places((low * (ranks > 0))[is_short], is_short)
        low[is_short] = 1
        high[is_short] = n_items
        kinds[is_short] = Kind.RANKED_SUBSET
    is_filled_in = ((ranks == 0) & (low == high)).any(axis=1)
    return RankRows(Answers.bounded(low, high, subsets), kinds, is_short, is_filled_in, has_gap)


def check_unambiguous(
    is_short: np.ndarray,
    stating: Stating,
    items: Sequence[Label],
    name_answer: Callable[[int], str],
) -> None:
    """Refuse rows that could be top-k lists as well as ranked subsets."""
    is_ambiguous = _is_ambiguous(is_short, stating, len(items))
    if is_ambiguous.any():
        has_gaps = ((stating.n_stated < len(items)) & ~is_short).any()
        raise ChoiceNeeded(
            _ambiguity_fault(is_ambiguous, stating, items, name_answer),
            [*MEANINGS_OF_UNRANKED, _MISSING] if has_gaps else MEANINGS_OF_UNRANKED,
            advice="Say what that means: unranked='below' if the other items come lower (a "
            "top-k list), or unranked='unseen' if only the ranked items were compared. If "
            "ranks went missing from complete rankings, pass unranked='missing'.",
        )


def close_gaps(ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same orders without unused ranks, as 1, 2 for 2, 4, and a mask of the rows changed."""
    has_gap = np.zeros(len(ranks), bool)
    for block in blocks(*ranks.shape):
        # Most rows skip no number, which is quick to see.
        ordered = np.sort(ranks[block], axis=1)
        has_gap[block] = (np.diff(ordered, axis=1, prepend=np.int16(0)) > 1).any(axis=1)
    rows = np.flatnonzero(has_gap)
    closed = ranks_of_keys(np.where(ranks[rows] > 0, ranks[rows], np.nan))
    has_gap[rows] = (closed != ranks[rows]).any(axis=1)  # 1, 1, 3 has none
    if has_gap.any():
        ranks = ranks.copy()
        ranks[rows] = closed
    return ranks, has_gap


def tie_sizes(ranks: np.ndarray) -> np.ndarray:
    """(row, rank from 0 to n): how many items have the rank. Blanks are not counted."""
    n_rows, n_items = ranks.shape
    width = n_items + 1
    cells = ranks + width * np.arange(n_rows)[:, None]
    sizes = np.bincount(cells.ravel(), minlength=n_rows * width).reshape(n_rows, width)
    sizes[:, 0] = 0
    return sizes


def _are_complete(ranks: np.ndarray) -> bool:
    each_once = np.arange(1, ranks.shape[1] + 1)
    return all((np.sort(ranks[block]) == each_once).all() for block in blocks(*ranks.shape))


def _checked_bounds(ranks: np.ndarray, name_answer: Callable[[int], str]) -> _RankBounds:
    """``_rank_bounds`` of a large table, whose rows must all be valid."""
    low = np.empty_like(ranks)
    high = np.empty_like(ranks)
    is_short = np.empty(len(ranks), bool)
    for block in blocks(*ranks.shape):
        low[block], high[block], is_short[block], is_valid = _rank_bounds(ranks[block])
        if not is_valid.all():
            row = block.start + int(is_valid.argmin())
            raise ChoiceNeeded(
                _tie_fault(ranks[row], name_answer(row)),
                [*AS_SCORES, *MEANINGS_OF_UNRANKED],
                advice="Correct the row, write ties as 1, 1, 3 or as 1, 1, 2, or use "
                "Rankings.from_scores for numbers on a free scale.",
            )
    return _RankBounds(low=low, high=high, is_short=is_short, is_valid=np.ones(len(ranks), bool))


def _rank_bounds(ranks: np.ndarray) -> _RankBounds:
    """Give the items that have the same written rank an interval of as many true ranks.

    The working tables have a column for each written rank from 0 to n.
    """
    n_items = ranks.shape[1]
    written = np.arange(n_items + 1)
    sizes = tie_sizes(ranks)
    is_used = sizes > 0

    # A dense ranking skips no number after a tie: its 1, 1, 2 stands for 1, 1, 3.
    is_dense = (is_used.sum(axis=1) == ranks.max(axis=1))[:, None]
    start = np.where(is_dense, np.cumsum(sizes, axis=1) - sizes + 1, written)
    # The worst true rank that the items up to each written rank take.
    reach = np.maximum.accumulate(np.where(is_used, start + sizes - 1, 0), axis=1)
    last_taken = reach[:, -1]
    overlaps = (is_used[:, 1:] & (start[:, 1:] <= reach[:, :-1])).any(axis=1)

    # The blanks, in column 0, span from the first free rank to the last.
    is_free = np.where(is_dense, last_taken[:, None], reach)[:, 1:] < written[1:]
    first_free = is_free.argmax(axis=1) + 1
    last_free = n_items - is_free[:, ::-1].argmax(axis=1)
    start[:, 0] = first_free
    sizes[:, 0] = last_free - first_free + 1

    low = np.take_along_axis(start, ranks, axis=1)
    n_stated = np.count_nonzero(ranks, axis=1)
    return _RankBounds(
        low=low,
        high=low + np.take_along_axis(sizes, ranks, axis=1) - 1,
        is_short=(n_stated < n_items) & (last_taken == n_stated),
        is_valid=~overlaps & (last_taken <= n_items),
    )


def _tie_fault(row: np.ndarray, where: str) -> str:
    stated = np.sort(row[row > 0])
    return (
        f"For {where}, the rank {np.bincount(stated).argmax()} is repeated, but the ranks "
        f"({listed(stated.tolist(), most=30)}) do not form a ranking with ties."
    )


def _is_ambiguous(is_short: np.ndarray, stating: Stating, n_items: int) -> np.ndarray:
    """Every short row is, except those that lack only the last item and either say that they
    skipped its place or are rare."""
    lacks_only_last = is_short & (stating.n_stated == n_items - 1)
    is_ambiguous = is_short & ~lacks_only_last
    n_unexplained = np.where(lacks_only_last, stating.counts - stating.n_skipped_last, 0)
    if n_unexplained.sum() >= RARE_SHARE * stating.counts.sum():
        is_ambiguous |= n_unexplained > 0
    return is_ambiguous


def _ambiguity_fault(
    is_ambiguous: np.ndarray,
    stating: Stating,
    items: Sequence[Label],
    name_answer: Callable[[int], str],
) -> str:
    row = int(is_ambiguous.argmax())
    counts = stating.counts
    times_ranked = stating.times_ranked
    fault = (
        f"{counts[is_ambiguous].sum():,} of {counts.sum():,} answers rank only some of the "
        f"items, such as {name_answer(row)} with {stating.n_stated[row]} of {len(items)}."
    )
    # One stray name makes every other answer short.
    if times_ranked.min() >= RARE_SHARE * np.median(times_ranked):
        return fault
    rarest = listed([items[int(times_ranked.argmin())]])
    return f"{fault} (The least ranked is {rarest}, in {times_ranked.min():,}. Is it an item?)"


def _classify(ranks: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The ``Kind`` of each row, with short rows taken for top-k lists."""
    is_open = low < high
    is_blank = ranks == 0
    has_ties = (is_open & ~is_blank).any(axis=1)
    has_blanks = (is_open & is_blank).any(axis=1)  # a lone blank has only one rank left to take
    best_blank_rank = np.where(is_blank, low, ranks.shape[1]).min(axis=1)
    blanks_come_last = best_blank_rank > (~is_blank).sum(axis=1)

    without_blanks = np.where(has_ties, Kind.TIES, Kind.COMPLETE)
    top_k = np.where(has_ties, Kind.TOP_K_WITH_TIES, Kind.TOP_K)
    blank_cells = np.where(has_ties, Kind.BLANK_CELLS_WITH_TIES, Kind.BLANK_CELLS)
    kinds = np.select([~has_blanks, blanks_come_last], [without_blanks, top_k], blank_cells)
    return kinds.astype(np.int8)
