"""Exact tests of whether an item is the winner."""

from pymc_mallows.frequentist.planning import power, sample_size
from pymc_mallows.frequentist.posterior import add_phi_sensitivity
from pymc_mallows.frequentist.predictive import add_test_statistics
from pymc_mallows.frequentist.result import WinnerTestResult
from pymc_mallows.frequentist.tally import majority_graph
from pymc_mallows.frequentist.winner import (
    nonwinner_test,
    not_last_test,
    select_winner,
    winner_confidence_set,
    winner_test,
)

__all__ = [
    "WinnerTestResult",
    "add_phi_sensitivity",
    "add_test_statistics",
    "majority_graph",
    "nonwinner_test",
    "not_last_test",
    "power",
    "sample_size",
    "select_winner",
    "winner_confidence_set",
    "winner_test",
]
