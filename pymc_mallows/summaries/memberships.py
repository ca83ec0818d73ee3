"""Which cluster of a mixture each assessor belongs to."""

import dataclasses
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr
from scipy import special

from pymc_mallows.data import Rankings, as_rankings
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.incomplete import Marginal
from pymc_mallows.summaries.clusters import cluster_ranks
from pymc_mallows.summaries.fits import SampledLaw
from pymc_mallows.summaries.fitted_answers import (
    DEFAULT_NAMES,
    FittedAnswers,
    Names,
    consensus_names,
    from_draws,
    from_model,
    observed_mixtures,
)
from pymc_mallows.summaries.subsets import (
    THINNING_ADVICE,
    check_all_parameters,
    find_model,
    is_result_of_fit,
)

_FEWEST_DRAWS = 100
_MOST_NANOSECONDS = 3e9
_BLOCK = 2**20  # log likelihoods in memory at once


def membership(
    idata: xr.DataTree,
    data: Any = None,
    *,
    model: pm.Model | None = None,
    distance: str | None = None,
    var_names: Names = DEFAULT_NAMES,
) -> xr.DataArray:
    """The probability that each assessor belongs to each cluster.

    Parameters
    ----------
    idata : xarray.DataTree
        The result of ``fit``, or of ``align_clusters``.
    data : Rankings, data frame or array, optional
        New assessors, whose answers may be incomplete. By default those of the fit.
    model : pymc.Model, optional
        A hand-written model with a ``MallowsMixture``. By default that of the context. It gives
        the answers, the distance and the parameters, so the weights need not be stored.
    distance : str, optional
        Needed for a hand-written model that is not passed.
    var_names : tuple of str
        What such a model calls the weights, the consensuses and the precisions.

    Returns
    -------
    xarray.DataArray
        With dims (assessor, cluster).

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_ranks([[1, 2, 3], [3, 2, 1], [2, 1, 3]], counts=[60, 30, 5])
    >>> idata = pmm.fit(data, clusters=2, random_seed=1, quiet=True)
    >>> pmm.membership(idata, [[3, 2, 1]]).values.round(1)
    array([[0., 1.]])
    """
    data = None if data is None else as_rankings(data)
    model = find_model(idata, model)
    if model is not None and observed_mixtures(model):
        fitted = _read_model(idata, model, data, distance, var_names)
    else:
        fitted = _read_draws(idata, data, distance, var_names)
    # Weights of their own exist only for the assessors of the fit.
    shares = _shares(fitted, is_new=data is not None and fitted.shared)
    coords = {"assessor": np.asarray(fitted.assessors), "cluster": np.asarray(fitted.clusters)}
    return xr.DataArray(shares, coords, name="probability")


def _read_model(
    idata: xr.DataTree, model: pm.Model, data: Rankings | None, distance: str | None, names: Names
) -> FittedAnswers:
    mixtures = observed_mixtures(model)
    if len(mixtures) > 1:
        _, consensus, _ = names
        mixtures = [rv for rv in mixtures if consensus in consensus_names(model, rv)]
    if len(mixtures) != 1:
        raise RankingError(
            "The model has several mixtures. Name the consensus of just one in var_names=."
        )
    fitted = from_model(idata, model, mixtures[0])
    own = fitted.marginal
    if distance is not None and get_distance(distance) != own.distance:
        raise RankingError(f"The model's distance is {own.distance}. Leave out distance=.")
    if data is None:
        return fitted
    data = data.reorder(fitted.items)
    if not fitted.shared:
        given = data.answers.select(data.answer_index)
        if not all(map(np.array_equal, given, own.answers.select(fitted.answer_index))):
            raise _no_weights_for_newcomers()
    if data.has_cycles and not own.mistakes:
        raise RankingError("Some answers have cycles. Use a model with mistake=.")
    return dataclasses.replace(
        fitted,
        assessors=data.assessors,
        marginal=Marginal(data.answers, own.distance, own.mistakes),
        answer_index=data.answer_index,
    )


def _read_draws(
    idata: xr.DataTree, data: Rankings | None, distance: str | None, names: Names
) -> FittedAnswers:
    if is_result_of_fit(idata):
        check_all_parameters(idata)
    _, consensus, _ = names
    law = SampledLaw(idata, consensus)
    cluster_ranks(law)
    answers = law.data if data is None else data.reorder(law.rho.indexes["item"])
    if not isinstance(answers, Rankings):
        raise RankingError(
            "This fit does not hold its assessors' answers. Pass them as data, or pass model=. "
            + THINNING_ADVICE
        )
    distance = distance or idata.attrs.get("distance")
    if distance is None:
        raise RankingError(
            f"This fit does not name its distance. Pass model= or distance=. {THINNING_ADVICE}"
        )
    if missing := [name for name in names if name not in law.variables]:
        raise RankingError(
            f"The fit has no {missing[0]!r}. Pass model=, or name its variables in var_names=."
        )
    fitted = from_draws(law, answers, distance, names)
    if not fitted.shared and not _were_observed(idata, answers.reorder(fitted.items)):
        raise _no_weights_for_newcomers()
    return fitted


def _were_observed(idata: xr.DataTree, data: Rankings) -> bool:
    """Whether these are the fitted answers. The stated ranks cannot show that of pairs."""
    if "observed_data" not in getattr(idata, "children", {}) or len(data.answers.pairs):
        return False
    stated = data.stated_ranks()
    return any(np.array_equal(x, stated) for x in idata["observed_data"].data_vars.values())


def _no_weights_for_newcomers() -> RankingError:
    return RankingError(
        "Weights for each assessor apply only to the assessors of the fit. Leave out data=, and "
        "pass model=."
    )


def _shares(fitted: FittedAnswers, is_new: bool) -> np.ndarray:
    """The (assessor, cluster) probabilities, from as many draws as a few seconds allow."""
    marginal = fitted.marginal
    n_clusters = len(fitted.clusters)
    affordable = _MOST_NANOSECONDS / n_clusters / (marginal.work + 150 * marginal.n_answers)
    n_used = int(min(max(affordable, _FEWEST_DRAWS), fitted.n_draws))
    used = np.linspace(0, fitted.n_draws - 1, n_used, dtype=int)
    rows = np.arange(marginal.n_answers if fitted.shared else len(fitted.answer_index))
    n_blocks = min(-(-n_used * n_clusters * len(rows) // _BLOCK), n_used)
    total = np.full((n_clusters, len(rows)), -np.inf)
    for block in np.array_split(used, n_blocks):
        # The sums take the answers along the last axis, so the assessors go there.
        rho, theta, mistake, weights = (x.swapaxes(1, 2) for x in fitted.parameters(block, rows))
        terms = marginal.probabilities(rho, theta, mistake).log
        if not fitted.shared:
            terms = terms[..., fitted.answer_index]
        with np.errstate(divide="ignore"):
            terms = terms + np.log(weights)
        if not is_new:  # the draws already know these answers, while a new one reweighs them
            terms = special.log_softmax(terms, axis=1)
        total = np.logaddexp(total, special.logsumexp(terms, axis=0))
    shares = special.softmax(total, axis=0).T
    return shares[fitted.answer_index] if fitted.shared else shares
