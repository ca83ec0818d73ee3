"""Every profile of a few rankings or paired comparisons, with its probability under any truth."""

import itertools

import numpy as np
from scipy import special, stats

import pymc_mallows as pmm
from tests.enumeration import all_rankings, distance_matrix

FRIENDS = pmm.Rankings.from_orderings(
    [["a", "b", "c"], ["b", "c", "a"], ["a", "c", "b"]], counts=[3, 3, 1]
)


def ballot_law(truth, phi):
    weights = phi ** distance_matrix(truth, all_rankings(len(truth)), "kendall")[0]
    return weights / weights.sum()


class KendallProfiles:
    def __init__(self, n, assessors):
        rankings = all_rankings(n)
        self.truths = rankings
        picks = list(itertools.combinations_with_replacement(range(len(rankings)), assessors))
        self.data = [pmm.Rankings.from_ranks(rankings[list(pick)]) for pick in picks]
        self._counts = np.array([np.bincount(pick, minlength=len(rankings)) for pick in picks])
        self._ways = special.factorial(assessors) / special.factorial(self._counts).prod(axis=1)

    def law(self, truth, phi):
        return self._ways * (ballot_law(truth, phi) ** self._counts).prod(axis=1)

    def above_first_item(self, truth):
        return set(np.flatnonzero(truth < truth[0]) + 1)


class CondorcetProfiles:
    def __init__(self, n, assessors):
        self._pairs = np.triu_indices(n, 1)
        self._n = n
        self._assessors = assessors
        pairs = len(self._pairs[0])
        self._counts = np.array(list(itertools.product(range(assessors + 1), repeat=pairs)))
        self.data = [self._table(counts, assessors) for counts in self._counts]
        self.truths = [self._table(edges, 1) for edges in itertools.product([0, 1], repeat=pairs)]

    def _table(self, counts, total):
        table = np.zeros((self._n, self._n), int)
        table[self._pairs] = counts
        table.T[self._pairs] = total - np.array(counts)
        return table

    def law(self, truth, phi):
        rates = np.where(truth[self._pairs], 1, phi) / (1 + phi)
        return stats.binom.pmf(self._counts, self._assessors, rates).prod(axis=1)

    def above_first_item(self, truth):
        return set(np.flatnonzero(truth[:, 0]) + 1)


def draw_kendall(rng, n, phi, assessors):
    """By repeated insertion, about the truth 1, ..., n."""
    ranks = np.zeros((assessors, n), np.int16)
    for item in range(n):
        weights = phi ** np.arange(item + 1.0)
        place = item + 1 - rng.choice(item + 1, (assessors, 1), p=weights / weights.sum())
        ranks[:, :item] += ranks[:, :item] >= place
        ranks[:, item] = place[:, 0]
    return ranks
