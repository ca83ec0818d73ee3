"""Exact tests of whether an item is the winner.

A call of a public test (``winner.py``) goes through ``run.py``. That reduces the data to a
``Tally`` of pairwise wins, and has ``choice.py`` pick a ``Procedure`` from ``ump.py`` or
``pairwise.py``. The procedure finds an ``Outcome``: a statistic, and its tail under a ``Null``
law. With a level that makes a ``Decision``, which the user sees as a ``WinnerTestResult``.

phi is the dispersion: the odds that an assessor swaps two items that are truly neighbours. Under
the Mallows model with Kendall's distance it is exp(-theta).
"""

from pymc_mallows.frequentist.phi_sensitivity import add_phi_sensitivity
from pymc_mallows.frequentist.planning import power, sample_size
from pymc_mallows.frequentist.predictive import add_test_statistics
from pymc_mallows.frequentist.result import WinnerTestResult
from pymc_mallows.frequentist.selection import select_winner
from pymc_mallows.frequentist.tally import majority_graph
from pymc_mallows.frequentist.winner import (
    nonwinner_test,
    not_last_test,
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
