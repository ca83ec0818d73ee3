"""An expert's prior on the consensus, and the ways to state one."""

from pymc_mallows.elicit.prior import ConsensusPrior

__all__ = ["ConsensusPrior"]
