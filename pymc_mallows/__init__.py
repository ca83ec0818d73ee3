"""The statistics of rankings, in PyMC and ArviZ."""

# ruff: noqa: F401, F403
from pymc_mallows import elicit, frequentist
from pymc_mallows.data import *
from pymc_mallows.distributions import *
from pymc_mallows.elicit import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.models import *
from pymc_mallows.permutations import *
from pymc_mallows.plots import *
from pymc_mallows.step import *
from pymc_mallows.summaries import *
