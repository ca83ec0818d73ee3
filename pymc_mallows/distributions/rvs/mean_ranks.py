"""Complete rankings of which only the mean ranks are at hand."""

import math
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph import Variable
from pytensor.tensor import TensorVariable

from pymc_mallows.distributions.ops.array import Tensors
from pymc_mallows.distributions.ops.normaliser import LogPartition
from pymc_mallows.distributions.pymc_internals import print_name, register_logp
from pymc_mallows.distributions.rvs.base import NumPyRV, Size
from pymc_mallows.distributions.rvs.mallows import checked_in_graph
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import SPEARMAN
from pymc_mallows.families.mallows.family import MallowsFamily
from pymc_mallows.numerics.blocks import IN_MEMORY, blocks

_MOST_RANKS_DRAWN = 10**9  # behind one predictive draw


@print_name("MallowsMean")
class MallowsMeanRV(NumPyRV):
    """The mean of some assessors' rankings, which is sufficient under Spearman's distance.

    Its logp is that of the rankings, and not that of their mean.
    """

    __props__ = (*NumPyRV.__props__, "n_assessors")
    name = "mallows_mean"
    signature = "(n),()->(n)"
    dtype = "float64"
    distance = SPEARMAN

    def __init__(self, n_assessors: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.n_assessors = n_assessors

    def draw(self, rng: np.random.Generator, size: Size, *params: np.ndarray) -> np.ndarray:
        rho, theta = params
        n_items = rho.shape[-1]
        if self.n_assessors * n_items > _MOST_RANKS_DRAWN:
            raise RankingError(
                f"A draw of these mean ranks needs more than {_MOST_RANKS_DRAWN:,} ranks. "
                "Draw from Mallows.dist with fewer assessors."
            )
        family = MallowsFamily(self.distance)
        assessors = range(round(self.n_assessors))  # an effective size need not be whole
        total = np.zeros((*size, n_items))
        for block in blocks(len(assessors), math.prod(size) * n_items, IN_MEMORY):
            ranks = family.draw(rng, {"rho": rho, "theta": theta}, (len(assessors[block]), *size))
            total += ranks.sum(axis=0)
        return total / len(assessors)


@register_logp(MallowsMeanRV)
def _logp(
    op: MallowsMeanRV,
    values: Tensors,
    rng: Variable,
    size: Variable,
    *params: TensorVariable,
    **kwargs: Any,
) -> TensorVariable:
    [mean_ranks] = values
    rho, theta = checked_in_graph(*params)
    # All rankings have the same norm, so |R - rho|^2 = 2 rho . (rho - R), which is linear in R.
    mean_distance = 2 * (rho * (rho - mean_ranks)).sum(axis=-1)
    logp = -theta * mean_distance - LogPartition(SPEARMAN, rho.type.shape[-1])(theta)
    return pt.switch(theta >= 0, op.n_assessors * logp, -np.inf)
