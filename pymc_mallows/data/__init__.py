"""Rankings, their validation, and the files they come in."""

from pymc_mallows.data.files.read import read_rankings
from pymc_mallows.data.files.writing import write_rankings
from pymc_mallows.data.mean_ranks import MeanRanks
from pymc_mallows.data.rankings import Rankings
from pymc_mallows.data.rankings import as_rankings as as_rankings
from pymc_mallows.data.ranks import check_rankings as check_rankings

__all__ = ["MeanRanks", "Rankings", "read_rankings", "write_rankings"]
