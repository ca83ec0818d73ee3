"""A mixture of incomplete answers that the chain completes with latent rankings."""

import numpy as np
from scipy import special

from pymc_mallows.data.observations import Observations
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.incomplete.marginal import Marginal, Probabilities
from pymc_mallows.sampler.chain import Chain
from pymc_mallows.sampler.inputs import all_precisions, take_assignment
from pymc_mallows.sampler.kernels.clusters import CompleteAnswers
from pymc_mallows.sampler.kernels.labelled import LabelledLatent
from pymc_mallows.sampler.kernels.latent import new_assessors
from pymc_mallows.sampler.kernels.tables import no_tables
from pymc_mallows.sampler.kernels.unlabelled import Unlabelled, new_unlabelled
from pymc_mallows.sampler.mixture.summed import summed_answers
from pymc_mallows.sampler.mixture.term import SEVERAL_ANSWERS, MixtureData, MixtureTerm
from pymc_mallows.sampler.mixture.weights import Weights
from pymc_mallows.sampler.routes import Route
from pymc_mallows.sampler.terms.base import Evaluation
from pymc_mallows.sampler.terms.collapsed import REDRAWN, WEIGHTED, CollapsedLatent, total_variance
from pymc_mallows.sampler.terms.incomplete import IncompleteVariable, Tabulated, are_whole
from pymc_mallows.sampler.terms.latent_rankings import LatentRankings, RankingPool, scattered
from pymc_mallows.sampler.terms.mistake import MistakeRate


