"""The standard model, as an ordinary PyMC model."""

from collections.abc import Sequence
from typing import Any

import pymc as pm

from pymc_mallows.data import MeanRanks
from pymc_mallows.distributions import (
    Mallows,
    MallowsMixture,
    MistakeProbability,
    UniformRanking,
)
from pymc_mallows.distributions.counted import Counted, observe_counted
from pymc_mallows.elicit import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import SPEARMAN, Distance, get_distance
from pymc_mallows.models.clusters import add_consensuses, add_precision, cluster_priors
from pymc_mallows.models.inputs import (
    Data,
    ThetaPrior,
    as_data,
    check_posterior,
)
from pymc_mallows.summaries.fits import SampledLaw


def build_model(
    data: Any,
    *,
    prior: ConsensusPrior | Sequence[ConsensusPrior | None] | None = None,
    theta_prior: ThetaPrior | Sequence[ThetaPrior] = "jeffreys",
    distance: str = "spearman",
    clusters: int = 1,
    weights_prior: float | Sequence[float] = 1.0,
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
    clusters : int, default 1
        With more, the assessors are a mixture: ``rho`` and ``theta`` gain the dim ``cluster``,
        there are ``weights``, and each prior may be a list with one for each cluster.
    weights_prior : float, default 1
        The concentration of the Dirichlet prior on the weights, for each cluster.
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
    counted = isinstance(data, Counted)
    data = data.data if counted else as_data(data)
    measure = get_distance(distance)
    priors = cluster_priors(data, clusters, prior, theta_prior, weights_prior)
    for each in priors:
        _check_conjugate(measure, each.consensus, each.theta)
    check_posterior(data, priors[0].consensus, priors[0].theta)
    if len(priors) > 1 and keep_latent:
        raise RankingError("A mixture does not keep its latent rankings. Leave keep_latent out.")

    with pm.Model(coords={"item": data.items} if counted else data.coords, model=None) as model:
        weights = None
        if len(priors) > 1:
            model.add_coord("cluster", range(1, len(priors) + 1))
            weights = pm.Dirichlet("weights", [x.concentration for x in priors], dims="cluster")
        theta = add_precision(priors, data.n_items, measure)
        if len(priors) > 1:
            rho = add_consensuses(priors, theta, data.n_items)
        elif priors[0].consensus is None:
            rho = UniformRanking("rho", data.n_items, dims="item")
        else:
            rho = priors[0].consensus.to_pymc("rho", theta=theta, dims="item")
        dims = "item" if isinstance(data, MeanRanks) else ("assessor", "item")
        law: dict[str, Any] = {
            "rho": rho,
            "theta": theta,
            "distance": measure.name,
            "mistake": MistakeProbability("mistake") if mistakes else None,
            "method": method,
        }
        if counted:
            model.add_coord("answer", length=len(data.answer_counts))
            observe_counted("R", data, weights=weights, **law)
        elif weights is not None:
            MallowsMixture("R", weights, observed=data, dims=dims, **law)
        else:
            Mallows("R", keep_latent=keep_latent, observed=data, dims=dims, **law)
    return model


def data_to_sample(data: Data, keep_latent: bool, sample_kwargs: dict[str, Any]) -> Data | Counted:
    """The answers with their counts, unless PyMC is to store something for each assessor."""
    converter_options = set(sample_kwargs.get("idata_kwargs") or ())
    by_assessor = (
        keep_latent
        or sample_kwargs.get("trace") is not None
        or converter_options & {"log_likelihood", "coords", "dims"}
    )
    return data if by_assessor or isinstance(data, MeanRanks) else Counted(data)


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
    clusters = idata["posterior"].sizes.get("cluster", 1)
    return build_model(data, distance=idata.attrs["distance"], clusters=clusters, mistakes=mistakes)
