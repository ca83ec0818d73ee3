"""What the random ops over assessors' rankings share: a ``Family``, which makes their draws."""

from typing import Any, ClassVar

import numpy as np

from pymc_mallows.data import Rankings
from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.rvs.base import NumPyRV, Size
from pymc_mallows.families.base import Family
from pymc_mallows.families.mallows.family import MallowsFamily


class FamilyRV(NumPyRV):
    """Rankings under a ``family``, which is its ``component`` or a mixture of that."""

    __props__ = (*NumPyRV.__props__, "component", "counted")
    dtype = "int64"
    parameter_names: ClassVar[tuple[str, ...]]  # in the order of ``dist_params``

    def __init__(
        self, component: MallowsFamily, counted: Observations | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.component = component
        self.counted = counted
        self.distance = component.distance

    @property
    def family(self) -> Family:
        return self.component

    def draw(self, rng: np.random.Generator, size: Size, *params: np.ndarray) -> np.ndarray:
        values = dict(zip(self.parameter_names, params, strict=True))
        return self.family.draw(rng, values, size)

    def observations_of(self, ranks: np.ndarray) -> Observations:
        return Rankings.from_ranks(ranks).observations

    def answer_index(self, ranks: np.ndarray) -> np.ndarray:
        """The same number for the rows of the observed ranks that hold the same answer."""
        return self.observations_of(ranks).assessor_patterns.astype(np.int64)

    def log_likelihood(self, ranks: np.ndarray, rows: np.ndarray, *draws: np.ndarray) -> np.ndarray:
        """The (draw, row) logp of some rows, given draws of parameters that all assessors share."""
        observations = self.observations_of(ranks)
        values = {name: x[:, None] for name, x in zip(self.parameter_names, draws, strict=True)}
        return self.family.log_prob(observations, values, observations.assessor_patterns[rows])
