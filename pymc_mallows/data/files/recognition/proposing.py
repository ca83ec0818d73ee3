"""Gathering the proposals for a sheet."""

from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.recognition import (
    best_worst,
    comparisons,
    grids,
    headless,
    judges,
    lists,
    long,
    marks,
    places,
    plain,
)
from pymc_mallows.data.files.recognition.numbering import numbered_groups
from pymc_mallows.data.files.recognition.proposal import Fit, Proposal
from pymc_mallows.data.files.recognition.sample import Sample


def proposals(sample: Sample) -> list[Proposal]:
    """Every way to read the sheet that its headings or its cells suggest."""
    named = [*comparisons.pair_tables(sample), *long.named_long_tables(sample)]
    if any(sample.stated.layout in (None, each.description.layout) for each in named):
        return named
    numbered = numbered_groups(sample)
    found = [
        *comparisons.duel_tables(sample),
        *best_worst.best_and_worst(sample, numbered),
        *marks.grids_of_marks(sample),
        *places.numbered_places(sample, numbered),
        *grids.worded_grids(sample, numbered),
        *grids.numbered_grids(sample, numbered),
    ]
    if sample.sheet.has_headings:
        found += places.unnumbered_places(sample, numbered)
    else:
        found += headless.places_without_headings(sample)
        found += headless.numbered_items_without_headings(sample)
    taken = {key for each in found if each.fit > Fit.REMOTE for key in each.columns}
    found += lists.list_columns(sample, taken)
    found += judges.transposed_tables(sample)
    found += places.places_in_rows(sample, found)
    found += _plain_table(sample, found)
    if any(each.fit == Fit.EVIDENT for each in found) and not sample.stated.item:
        return found
    return [*long.unnamed_long_tables(sample), *found]


def _plain_table(sample: Sample, found: list[Proposal]) -> list[Proposal]:
    """The columns of numbers that no survey tool has put in a grid, as one more question."""
    taken: set[str] = set()
    for each in found:
        keys = list(each.description.columns or ())
        if each.description.transpose:
            continue
        # Under two rows of headings, a question's wording may stand above only some of its items.
        may_be_a_part = each.fit == Fit.REMOTE and sample.sheet.columns[keys[0]].has_own_row
        if (
            grids.is_firm(sample, keys) and not may_be_a_part
        ) or each.description.layout == "marks":
            taken |= each.columns
    pool = plain.number_columns(sample, taken)
    if len(pool) < 2:
        return []
    own = list(plain.plain_table(sample, pool))
    if sample.stated.layout == "orderings" and sample.sheet.has_headings:
        has_places = any(each.description.layout == "orderings" for each in found)
        return own if has_places else [new for each in own for new in plain.as_places(sample, each)]
    wide = [each for each in found if not each.description.transpose and sample.sheet.has_headings]
    if any(each.fit == Fit.EVIDENT and each.columns == own[0].columns for each in wide if own):
        return []  # a grid says more: which of its headings are items, and what else they could be
    in_grids = {key for each in wide if each.fit == Fit.EVIDENT for key in each.columns}
    own = [each for each in own if each.doubt is None or in_grids.isdisjoint(each.columns)]
    return [each for each in own if all(each.columns != other.columns for other in wide)]


def columns_of_items(sample: Sample) -> list[Proposal]:
    """The columns that ``items=`` names, if each of the items heads one."""
    stated = sample.stated
    keys = [str(item) for item in stated.items or ()]
    is_wide = stated.layout in (None, "ranks", "scores") and not (stated.item or stated.transpose)
    if not keys or not is_wide or not set(keys) <= set(sample.free):
        return []
    are_scores = stated.layout == "scores" or stated.higher_is_better is not None
    labels = None if sample.sheet.item_names(keys) == keys else tuple(keys)
    description = Description(
        layout="scores" if are_scores else "ranks", columns=tuple(keys), labels=labels
    )
    return [Proposal(description, Fit.EVIDENT)]
