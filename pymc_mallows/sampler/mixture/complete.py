"""A mixture of complete rankings."""

import numpy as np

from pymc_mallows.costs import TermCost
from pymc_mallows.data.observations import Observations
from pymc_mallows.data.rankings import Rankings
from pymc_mallows.data.ranks import check_rankings
from pymc_mallows.families.mallows.distances import Distance
from pymc_mallows.sampler.inputs import AssignmentInputs, Input
from pymc_mallows.sampler.kernels.clusters import CompleteAnswers
from pymc_mallows.sampler.kernels.labelled import Labelled
from pymc_mallows.sampler.kernels.tables import no_known_modes, pack_tables
from pymc_mallows.sampler.mixture.term import MixtureData, MixtureTerm, mixture_entries
from pymc_mallows.sampler.mixture.weights import Weights
from pymc_mallows.sampler.terms.incomplete import are_whole


class CompleteMixture(MixtureTerm):
    """The ``source`` is checked data, or else an array that new data may replace."""

    def __init__(
        self,
        assignment: AssignmentInputs,
        weights: Weights,
        distance: Distance,
        source: Observations | Input,
    ) -> None:
        super().__init__(assignment, weights, distance)
        self._source = source

    def describe(self) -> list[str]:
        return [f"{self.name}: {self.n_clusters} clusters of complete rankings"]

    def reweight(self, observations: Observations) -> None:
        self._source = observations
        self._take_data(self._read_data())

    def _read_data(self) -> MixtureData:
        if isinstance(self._source, Observations):
            observations = self._source
            batch: tuple[int, ...] = (observations.n_assessors,)
        else:
            ranks = check_rankings(self._source.value, f"the value of {self.name!r}")
            observations = Rankings.from_ranks(ranks.reshape(-1, self.chain.n_items)).observations
            batch = ranks.shape[:-1]
        entries = mixture_entries(observations, merges=self.weights.are_shared)
        rankings = observations.stated_ranks(entries.answer)
        self._kernels = self.distance.kernels(self.chain.n_items)
        labelled_cost = None
        if are_whole(entries.multiplicity):  # a fraction of an assessor has no label
            everyone = self.distance.tabulate(rankings, entries.multiplicity)
            labelled_cost = TermCost(proposal=self.distance.move_cost(everyone) / self.n_clusters)
        return MixtureData(
            answers=CompleteAnswers(self._kernels, rankings),
            multiplicities=entries.multiplicity,
            rankings=rankings,
            batch=batch,
            fit_cost=float(rankings.size),
            labelled_cost=labelled_cost,
        )

    def run_labelled(self) -> None:
        assignment = self.clusters.assignment
        by_cluster = self._draw_counts()
        sizes = by_cluster.sum(axis=1)
        self.weights.draw(sizes, self.chain.rng)
        tables = []
        for counts, scale in zip(by_cluster, assignment.scale, strict=True):
            present = np.flatnonzero(counts)
            rankings = self.data.rankings.take(present, axis=0)
            tables.append(self.distance.tabulate(rankings, scale * counts.take(present)))
        packed = pack_tables(
            self._kernels,
            tables,
            row=assignment.row,
            slot=assignment.slot,
            listed=no_known_modes(self.chain.n_rows),
        )
        labelled = Labelled(packed, self.clusters, sizes)
        self.chain.run(labelled, self._n_labelled_rounds)
