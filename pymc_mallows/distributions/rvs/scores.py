"""Rankings and answers of any kind under a score family, or under a mixture of one."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters
from pytensor.graph import Variable
from pytensor.tensor import TensorVariable

from pymc_mallows.data import Rankings
from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.ops.array import Tensors
from pymc_mallows.distributions.ops.distances import is_ranking
from pymc_mallows.distributions.ops.equal_rows import equal_rows
from pymc_mallows.distributions.ops.incomplete import answers_by_row
from pymc_mallows.distributions.ops.scores import Parameters, Rows, answers_logp, rankings_logp
from pymc_mallows.distributions.ops.tensors import fixed_value, uncast, with_static_items
from pymc_mallows.distributions.pymc_internals import (
    print_name,
    register_logp,
    register_support_point,
)
from pymc_mallows.distributions.rvs.base import random_ranking, resize_terms
from pymc_mallows.distributions.rvs.family import FamilyRV
from pymc_mallows.families.base import Family
from pymc_mallows.families.mixture import SUM_TOLERANCE, WEIGHTS, Mixture
from pymc_mallows.families.scores.base import DRAW_RATE, SCORE, ScoreFamily
from pymc_mallows.families.scores.thurstone import SPREAD


class ScoreRV(FamilyRV):
    """Its parameters are those of its ``family``, and its draws are complete rankings.

    It carries its ``observations`` only if an array of ranks cannot hold them.
    """

    __props__ = (*FamilyRV.__props__, "observations", "is_mixture")
    component: ScoreFamily

    def __init__(
        self,
        component: ScoreFamily,
        is_mixture: bool,
        observations: Observations | None = None,
        **kwargs: Any,
    ) -> None:
        self.component = component
        self.is_mixture = is_mixture
        self.observations = observations
        self.parameter_names = tuple(parameter.name for parameter in self.family.parameters)
        label = component.name.title().replace("-", "") + ("Mixture" if is_mixture else "")
        print_name(label)(self)
        kwargs |= {"name": label, "signature": self._signature()}
        super().__init__(component, **kwargs)

    @property
    def family(self) -> Family:
        return Mixture(self.component) if self.is_mixture else self.component

    def _signature(self) -> str:
        cores = []
        for parameter in self.component.parameters:
            axes = ["k"] * (self.is_mixture and parameter.by_cluster) + ["n"] * parameter.core_ndim
            cores.append(f"({','.join(axes)})")
        if self.is_mixture:
            cores.append("(k)")
        return f"{','.join(cores)}->(n)"


register_support_point(ScoreRV)(lambda op, rv, *inputs: random_ranking(rv))


@register_logp(ScoreRV)
def _logp(
    op: ScoreRV,
    values: Tensors,
    rng: Variable,
    size: Variable,
    *params: TensorVariable,
    **kwargs: Any,
) -> TensorVariable:
    [value] = values
    op.check_unchanged(value)
    given = dict(zip(op.parameter_names, params, strict=True))
    checked = _checked_in_graph(given)
    batch_ndim = params[0].ndim - op.ndims_params[0]
    observations = op.observations
    if observations is None and batch_ndim <= 1:
        observations = _fixed_rankings(value, checked[SCORE.name].type.shape[-1])
    if observations is None:
        logp = op.row_counts * rankings_logp(op.component, uncast(value), checked)
        # One row given to `pm.observe` is one assessor, however many the model had.
        return logp if value.ndim > batch_ndim else resize_terms(logp, size)

    answers = answers_by_row(observations, is_counted=observations is op.counted)
    counts = np.broadcast_to(op.row_counts, len(answers)).astype(float)
    if not batch_ndim:
        checked = {name: parameter[None] for name, parameter in checked.items()}
    of_component = [given[each.name] for each in op.component.parameters if batch_ndim]
    groups = equal_rows(of_component, len(answers))
    if groups is None:
        rows = Rows(
            observations.stated_orders, answers, counts, np.arange(len(answers)), len(answers)
        )
        return answers_logp(op.component, rows, checked)
    for name in (each.name for each in op.component.parameters):
        if not checked[name].type.broadcastable[0]:
            checked[name] = checked[name][groups.first]
    group = groups.inverse.astype(np.int64)
    rows = Rows(observations.stated_orders, answers, counts, group, len(groups.first))
    return answers_logp(op.component, rows, checked)


def _fixed_rankings(value: TensorVariable, n_items: int) -> Observations | None:
    """The value as answers, if it is a fixed table of several rankings."""
    ranks = fixed_value(value)
    if ranks is None or ranks.shape[1:] != (n_items,) or len(ranks) < 2:
        return None
    return Rankings.from_ranks(ranks).observations if is_ranking.compute(ranks).all() else None


def _checked_in_graph(parameters: Parameters) -> dict[str, TensorVariable]:
    """With scores that PyMC turns to -inf, or into an error, if another parameter is invalid."""
    checked = dict(parameters)
    score = with_static_items(parameters[SCORE.name], SCORE.name)
    if SPREAD.name in parameters:
        score = check_parameters(score, parameters[SPREAD.name] > 0, msg="spread > 0")
    if DRAW_RATE.name in parameters:
        rate = parameters[DRAW_RATE.name]
        score = check_parameters(score, rate > 0, rate < 1, msg="0 < draw_rate < 1")
    if WEIGHTS.name in parameters:
        weights = parameters[WEIGHTS.name]
        adds_up = pt.abs(weights.sum(axis=-1) - 1) < SUM_TOLERANCE
        score = check_parameters(score, weights >= 0, adds_up, msg="w >= 0, sum(w) == 1")
        checked[WEIGHTS.name] = pt.abs(weights)  # the log of a negative one would hide the -inf
    checked[SCORE.name] = score
    return checked
