"""The standard normal law, far into its tails."""

import math
from typing import NamedTuple

from numpy.polynomial import chebyshev
from scipy import special

from pymc_mallows.numerics.jit import jitable
from pymc_mallows.numerics.lanes import Lanes, polynomial

PEAK = 1 / math.sqrt(2 * math.pi)
LOG2_FALL = -0.5 / math.log(2)  # the density is PEAK * 2^(LOG2_FALL z^2)

_BEND = 4.0  # the z that is mapped to the middle of the polynomial's range
_FAR_TAIL = -30.0  # erfc underflows a little further out


def _mills_series() -> tuple[float, ...]:
    """(BEND + z) times Mills' ratio is smooth in (BEND - z) / (BEND + z), up to z = infinity."""
    x = chebyshev.chebpts1(20)
    z = _BEND * (1 - x) / (1 + x)
    scaled_ratio = (_BEND + z) * special.erfcx(z / math.sqrt(2)) / (2 * PEAK)
    series = chebyshev.chebfit(x, scaled_ratio, len(x) - 1)
    return tuple(chebyshev.cheb2poly(series)[::-1].tolist())


_MILLS = _mills_series()


class LogCdf(NamedTuple):
    value: float
    slope: float


@jitable
def mills_ratio(z: Lanes) -> Lanes:
    """The mass beyond z >= 0 over the density at z, with a relative error below 1e-13."""
    inverse = 1.0 / (_BEND + z)
    return inverse * polynomial(_MILLS, (_BEND - z) * inverse)


@jitable
def log_cdf(z: float) -> LogCdf:
    if z > _FAR_TAIL:
        cdf = 0.5 * math.erfc(-z * math.sqrt(0.5))
        return LogCdf(math.log(cdf), PEAK * math.exp(-0.5 * z * z) / cdf)
    slope = -z
    for depth in range(6, 0, -1):  # Laplace's continued fraction
        slope = depth / slope - z
    return LogCdf(math.log(PEAK / slope) - 0.5 * z * z, slope)