class LatentMixture(MixtureTerm):
    """The labelled runs resample the latent rankings and the labels in turn.

    The unlabelled moves take the present latent rankings for complete answers. The variable's
    assignment is that of the clusters.
    """

    mistake: MistakeRate
    has_latent = True

    def __init__(self, variable: IncompleteVariable, weights: Weights) -> None:
        super().__init__(variable.assignment, weights, variable.family.distance)
        self._variable = variable
        self.mistake = variable.mistake
        self.collapsed = CollapsedLatent(variable)

    def describe(self) -> list[str]:
        lines = [f"{self.name}: {self.n_clusters} clusters of {Route.LATENT.value}"]
        if not are_whole(self._variable.observations.multiplicities):
            lines.append(WEIGHTED)
        if self.follows_other_steps:
            lines.append(REDRAWN)
        return lines

    def start(self, chain: Chain) -> None:
        self._pool: RankingPool | None = None  # until the first bag
        super().start(chain)

    def reweight(self, observations: Observations) -> None:
        self._pool = self._pool or RankingPool(self._rankings.assessors)
        self._variable.observations = observations
        self._take_data(self._read_data())

    def adapt_latent(self, budget: float) -> None:
        labelled = self._labelled()
        self._rankings.adapt(labelled, budget)
        self._end_labelled(labelled)

    def _read_data(self) -> MixtureData:
        variable = self._variable
        chain = self.chain
        if not variable.observations.has_one_answer_each:
            raise RankingError(SEVERAL_ANSWERS)
        answer, weight = variable.latent_entries()
        if self._pool:
            ranks = self._pool.rankings(answer)
        else:
            ranks = scattered(variable.marginal, answer, chain.rng)
        self._labels = np.arange(len(answer)) % self.n_clusters
        assessors = new_assessors(
            answer,
            weight,
            take_assignment(self.clusters.assignment, self._labels),
            ranks,
            chain.n_rows,
        )
        variable.mistake.follow_input()
        kernels = variable.family.distance.kernels(chain.n_items)
        nobody = Tabulated(no_tables(kernels, chain.n_rows), proposal_cost=0.0)
        self._rankings = LatentRankings(variable, chain, assessors, nobody)
        self.allows_shifts = self._rankings.allows_shifts
        return MixtureData(
            answers=CompleteAnswers(self._rankings.likelihood.distance, assessors.ranks),
            multiplicities=assessors.weight,
            rankings=assessors.ranks,
            batch=(len(answer),),
            fit_cost=float(assessors.ranks.size),
            labelled_cost=self._rankings.cost,
        )

    def _most_labelled_rounds(self) -> int:
        """More than with complete rankings, since each round also moves the labels."""
        return 1 if self.chain.remainder else 32

    @property
    def follows_other_steps(self) -> bool:
        return super().follows_other_steps or self.mistake.varies

    def follow_inputs(self) -> None:
        super().follow_inputs()
        if self.follows_other_steps:
            # Other steps see neither labels nor rankings, so both must follow their moves afresh.
            # Where the sums are estimated, these draws are only as good as the estimates.
            self._variable.follow_inputs()
            self._redraw(self._variable.marginal)
        self.forget_fits()  # a restored state has other rankings

    def arrays(self) -> dict[str, np.ndarray]:
        return self._rankings.arrays()

    def watched(self) -> np.ndarray:
        return np.concatenate([super().watched(), self.mistake.rate])

    def run_labelled(self) -> None:
        labelled = self._labelled()
        self.chain.run(labelled, self._n_labelled_rounds, self.arrays().values())
        self._end_labelled(labelled)

    def _end_labelled(self, labelled: LabelledLatent) -> None:
        self.weights.draw(labelled.sizes.clip(min=0), self.chain.rng)  # as the run left them
        self.forget_fits()

    def _labelled(self) -> LabelledLatent:
        """With labels that are drawn afresh."""
        counts = self._draw_counts()
        self._set_labels(counts.argmax(axis=0))
        return LabelledLatent(
            members=self._rankings.likelihood,
            clusters=self.clusters,
            sizes=counts.sum(axis=1),
            labels=self._labels,
            offsets=self.weights.offsets,
            shared_terms=np.zeros(self.n_clusters),
            terms=np.zeros(self.n_clusters),
        )

    def advance(self) -> None:
        """It puts the mistake rate back afterwards, so that the search compares like with like."""
        rate = self.mistake.rate[0]
        self.forget_fits()
        self.run_labelled()
        self.mistake.rate[0] = rate

    def scatter_latent(self) -> None:
        self._rankings.scatter()
        self.forget_fits()

    def redraw_latent(self) -> None:
        """After a move that summed out the labels and the rankings."""
        self._redraw(self.collapsed.marginal)

    def _redraw(self, marginal: Marginal) -> None:
        """Draw the labels given the answers, and then the rankings given both."""
        log_joint = self._log_joint(self._probabilities(marginal))
        counts = self.chain.rng.multinomial(1, special.softmax(log_joint, axis=0).T)
        self._set_labels(counts.argmax(axis=1))
        self._rankings.redraw(marginal)
        self.forget_fits()

    def _set_labels(self, labels: np.ndarray) -> None:
        self._labels[:] = labels
        own = self._rankings.assessors.assignment
        new = take_assignment(self.clusters.assignment, labels)
        own.row[:] = new.row
        own.slot[:] = new.slot
        own.scale[:] = new.scale

    def exact_sums_cost(self) -> float:
        """Of summing out every assessor's ranking under every cluster."""
        repeats = len(self._labels) / self._variable.observations.n_answers
        return self.n_clusters * self.collapsed.cost * repeats

    def with_exact_sums(self) -> Unlabelled:
        """The same mixture with the rankings summed out too."""
        answers = summed_answers(
            self.collapsed.marginal,
            self._rankings.assessors.answer,
            self.data.rankings,
            self.mistake.rate,
        )
        return new_unlabelled(
            answers,
            self.clusters,
            self.data.multiplicities,
            self.weights.offsets,
            self.chain.n_items,
        )

    def estimate(self) -> Evaluation:
        """The log likelihood with the labels and the rankings summed out, perhaps by estimates."""
        found = self._probabilities(self.collapsed.marginal)
        variance = total_variance(found, self._variable.observations.multiplicities).max()
        by_assessor = np.logaddexp.reduce(self._log_joint(found)) * self.data.multiplicities
        return Evaluation(by_assessor[None], float(np.sqrt(variance)))

    def _probabilities(self, marginal: Marginal) -> Probabilities:
        """With the axes (cluster, distinct answer)."""
        state = self.chain.state
        assignment = self.clusters.assignment
        rho = state.ranks[assignment.row]
        theta = all_precisions(assignment, state)
        return marginal.probabilities(rho[:, None], theta[:, None], self.mistake.rate[0])

    def _log_joint(self, found: Probabilities) -> np.ndarray:
        """The log probability of each (cluster, assessor)."""
        log_answers = found.log[:, self._rankings.assessors.answer]
        return log_answers + self.weights.log[:, None] + self.weights.offsets
