"""Which cluster of a mixture each assessor belongs to."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy import special

from pymc_mallows import costs
from pymc_mallows.data import Rankings, as_rankings
from pymc_mallows.data.limits import check_listable
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.family import MISTAKE, RHO, THETA
from pymc_mallows.families.mixture import WEIGHTS, Mixture
from pymc_mallows.numerics.blocks import IN_MEMORY, blocks
from pymc_mallows.summaries.arguments import allows_cycles, stored_family
from pymc_mallows.summaries.draws import POSTERIOR, evenly_spread
from pymc_mallows.summaries.fit import THINNING_ADVICE, Fit
from pymc_mallows.summaries.reading import check_stored_name, choose_observed, find_model, read_fit
from pymc_mallows.summaries.sampled_law import SampledLaw, cluster_ranks

if TYPE_CHECKING:
    import pymc as pm

_FEWEST_DRAWS = 100


class _VariableNames(NamedTuple):
    """What a hand-written mixture of Mallows laws calls its parameters."""

    weights: str
    consensus: str
    precision: str


def membership(
    idata: xr.DataTree,
    data: Rankings | ArrayLike | None = None,
    *,
    model: "pm.Model | None" = None,
    var_name: str | None = None,
    distance: str | None = None,
    var_names: tuple[str, str, str] = ("weights", "rho", "theta"),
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
    var_name : str, optional
        The observed variable, or its consensus, if the model has several.
    distance : str, optional
        Needed for a hand-written model that is not passed.
    var_names : tuple of str
        What such a model calls the weights, the consensuses and the precisions.

    Returns
    -------
    xarray.DataArray
        With dims (assessor, cluster). With survey weights, the coordinate ``survey_weight`` holds
        each assessor's effective weight.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_ranks([[1, 2, 3], [3, 2, 1], [2, 1, 3]], counts=[60, 30, 5])
    >>> idata = pmm.fit(data, clusters=2, random_seed=1, quiet=True)
    >>> pmm.membership(idata, [[3, 2, 1]]).values.round(1)
    array([[0., 1.]])
    """
    answers = None if data is None else as_rankings(data)
    names = _VariableNames(*var_names)
    model = find_model(idata, model)
    if model is not None and any(fit.is_mixture for fit in choose_observed(idata, model, None)):
        fit = _read_model(idata, model, var_name, distance, names)
        if answers is not None:
            fit = fit.with_answers(answers)
    else:
        check_stored_name(idata, var_name)
        fit = _read_draws(idata, answers, distance, names)
    # Parameters of their own exist only for the assessors of the fit.
    return membership_of(fit, are_new=answers is not None and fit.is_shared)


def membership_of(fit: Fit, *, are_new: bool = False) -> xr.DataArray:
    """`membership` under a mixture of any family, from as many draws as a few seconds allow.

    The draws already know the fitted answers, so those take the mean of their probabilities at
    each draw. An answer that is new also reweighs the draws by its likelihood.
    """
    family = fit.family
    assert isinstance(family, Mixture)
    observations = fit.observations
    check_listable(observations.n_assessors, "Without data=, membership")
    assessors = fit.distinct_assessors()
    clusters = fit.clusters

    affordable = costs.MOST_MEMBERSHIP_WORK / len(clusters) / family.cost(observations)
    used = evenly_spread(fit.n_draws, int(min(max(affordable, _FEWEST_DRAWS), fit.n_draws)))
    log_total = np.full((len(clusters), len(assessors.patterns)), -np.inf)
    for block in blocks(len(used), log_total.size * observations.n_items, IN_MEMORY):
        values = fit.values(used[block], assessors.positions)
        log_joint = family.log_joint(observations, values, assessors.patterns)
        if not are_new:
            log_joint = special.log_softmax(log_joint, axis=0)
        log_total = np.logaddexp(log_total, special.logsumexp(log_joint, axis=1))
    probabilities = special.softmax(log_total, axis=0).T
    coords = {"assessor": np.asarray(observations.assessors), "cluster": np.asarray(clusters)}
    table = xr.DataArray(probabilities[assessors.inverse], coords, name="probability")
    if observations.assessor_weights is None:
        return table
    return table.assign_coords(survey_weight=("assessor", observations.assessor_weights))


def _read_model(
    idata: xr.DataTree,
    model: "pm.Model",
    var_name: str | None,
    distance: str | None,
    names: _VariableNames,
) -> Fit:
    fit = read_fit(
        idata,
        model,
        var_name,
        [lambda fit: fit.is_mixture, lambda fit: names.consensus in fit.consensus_names],
    )
    if not fit.is_mixture:
        raise RankingError(f"{var_name!r} is not a MallowsMixture. Choose one with var_name=.")
    if distance is not None:
        stated = stored_family(distance, is_mixture=True, mistakes=allows_cycles(fit.family))
        if stated != fit.family:
            raise RankingError(f"The model's distance is not {distance}. Leave out distance=.")
    return fit


def _read_draws(
    idata: xr.DataTree, answers: Rankings | None, distance: str | None, names: _VariableNames
) -> Fit:
    """A result of ``fit``, or draws whose model ``distance`` and ``names`` describe."""
    fit = Fit(idata)
    if fit.is_self_contained:
        fit.check_parameters()
        if distance is None and fit.is_mixture:
            return fit if answers is None else fit.with_answers(answers)

    law = SampledLaw(fit, names.consensus, POSTERIOR)
    items = cluster_ranks(law).indexes["item"]
    data = law.data if answers is None else answers.reorder(items)
    if not isinstance(data, Rankings):
        raise RankingError(
            "This fit does not hold its assessors' answers. Pass them as data, or pass model=. "
            + THINNING_ADVICE
        )
    if distance is None and fit.arguments is not None:
        distance = fit.arguments.distance
    if distance is None:
        raise RankingError(
            f"This fit does not name its distance. Pass model= or distance=. {THINNING_ADVICE}"
        )
    for name in names:
        if name not in fit.draws:
            raise RankingError(
                f"The fit has no {name!r}. Pass model=, or name its variables in var_names=."
            )
    family = stored_family(distance, is_mixture=True, mistakes=MISTAKE.name in fit.draws)
    variables = {
        WEIGHTS.name: names.weights,
        RHO.name: names.consensus,
        THETA.name: names.precision,
    }
    return Fit(idata, family=family, variables=variables).with_answers(data)
