"""What the random ops over assessors' rankings share: a ``Family``, which makes their draws."""

from typing import Any

import numpy as np
from pytensor.tensor import TensorVariable

from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.ops.incomplete import answers_by_row
from pymc_mallows.distributions.ops.tensors import fixed_value
from pymc_mallows.distributions.rvs.base import NumPyRV, Size
from pymc_mallows.errors import RankingError
from pymc_mallows.families.base import Component, Family
from pymc_mallows.families.mallows.family import MallowsFamily


class FamilyRV(NumPyRV):
    """Rankings under a ``family``, which is its ``component`` or a mixture of that."""

    __props__ = (*NumPyRV.__props__, "component", "counted", "weighted")
    dtype = "int64"
    parameter_names: tuple[str, ...]  # in the order of ``dist_params``
    # If set, the answers that it stands for, since an array of ranks cannot hold them.
    observations: Observations | None = None

    def __init__(
        self,
        component: Component,
        counted: Observations | None = None,
        weighted: Observations | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.component = component
        self.counted = counted
        self.weighted = weighted

    @property
    def family(self) -> Family:
        return self.component

    def draw(self, rng: np.random.Generator, size: Size, *params: np.ndarray) -> np.ndarray:
        values = dict(zip(self.parameter_names, params, strict=True))
        return self.family.draw(rng, values, size)

    def check_unchanged(self, value: TensorVariable) -> None:
        """Refuse any value but the ranks that its own answers state, since logp would ignore it."""
        if self.observations is None:
            return
        answers = answers_by_row(self.observations, self.counted is not None)
        ranks = fixed_value(value)
        if ranks is None or not np.array_equal(ranks, self.observations.stated_ranks(answers)):
            raise RankingError(
                "Incomplete answers are part of their variable, so its value cannot be replaced. "
                "Build the model again with observed= the new data."
            )


class MallowsFamilyRV(FamilyRV):
    """Its component is a Mallows law."""

    component: MallowsFamily

    def __init__(self, component: MallowsFamily, *args: Any, **kwargs: Any) -> None:
        super().__init__(component, *args, **kwargs)
        self.distance = component.distance
