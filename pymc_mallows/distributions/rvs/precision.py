"""The priors for a precision. Both draw by inverting their distribution function."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph import Variable
from pytensor.tensor import TensorVariable

from pymc_mallows.distributions.ops.array import Tensors, over_batch
from pymc_mallows.distributions.ops.normaliser import LogVariance
from pymc_mallows.distributions.pymc_internals import print_name, register_logp
from pymc_mallows.distributions.rvs.base import ScalarPriorRV, Size, resize_terms
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import Distance
from pymc_mallows.families.mallows.extended import check_centre, is_vertex
from pymc_mallows.families.mallows.precision_laws import jeffreys_law, zstar_law


@print_name("JeffreysPrecision")
class JeffreysPrecisionRV(ScalarPriorRV):
    """Its one parameter repeats ``n_items``, which the op must know to pick the normaliser."""

    __props__ = (*ScalarPriorRV.__props__, "distance", "n_items")
    name = "jeffreys_precision"
    signature = "()->()"

    def __init__(self, distance: Distance, n_items: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.distance = distance
        self.n_items = n_items

    def draw(self, rng: np.random.Generator, size: Size, *params: np.ndarray) -> np.ndarray:
        return jeffreys_law(self.distance, self.n_items).quantile(rng.random(size))


@register_logp(JeffreysPrecisionRV)
def _jeffreys_logp(
    op: JeffreysPrecisionRV,
    values: Tensors,
    rng: Variable,
    size: Variable,
    *params: TensorVariable,
    **kwargs: Any,
) -> TensorVariable:
    [theta] = values
    log_information = LogVariance(op.distance, op.n_items)(theta)
    logp = log_information / 2 - jeffreys_law(op.distance, op.n_items).log_mass
    return resize_terms(pt.switch(theta >= 0, logp, -np.inf), size)


@print_name("ZStarPrecision")
class ZStarPrecisionRV(ScalarPriorRV):
    """theta = eta / n0, where eta has a density proportional to Z*(eta, rho0)."""

    name = "zstar_precision"
    signature = "(n),()->()"

    def draw(self, rng: np.random.Generator, size: Size, *params: np.ndarray) -> np.ndarray:
        rho0, n0 = params
        if is_improper_zstar(rho0, n0).any():
            raise RankingError(
                "ZStarPrecision is improper when rho0 is a full ranking or n0 is 0, so it has no "
                "prior draws. Use JeffreysPrecision, which is proper, or sample the posterior."
            )
        probability = rng.random(size)
        if rho0.size == rho0.shape[-1]:  # one centre for the whole batch
            return _eta_quantile(rho0.ravel(), probability) / n0
        return over_batch(_eta_quantile, "(n),()->()", rho0, probability) / n0


def _eta_quantile(rho0: np.ndarray, probability: np.ndarray) -> np.ndarray:
    return zstar_law(check_centre(rho0)).quantile(probability)


def is_improper_zstar(rho0: np.ndarray, n0: np.ndarray) -> np.ndarray:
    """Whether each Z* prior of a batch has infinite mass."""
    is_full_ranking = over_batch(is_vertex, "(n)->()", rho0).astype(bool)
    return (n0 <= 0) | is_full_ranking
