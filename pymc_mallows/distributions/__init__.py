"""PyMC random variables, thin over ``families``."""

from pymc_mallows.distributions.condorcet import Condorcet
from pymc_mallows.distributions.extended import ExtendedMallows, UniformRanking
from pymc_mallows.distributions.mallows import Mallows
from pymc_mallows.distributions.mistakes import MistakeProbability
from pymc_mallows.distributions.mixture import MallowsMixture
from pymc_mallows.distributions.precision import JeffreysPrecision, ZStarPrecision

__all__ = [
    "Condorcet",
    "ExtendedMallows",
    "JeffreysPrecision",
    "Mallows",
    "MallowsMixture",
    "MistakeProbability",
    "UniformRanking",
    "ZStarPrecision",
]


# Without our step, pm.sample would give a consensus to plain Metropolis, and it would never move.
# The step reads these distributions, so it is imported after them.
import pymc_mallows.step  # noqa: F401
