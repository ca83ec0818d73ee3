"""Recognising the variables over rankings in a model, and what goes with them."""

import pymc as pm
from pytensor.graph import Variable
from pytensor.graph.traversal import ancestors
from pytensor.tensor import TensorVariable
from pytensor.tensor.random.op import RNGConsumerOp

from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.rvs.base import NumPyRV, RankingRV
from pymc_mallows.distributions.rvs.family import FamilyRV
from pymc_mallows.distributions.rvs.latent import LatentRankingsRV
from pymc_mallows.distributions.rvs.mixture import MixtureRV
from pymc_mallows.distributions.rvs.scores import ScoreRV


def is_over_rankings(variable: Variable) -> bool:
    """Whether it is one of our random variables with items, or a ``pm.Mixture`` of them."""
    return bool(centres_of(variable))


def centres_of(variable: Variable) -> list[Variable]:
    """The inputs of a random variable over rankings that list its items, in its order."""
    op = getattr(variable.owner_op, "core_op", variable.owner_op)  # pymc.dims wraps the op
    if isinstance(op, pm.Mixture.rv_type):
        components = _components(variable)
        return components if all(map(is_over_rankings, components)) else []
    if isinstance(op, NumPyRV) and op.ndim_supp > 0:
        centre, *_ = variable.owner.inputs[-len(op.ndims_params) :]
        return [centre]
    return []


def mixes_rankings(variable: Variable) -> bool:
    """Whether a variable is a ``MallowsMixture``, or a ``pm.Mixture`` of laws over rankings."""
    if isinstance(variable.owner_op, pm.Mixture.rv_type):
        return all(
            isinstance(component.owner_op, RankingRV | ScoreRV) or mixes_rankings(component)
            for component in _components(variable)
        )
    return isinstance(variable.owner_op, MixtureRV)


def _components(pymc_mixture: Variable) -> list[Variable]:
    _rng, _weights, *components = pymc_mixture.owner.inputs
    return components


def is_fixed_dirichlet(weights: object) -> bool:
    """Whether the weights are one Dirichlet variable whose concentration is not random."""
    if not isinstance(weights, TensorVariable):
        return False
    if not (isinstance(weights.owner_op, pm.Dirichlet) and weights.ndim == 1):
        return False
    concentration = weights.owner.op.dist_params(weights.owner)
    return not any(isinstance(x.owner_op, RNGConsumerOp) for x in ancestors(concentration))


def mark_weights(weights: TensorVariable) -> None:
    """Tell our step if it can sample a mixture's weights. Its competence sees only the variable."""
    if is_fixed_dirichlet(weights):
        weights.tag.mixture_weights = True


def latent_name(name: str) -> str:
    """What the latent rankings of an observed variable are called."""
    return f"{name}_latent"


def latent_of(model: pm.Model, rv: Variable) -> TensorVariable | None:
    """The model's latent rankings for an observed variable, if it has them."""
    found = model.named_vars.get(latent_name(rv.name))
    return found if found is not None and isinstance(found.owner_op, LatentRankingsRV) else None


def remember_observations(model: pm.Model, rv: TensorVariable, observations: Observations) -> None:
    """Keep checked data with the array that was made from them, so that nothing checks it again.

    They go with the value, and so are gone if ``pm.observe`` replaces it.
    """
    model.rvs_to_values[rv].tag.observations = observations


def known_observations(model: pm.Model, rv: TensorVariable) -> Observations | None:
    """The checked data of an observed variable. None if they came as an array or ``pm.Data``."""
    op = rv.owner.op
    if isinstance(op, FamilyRV) and op.observations is not None:
        return op.observations
    if isinstance(op, NumPyRV) and op.counted is not None:
        return op.counted
    return getattr(model.rvs_to_values[rv].tag, "observations", None)
