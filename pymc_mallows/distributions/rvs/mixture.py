"""Mixtures of Mallows laws, with each assessor's cluster summed out."""

from typing import Any

import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters
from pytensor.graph import Variable
from pytensor.tensor import TensorVariable

from pymc_mallows.distributions.ops.array import Tensors
from pymc_mallows.distributions.ops.sufficient import mallows_logp
from pymc_mallows.distributions.ops.tensors import uncast
from pymc_mallows.distributions.pymc_internals import print_name, register_logp
from pymc_mallows.distributions.rvs.base import resize_terms
from pymc_mallows.distributions.rvs.family import MallowsFamilyRV
from pymc_mallows.distributions.rvs.incomplete import AnswersRV
from pymc_mallows.distributions.rvs.mallows import checked_in_graph
from pymc_mallows.families.mixture import SUM_TOLERANCE, Mixture


@print_name("MallowsMixture")
class MixtureRV(MallowsFamilyRV):
    """Its parameters are those of its component, with a cluster axis, and then the weights."""

    @property
    def family(self) -> Mixture:
        return Mixture(self.component)

    def logp_by_cluster(self, value: TensorVariable, *params: TensorVariable) -> TensorVariable:
        """The logp of each row in each cluster, along a last axis, given all but the weights."""
        raise NotImplementedError


class MallowsMixtureRV(MixtureRV):
    """Complete rankings."""

    name = "mallows_mixture"
    signature = "(k,n),(k),(k)->(n)"
    parameter_names = ("rho", "theta", "weights")

    def logp_by_cluster(self, value: TensorVariable, *params: TensorVariable) -> TensorVariable:
        rho, theta = checked_in_graph(*params)
        return mallows_logp(uncast(value)[..., None, :], rho, theta, self.distance)


class IncompleteMixtureRV(MixtureRV, AnswersRV):
    """Its observed value is the stated ranks, and its draws are complete rankings."""

    name = "incomplete_mallows_mixture"
    signature = "(k,n),(k),(),(k)->(n)"
    parameter_names = ("rho", "theta", "mistake", "weights")

    def logp_by_cluster(self, value: TensorVariable, *params: TensorVariable) -> TensorVariable:
        self.check_unchanged(value)
        rho, theta, mistake = params
        n_clusters = rho.type.shape[-2]
        terms = [self.answers_logp(rho[:, k], theta[:, k], mistake) for k in range(n_clusters)]
        return pt.stack(terms, axis=-1)


@register_logp(MixtureRV)
def _logp(
    op: MixtureRV,
    values: Tensors,
    rng: Variable,
    size: Variable,
    *params: TensorVariable,
    **kwargs: Any,
) -> TensorVariable:
    [value] = values
    *component_params, weights = params
    logp = pt.logsumexp(pt.log(weights) + op.logp_by_cluster(value, *component_params), axis=-1)
    adds_up = pt.abs(weights.sum(axis=-1) - 1) < SUM_TOLERANCE
    logp = check_parameters(logp, weights >= 0, adds_up, msg="w >= 0, sum(w) == 1")
    return resize_terms(op.row_counts * logp, size)
