"""Cutting predicted rankings down to what each assessor was asked."""

import numpy as np

from pymc_mallows.data import Rankings
from pymc_mallows.data.answers import Answers
from pymc_mallows.data.kinds import Kind
from pymc_mallows.data.tallies import count_wins


class Questionnaire:
    """Hides from complete rankings what each assessor's real answer leaves out.

    A top-k list or a tie hides the order within some ranks. A subset or a set of comparisons
    hides all but some pairs. With ``mistakes`` nothing follows from a pair, so only those that are
    stated count. ``observed_wins`` counts the real answers by the same rules.
    """

    def __init__(self, data: Rankings, mistakes: bool) -> None:
        answers = data.answers
        kinds = data.answer_kinds
        if mistakes:
            has_pairs = np.diff(answers.pair_start) > 0
            kinds = np.where(has_pairs, Kind.PAIRWISE_WITH_A_CYCLE, kinds)
        self.observed_wins = count_wins(answers, kinds, data.answer_weights)
        self.weights = np.ones(len(data), int)  # of each assessor
        if data.is_weighted:
            self.weights = np.asarray(data.observations.assessor_weights)

        low, high = _bounds_by_rank(answers)
        pairs = _asked_pairs(answers, kinds)
        questions = Answers(
            low=low,
            high=high,
            pairs=np.concatenate(pairs).astype(np.int16),
            pair_start=np.append(0, np.cumsum([len(some) for some in pairs])),
        )
        # For each assessor. Unlike an answer's, the bounds have a column for each rank.
        self._questions = questions.select(data.answer_index)
        self._kinds = kinds[data.answer_index]
        self._pair_assessors = np.repeat(np.arange(len(data)), np.diff(self._questions.pair_start))

    def wins(self, ranks: np.ndarray, mistake: float, rng: np.random.Generator) -> np.ndarray:
        """The pairwise wins in the answers that assessors with these rankings would give.

        Each pair is stated the wrong way round with the chance ``mistake``.
        """
        questions = self._questions
        pair_ranks = ranks[self._pair_assessors[:, None], questions.pairs]
        winner_first = np.take_along_axis(questions.pairs, np.argsort(pair_ranks, axis=1), axis=1)
        is_mistaken = rng.random((len(winner_first), 1)) < mistake
        answers = Answers(
            low=np.take_along_axis(questions.low, ranks - 1, axis=1),
            high=np.take_along_axis(questions.high, ranks - 1, axis=1),
            pairs=np.where(is_mistaken, winner_first[:, ::-1], winner_first),
            pair_start=questions.pair_start,
        )
        return count_wins(answers, self._kinds, self.weights)


def _bounds_by_rank(answers: Answers) -> tuple[np.ndarray, np.ndarray]:
    """(answer, rank): the two ends of the answer's narrowest interval about the rank."""
    n_answers, n_items = answers.low.shape
    ranks = np.arange(1, n_items + 1)
    rows = np.arange(n_answers)
    low = np.ones_like(answers.low)
    high = np.full_like(answers.high, n_items)
    widest_first = np.argsort(answers.low - answers.high, axis=1)
    for items in widest_first.T:  # so narrower intervals overwrite wider ones
        first = answers.low[rows, items, None]
        last = answers.high[rows, items, None]
        inside = (first <= ranks) & (ranks <= last)
        low = np.where(inside, first, low)
        high = np.where(inside, last, high)
    return low, high


def _asked_pairs(answers: Answers, kinds: np.ndarray) -> list[np.ndarray]:
    """For each answer, the pairs of items that its assessor compared."""
    pairs = np.split(answers.pairs, answers.pair_start[1:-1])
    # A subset is stored as pairs of neighbours, but in a prediction any two may be neighbours.
    for row in np.flatnonzero(kinds == Kind.RANKED_SUBSET):
        rows = np.array([row])
        pairs[row] = np.argwhere(count_wins(answers.select(rows), kinds[rows], np.ones(1, int)))
    return pairs
