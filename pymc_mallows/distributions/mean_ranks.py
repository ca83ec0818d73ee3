"""The likelihood of complete rankings of which only the mean ranks are at hand."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable

from pymc_mallows.distributions.mallows import MallowsRV, check_mallows, checked_in_graph
from pymc_mallows.distributions.ops import LogPartition
from pymc_mallows.distributions.pymc_internals import print_name, register_logp
from pymc_mallows.distributions.ranking import NumPyRV
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import SPEARMAN

_MOST_DRAWN = 10**9  # ranks behind one predictive draw


@print_name("MallowsMean")
class MallowsMeanRV(NumPyRV):
    __props__ = (*NumPyRV.__props__, "n_assessors")
    name = "mallows_mean"
    signature = "(n),()->(n)"
    dtype = "float64"
    distance = SPEARMAN

    def __init__(self, n_assessors: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.n_assessors = n_assessors

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], *params: Any) -> np.ndarray:
        n_items = params[0].shape[-1]
        if self.n_assessors * n_items > _MOST_DRAWN:
            raise RankingError(
                f"A draw of these mean ranks needs more than {_MOST_DRAWN:,} ranks. "
                "Draw from Mallows.dist with fewer assessors."
            )
        total, batch = np.zeros((*size, n_items)), 2**20 // n_items
        for start in range(0, self.n_assessors, batch):
            count = min(batch, self.n_assessors - start)
            total += MallowsRV(SPEARMAN).draw(rng, (count, *size), *params).sum(axis=0)
        return total / self.n_assessors


class MallowsMean(pm.Continuous):
    """What ``Mallows(observed=MeanRanks(...))`` makes. Its logp is that of the rankings."""

    rv_type = MallowsMeanRV

    @classmethod
    def dist(
        cls, rho: Any, theta: Any, distance: str, n_assessors: int, **kwargs: Any
    ) -> TensorVariable:
        rho, theta, measure = check_mallows(rho, theta, distance, kwargs)
        if measure != SPEARMAN:
            raise RankingError(
                f"Mean ranks are sufficient only under the spearman distance, not {measure}. "
                "Pass the rankings themselves."
            )
        return super().dist([rho, theta], n_assessors=n_assessors, **kwargs)

    @classmethod
    def rv_op(cls, *params: Any, n_assessors: int, **kwargs: Any) -> Any:
        return MallowsMeanRV(n_assessors).variable(*params, **kwargs)


@register_logp(MallowsMeanRV)
def _logp(op: MallowsMeanRV, values: Any, rng: Any, size: Any, *params: Any, **kwargs: Any) -> Any:
    [means], (rho, theta) = values, checked_in_graph(*params)
    mean_distance = 2 * (rho * (rho - means)).sum(axis=-1)
    logp = -theta * mean_distance - LogPartition(SPEARMAN, rho.type.shape[-1])(theta)
    return pt.switch(theta >= 0, op.n_assessors * logp, -np.inf)
