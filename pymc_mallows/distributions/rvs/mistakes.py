"""The prior for the probability of a mistake."""

import numpy as np
from pymc.distributions.transforms import Interval
from pytensor.tensor import TensorVariable
from scipy import special

from pymc_mallows.distributions.ops.incomplete import MAX_MISTAKE
from pymc_mallows.distributions.pymc_internals import print_name, register_transform
from pymc_mallows.distributions.rvs.base import ScalarPriorRV, Size

HALF_INTERVAL = Interval(0.0, MAX_MISTAKE)


@print_name("MistakeProbability")
class MistakeProbabilityRV(ScalarPriorRV):
    """A Beta law below one half, drawn by inverting its distribution function."""

    name = "mistake_probability"
    signature = "(),()->()"

    def draw(self, rng: np.random.Generator, size: Size, *params: np.ndarray) -> np.ndarray:
        alpha, beta = params
        mass = special.betainc(alpha, beta, MAX_MISTAKE)
        return special.betaincinv(alpha, beta, rng.random(size) * mass)


@register_transform(MistakeProbabilityRV)
def _default_transform(op: MistakeProbabilityRV, rv: TensorVariable) -> Interval:
    return HALF_INTERVAL
