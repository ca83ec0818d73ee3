"""Sums over, and draws from, the complete rankings that agree with incomplete answers."""

from pymc_mallows.permutations.incomplete.constraints import valid_rankings
from pymc_mallows.permutations.incomplete.marginal import Marginal

__all__ = ["Marginal", "valid_rankings"]
