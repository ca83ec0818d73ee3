"""Cutting predicted rankings down to what each assessor was asked."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers, starts_of
from pymc_mallows.data.kinds import Kind
from pymc_mallows.data.rank_answers import tie_sizes
from pymc_mallows.data.rank_table import rank_table
from pymc_mallows.data.ranks import ordinal_ranks


class Stated(NamedTuple):
    """Answers that hold only the pairs which their assessors compared one by one.

    A ranked subset is stored as pairs of neighbours, but in a prediction any two of its items may
    be neighbours. So here its bounds are places among its own items, and the other items span 1
    to n. In every answer, an item is then above another if its ``high`` is under that ``low``.
    """

    answers: Answers
    is_ranked: np.ndarray  # (answer, item): whether it takes a place. None do in a set of pairs


def as_stated(answers: Answers, kinds: np.ndarray) -> Stated:
    n_items = answers.low.shape[1]
    is_ranked = np.repeat(answers.pair_counts[:, None] == 0, n_items, axis=1)
    is_subset = kinds == Kind.RANKED_SUBSET
    subsets = np.flatnonzero(is_subset)
    if not subsets.size:
        return Stated(answers, is_ranked)
    tiers = rank_table(answers.select(subsets), kinds[subsets])
    sizes = tie_sizes(tiers)
    last = np.take_along_axis(sizes.cumsum(axis=1), tiers, axis=1)
    first = last - np.take_along_axis(sizes, tiers, axis=1) + 1
    low = answers.low.copy()
    high = answers.high.copy()
    low[subsets] = first
    high[subsets] = np.where(tiers > 0, last, n_items)
    is_ranked[subsets] = tiers > 0
    pairs = answers.pairs[~is_subset[answers.pair_owners()]]
    pair_start = starts_of(np.where(is_subset, 0, answers.pair_counts))
    return Stated(Answers(low, high, pairs, pair_start), is_ranked)


class Questionnaire:
    """Hides from complete rankings what some real answers leave out.

    A top-k list, a tie or a blank hides the order within some ranks. A subset hides some items,
    and a set of comparisons all but some pairs.

    Attributes
    ----------
    observed, is_ranked
        The real answers, as in `Stated`. `answer` gives others in the same form.
    """

    def __init__(self, answers: Answers, kinds: np.ndarray) -> None:
        self.observed, self.is_ranked = as_stated(answers, kinds)
        self._low, self._high = _bounds_by_place(self.observed, self.is_ranked)
        self._pair_owners = self.observed.pair_owners()
        self._subsets = np.flatnonzero(kinds == Kind.RANKED_SUBSET)
        self._hides_nothing = bool((self._low == self._high).all())

    def answer(
        self, ranks: np.ndarray, mistake: np.ndarray | float, rng: np.random.Generator
    ) -> Answers:
        """The answers that assessors with these rankings would give.

        Each pair is stated the wrong way round with the chance ``mistake``, which is one number
        or one for each assessor.
        """
        if self._hides_nothing:
            return Answers.complete(ranks)
        n_answers, n_items = ranks.shape
        places = ranks.copy()
        shown_first = np.where(self.is_ranked[self._subsets], ranks[self._subsets], n_items + 1)
        places[self._subsets] = ordinal_ranks(shown_first)

        asked = self.observed.pairs
        first_rank, second_rank = ranks[self._pair_owners[:, None], asked].T
        chance = np.broadcast_to(mistake, n_answers)[self._pair_owners]
        is_reversed = (first_rank > second_rank) ^ (rng.random(len(asked)) < chance)
        return Answers(
            low=np.take_along_axis(self._low, places - 1, axis=1),
            high=np.take_along_axis(self._high, places - 1, axis=1),
            pairs=np.where(is_reversed[:, None], asked[:, ::-1], asked),
            pair_start=self.observed.pair_start,
        )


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
