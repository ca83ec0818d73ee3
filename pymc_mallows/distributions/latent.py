"""The complete rankings behind incomplete answers, as a variable that other steps can see."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.dist_math import logpow
from pytensor.graph import Apply, Variable
from pytensor.tensor import TensorVariable

from pymc_mallows.distributions.array_op import ArrayOp
from pymc_mallows.distributions.incomplete import (
    AnswerColumn,
    AnswersRV,
    Observed,
)
from pymc_mallows.distributions.mallows import checked_in_graph
from pymc_mallows.distributions.pymc_internals import (
    FixedSupportShape,
    print_name,
    register_logp,
    register_support_point,
)
from pymc_mallows.distributions.sufficient import mallows_logp
from pymc_mallows.families.mallows.incomplete import valid_rankings


@print_name("LatentRankings")
class LatentRankingsRV(FixedSupportShape, AnswersRV):
    """The complete rankings given the answers. With their own variable, the sums cancel."""

    name = "latent_rankings"
    signature = "(a,n),(b),(c)->(m,n)"
    dtype = "int16"

    def support_shape(self) -> tuple[int, ...]:
        return self.observed.shape

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], *params: Any) -> np.ndarray:
        rho, theta, mistake = params
        return self.observed.marginal.draw(rng, rho, theta, mistake, self.observed.answer_index)


class Contradictions(ArrayOp):
    """The stated pairs that each ranking contradicts, or NaN if it does not fit its answer."""

    __props__ = ("observed",)
    gufunc_signature = "(n)->()"
    observed: Observed

    def compute(self, ranks: np.ndarray) -> np.ndarray:  # type: ignore[override]
        return self.observed.marginal.contradictions(self.observed.answer_index, ranks)

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[False]]


@register_logp(LatentRankingsRV)
def _latent_logp(
    op: LatentRankingsRV, values: Any, rng: Any, size: Any, *params: Any, **_: Any
) -> Any:
    [value], observed, mistake = values, op.observed, params[2]
    broken = Contradictions(observed)(value)
    logp = mallows_logp(value, *checked_in_graph(*params[:2]), op.distance)
    if observed.marginal.mistakes:
        pairs = np.diff(observed.marginal.answers.pair_start)[observed.answer_index]
        logp += logpow(mistake, broken) + (pairs - broken) * pt.log1p(-mistake)
    logp = pt.switch(pt.isnan(broken) | (mistake < 0) | (mistake > 0.5), -np.inf, logp)
    return logp.sum() - AnswerColumn(observed, "log")(*params).sum()


@register_support_point(LatentRankingsRV)
def _support_point(op: LatentRankingsRV, *_: Any) -> TensorVariable:
    marginal = op.observed.marginal
    ranks = valid_rankings(marginal, np.arange(marginal.n_answers), np.arange(marginal.n_items))
    return pt.as_tensor(ranks.astype(op.dtype)[op.observed.answer_index])


def latent_of(model: pm.Model, variable: Variable) -> Any:
    """The model's latent rankings for an observed variable, or None."""
    found = model.named_vars.get(f"{variable.name}_latent")
    return found if found is not None and isinstance(found.owner_op, LatentRankingsRV) else None
