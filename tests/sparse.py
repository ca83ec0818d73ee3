"""Sparse answers, and their exact probabilities under Spearman's distance past enumeration."""

import contextlib
from unittest import mock

import numpy as np

import pymc_mallows as pmm
from pymc_mallows import costs
from pymc_mallows.families.mallows.distances import SPEARMAN
from pymc_mallows.sampler.routes import Route


def mallows_ranks(rng, n_assessors, n_items, scaled_theta):
    """About the consensus 1, ..., n, at theta = scaled_theta / n^2."""
    return SPEARMAN.draw(rng, scaled_theta / n_items**2, n_items, n_assessors)


def uneven_ranks(rng, n_assessors, n_items, scaled_theta):
    """Not from the model: the items are unevenly spaced, and the noise has heavy tails."""
    means = np.sort(rng.normal(size=n_items))
    noise = rng.standard_t(3, size=(n_assessors, n_items)) * 2 / np.sqrt(scaled_theta)
    return (means + noise).argsort().argsort() + 1


def sparse_data(rng, ranks, length, unranked):
    """Top lists if the other items are "below", and random subsets if they are "unseen"."""
    items = np.arange(1, ranks.shape[1] + 1)
    if unranked == "unseen":
        shown = rng.permuted(np.tile(items <= length, (len(ranks), 1)), axis=1)
        ranks = np.where(shown, ranks, np.inf)
    orderings = np.argsort(ranks, axis=1)[:, :length] + 1
    return pmm.Rankings.from_orderings(orderings, items=items, unranked=unranked)


@contextlib.contextmanager
def tables_whatever_they_cost():
    """For data so small that another route would be quicker. The test of their error stays."""
    with (
        mock.patch.object(costs, "CHEAP_ROUND", 0),
        mock.patch.object(costs, "ROUNDS_IN_A_FIT", np.inf),
        mock.patch.object(costs, "LEAST_APPROXIMATION_GAIN", 1),
        mock.patch("pymc_mallows.sampler.routes.sparse_cost", return_value=costs.TermCost()),
    ):
        yield


def route_of(data, distance="spearman", **options):
    model = pmm.build_model(data, distance=distance, **options)
    description = pmm.PermutationMetropolis(model.free_RVs, model=model).describe()
    [route] = [route for route in Route if route.value in description]
    return route


class SpearmanSums:
    """By a recursion over all the sets of consensus positions, each written as bits."""

    def __init__(self, n_items, theta):
        positions = np.arange(n_items)
        self.weights = np.exp(-theta * (positions[:, None] - positions) ** 2)
        self.sets = np.arange(2**n_items)
        self.sizes = np.bitwise_count(self.sets)
        self.last = self._totals(self.weights[:, ::-1])  # of a set that takes the last ranks

    def _totals(self, weights):
        totals = np.zeros(len(self.sets))
        totals[0] = 1
        for size in range(len(weights)):
            layer = self.sets[self.sizes == size]
            for item, weight in enumerate(weights[:, size]):
                without = layer[layer >> item & 1 == 0]
                totals[without | 1 << item] += totals[without] * weight
        return totals

    def log_lists(self, positions):
        """For the (..., place) positions of the listed items."""
        listed = self.weights[positions, np.arange(positions.shape[-1])].prod(axis=-1)
        unlisted = self.sets[-1] - (1 << positions).sum(axis=-1)
        return np.log(listed * self.last[unlisted] / self.last[-1])

    def log_pairs(self, positions):
        """For the (..., 2) positions of a winner and a loser."""
        first = self._totals(self.weights)
        n_items = len(self.weights)
        table = np.ones((n_items, n_items))
        for winner in range(n_items):
            above = self.sets[self.sets >> winner & 1 == 0]
            below = self.sets[-1] ^ above ^ (1 << winner)
            weights = first[above] * self.weights[winner, self.sizes[above]] * self.last[below]
            table[winner] = [weights @ (below >> loser & 1) for loser in range(n_items)]
        return np.log(table[positions[..., 0], positions[..., 1]] / self.last[-1])


def named_items(data, unranked):
    """(answer, place), for the distinct answers of `sparse_data`."""
    answers = data.observations.answers
    if unranked == "unseen":
        return answers.blocks.item.reshape(len(answers.low), -1).astype(int)
    length = (answers.low == answers.high)[0].sum()
    return np.argsort(answers.low, axis=1, kind="stable")[:, :length]
