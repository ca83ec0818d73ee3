"""The standard model, as an ordinary PyMC model."""

from typing import Any

import numpy as np
import pymc as pm
from pymc.distributions.shape_utils import change_dist_size
from pytensor.tensor import TensorVariable

from pymc_mallows.data import MeanRanks
from pymc_mallows.distributions import (
    JeffreysPrecision,
    Mallows,
    MistakeProbability,
    UniformRanking,
    ZStarPrecision,
)
from pymc_mallows.distributions.ops import SPEARMAN
from pymc_mallows.elicit import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.models.inputs import (
    ThetaPrior,
    as_data,
    check_posterior,
    check_theta_prior,
    match_prior,
)
from pymc_mallows.permutations.distances import Distance, get_distance
from pymc_mallows.summaries.fits import SampledLaw


def build_model(
    data: Any,
    *,
    prior: ConsensusPrior | None = None,
    theta_prior: ThetaPrior = "jeffreys",
    distance: str = "spearman",
    mistakes: bool = False,
    method: str = "auto",
    keep_latent: bool | None = None,
) -> pm.Model:
    """Build the Bayesian Mallows model, with the variables ``rho``, ``theta`` and ``R``.

    Parameters
    ----------
    data : Rankings, MeanRanks, data frame or array
    prior : ConsensusPrior, optional
        The prior on the consensus, matched to the data's items by name. Uniform by default.
    theta_prior : "jeffreys", "zstar" or a PyMC ``.dist()``, default "jeffreys"
    distance : str, default "spearman"
        One of "spearman", "kendall", "footrule", "hamming", "cayley" and "ulam".
    mistakes : bool, default False
        Whether pairwise comparisons may contradict the assessor's ranking, and so have cycles.
        It adds ``mistake``, a ``MistakeProbability``.
    method, keep_latent
        For incomplete answers, as in ``Mallows``.

    Returns
    -------
    pymc.Model

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> pmm.build_model([[1, 2, 3], [2, 1, 3]]).free_RVs
    [theta, rho]
    """
    data, measure = as_data(data), get_distance(distance)
    prior = match_prior(prior, data.items)
    theta_prior = check_theta_prior(theta_prior, prior)
    _check_conjugate(measure, prior, theta_prior)
    check_posterior(data, prior, theta_prior)

    with pm.Model(coords=data.coords, model=None) as model:
        theta = _precision(theta_prior, prior, data.n_items, measure)
        if prior is None:
            rho = UniformRanking("rho", data.n_items, dims="item")
        else:
            rho = prior.to_pymc("rho", theta=theta, dims="item")
        dims = "item" if isinstance(data, MeanRanks) else ("assessor", "item")
        mistake = MistakeProbability("mistake") if mistakes else None
        options: dict[str, Any] = {"mistake": mistake, "method": method, "keep_latent": keep_latent}
        Mallows("R", rho, theta, measure.name, observed=data, dims=dims, **options)
    return model


def _precision(
    theta_prior: ThetaPrior, prior: ConsensusPrior | None, n_items: int, distance: Distance
) -> TensorVariable:
    if not isinstance(theta_prior, str):
        # A copy, because a model names the variable that it is given.
        copy = change_dist_size(theta_prior, (), expand=True)
        return pm.modelcontext(None).register_rv(copy, "theta")
    if theta_prior == "jeffreys":
        return JeffreysPrecision("theta", n_items, distance.name)
    if prior is None:
        return ZStarPrecision("theta", np.arange(1, n_items + 1), 0)
    return ZStarPrecision("theta", prior.initial.rho0, prior.initial.n0)


def _check_conjugate(
    distance: Distance, prior: ConsensusPrior | None, theta_prior: ThetaPrior
) -> None:
    """Refuse what has a meaning only under Spearman's distance."""
    if distance == SPEARMAN:
        return
    if prior is not None and (prior.initial.n0 or prior.seen is not None):
        raise RankingError(
            f"n0 is a number of assessors only under the spearman distance, not {distance}. "
            "Give the prior a fixed strength, as in ConsensusPrior(rho0, eta=...), and pass all "
            "the rankings to fit rather than to prior.update."
        )
    if isinstance(theta_prior, str) and theta_prior == "zstar":
        raise RankingError(
            f'theta_prior="zstar" belongs to the spearman distance, not {distance}. '
            'Use "jeffreys" or a PyMC distribution.'
        )


def likelihood_model(idata: Any) -> pm.Model:
    """A model with the likelihood of a result of ``fit``, and default priors."""
    if "rankings" not in idata.children:
        raise RankingError(
            "This is not a result of fit, so it does not hold its model. Pass model=, or call "
            "inside `with model:`."
        )
    data, mistakes = SampledLaw(idata, "rho").data, "mistake" in idata["posterior"]
    return build_model(data, distance=idata.attrs["distance"], mistakes=mistakes)
