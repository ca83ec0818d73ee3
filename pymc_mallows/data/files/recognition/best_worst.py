"""Columns for the best and the worst, perhaps beside columns for the items shown."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from pymc_mallows.data.files import words
from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.layouts import picks
from pymc_mallows.data.files.recognition import long, rank_rows
from pymc_mallows.data.files.recognition.numbering import Numbered
from pymc_mallows.data.files.recognition.places import without_picks
from pymc_mallows.data.files.recognition.proposal import Fit, Proposal
from pymc_mallows.data.files.recognition.sample import Sample
from pymc_mallows.data.items import listed

_MOST_SHOWN = 12
_MOST_COLUMNS = 40  # that are searched for choices
_SEPARATORS = ";|,"
_OPPOSITES = {"best": "worst", "most": "least"}
_A_BEST = re.compile(r"(?<![a-z])(best|most)(?![a-z])")


def best_and_worst(sample: Sample, numbered: list[Numbered]) -> Iterator[Proposal]:
    pairs = list(_opposite_columns(sample))
    chosen = {key for pair in pairs for key in pair}
    groups = [*(group.keys for group in numbered), *sample.name_groups]
    groups = [[key for key in keys if key not in chosen] for keys in groups]
    if not pairs:
        yield from _unnamed_choices(sample, groups)
    shown = [_shown(sample, pair, groups) for pair in pairs]
    if len(pairs) > 1 and len(set(shown)) == len(pairs) and all(shown):  # blocks of one question
        pairs = [tuple(key for pair in pairs for key in pair)]
        shown = [tuple(key for keys in shown for key in keys or ())]
    for pair, options in zip(pairs, shown, strict=True):
        is_evident = options is not None or bool(sample.sharing_names(pair))
        description = Description(layout="best-worst", columns=pair, shown=options)
        if options is None:
            description = _with_list_shown(sample, description)
        yield Proposal(description, Fit.EVIDENT if is_evident else Fit.POSSIBLE, pair[0])
    yield from _long_table_of_ticks(sample)


def _unnamed_choices(sample: Sample, groups: list[list[str]]) -> Iterator[Proposal]:
    """Two columns that pick different ones of the items shown, under headings in any language."""
    short = [keys for keys in groups if len(keys) <= _MOST_SHOWN]
    for shown in dict.fromkeys(tuple(without_picks(sample, keys)) for keys in short):
        if len(shown) < 3 or not all(map(sample.holds_text, shown)):
            continue
        options = sample.cells[list(shown)]
        others = [key for key in sample.free if key not in shown and sample.role(key) is None]
        positions = {
            key: picks.picked(options, sample.cells[key], marks=None)
            for key in others[:_MOST_COLUMNS]
        }
        choices = [key for key, own in positions.items() if rank_rows.nearly_all(own >= 0)]
        if len(choices) >= len(shown):  # they may be a rank for each of the items
            continue
        for best, worst in itertools.permutations(choices, 2):
            if (positions[best] != positions[worst])[positions[best] >= 0].all():
                yield Proposal(
                    Description(layout="best-worst", columns=(best, worst), shown=shown),
                    Fit.EVIDENT,
                    doubt=f"The columns {listed(choices)} each pick one of {listed(shown)}.",
                    settled_by=("columns",),
                    meaning=f"if {best!r} is the best and {worst!r} the worst",
                )


def _with_list_shown(sample: Sample, description: Description) -> Description:
    """With any column whose cells list the items shown, the best among them."""
    choices = description.columns or ()
    best = sample.column_names(choices[0])
    for key, separator in itertools.product(sample.free[:_MOST_COLUMNS], _SEPARATORS):
        if key in choices or not sample.holds_text(key):
            continue
        options = picks.listed_options(sample.cells[key], separator)
        position = picks.picked(options, sample.cells[choices[0]], marks=None)
        if options.shape[1] > 1 and rank_rows.nearly_all(position[best != ""] >= 0):
            return replace(description, shown=(key,), item_sep=separator)
    return description


def _long_table_of_ticks(sample: Sample) -> Iterator[Proposal]:
    """A row for each item shown, with a 1 under "best" or under "worst"."""
    ticks = (*sample.with_role("best"), *sample.with_role("worst"))
    items = sample.stated.item or tuple(sample.with_role("item"))
    assessor = long.named_assessor(sample)
    if len(ticks) != 2 or len(items) != 1 or not assessor:
        return
    if all(sample.distinct(key) <= {"0", "1"} for key in ticks):
        block = next(iter(sample.with_role("block")), None)
        description = Description(
            layout="best-worst", columns=ticks, item=items, assessor=assessor, block=block
        )
        yield Proposal(description, Fit.EVIDENT)


def _opposite_columns(sample: Sample) -> Iterator[tuple[str, ...]]:
    keys = {words.fold(sample.sheet.columns[key].name): key for key in sample.free}
    for heading, key in keys.items():
        opposite = _A_BEST.sub(lambda match: _OPPOSITES[match[0]], heading)
        if opposite != heading and opposite in keys:
            best, worst = sample.names([key, keys[opposite]]).T
            if rank_rows.nearly_all((best != worst)[best != ""]):
                yield key, keys[opposite]


def _shown(
    sample: Sample, pair: tuple[str, ...], groups: list[list[str]]
) -> tuple[str, ...] | None:
    """The first columns among which both cells of nearly every row make a pick."""
    if sample.stated.shown is not None:
        return sample.stated.shown
    for keys in groups:
        if len(keys) > 1 and all(
            rank_rows.nearly_all(
                picks.picked(sample.cells[keys], sample.cells[key], marks=None) != picks.UNKNOWN
            )
            for key in pair
        ):
            return tuple(keys)
    return None
