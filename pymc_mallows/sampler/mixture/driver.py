"""The drivers of mixtures. The package's docstring explains a pass and its three moves."""

import numpy as np

from pymc_mallows import costs
from pymc_mallows.costs import TermCost
from pymc_mallows.sampler.driver import Driver, Pace
from pymc_mallows.sampler.mixture.latent import LatentMixture
from pymc_mallows.sampler.mixture.latent_target import latent_target
from pymc_mallows.sampler.mixture.summed import SummedMixture
from pymc_mallows.sampler.mixture.target import MixtureTarget
from pymc_mallows.sampler.mixture.term import MixtureTerm
from pymc_mallows.sampler.mixture.weights import Weights
from pymc_mallows.sampler.modes.finding import find_modes
from pymc_mallows.sampler.modes.schedule import Schedule
from pymc_mallows.sampler.modes.target import Target
from pymc_mallows.sampler.plan import Plan
from pymc_mallows.sampler.routes import Route
from pymc_mallows.sampler.terms.incomplete import IncompleteVariable

_MANY_ASSESSORS = 2000  # with fewer, valleys are shallower and the search is shorter
_WAIT = 10  # draws for other steps to bring their weights to the mode that the search found

# What the search for modes leaves behind.
_FINDINGS = np.dtype([("numbering_matters", np.bool_), ("draws_to_wait", np.int64)])


class MixtureDriver(Driver[MixtureTerm]):
    """For complete rankings, and for incomplete answers that are summed exactly.

    The number that tuning chooses is one of half passes, since a whole pass is more than most large
    models need for a draw. In a small mixture it is one of unlabelled rounds.
    """

    def _pace(self) -> Pace:
        # Dear draws need not be independent, and no number of rounds bridges distant modes.
        if self.term.is_small:
            cost = TermCost(rest=4 * self.term.cost.round)
            return Pace(cost, work_factor=1.0, autocorrelation=0.3, is_rugged=False)
        cost = TermCost(rest=1.5 * self._pass_cost())
        return Pace(cost, work_factor=1.0, autocorrelation=0.6, is_rugged=False)

    def _pass_cost(self) -> float:
        own = self.term.cost
        newton_move = 3 * (costs.MIXTURE_PYTHON_MOVE + own.evaluation)
        unlabelled = min(own.round, costs.MOST_UNLABELLED_WORK)
        return self.term.advance_cost() + newton_move + unlabelled

    def _make_targets(self) -> list[Target]:
        self._findings = np.zeros((), _FINDINGS)
        self._conditional = MixtureTarget(self.term)  # on any latent rankings
        return [self._search_target()]

    def _search_target(self) -> MixtureTarget:
        return self._conditional

    def _search_budget(self) -> float:
        n_assessors = self.term.data.multiplicities.sum()
        return costs.MIXTURE_SEARCH * np.clip(n_assessors / _MANY_ASSESSORS, 0.15, 1)

    def _find_modes(self, effort: float) -> list[Schedule]:
        if self.term.n_clusters == 1:
            return [Schedule([], trial=0)]
        [target] = self._targets
        weights = self.term.weights
        # Weights that another step samples would choose the mode, so the search may move them.
        # That only picks the start: such a model makes no jumps, which would move them too. The
        # chain then waits a few draws of warm-up, for the other step to catch up.
        frees_weights = weights.varies and weights.are_shared
        if frees_weights:
            weights.free()
        jumps, self.modes = find_modes(target, effort * self._search_budget(), self.chain.rng)
        if frees_weights:
            weights.hold()
            jumps = []
        if weights.varies:
            self._findings["draws_to_wait"] = min(_WAIT, self.tuner.tune - self.tuner.draw)

        self.term.forget_fits()
        conditional = self._conditional
        here = conditional.here()
        self._findings["numbering_matters"] = conditional.numbering_matters(conditional.near_here())
        conditional.go(here)
        # Draws whose clusters change places cannot show which jumps are needed, so no trial.
        return [Schedule(jumps, trial=0)]

    def offer_every_swap(self) -> None:
        self._conditional.newton_move(self.chain.rng)
        self.chain.run_in_turn(self.term.unlabelled)

    def follow_data(self) -> None:
        super().follow_data()
        self._targets = [self._search_target()]

    def _run_rounds(self, is_tuning: bool) -> None:
        if self._findings["draws_to_wait"]:
            self._findings["draws_to_wait"] -= 1
        elif self.term.is_small:
            self.term.run_unlabelled(self.tuner.n_rounds)
        else:
            self._make_passes(self.tuner.n_rounds)
        if self._findings["numbering_matters"]:
            self._conditional.swap_clusters(self.chain.rng)

    def _make_passes(self, count: int) -> None:
        """Two halves make a whole pass. In an odd one, each move has half its usual chance."""
        n_whole, n_left = divmod(count, 2)
        for chance in [1.0] * n_whole + [0.5] * n_left:
            if self.term.uses_labels and self.chain.rng.random() < chance:
                self.term.run_labelled()
            self._move_without_labels(chance)

    def _move_without_labels(self, chance: float) -> None:
        """The second and third moves of a pass. The third is made less often if it is dear."""
        rng = self.chain.rng
        affordable = min(costs.MOST_UNLABELLED_WORK / self.term.cost.round, 1)
        makes_newton_move = rng.random() < chance
        makes_round = rng.random() < chance * affordable
        if makes_newton_move:
            self._conditional.newton_move(rng)
        if makes_round:
            self.term.run_unlabelled(1)

    def _own_arrays(self) -> dict[str, np.ndarray]:
        return self.term.arrays() | {"findings": self._findings}


class LatentMixtureDriver(MixtureDriver):
    """Only the labelled runs move the latent rankings, so they are what tuning counts."""

    term: LatentMixture

    def _pace(self) -> Pace:
        cost = TermCost(rest=self._pass_cost() / 2)
        return Pace(cost, work_factor=2.0, autocorrelation=0.3, is_rugged=False)

    def _search_target(self) -> MixtureTarget:
        return latent_target(self.term)

    def _search_budget(self) -> float:
        return costs.LATENT_MIXTURE_SEARCH

    def _make_passes(self, count: int) -> None:
        """The other two moves follow about one run in each draw, and at least one run in four."""
        for _ in range(count):
            self.term.run_labelled()
            self._move_without_labels(chance=max(1 / count, 0.25))


def incomplete_mixture(route: Route, variable: IncompleteVariable, weights: Weights) -> MixtureTerm:
    return (LatentMixture if route is Route.LATENT else SummedMixture)(variable, weights)


def mixture_driver(plan: Plan[MixtureTerm]) -> MixtureDriver:
    return LatentMixtureDriver(plan) if plan.term.has_latent else MixtureDriver(plan)
