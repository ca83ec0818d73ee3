"""The complete rankings that the chain keeps behind incomplete answers."""

import numpy as np

from pymc_mallows import costs
from pymc_mallows.costs import TermCost
from pymc_mallows.families.mallows.incomplete import Marginal, valid_rankings
from pymc_mallows.families.mallows.incomplete.sums import step_costs
from pymc_mallows.families.mallows.incomplete.sweeps import swap_costs
from pymc_mallows.sampler.chain import Chain
from pymc_mallows.sampler.inputs import all_precisions
from pymc_mallows.sampler.kernels.latent import FLAGS, Assessors, Latent
from pymc_mallows.sampler.kernels.likelihood import Compiled
from pymc_mallows.sampler.routes import latent_schedule
from pymc_mallows.sampler.terms.averaged_swaps import swap_neighbours
from pymc_mallows.sampler.terms.incomplete import IncompleteVariable, Tabulated

_FIRST_SWEEPS = 8  # of a bag's rankings, before they may move the parameters
_MANY_RANKINGS = 100  # fewer cannot hold a consensus in place


class LatentRankings:
    """The compiled ``likelihood`` of some assessors, and the ways to replace their rankings.

    ``complete`` holds the variable's other assessors, who need no latent ranking. If it
    ``takes_turns``, a round may renew only a share of the rankings.
    """

    def __init__(
        self,
        variable: IncompleteVariable,
        chain: Chain,
        assessors: Assessors,
        complete: Tabulated,
        *,
        takes_turns: bool = False,
    ) -> None:
        self._variable = variable
        self._chain = chain
        self.assessors = assessors
        marginal = variable.marginal
        distance = marginal.distance
        schedule = latent_schedule(marginal, variable.observations.multiplicities)
        n_turns = schedule.n_turns if takes_turns else 1
        self.likelihood = Latent(
            distance=distance.kernels(chain.n_items),
            constraints=marginal.constraints,
            interleaving=marginal.interleaving,
            assessors=assessors,
            complete=complete.tables,
            mistake=variable.mistake.compiled(variable.n_pairs()),
            swap_costs=swap_costs(distance, chain.n_items),
            n_turns=n_turns,
            n_sweeps=schedule.n_sweeps,
            joint_share=schedule.joint_share,
            rank_sums=np.zeros((chain.n_rows, chain.n_items)),
            flags=np.zeros(1, FLAGS),
            moved=np.zeros(chain.n_items, np.int64),
        )
        proposal_in_every_row = schedule.cost.proposal + complete.proposal_cost
        self.cost = TermCost(proposal_in_every_row / chain.n_rows, schedule.cost.rest / n_turns)
        self._sweep_cost = costs.averaged_sweep(schedule.cost)
        # A shift costs a whole distance for each ranking, which is no loss if a swap does too.
        has_quick_swaps = step_costs(distance, chain.n_items) is not None
        self.allows_shifts = len(complete.tables.slot) > 0 or not has_quick_swaps

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "ranks": self.assessors.ranks,
            "order": self.assessors.order,
            "turn": self.likelihood.flags["turn"],
        }

    def set(self, ranks: np.ndarray) -> None:
        assessors = self.assessors
        if (ranks != assessors.ranks).any():
            assessors.ranks[...] = ranks
            assessors.order[...] = np.argsort(ranks)

    def scatter(self) -> None:
        """Make the rankings as random as their answers allow."""
        self.set(scattered(self._variable.marginal, self.assessors.answer, self._chain.rng))

    def align(self) -> None:
        """Put the rankings as near to their consensus as their answers allow."""
        near = self._chain.state.ranks[self.assessors.assignment.row]
        self.set(valid_rankings(self._variable.marginal, self.assessors.answer, near))

    def redraw(self, marginal: Marginal) -> None:
        """Draw them from their law given the answers and the parameters, by these sums."""
        state = self._chain.state
        assignment = self.assessors.assignment
        rho = state.ranks[assignment.row]
        theta = all_precisions(assignment, state)
        rate = self._variable.mistake.rate
        self.set(marginal.draw(self._chain.rng, rho, theta, rate, self.assessors.answer))

    def adapt(self, likelihood: Compiled, budget: float) -> None:
        """To a new bag. ``likelihood`` is its own, or that of a mixture which holds it."""
        self._chain.run_own(likelihood, _FIRST_SWEEPS * self.likelihood.n_turns)
        if len(self.assessors.answer) >= _MANY_RANKINGS:
            n_sweeps = budget / self._sweep_cost
            swap_neighbours(self._chain, likelihood, self.likelihood, n_sweeps)


class RankingPool:
    """A chain's latent rankings, from which each bag takes its first ones."""

    def __init__(self, assessors: Assessors) -> None:
        by_answer = np.argsort(assessors.answer, kind="stable")
        self._answer = assessors.answer[by_answer]
        self._ranks = assessors.ranks[by_answer]

    def rankings(self, answers: np.ndarray) -> np.ndarray:
        """Equal answers that stand together get different rankings, as far as there are any."""
        first = self._answer.searchsorted(answers)
        count = self._answer.searchsorted(answers, "right") - first
        return self._ranks[first + np.arange(len(answers)) % count]


def scattered(marginal: Marginal, answers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A ranking that agrees with each of some answers, and is otherwise random."""
    near = rng.permuted(np.tile(np.arange(marginal.n_items), (len(answers), 1)), axis=1)
    return valid_rankings(marginal, answers, near)
