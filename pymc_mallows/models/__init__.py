"""Ready-made models and their fits."""

from pymc_mallows.models.build import build_model
from pymc_mallows.models.cluster_choice import compare_clusters
from pymc_mallows.models.exact import exact_posterior
from pymc_mallows.models.fitting import fit
from pymc_mallows.models.leave_one_out import loo
from pymc_mallows.models.mle import maximum_likelihood
from pymc_mallows.models.power_scaling import prepare_psense
from pymc_mallows.models.refitting import refit
from pymc_mallows.models.sensitivity import prior_sensitivity

__all__ = [
    "build_model",
    "compare_clusters",
    "exact_posterior",
    "fit",
    "loo",
    "maximum_likelihood",
    "prepare_psense",
    "prior_sensitivity",
    "refit",
]
