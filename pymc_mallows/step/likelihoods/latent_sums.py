"""The likelihood of answers whose rankings the chain keeps, with those rankings summed out."""

import functools

import numpy as np

from pymc_mallows.families.mallows.incomplete import Marginal
from pymc_mallows.families.mallows.incomplete.marginal import Probabilities
from pymc_mallows.sampler.kernels.routes import summing_cost
from pymc_mallows.sampler.kernels.summed import Groups
from pymc_mallows.step.likelihoods.base import Evaluation

_MOST_SWEEPS = 128  # far fewer than LOO may take
_LARGEST_ERROR = 0.5  # an answer's estimate with a larger one may also be far too low
_MOST_EXACT_WORK = 2e7  # past this, exact sums are likely to outgrow their memory

# Rough nanoseconds.
_ESTIMATE = 2e5  # for an item of an answer
_REQUEST = 100  # for an answer, beside its sum


class LatentSums:
    """Nothing is built before it is needed, since most fits ask for few sums or for none."""

    def __init__(self, marginal: Marginal) -> None:
        self._model_marginal = marginal

    @functools.cached_property
    def _summing_cost(self) -> float:
        return summing_cost(self._model_marginal)

    @functools.cached_property
    def is_exact(self) -> bool:
        return self._summing_cost < _MOST_EXACT_WORK and self.marginal.is_exact

    @functools.cached_property
    def marginal(self) -> Marginal:
        own = self._model_marginal
        return Marginal(own.answers, own.distance, own.mistakes, _MOST_SWEEPS)

    @functools.cached_property
    def cost(self) -> float:
        """Of all the distinct answers, at one consensus and precision."""
        own = self._model_marginal
        if self.is_exact:
            return self.marginal.work + _REQUEST * own.n_answers
        if np.isfinite(self._summing_cost):
            return self._summing_cost
        return _ESTIMATE * own.n_answers * own.n_items

    def evaluate(
        self, groups: Groups, ranks: np.ndarray, theta: np.ndarray, mistake: np.ndarray
    ) -> Evaluation:
        """As ``Plugin.evaluate``, for assessors in these groups."""
        normaliser = self.marginal.distance.normaliser(self.marginal.n_items)
        shares = np.zeros(theta.shape)
        variance = np.zeros(len(theta))
        for group, (row, slot) in enumerate(zip(groups.row, groups.slot, strict=True)):
            entries = slice(groups.start[group], groups.start[group + 1])
            counts = groups.weight[entries]
            own = groups.scale[group] * theta[:, slot]
            found = self.marginal.probabilities(
                ranks[:, row, None], own[:, None], mistake[:, None], groups.entry[entries]
            )
            shares[:, slot] += found.log @ counts + counts.sum() * normaliser.log_z(own)
            variance += total_variance(found, counts)
        return Evaluation(shares, float(np.sqrt(variance.max())))


def total_variance(found: Probabilities, counts: np.ndarray) -> np.ndarray:
    """Of the sum over the last axis. Infinite if an estimate is too rough to know its error."""
    errors = np.where(found.error > _LARGEST_ERROR, np.inf, found.error)
    return np.square(errors * counts).sum(axis=-1)
