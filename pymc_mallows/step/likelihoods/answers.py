"""Incomplete answers, summed out where that is cheap and otherwise completed in the chain."""

from collections.abc import Sequence

from pytensor.graph import Variable

from pymc_mallows.sampler.kernels.routes import (
    Route,
    choose_route,
)
from pymc_mallows.step.inputs import Inputs
from pymc_mallows.step.likelihoods.base import Plugin
from pymc_mallows.step.likelihoods.exact import ExactPlugin
from pymc_mallows.step.likelihoods.latent import LatentPlugin
from pymc_mallows.step.likelihoods.seats import Seats
from pymc_mallows.step.precisions import Slots
from pymc_mallows.step.terms import Term


def answers_plugin(inputs: Inputs, term: Term, slots: Slots, offered: Sequence[Variable]) -> Plugin:
    """The plug-in that suits the answers."""
    seats, observed = Seats(inputs, term, slots, offered), term.op.observed
    route = Route.LATENT
    if observed.method == "exact" or not seats.rows.varies:
        counts = observed.answer_counts
        route = choose_route(
            observed.marginal, counts, len(seats.answer_groups().row), observed.method
        )
    if route is Route.LATENT:
        return LatentPlugin(seats, inputs, term, offered)
    return ExactPlugin(seats, route)
