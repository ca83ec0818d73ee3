"""Complete rankings under the Mallows law."""

from typing import Any

from pymc.distributions.dist_math import check_parameters
from pytensor.graph import Variable
from pytensor.tensor import TensorVariable

from pymc_mallows.distributions.ops.array import Tensors
from pymc_mallows.distributions.ops.distances import is_ranking
from pymc_mallows.distributions.ops.sufficient import mallows_logp
from pymc_mallows.distributions.ops.tensors import uncast, with_static_items
from pymc_mallows.distributions.pymc_internals import print_name, register_logp
from pymc_mallows.distributions.rvs.base import RankingRV, resize_terms
from pymc_mallows.distributions.rvs.family import MallowsFamilyRV


@print_name("Mallows")
class MallowsRV(MallowsFamilyRV, RankingRV):
    """Complete rankings, which may be data or a consensus lower in a hierarchy."""

    name = "mallows"
    parameter_names = ("rho", "theta")
    centre_is_ranking = True


@register_logp(MallowsRV)
def _logp(
    op: MallowsRV,
    values: Tensors,
    rng: Variable,
    size: Variable,
    *params: TensorVariable,
    **kwargs: Any,
) -> TensorVariable:
    [value] = values
    rho, theta = checked_in_graph(*params)
    logp = mallows_logp(uncast(value), rho, theta, op.distance, op.row_counts)
    # One row given to `pm.observe` is one assessor, however many the model had.
    return logp if value.ndim >= rho.ndim else resize_terms(logp, size)


def checked_in_graph(
    rho: TensorVariable, theta: TensorVariable
) -> tuple[TensorVariable, TensorVariable]:
    """rho, and a theta that PyMC turns to -inf, or into an error, if either is invalid."""
    rho = with_static_items(rho, "rho")
    theta = check_parameters(theta, theta >= 0, is_ranking(rho), msg="theta >= 0, rho is a ranking")
    return rho, theta
