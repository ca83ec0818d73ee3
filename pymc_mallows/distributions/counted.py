"""An observed variable with one row for each distinct answer, whose logp is times its count."""

from collections.abc import Mapping
from typing import NamedTuple

from pytensor.tensor import TensorLike, TensorVariable

from pymc_mallows.data import Rankings
from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.arguments.parameters import as_weights, check_method
from pymc_mallows.distributions.binding import MallowsArguments
from pymc_mallows.distributions.observing import observe
from pymc_mallows.distributions.ranking import mark_weights
from pymc_mallows.distributions.score_binding import ScoreArguments
from pymc_mallows.families.base import Family


class Counted(NamedTuple):
    """Answers to be modelled without a row for each assessor.

    The posterior is the same, as long as all assessors share their parameters. Such a model is
    for sampling only: its pointwise likelihood and predictions are not those of the assessors.
    """

    data: Rankings


def observe_counted(
    name: str,
    observations: Observations,
    *,
    weights: TensorVariable | None,
    rho: TensorVariable,
    theta: TensorVariable,
    distance: str,
    mistake: TensorLike | None,
    method: str,
) -> TensorVariable:
    """``Mallows``, or with weights ``MallowsMixture``, over the dims ``answer`` and ``item``.

    Each row's logp is multiplied by the multiplicity of its answer, which need not be whole.
    """
    check_method(method)
    if weights is not None:
        mark_weights(weights)
        weights = as_weights(weights)
    arguments = MallowsArguments(
        rho=rho, theta=theta, distance=distance, weights=weights, mistake=mistake, method=method
    )
    return _observe(name, arguments, observations)


def observe_counted_scores(
    name: str, observations: Observations, family: Family, values: Mapping[str, TensorLike]
) -> TensorVariable:
    """The same for a score family or a ``Mixture`` of one, given each of its ``parameters``.

    Without ``draws``, the probabilities are conditional on which duels ended in a draw.
    """
    return _observe(name, ScoreArguments(family, values), observations)


def _observe(
    name: str, arguments: MallowsArguments | ScoreArguments, observations: Observations
) -> TensorVariable:
    if arguments.is_mixture and not observations.has_one_answer_each:
        # Each row would have a cluster of its own, where an assessor's answers share one.
        raise NotImplementedError("A counted mixture needs one answer from each assessor.")
    dims = ("answer", "item")
    return observe(name, arguments, observations, dims=dims, is_counted=True, pymc_kwargs={})
