"""Columns for the best and the worst, perhaps beside columns for the items shown."""

import re
from collections.abc import Iterator

from pymc_mallows.data.files import words
from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.layouts import picks
from pymc_mallows.data.files.recognition import rank_rows
from pymc_mallows.data.files.recognition.numbering import Numbered
from pymc_mallows.data.files.recognition.proposal import Fit, Proposal
from pymc_mallows.data.files.recognition.sample import Sample

_OPPOSITES = {"best": "worst", "most": "least"}
_A_BEST = re.compile(r"(?<![a-z])(best|most)(?![a-z])")


def best_and_worst(sample: Sample, numbered: list[Numbered]) -> Iterator[Proposal]:
    pairs = list(_opposite_columns(sample))
    chosen = {key for pair in pairs for key in pair}
    groups = [*(group.keys for group in numbered), *sample.name_groups]
    groups = [[key for key in keys if key not in chosen] for keys in groups]
    shown = [_shown(sample, pair, groups) for pair in pairs]
    if len(pairs) > 1 and len(set(shown)) == len(pairs) and all(shown):  # blocks of one question
        pairs = [tuple(key for pair in pairs for key in pair)]
        shown = [tuple(key for keys in shown for key in keys or ())]
    for pair, options in zip(pairs, shown, strict=True):
        is_evident = options is not None or bool(sample.sharing_names(pair))
        description = Description(layout="best-worst", columns=pair, shown=options)
        yield Proposal(description, Fit.EVIDENT if is_evident else Fit.POSSIBLE, pair[0])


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
