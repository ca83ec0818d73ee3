"""What the random ops over assessors' rankings share: a ``Family``, which makes their draws."""

from typing import Any, ClassVar

import numpy as np

from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.rvs.base import NumPyRV, Size
from pymc_mallows.families.base import Family
from pymc_mallows.families.mallows.family import MallowsFamily


class FamilyRV(NumPyRV):
    """Rankings under a ``family``, which is its ``component`` or a mixture of that."""

    __props__ = (*NumPyRV.__props__, "component", "counted", "weighted")
    dtype = "int64"
    parameter_names: ClassVar[tuple[str, ...]]  # in the order of ``dist_params``

    def __init__(
        self,
        component: MallowsFamily,
        counted: Observations | None = None,
        weighted: Observations | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.component = component
        self.counted = counted
        self.weighted = weighted
        self.distance = component.distance

    @property
    def family(self) -> Family:
        return self.component

    def draw(self, rng: np.random.Generator, size: Size, *params: np.ndarray) -> np.ndarray:
        values = dict(zip(self.parameter_names, params, strict=True))
        return self.family.draw(rng, values, size)
