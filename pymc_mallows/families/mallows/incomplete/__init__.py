"""Sums over, and draws from, the complete rankings that agree with incomplete answers."""

from pymc_mallows.families.mallows.incomplete.marginal import Marginal, valid_rankings

__all__ = ["Marginal", "valid_rankings"]
