"""An observed variable with one row for each distinct answer, whose logp is times its count."""

from typing import Any, NamedTuple

from pytensor.tensor import TensorVariable

from pymc_mallows.data import Rankings
from pymc_mallows.data.limits import check_size
from pymc_mallows.distributions.incomplete import AnswersDistribution, IncompleteMallowsRV, Observed
from pymc_mallows.distributions.mallows import MallowsRV, check_mallows
from pymc_mallows.distributions.mixture import (
    IncompleteMixtureRV,
    MallowsMixtureRV,
    check_mixture,
    mark_weights,
)
from pymc_mallows.distributions.observing import check_method, check_mistake
from pymc_mallows.distributions.ranking import NumPyRV


class Counted(NamedTuple):
    """Answers to be modelled without a row for each assessor.

    The posterior is the same, as long as all assessors share their parameters. Such a model is
    for sampling only: its pointwise likelihood and predictions are not those of the assessors.
    """

    data: Rankings


def observe_counted(
    name: str,
    data: Rankings,
    *,
    weights: TensorVariable | None,
    rho: TensorVariable,
    theta: TensorVariable,
    distance: str,
    mistake: Any,
    method: str,
) -> TensorVariable:
    """``Mallows``, or with weights ``MallowsMixture``, over the dims ``answer`` and ``item``."""
    check_method(method)
    check_size(data.n_assessors, data.n_items)
    if weights is None:
        *params, measure = check_mallows(rho, theta, distance, {})
    else:
        *params, measure = check_mixture(weights, rho, theta, distance, {})
        mark_weights(weights)
    counts = data.observations
    op: NumPyRV
    if data.is_complete and mistake is None:
        op = MallowsRV(measure, counts) if weights is None else MallowsMixtureRV(measure, counts)
    else:
        answers = Observed(counts, measure, mistake is not None, method, is_counted=True)
        op = IncompleteMallowsRV(answers) if weights is None else IncompleteMixtureRV(answers)
        params.insert(2, check_mistake(mistake, data))  # after rho and theta
    ranks = data.distinct_ranks()
    return AnswersDistribution(name, op, *params, observed=ranks, dims=("answer", "item"))
