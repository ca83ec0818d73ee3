"""The tests' statistics as predictive checks of any model of rankings."""

import json
from typing import Any

import numpy as np
import xarray as xr

from pymc_mallows.data import Rankings, as_rankings
from pymc_mallows.data.answers import Answers
from pymc_mallows.data.items import suggest
from pymc_mallows.data.kinds import Kind
from pymc_mallows.data.tallies import count_wins
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.frequentist.posterior import group, observed_table
from pymc_mallows.numerics.checks import check_probability


class Questionnaire:
    """Hides from complete rankings what each assessor's real answer leaves out.

    A top-k list or a tie hides the order within some ranks. A subset or a set of comparisons
    hides all but some pairs. With ``mistakes`` nothing follows from a pair, so only those that are
    stated count.
    """

    def __init__(self, data: Rankings, mistakes: bool) -> None:
        answers, kinds, n = data.answers, data.answer_kinds, data.n_items
        ranks, rows = np.arange(1, n + 1), np.arange(len(kinds))
        low, high = np.ones_like(answers.low), np.full_like(answers.high, n)
        for items in np.argsort(answers.low - answers.high, axis=1).T:  # the narrowest goes last
            first, last = answers.low[rows, items, None], answers.high[rows, items, None]
            inside = (first <= ranks) & (ranks <= last)
            low, high = np.where(inside, first, low), np.where(inside, last, high)
        pairs = np.split(answers.pairs, answers.pair_start[1:-1])
        if mistakes:
            kinds = np.where(np.diff(answers.pair_start) > 0, Kind.PAIRWISE_WITH_A_CYCLE, kinds)
        self.observed_wins = count_wins(answers, kinds, data.answer_counts)
        for row in np.flatnonzero(kinds == Kind.RANKED_SUBSET):  # any two may become neighbours
            one = np.array([row])
            pairs[row] = np.argwhere(count_wins(answers.select(one), kinds[one], np.ones(1, int)))
        starts = np.append(0, np.cumsum([len(part) for part in pairs]))
        by_rank = Answers(low, high, np.concatenate(pairs).astype(np.int16), starts)
        self._by_rank, self._kinds = by_rank.select(data.answer_index), kinds[data.answer_index]
        self._owners = np.repeat(np.arange(len(data)), np.diff(self._by_rank.pair_start))[:, None]

    def wins(self, ranks: np.ndarray, mistake: float, rng: np.random.Generator) -> np.ndarray:
        """The pairwise wins in the answers that assessors with these rankings would give."""
        low, high, pairs, starts = self._by_rank
        low, high = (np.take_along_axis(bound, ranks - 1, axis=1) for bound in (low, high))
        pairs = np.take_along_axis(pairs, np.argsort(ranks[self._owners, pairs], axis=1), axis=1)
        pairs = np.where(rng.random((len(pairs), 1)) < mistake, pairs[:, ::-1], pairs)
        return count_wins(Answers(low, high, pairs, starts), self._kinds, np.ones(len(ranks), int))


def add_test_statistics(
    idata: xr.DataTree,
    *,
    data: Any = None,
    var_name: str = "R",
    distance: str | None = None,
    mistake: str | float | None = None,
    random_seed: Any = None,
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

    If answers are incomplete, each predicted ranking is first cut down to what its assessor
    revealed, and the distance counts the pairs that disagree with the consensus. A pair that an
    answer leaves unordered counts for neither item, in the observed and the predicted data alike.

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
    way_out = (
        "First run pm.sample_posterior_predictive(idata, model, extend_inferencedata=True). For a "
        "result of fit, build_model with the same arguments gives the model."
    )
    predictive = group(idata, "posterior_predictive", way_out)
    if var_name not in predictive:
        raise RankingError(f"There are no predictions of {var_name!r}. Set var_name. {way_out}")
    data = as_rankings(observed_table(idata, var_name) if data is None else data)
    predicted = predictive[var_name]
    if predicted.shape[-2:] != (len(data), data.n_items):
        raise RankingError(
            f"The predictions are {predicted.shape[-2:]} tables, but the data have {len(data)} "
            f"assessors and {data.n_items} items. Pass the data that were fitted."
        )
    item_dim = str(predicted.dims[-1])
    if item_dim.startswith(f"{var_name}_dim_"):
        item_dim = "item"
    else:
        data = data.reorder(predicted[item_dim].values)
    measure = get_distance(distance or idata.attrs.get("distance", "spearman"))
    rates, rng = _mistake_rates(idata, mistake, predicted), np.random.default_rng(random_seed)
    has_mistakes = bool(rates.any())
    if data.has_cycles and not has_mistakes:
        raise RankingError("Answers with cycles hold mistakes. Name their chance with mistake=.")
    questionnaire, others = Questionnaire(data, has_mistakes), ~np.eye(data.n_items, dtype=bool)

    def statistics(wins: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        margins = (wins - wins.T)[others].reshape(data.n_items, -1)
        consensus = np.argsort(np.argsort(-margins.sum(axis=1), kind="stable")) + 1
        if data.is_complete and not has_mistakes:
            total = measure.between(ranks, consensus).sum()
        else:
            total = wins[consensus[:, None] > consensus].sum()
        return margins.min(axis=1), margins.sum(axis=1), total / len(data)

    def dataset(values: Any, dims: tuple[Any, ...]) -> xr.Dataset:
        least, total, mean = values
        variables = {"least_margin": least, "total_margin": total}
        return xr.Dataset(
            {name: ((*dims, item_dim), value) for name, value in variables.items()}
            | {"mean_distance": (dims, mean)},
            {item_dim: list(data.items)},
        )

    tables = predicted.to_numpy()
    if tables.min() < 1 or tables.max() > data.n_items:
        raise RankingError(f"The predictions of {var_name!r} are not complete rankings.")
    each = np.vectorize(
        lambda ranks, rate: statistics(questionnaire.wins(ranks, rate, rng), ranks),
        signature="(a,n),()->(n),(n),()",
    )
    observed = statistics(questionnaire.observed_wins, data.stated_ranks())
    idata["posterior_predictive"] = predictive.assign(
        dataset(each(tables, rates), predicted.dims[:-2])
    )
    known = group(idata, "observed_data", "") if "observed_data" in idata.children else xr.Dataset()
    idata["observed_data"] = known.assign(dataset(observed, ()))
    return idata


def _mistake_rates(idata: xr.DataTree, mistake: Any, predicted: xr.DataArray) -> np.ndarray:
    """The chance of a mistake at each predictive draw."""
    posterior = group(idata, "posterior", "") if "posterior" in idata.children else xr.Dataset()
    if mistake is None and json.loads(idata.attrs.get("fit_arguments", "{}")).get("mistakes"):
        mistake = "mistake"  # so that a fit which did not keep it is refused
    if mistake is None and "mistake" not in posterior:
        return np.zeros(())
    if not isinstance(mistake, str | None):
        return np.array(check_probability(mistake, "mistake"))
    if (name := mistake or "mistake") not in posterior:
        raise RankingError(f"The posterior has no {name!r}. {suggest(name, list(posterior))}")
    return posterior[name].sel({dim: predicted[dim] for dim in predicted.dims[:-2]}).to_numpy()
