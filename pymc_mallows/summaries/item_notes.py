"""A summary's sentences on which items it covers, and on what their scores mean."""

import numpy as np
import xarray as xr

from pymc_mallows.data import Rankings
from pymc_mallows.data.kinds import TOP_K_KINDS
from pymc_mallows.families.law import RankingLaw
from pymc_mallows.families.scores.plackett_luce import PlackettLuceFamily
from pymc_mallows.families.scores.thurstone import SPREAD
from pymc_mallows.summaries.choosing_items import Shown
from pymc_mallows.summaries.draws import evenly_spread, flat_draws
from pymc_mallows.summaries.fit import component_of
from pymc_mallows.summaries.marginals import item_labels, placeholders_of
from pymc_mallows.summaries.sampled_law import SampledLaw
from pymc_mallows.summaries.scores import score_variables

_DRAWS_MEASURED = 50  # of each chain
_MOST_WIDENING_BY_THE_ZERO = 2.5


def notes_on_items(law: RankingLaw, chosen: Shown | None) -> list[str]:
    """``chosen`` is None unless the user chose the items."""
    notes = []
    labels = item_labels(law)
    if chosen is not None and chosen.remark is not None:
        notes.append(f"Shown: {chosen.remark.lower()}. The ranks are among them all.")
    n_placeholders = labels.isin(placeholders_of(law)).sum()
    if n_placeholders:
        notes.append(
            f"Nobody listed {n_placeholders:,} of the {len(labels):,} items. They count in the "
            "ranks, and have no rows of their own."
        )
    data = law.data
    is_assumed = isinstance(data, Rankings) and data.assumes_items
    if is_assumed and np.isin(data.answer_kinds, TOP_K_KINDS).any():
        notes.append(
            f"This assumes that the {data.n_items:,} items in the lists are all there are. If the "
            "lists were chosen from more, say how many with n_items= when you read them."
        )
    return notes


def notes_on_scores(law: RankingLaw, positions: np.ndarray) -> list[str]:
    """``positions`` are those of the table's items."""
    variables = score_variables(law)
    if not variables or not isinstance(law, SampledLaw):
        return []
    meaning = "higher is better, and only the differences count"
    if SPREAD.name in variables:
        meaning = "the mean of an item's utility. spread: its standard deviation between answers"
    elif law.fit.has_family and isinstance(component_of(law.fit.family), PlackettLuceFamily):
        meaning = "a lead of d gives the odds exp(d) of being put above another item"
    notes = [f"score: {meaning}."]
    if _share_their_error(variables["score"], positions):
        notes.append(
            "These score intervals are wide mostly because the zero is uncertain. The differences "
            "are known better: see pairwise_probability and first_choice_shares."
        )
    if _leaves_out_draws(law):
        notes.append("This model learns nothing from the duels that ended in a draw.")
    return notes


def _share_their_error(score: xr.DataArray, positions: np.ndarray) -> bool:
    """As when an item that never won has a vague score, and so moves the mean of them all."""
    if len(positions) < 2:
        return False
    some = evenly_spread(score.sizes["draw"], _DRAWS_MEASURED)
    drawn = flat_draws(score.isel(draw=some))[..., positions]
    apart = drawn - np.median(drawn, axis=-1, keepdims=True)
    width = np.median(drawn.std(axis=0), axis=-1)
    own_width = np.median(apart.std(axis=0), axis=-1)
    return bool((width > _MOST_WIDENING_BY_THE_ZERO * own_width).any())


def _leaves_out_draws(law: SampledLaw) -> bool:
    if not law.fit.is_mixture or law.fit.models_draws or not isinstance(law.data, Rankings):
        return False
    return bool(law.data.observations.stated_orders.orders.is_draw.any())
