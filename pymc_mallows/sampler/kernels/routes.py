"""Whether the chain sums out the unstated ranks or samples them."""

import math
from enum import Enum
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import is_complete, is_top_list
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances.spearman import Spearman
from pymc_mallows.families.mallows.incomplete.marginal import Marginal
from pymc_mallows.families.mallows.incomplete.sums import step_costs
from pymc_mallows.sampler.kernels.top_lists import MOST_ITEMS

Route = Enum("Route", "TOP_LISTS SUMMED LATENT")

SLICE_EVALUATIONS = 7
_PILOT = 8  # answers that show whether the others are worth a look
_MOST_TABLE_CELLS = 2**25


class LatentPlan(NamedTuple):
    sweeps: int
    following_share: float
    proposal_cost: float
    round_cost: float


def plan_latent(marginal: Marginal, counts: np.ndarray) -> LatentPlan:
    """How a round divides its work. The figures come from trials on real and simulated answers."""
    n, counts = marginal.n_items, counts * ~is_complete(marginal.answers)
    size = float(counts.sum())
    # A ranking that is hemmed in by stated pairs is quick to sweep, and can seldom follow rho.
    openness = counts @ (marginal.constraints.widest > 1) / max(size, 1)
    sweeps, share = 1 if openness > 0.2 else 3, min(0.25 * openness + size / 10_000, 0.3)
    if marginal.mistakes:
        share = max(share, 0.03)
    share = share if marginal.distance == Spearman() else 1.0
    swap = 0.0 if step_costs(marginal.distance, n) else 3.0 * n
    each_sweep = n * (5 + 10 * openness + swap)
    return LatentPlan(sweeps, share, size * share * (15 + swap), size * sweeps * each_sweep)


def route_costs(
    route: Route, marginal: Marginal, counts: np.ndarray, n_groups: int
) -> tuple[float, float]:
    """Rough nanoseconds for a proposal in every consensus, and for the rest of a round."""
    n, open_ = marginal.n_items, ~is_complete(marginal.answers)
    if route is Route.TOP_LISTS:
        sets = min(int(open_.sum()), 2**n)
        return n_groups * (3.0 * sets + 8 * n), n_groups * (SLICE_EVALUATIONS + 1.0) * n * 2**n / 2
    if route is Route.SUMMED:
        work = n_groups * sum(part.work for part in marginal.parts if open_[part.members[0]])
        return work, SLICE_EVALUATIONS * work
    plan = plan_latent(marginal, counts)
    return plan.proposal_cost, plan.round_cost


def summing_cost(marginal: Marginal) -> float:
    """Rough nanoseconds to sum every open answer, judged by a few. Infinite if one is estimated."""
    open_ = np.flatnonzero(~is_complete(marginal.answers))
    sample = marginal.answers.select(open_[:: len(open_) // _PILOT + 1])
    pilot = Marginal(sample, marginal.distance, marginal.mistakes)
    return len(open_) * sum(part.own_work for part in pilot.parts) / pilot.n_answers


def choose_route(marginal: Marginal, counts: np.ndarray, n_groups: int, method: str) -> Route:
    """``counts`` is how often each answer was given, by groups that differ in rho or theta."""
    n, open_ = marginal.n_items, np.flatnonzero(~is_complete(marginal.answers))
    if method == "latent":
        return Route.LATENT

    def round_cost(route: Route) -> float:
        proposal, rest = route_costs(route, marginal, counts, n_groups)
        return 2 * n * proposal + rest

    # Latent rankings need more rounds for a draw, and hold rho the tighter the more there are.
    handicap = 10 * math.sqrt(max(counts[open_].sum() / 300, 1))
    budget = math.inf if method == "exact" else handicap * round_cost(Route.LATENT)
    if (
        n <= MOST_ITEMS
        and n_groups * 2**n <= _MOST_TABLE_CELLS
        and step_costs(marginal.distance, n)
        and is_top_list(marginal.answers).all()
        and round_cost(Route.TOP_LISTS) < budget
    ):
        return Route.TOP_LISTS
    if n * n_groups * summing_cost(marginal) < budget and round_cost(Route.SUMMED) < budget:
        return Route.SUMMED
    if method == "exact":
        raise RankingError(
            f"These answers leave too many rankings open to sum exactly under the "
            f'{marginal.distance} distance. Use method="auto" or "latent".'
        )
    return Route.LATENT
