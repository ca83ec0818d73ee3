"""Cutting predicted rankings down to what each assessor was asked."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.kinds import Kind
from pymc_mallows.data.ragged import owners
from pymc_mallows.data.rank_answers import tie_sizes
from pymc_mallows.data.ranks import ordinal_ranks


class Stated(NamedTuple):
    """Answers that hold only the pairs that their assessors compared, or chose best and worst from.

    The bounds of a ranked subset are here places among its own items, and the other items span 1
    to n. In every answer, an item is then above another if its ``high`` is under that ``low``.
    """

    answers: Answers
    is_ranked: np.ndarray  # (answer, item): whether it takes a place. None do in a set of pairs


def as_stated(answers: Answers, kinds: np.ndarray) -> Stated:
    n_items = answers.low.shape[1]
    is_ranked = np.repeat(answers.is_bounds_only[:, None], n_items, axis=1)
    subsets = np.flatnonzero(kinds == Kind.RANKED_SUBSET)
    compared = _without_subsets(answers, kinds)
    low = answers.low
    high = answers.high
    if subsets.size:
        places = answers.blocks.select(subsets).place_table(n_items)
        last = places + np.take_along_axis(tie_sizes(places), places, axis=1) - 1
        low = low.copy()
        high = high.copy()
        low[subsets] = np.maximum(places, 1)
        high[subsets] = np.where(places > 0, last, n_items)
        is_ranked[subsets] = places > 0
    return Stated(Answers(low, high, compared.pairs, compared.pair_start), is_ranked)


def _without_subsets(answers: Answers, kinds: np.ndarray) -> Answers:
    blocks = answers.blocks
    return answers.with_blocks(blocks.keep(kinds[owners(blocks.block_start)] != Kind.RANKED_SUBSET))


class Questionnaire:
    """Hides from complete rankings what some real answers leave out.

    A top-k list, a tie or a blank hides the order within some ranks. A subset hides some items,
    a set of comparisons all but some pairs, and a best-worst block all but its two ends. A draw
    stays a draw.

    Attributes
    ----------
    observed, is_ranked
        The real answers, as in `Stated`. `answer` gives others in the same form.
    entry_answers, entry_items
        An *entry* is an item in one of an answer's stated pairs or blocks, other than a subset.
    """

    def __init__(self, answers: Answers, kinds: np.ndarray) -> None:
        self.observed, self.is_ranked = as_stated(answers, kinds)
        self._low, self._high = _bounds_by_place(self.observed, self.is_ranked)
        self._compared = _without_subsets(answers, kinds)
        self._pair_owners = self.observed.pair_owners()
        self._subsets = np.flatnonzero(kinds == Kind.RANKED_SUBSET)
        compared = self._compared
        pair_answers = np.repeat(owners(compared.stated_start), 2)
        self.entry_answers = np.append(pair_answers, compared.blocks.entry_answers())
        self.entry_items = np.append(compared.stated_pairs, compared.blocks.item)
        self._hides_nothing = bool((self._low == self._high).all())

    def answer(
        self,
        ranks: np.ndarray,
        mistake: np.ndarray | float,
        rng: np.random.Generator,
        entry_ranks: np.ndarray | None = None,
    ) -> Answers:
        """The answers that assessors with these rankings would give.

        Each pair is stated the wrong way round with the chance ``mistake``, which is one number
        or one for each assessor. ``entry_ranks`` orders the entries, if the rankings do not.
        """
        if self._hides_nothing:
            return Answers.complete(ranks)
        n_answers, n_items = ranks.shape
        places = ranks.copy()
        shown_first = np.where(self.is_ranked[self._subsets], ranks[self._subsets], n_items + 1)
        places[self._subsets] = ordinal_ranks(shown_first)

        if entry_ranks is None:
            entry_ranks = ranks[self.entry_answers, self.entry_items]
        asked = self._ordered_pairs(entry_ranks)
        chance = np.broadcast_to(mistake, n_answers)[self._pair_owners]
        is_reversed = rng.random(len(asked)) < chance
        return Answers(
            low=np.take_along_axis(self._low, places - 1, axis=1),
            high=np.take_along_axis(self._high, places - 1, axis=1),
            pairs=np.where(is_reversed[:, None], asked[:, ::-1], asked),
            pair_start=self.observed.pair_start,
        )

    def _ordered_pairs(self, entry_ranks: np.ndarray) -> np.ndarray:
        """The pairs that a block gives depend on which of its items come first and last."""
        compared = self._compared
        stated = compared.stated_pairs
        first_rank, second_rank = entry_ranks[: stated.size].reshape(-1, 2).T
        stated = np.where((first_rank > second_rank)[:, None], stated[:, ::-1], stated)
        blocks = compared.blocks
        order = np.lexsort((entry_ranks[stated.size :], owners(blocks.entry_start)))
        blocks = blocks._replace(item=blocks.item[order])
        return Answers.unbounded(compared.n_items, stated, compared.stated_start, blocks).pairs


def _bounds_by_place(answers: Answers, is_ranked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(answer, place): the two ends of the answer's narrowest interval about the place.

    Only the interval of the blanks can hold others. Places past those of a subset span 1 to n.
    """
    n_items = answers.low.shape[1]
    places = np.arange(1, n_items + 1, dtype=np.int16)
    end_by_start = np.zeros(answers.low.shape, np.int16)  # 0 where no interval starts
    row, item = np.nonzero(is_ranked)
    end_by_start[row, answers.low[row, item] - 1] = answers.high[row, item]

    latest_start = np.maximum.accumulate(np.where(end_by_start > 0, places, 1), axis=1)
    latest_end = np.take_along_axis(end_by_start, latest_start - 1, axis=1)
    widest_end = np.maximum.accumulate(end_by_start, axis=1)
    widest_start = np.maximum.accumulate(np.where(end_by_start == widest_end, places, 1), axis=1)
    inside = [places <= latest_end, places <= widest_end]
    low = np.select(inside, [latest_start, widest_start], 1)
    high = np.select(inside, [latest_end, widest_end], n_items)
    return low, high
