"""A mixture of incomplete answers whose unstated ranks are summed out."""

import numpy as np

from pymc_mallows import costs
from pymc_mallows.data.answers import is_complete
from pymc_mallows.data.observations import Observations
from pymc_mallows.families.mallows.incomplete.marginal import Marginal
from pymc_mallows.sampler.kernels.clusters import SummedAnswers
from pymc_mallows.sampler.mixture.term import MixtureData, MixtureTerm, mixture_entries
from pymc_mallows.sampler.mixture.weights import Weights
from pymc_mallows.sampler.routes import Route
from pymc_mallows.sampler.terms.incomplete import IncompleteVariable
from pymc_mallows.sampler.terms.latent_rankings import scattered


class SummedMixture(MixtureTerm):
    """The variable's assignment is that of the clusters."""

    def __init__(self, variable: IncompleteVariable, weights: Weights) -> None:
        super().__init__(variable.assignment, weights, variable.family.distance)
        self._variable = variable
        self.mistake = variable.mistake

    def describe(self) -> list[str]:
        return [f"{self.name}: {self.n_clusters} clusters of {Route.SUMMED.value}"]

    def reweight(self, observations: Observations) -> None:
        self._variable.observations = observations
        self._take_data(self._read_data())

    def _read_data(self) -> MixtureData:
        variable = self._variable
        marginal = variable.marginal
        entries = mixture_entries(variable.observations, merges=self.weights.are_shared)
        rankings = scattered(marginal, entries.answer, self.chain.rng)
        variable.mistake.follow_input()
        return MixtureData(
            answers=summed_answers(marginal, entries.answer, rankings, variable.mistake.rate),
            multiplicities=entries.multiplicity,
            rankings=rankings,
            batch=(variable.observations.n_assessors,),
            fit_cost=costs.summed_cluster_fit(marginal.work, len(entries.answer)),
            labelled_cost=None,
        )

    def follow_inputs(self) -> None:
        super().follow_inputs()
        if self._variable.mistake.varies:
            self._variable.mistake.follow_input()
            self.forget_fits()


def summed_answers(
    marginal: Marginal, answers: np.ndarray, rankings: np.ndarray, mistake_rate: np.ndarray
) -> SummedAnswers:
    """For some of a marginal's answers, with a ranking that agrees with each."""
    sums, index_in_sums = marginal.in_one_part
    return SummedAnswers(
        distance=marginal.distance.kernels(marginal.n_items),
        is_complete=is_complete(marginal.answers)[answers],
        rankings=rankings,
        sums=sums,
        index_in_sums=index_in_sums[answers],
        mistake_rate=mistake_rate,
    )
