"""The tests' statistics as predictive checks of any model of rankings."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import xarray as xr

from pymc_mallows.data import Rankings, as_rankings
from pymc_mallows.data.items import suggest
from pymc_mallows.data.kinds import Kind
from pymc_mallows.data.tallies import count_wins
from pymc_mallows.errors import RankingError
from pymc_mallows.families.law import Seed, rank_of
from pymc_mallows.families.mallows.distances import Distance, get_distance
from pymc_mallows.frequentist.arguments import RankingsOrWins
from pymc_mallows.frequentist.fit_groups import (
    fitted_distance,
    group_or_empty,
    has_item_names,
    observed_table,
    required_group,
)
from pymc_mallows.frequentist.tally import off_diagonal
from pymc_mallows.numerics.checks import check_probability
from pymc_mallows.summaries.fit import stored_arguments
from pymc_mallows.summaries.questionnaire import Questionnaire

_HOW_TO_PREDICT = (
    "First run pm.sample_posterior_predictive(idata, model, extend_inferencedata=True). For a "
    "result of fit, build_model with the same arguments gives the model."
)


class _Statistics(NamedTuple):
    """Of one data set, observed or predicted."""

    least_margin: np.ndarray  # (item,)
    total_margin: np.ndarray  # (item,)
    mean_distance: float


def add_test_statistics(
    idata: xr.DataTree,
    *,
    data: RankingsOrWins | None = None,
    var_name: str = "R",
    distance: str | None = None,
    mistake: str | float | None = None,
    random_seed: Seed = None,
) -> xr.DataTree:
    """Add each item's margins and the mean distance to the consensus, for predictive checks.

    ``posterior_predictive`` and ``observed_data`` both gain:

    ================= =====================================================================
    ``least_margin``  each item's wins less losses against its closest rival
    ``total_margin``  the sum of each item's margins (the T of the not-last test)
    ``mean_distance`` the assessors' mean distance to their own data set's Borda consensus
    ================= =====================================================================

    Each data set is measured from its own consensus, so that the observed and the predicted value
    are the same function of the data. A fitted consensus would be closer to the observed data.
    Theta is fitted to match that distance, so use `check_fit` to look for camps and other misfit.

    If answers are incomplete, each predicted ranking is first cut down to what its assessor
    revealed, and the distance counts the pairs that disagree with the consensus. A pair that an
    answer leaves unordered counts for neither item, in the observed and the predicted data alike.
    Survey weights count in both too. The draws of a hand-written model do not hold them, so pass
    the weighted ``data``.

    Parameters
    ----------
    idata : xarray.DataTree
        Any fit with predicted rankings. It is changed in place, and returned.
    data : Rankings, optional
        By default the fit's own.
    var_name : str, default "R"
        The observed variable.
    distance : str, optional
        For complete data. By default that of ``fit``, or else Spearman's.
    mistake : str or float, optional
        The variable or number that gives the chance that a pair is stated the wrong way round.
        By default the fit's ``mistake``, if it has one.
    random_seed : int or numpy.random.Generator, optional
        For those mistakes.

    Examples
    --------
    >>> import arviz as az, numpy as np
    >>> from pymc_mallows.frequentist import add_test_statistics
    >>> ranks = np.array([[1, 2, 3], [2, 1, 3]])
    >>> groups = {"observed_data": {"R": ranks}, "posterior_predictive": {"R": ranks[None, None]}}
    >>> add_test_statistics(az.from_dict(groups)).observed_data["total_margin"].values
    array([ 2,  2, -4])
    """
    predictive = required_group(idata, "posterior_predictive", _HOW_TO_PREDICT)
    if var_name not in predictive:
        raise RankingError(
            f"There are no predictions of {var_name!r}. Set var_name. {_HOW_TO_PREDICT}"
        )
    predicted = predictive[var_name]
    rankings = as_rankings(observed_table(idata, var_name) if data is None else data)
    rankings = _aligned_with(predicted, rankings)
    model_distance = get_distance(distance or fitted_distance(idata) or "spearman")
    mistake_rates = _mistake_rates(idata, mistake, predicted)
    has_mistakes = bool(mistake_rates.any())
    if rankings.has_cycles and not has_mistakes:
        raise RankingError("Answers with cycles hold mistakes. Name their chance with mistake=.")
    tables = predicted.to_numpy()
    if tables.min() < 1 or tables.max() > rankings.n_items:
        raise RankingError(f"The predictions of {var_name!r} are not complete rankings.")

    kinds = rankings.answer_kinds[rankings.answer_index]
    questionnaire = Questionnaire(rankings.answers.select(rankings.answer_index), kinds)
    if has_mistakes:  # nothing follows from a pair then, so only those that are stated count
        kinds = np.full_like(kinds, Kind.PAIRWISE_WITH_A_CYCLE)
    weights = rankings.observations.assessor_weights
    if weights is None:
        weights = np.ones(len(kinds), int)
    observed_wins = count_wins(questionnaire.observed, kinds, weights)
    measure = model_distance if rankings.is_complete and not has_mistakes else None
    observed = _statistics(observed_wins, rankings.stated_ranks(), weights, measure)
    rng = np.random.default_rng(random_seed)
    sample_shape = tables.shape[:-2]
    mistake_rates = np.broadcast_to(mistake_rates, sample_shape)
    by_draw = []
    for draw in np.ndindex(sample_shape):
        answers = questionnaire.answer(tables[draw], mistake_rates[draw], rng)
        wins = count_wins(answers, kinds, weights)
        by_draw.append(_statistics(wins, tables[draw], weights, measure))

    item_dim = predicted.dims[-1] if has_item_names(predicted) else "item"
    sample_sizes = dict(zip(predicted.dims[:-2], sample_shape, strict=True))
    idata["posterior_predictive"] = predictive.assign(
        _as_dataset(by_draw, sample_sizes, item_dim, rankings)
    )
    idata["observed_data"] = group_or_empty(idata, "observed_data").assign(
        _as_dataset([observed], {}, item_dim, rankings)
    )
    return idata


def _aligned_with(predicted: xr.DataArray, rankings: Rankings) -> Rankings:
    """The data with their items in the order of the predictions, whose shape they must have."""
    if predicted.shape[-2:] != (len(rankings), rankings.n_items):
        raise RankingError(
            f"The predictions are {predicted.shape[-2:]} tables, but the data have {len(rankings)} "
            f"assessors and {rankings.n_items} items. Pass the data that were fitted."
        )
    if has_item_names(predicted):
        return rankings.reorder(predicted[predicted.dims[-1]].values)
    return rankings


def _mistake_rates(
    idata: xr.DataTree, mistake: str | float | None, predicted: xr.DataArray
) -> np.ndarray:
    """The chance of a mistake: one number, or one for each predictive draw."""
    posterior = group_or_empty(idata, "posterior")
    if mistake is None:
        # A fit that modelled mistakes but did not keep their chance is refused below.
        arguments = stored_arguments(idata)
        was_modelled = arguments is not None and arguments.mistakes
        if not was_modelled and "mistake" not in posterior:
            return np.zeros(())
    elif not isinstance(mistake, str):
        return np.array(check_probability(mistake, "mistake"))
    name = mistake or "mistake"
    if name not in posterior:
        raise RankingError(f"The posterior has no {name!r}. {suggest(name, list(posterior))}")
    return posterior[name].sel({dim: predicted[dim] for dim in predicted.dims[:-2]}).to_numpy()


def _statistics(
    wins: np.ndarray, ranks: np.ndarray, weights: np.ndarray, distance: Distance | None
) -> _Statistics:
    """With no ``distance``, the wins that disagree with the Borda consensus are counted."""
    margins = off_diagonal(wins - wins.T)
    total_margin = margins.sum(axis=1)
    consensus = rank_of(-total_margin)
    if distance is None:
        total_distance = wins[consensus[:, None] > consensus].sum()
    else:
        total_distance = distance.between(ranks, consensus) @ weights
    return _Statistics(
        least_margin=margins.min(axis=1),
        total_margin=total_margin,
        mean_distance=total_distance / weights.sum(),
    )


def _as_dataset(
    statistics: list[_Statistics],
    sample_sizes: dict[Hashable, int],
    item_dim: Hashable,
    rankings: Rankings,
) -> xr.Dataset:
    """Lay out the statistics of each draw along the dimensions that ``sample_sizes`` gives."""
    dims = tuple(sample_sizes)
    shape = tuple(sample_sizes.values())
    least_margin = np.reshape([one.least_margin for one in statistics], (*shape, -1))
    total_margin = np.reshape([one.total_margin for one in statistics], (*shape, -1))
    mean_distance = np.reshape([one.mean_distance for one in statistics], shape)
    return xr.Dataset(
        {
            "least_margin": ((*dims, item_dim), least_margin),
            "total_margin": ((*dims, item_dim), total_margin),
            "mean_distance": (dims, mean_distance),
        },
        coords={item_dim: list(rankings.items)},
    )
