"""A chain's bags.

References
----------
Huggins and Miller, Reproducible model selection using bagged posteriors, arXiv:2007.14845.
"""

from typing import NamedTuple

import numpy as np

from pymc_mallows import costs
from pymc_mallows.data.observations import Observations
from pymc_mallows.families.base import Family
from pymc_mallows.families.mallows.family import MISTAKE, RHO, THETA
from pymc_mallows.families.mixture import WEIGHTS
from pymc_mallows.sampler.bagging.resampling import AssessorResampler, MeanRanksResampler
from pymc_mallows.sampler.bagging.starts import Starts
from pymc_mallows.sampler.driver import Driver
from pymc_mallows.sampler.inputs import AssignmentInputs, Fixed, all_precisions
from pymc_mallows.sampler.mixture.term import MixtureTerm
from pymc_mallows.sampler.modes.laplace import Position
from pymc_mallows.sampler.terms.complete import DistanceSum, Points
from pymc_mallows.sampler.terms.incomplete import are_whole

_MOST_SETTLING_STEPS = 12
_MOST_MODES = 32
_FEWEST_MODES = 4  # that are looked at, however dear


class CountedAnswers(NamedTuple):
    """Those who are resampled. Their variable has a row for each distinct answer."""

    observations: Observations
    family: Family
    assignment: AssignmentInputs
    distance_sum: DistanceSum | None  # that holds their answers, unless the plan's term does


class Bags:
    """Make it once the chain has drawn from the posterior, and ``close`` it after the last bag.

    Parameters
    ----------
    driver
    assessors
        None if the data are mean ranks. Any mean ranks in the plan are resampled too.
    draws
        From the posterior.
    """

    def __init__(
        self, driver: Driver, assessors: CountedAnswers | None, draws: list[Position]
    ) -> None:
        self._driver = driver
        self._assessors = assessors
        self._chain = driver.chain
        self._mean_ranks = {
            each: each.points for each in driver.plan.sums if each.kind is Points.MEAN_RANKS
        }
        self._noise = {each: self._mean_ranks_resampler(each) for each in self._mean_ranks}

        observations = None
        modes = sorted(driver.modes, key=lambda mode: -mode.log_mass)
        if assessors is not None:
            observations = assessors.observations
            self._resampler = AssessorResampler(observations, self._needs_whole(observations))
        if len(modes) > _FEWEST_MODES:
            affordable = costs.DRAWS_FOR_STARTS * driver.draw_cost() / driver.target.cost()
            modes = modes[: int(np.clip(affordable, _FEWEST_MODES, _MOST_MODES))]
        self._starts = Starts(driver.target, draws, modes, observations, self._log_probs)

    def open_next(self) -> None:
        """Resample the data, and take the chain to the posterior given them."""
        rng = self._chain.rng
        for each, noise in self._noise.items():
            each.points = Fixed(noise.draw(rng))
        multiplicities = None if self._assessors is None else self._resampler.draw(rng)
        start = self._starts.choose(multiplicities, rng)
        self._driver.target.go(start)
        self._reweight(multiplicities)
        self._settle(start)

    def close(self) -> None:
        """Give the plan its own data back, for the next chain."""
        for each, points in self._mean_ranks.items():
            each.points = points
        assessors = self._assessors
        self._reweight(assessors and assessors.observations.pattern_multiplicities)

    def _reweight(self, multiplicities: np.ndarray | None) -> None:
        assessors = self._assessors
        if assessors is None or multiplicities is None:
            self._driver.reweight(None)
        elif assessors.distance_sum is None:
            self._driver.reweight(assessors.observations.reweighted(multiplicities))
        else:
            assessors.distance_sum.reweight(multiplicities)
            self._driver.reweight(None)

    def _settle(self, start: Position) -> None:
        """Move for as long as the consensus keeps getting further from its start."""
        driver = self._driver
        driver.term.adapt_latent(costs.DRAWS_FOR_AVERAGED_SWAPS * driver.draw_cost())
        furthest = 0
        for _ in range(_MOST_SETTLING_STEPS):
            driver.offer_every_swap()
            driver.draw(is_tuning=False)
            distance = np.square(self._chain.state.ranks - start.ranks).sum()
            if distance <= furthest:
                return
            furthest = distance

    def _needs_whole(self, observations: Observations) -> bool:
        """Latent rankings and labels belong to whole assessors.

        But a bag that loses every dissenter leaves an improper prior on theta improper.
        """
        term = self._driver.term
        has_individuals = term.has_latent or isinstance(term, MixtureTerm)
        is_proper = not self._chain.priors.is_improper.any()
        return has_individuals and is_proper and are_whole(observations.pattern_multiplicities)

    def _mean_ranks_resampler(self, each: DistanceSum) -> MeanRanksResampler:
        [theta] = all_precisions(each.assignment.current(1), self._chain.state)
        n_assessors = each.multiplicities.item()
        return MeanRanksResampler(each.points.value, n_assessors, theta, self._chain.rng)

    def _log_probs(self, position: Position) -> np.ndarray:
        """Of each pattern. It moves the chain there."""
        assert self._assessors is not None
        observations = self._assessors.observations
        term = self._driver.term
        state = self._chain.state
        self._driver.target.go(position)
        if isinstance(term, MixtureTerm):
            assignment = term.clusters.assignment
            values = {
                RHO.name: state.ranks[assignment.row],
                THETA.name: all_precisions(assignment, state),
                WEIGHTS.name: np.exp(term.weights.log),
            }
        else:
            [theta] = all_precisions(self._assessors.assignment.current(1), state)
            values = {RHO.name: state.ranks[0], THETA.name: theta}
        if term.mistake is not None:
            values[MISTAKE.name] = term.mistake.rate[0]
        batch = {name: np.asarray(value)[None, None] for name, value in values.items()}
        patterns = np.arange(observations.n_patterns)
        return self._assessors.family.log_prob(observations, batch, patterns)[0]
