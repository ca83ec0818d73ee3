"""The draws of a fit's scores, and their means and intervals."""

import numpy as np
import xarray as xr

from pymc_mallows.families.law import RankingLaw
from pymc_mallows.families.scores.base import SCORE, ScoreFamily
from pymc_mallows.summaries.draws import flat_draws, item_blocks, with_items_last
from pymc_mallows.summaries.fit import component_of
from pymc_mallows.summaries.sampled_law import SampledLaw

SPREAD = "spread"  # the variable of Thurstone's spreads


def score_variables(law: RankingLaw) -> dict[str, xr.DataArray]:
    """``score`` and any ``spread``, shaped as the consensus is. Empty unless it is their order."""
    if not isinstance(law, SampledLaw):
        return {}
    found = {}
    for name in (SCORE.name, SPREAD):
        if name in law.variables and law.variables[name].ndim == law.rho.ndim:
            variable = with_items_last(law.variables[name])
            if variable.sizes == law.rho.sizes:
                found[name] = variable.transpose(*law.rho.dims)
    if SCORE.name not in found:
        return {}
    best_first = np.take_along_axis(found[SCORE.name].values[0, 0], law.ranks[0].argsort(), axis=-1)
    return found if (np.diff(best_first) <= 0).all() else {}


def has_scores(law: RankingLaw) -> bool:
    """Whether the consensus is an order of scores, even if those were not kept."""
    if isinstance(law, SampledLaw) and law.fit.has_family:
        return isinstance(component_of(law.fit.family), ScoreFamily)
    return bool(score_variables(law))


def item_means(variable: xr.DataArray) -> np.ndarray:
    """With the axes (..., item)."""
    return variable.values.mean(axis=(0, 1), dtype=float)


def item_intervals(variable: xr.DataArray, positions: np.ndarray, ci_prob: float) -> np.ndarray:
    """(..., item, 2): the equal-tailed intervals of the items at some positions."""
    levels = [(1 - ci_prob) / 2, (1 + ci_prob) / 2]
    ends = [
        np.quantile(np.sort(drawn), levels, axis=-1)  # sorting first is several times quicker
        for _, drawn in item_blocks(flat_draws(variable), positions)
    ]
    return np.moveaxis(np.concatenate(ends, axis=-1), 0, -1).astype(float)
