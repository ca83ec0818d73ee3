"""The variables that a chain samples beside its consensus and precisions.

Each is found in the graph, and then copied between PyMC's point and the sampler's arrays.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from pymc.distributions.transforms import SimplexTransform
from pytensor.graph import Variable
from pytensor.tensor.elemwise import DimShuffle

from pymc_mallows.distributions.ranking import is_fixed_dirichlet
from pymc_mallows.distributions.rvs.mistakes import HALF_INTERVAL, MistakeProbabilityRV
from pymc_mallows.sampler.mixture.weights import Weights
from pymc_mallows.sampler.terms.latent import KeptRankings
from pymc_mallows.sampler.terms.mistake import MistakeRate, from_log_odds, to_log_odds
from pymc_mallows.step.factors import Factor
from pymc_mallows.step.graph import ModelGraph, Point


class SampledVariable(Protocol):
    @property
    def variable(self) -> Variable: ...

    def read(self, point: Point) -> None: ...

    def write(self, point: Point) -> None: ...


@dataclass(frozen=True)
class MistakeVariable:
    variable: Variable
    name: str  # in a point
    mistake: MistakeRate

    def read(self, point: Point) -> None:
        self.mistake.rate[0] = from_log_odds(point[self.name])

    def write(self, point: Point) -> None:
        point[self.name] = np.array(to_log_odds(self.mistake.rate[0]), point[self.name].dtype)


@dataclass(frozen=True)
class WeightsVariable:
    """PyMC's simplex transform keeps the centred log weights, without the last."""

    variable: Variable
    name: str
    weights: Weights

    def read(self, point: Point) -> None:
        self.weights.set_unnormalised(np.append(point[self.name], -point[self.name].sum()))

    def write(self, point: Point) -> None:
        centred = self.weights.log - self.weights.log.mean()
        point[self.name] = centred[:-1].astype(point[self.name].dtype)


@dataclass(frozen=True)
class LatentVariable:
    variable: Variable
    rankings: KeptRankings

    def read(self, point: Point) -> None:
        self.rankings.value = point[self.rankings.name]

    def write(self, point: Point) -> None:
        point[self.rankings.name] = self.rankings.value


def find_mistake(graph: ModelGraph, factor: Factor, offered: Sequence[Variable]) -> Variable | None:
    """An offered ``MistakeProbability`` that is the factor's mistake rate and nothing else."""
    for rv in graph.parents(factor.mistake).intersection(offered):
        if (
            isinstance(rv.owner.op, MistakeProbabilityRV)
            and graph.model.rvs_to_transforms[rv] is HALF_INTERVAL
            and graph.shape(rv) == ()
            and graph.children(rv) == [factor.variable]
            and graph.replay(factor.mistake, rv, np.zeros(1)) is not None
            and not graph.parents(*rv.owner.inputs)
            and rv not in graph.parents(factor.centre, factor.precision)
        ):
            return rv
    return None


def find_weights(graph: ModelGraph, factor: Factor, offered: Sequence[Variable]) -> Variable | None:
    """An offered Dirichlet variable that is the factor's weights and nothing else."""
    weights = factor.weights
    assert weights is not None
    if isinstance(weights.owner_op, DimShuffle):  # PyMC pads it with batch axes
        [weights] = weights.owner.inputs
    others = [x for x in (factor.centre, factor.precision, factor.mistake) if x is not None]
    if (
        weights in offered
        and is_fixed_dirichlet(weights)
        and isinstance(graph.model.rvs_to_transforms[weights], SimplexTransform)
        and graph.children(weights) == [factor.variable]
        and weights not in graph.parents(*others)
    ):
        return weights
    return None
