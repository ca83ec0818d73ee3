"""What the three forms of a mixture share."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from pymc_mallows import costs
from pymc_mallows.costs import TermCost
from pymc_mallows.data.observations import Observations
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import Distance
from pymc_mallows.sampler.chain import Chain
from pymc_mallows.sampler.inputs import AssignmentInputs
from pymc_mallows.sampler.kernels.clusters import Clusters, CompleteAnswers, MixedAnswers
from pymc_mallows.sampler.kernels.labelled import draw_labels
from pymc_mallows.sampler.kernels.state import Assignment
from pymc_mallows.sampler.kernels.unlabelled import memberships, new_unlabelled
from pymc_mallows.sampler.mixture.weights import Weights
from pymc_mallows.sampler.terms.incomplete import Entries, assessor_entries
from pymc_mallows.sampler.terms.mistake import MistakeRate

SEVERAL_ANSWERS = "A mixture can be sampled only with one answer for each assessor."


class MixtureData(NamedTuple):
    """The answers, in *entries*: one for each assessor, or for all who gave the same answer.

    The kernels take each entry for an answer with a multiplicity.
    """

    answers: MixedAnswers
    multiplicities: np.ndarray  # (entry,), in rising order unless there are latent rankings
    rankings: np.ndarray  # (entry, item): one that agrees with each
    batch: tuple[int, ...]  # the shape of the assessors
    fit_cost: float  # for one cluster with a new consensus
    labelled_cost: TermCost | None  # of the members' term, if the labels can be held


class MixtureTerm(ABC):
    """The clusters and the answers, and the two ways to run the chain on them."""

    mistake: MistakeRate | None = None
    has_latent = False
    allows_shifts = True

    def __init__(self, assignment: AssignmentInputs, weights: Weights, distance: Distance) -> None:
        self.name = assignment.name
        self.weights = weights
        self.distance = distance
        self.n_clusters = len(weights.log)
        self._inputs = assignment  # of the clusters

    @abstractmethod
    def describe(self) -> list[str]:
        """Lines for the log."""

    @abstractmethod
    def _read_data(self) -> MixtureData:
        """For a new chain."""

    def start(self, chain: Chain) -> None:
        self.chain = chain
        self._inputs.check()
        assignment = Assignment(
            row=np.array(self._inputs.row.value.ravel(), np.int64),
            slot=np.array(self._inputs.slot.value.ravel(), np.int64),
            scale=np.full(self.n_clusters, self._inputs.scale.value.ravel(), float),
        )
        self._check_proper(assignment.slot)
        self.clusters = Clusters(
            assignment=assignment,
            normaliser=self.distance.normaliser(chain.n_items).table,
            log_weights=self.weights.log,
            concentration=self.weights.concentration,
            weights_are_free=self.weights.is_free,
        )
        self._take_data(self._read_data())
        self._choose_moves()

    @abstractmethod
    def reweight(self, observations: Observations) -> None:
        """As ``Term.reweight``."""

    def follow_data(self) -> None:  # noqa: B027
        """As ``Term.follow_data``."""

    def adapt_latent(self, budget: float) -> None:  # noqa: B027
        """As ``Term.adapt_latent``."""

    def _take_data(self, data: MixtureData) -> None:
        chain = self.chain
        self.data = data
        self.weights.start(data.batch, len(data.multiplicities))
        self.unlabelled = new_unlabelled(
            data.answers, self.clusters, data.multiplicities, self.weights.offsets, chain.n_items
        )
        self._n_single = len(data.multiplicities)
        if not self.has_latent:
            self._n_single = int(np.searchsorted(data.multiplicities, 1, "right"))

    def _check_proper(self, slots: np.ndarray) -> None:
        priors = self.chain.priors
        if len(set(slots)) == 1:
            return
        for slot in slots[slots < len(priors.names)]:
            if priors.is_improper[slot]:
                raise RankingError(
                    f"The posterior of {priors.names[slot]!r} is improper: so is its prior, "
                    "and a cluster can be empty. Use JeffreysPrecision, or another proper prior."
                )

    def _choose_moves(self) -> None:
        """A small mixture makes only unlabelled rounds. Others make labelled runs, if they can."""
        data = self.data
        n_items = self.chain.n_items
        self.cost = costs.unlabelled_mixture(
            n_entries=len(data.multiplicities),
            n_clusters=self.n_clusters,
            n_items=n_items,
            fit=data.fit_cost,
            is_summed=not isinstance(data.answers, CompleteAnswers),
        )
        self.is_small = self.cost.round < costs.SMALL_MIXTURE_ROUND and not self.has_latent
        self.uses_labels = data.labelled_cost is not None and not self.is_small
        if data.labelled_cost is not None:
            each = costs.round_cost(data.labelled_cost, self.n_clusters, n_items, 0, False)
            affordable = costs.MOST_LABELLED_WORK / each
            self._n_labelled_rounds = int(np.clip(affordable, 1, self._most_labelled_rounds()))
            labelling = costs.mixture_labelling(self.n_clusters, data.fit_cost)
            self._labelled_run_cost = labelling + self._n_labelled_rounds * each

    def _most_labelled_rounds(self) -> int:
        """More would add little, since the labels stay as they are."""
        return 1 if self.chain.remainder else 5 + self.chain.n_items // 4

    @property
    def follows_other_steps(self) -> bool:
        """Whether another step can change any of its parameters."""
        return self._inputs.varies or self.weights.varies

    def follow_inputs(self) -> None:
        """Before a draw, take in what other steps have changed."""
        self.weights.follow_input()
        if self._inputs.row.varies:
            self.clusters.assignment.row[:] = self._inputs.row.value.ravel()

    def end_draw(self) -> None:  # noqa: B027
        """After a draw, and before other steps move."""

    def arrays(self) -> dict[str, np.ndarray]:
        """Its own part of the chain's state, which the chain changes in place."""
        return {}

    def watched(self) -> np.ndarray:
        """Its continuous parameters, whose autocorrelation tuning should keep low."""
        return np.exp(self.weights.log) if self.weights.are_sampled else np.zeros(0)

    def forget_fits(self) -> None:
        """After a change of the answers, or of the mistake rate."""
        self.unlabelled.cache.is_valid[:] = False

    def run_unlabelled(self, n_rounds: int) -> None:
        """Run the chain with the labels summed out."""
        self.chain.run(self.unlabelled, n_rounds)

    def run_labelled(self) -> None:
        """Draw the labels and the weights, and run the chain with them. Only if ``uses_labels``."""
        raise NotImplementedError

    def advance(self) -> None:
        """A short run of the cheapest kind, for the search for modes."""
        if self.uses_labels:
            self.run_labelled()
        else:
            self.run_unlabelled(2 if self.is_small else 1)

    def advance_cost(self) -> float:
        if self.uses_labels:
            return self._labelled_run_cost
        return costs.MIXTURE_PYTHON_MOVE / 4 + self.cost.round

    def scatter_latent(self) -> None:  # noqa: B027
        """Make any latent rankings forget what they have learnt from the clusters."""

    def _draw_counts(self) -> np.ndarray:
        """How many assessors of each entry are in each cluster, with the axes (cluster, entry)."""
        probabilities = memberships(self.unlabelled, self.chain.state).probabilities
        n_single = self._n_single  # the first entries, which hold one assessor each
        labels = np.zeros(n_single, np.int64)
        draw_labels(self.chain.state.stream, probabilities, labels)
        counts = np.zeros(probabilities.shape)
        counts[labels, np.arange(n_single)] = self.data.multiplicities[:n_single]
        sizes = self.data.multiplicities[n_single:].astype(np.int64)
        if len(sizes):
            counts[:, n_single:] = self.chain.rng.multinomial(
                sizes, probabilities[:, n_single:].T
            ).T
        return counts


def mixture_entries(observations: Observations, merges: bool) -> Entries:
    """With ``merges`` the distinct answers, the rarest first. Otherwise each assessor's answer."""
    if not observations.has_one_answer_each:
        raise RankingError(SEVERAL_ANSWERS)
    if not merges:
        return assessor_entries(observations)
    multiplicities = observations.multiplicities
    answer = np.argsort(multiplicities, kind="stable")
    answer = answer[multiplicities[answer] > 0]
    return Entries(answer, multiplicities[answer])
