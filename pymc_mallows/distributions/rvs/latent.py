"""The complete rankings behind incomplete answers, as a variable that other steps can see."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.dist_math import logpow
from pytensor.graph import Variable
from pytensor.tensor import TensorVariable

from pymc_mallows.distributions.ops.array import Tensors
from pymc_mallows.distributions.ops.incomplete import MAX_MISTAKE, Contradictions
from pymc_mallows.distributions.ops.sufficient import mallows_logp
from pymc_mallows.distributions.pymc_internals import (
    FixedSupportShape,
    print_name,
    register_logp,
    register_support_point,
)
from pymc_mallows.distributions.rvs.base import Size
from pymc_mallows.distributions.rvs.incomplete import AnswersRV
from pymc_mallows.distributions.rvs.mallows import checked_in_graph
from pymc_mallows.families.mallows.incomplete import valid_rankings


@print_name("LatentRankings")
class LatentRankingsRV(FixedSupportShape, AnswersRV):
    """Each assessor's complete ranking, given their answer.

    Its logp is log P(rankings, answers) - log P(answers). The observed variable adds the last
    term back, so PyTensor cancels the two and the model's logp needs no sums over rankings.
    """

    name = "latent_rankings"
    signature = "(a,n),(b),(c)->(m,n)"  # each of a, b and c is 1, or the m assessors
    dtype = "int16"
    parameter_names = ("rho", "theta", "mistake")

    def support_shape(self) -> tuple[int, ...]:
        return self.observations.n_assessors, self.observations.n_items

    def draw(self, rng: np.random.Generator, size: Size, *params: np.ndarray) -> np.ndarray:
        one_draw = {name: x[None] for name, x in zip(self.parameter_names, params, strict=True)}
        [ranks] = self.component.complete_answers(
            rng, self.observations, one_draw, self.row_answers
        )
        return ranks


@register_logp(LatentRankingsRV)
def _logp(
    op: LatentRankingsRV,
    values: Tensors,
    rng: Variable,
    size: Variable,
    *params: TensorVariable,
    **kwargs: Any,
) -> TensorVariable:
    [value] = values
    rho, theta, mistake = params
    n_contradicted = Contradictions(op.component, op.observations)(value)
    joint = mallows_logp(value, *checked_in_graph(rho, theta), op.distance)
    if op.component.mistakes:
        n_pairs = np.diff(op.observations.answers.pair_start)[op.row_answers]
        joint += logpow(mistake, n_contradicted) + (n_pairs - n_contradicted) * pt.log1p(-mistake)
    impossible = pt.isnan(n_contradicted) | (mistake < 0) | (mistake > MAX_MISTAKE)
    joint = pt.switch(impossible, -np.inf, joint)
    return joint.sum() - op.answers_logp(rho, theta, mistake).sum()


@register_support_point(LatentRankingsRV)
def _support_point(op: LatentRankingsRV, rv: TensorVariable, *inputs: Variable) -> TensorVariable:
    every_answer = np.arange(op.observations.n_answers)
    identity = np.arange(op.observations.n_items)
    ranks = valid_rankings(op.marginal, every_answer, identity)
    return pt.as_tensor(ranks.astype(op.dtype)[op.row_answers])
