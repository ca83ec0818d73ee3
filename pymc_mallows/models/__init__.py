"""Ready-made models and their fits."""

from pymc_mallows.models.build import build_model
from pymc_mallows.models.fitting import fit
from pymc_mallows.models.leave_one_out import loo

__all__ = [
    "build_model",
    "fit",
    "loo",
]
