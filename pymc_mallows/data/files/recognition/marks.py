"""Grids with a column of 0 and 1 for each item and place, such as "Mayor:2:Oak"."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.files import words
from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.layouts.places import MARKED, UNMARKED
from pymc_mallows.data.files.recognition.proposal import Fit, Proposal
from pymc_mallows.data.files.recognition.rank_rows import most, nearly_all
from pymc_mallows.data.files.recognition.sample import Sample

_NUMBER = re.compile(r"(\d{1,9})(?:st|nd|rd|th)?")
_OWN_CODE = re.compile(r"^\w+_\d+_\d+:")  # as Clear Ballot starts each heading: "Choice_20_1:"
_PUNCTUATION = " _:;.,|-()[]"
_LEAST_COLUMNS = 4  # two items in two places


class _Box(NamedTuple):
    """A column, whose heading is split at the number of its place."""

    key: str
    before: str
    place: int
    after: str


def grids_of_marks(sample: Sample) -> Iterator[Proposal]:
    numbered = [key for key in sample.free if _NUMBER.search(sample.sheet.columns[key].name)]
    keys = [key for key in numbered if _holds_marks(sample, key)]
    if len(keys) < _LEAST_COLUMNS:
        return
    headings = {key: _OWN_CODE.sub("", sample.sheet.columns[key].name) for key in keys}
    most_numbers = max(len(_NUMBER.findall(heading)) for heading in headings.values())
    seen = set()
    # Names can hold numbers too, so the place is sought from either end.
    for slot in [*range(most_numbers), *range(-1, -most_numbers, -1)]:
        for boxes in _contests(headings, slot):
            proposal = _as_marks(sample, boxes)
            if proposal is not None and proposal.description.columns not in seen:
                seen.add(proposal.description.columns)
                yield proposal


def _holds_marks(sample: Sample, key: str) -> bool:
    """A column with a few other cells is kept, so that those are reported."""
    names = sample.column_names(key)
    return most(np.array([name in MARKED or name in UNMARKED for name in names]))


def _contests(headings: dict[str, str], slot: int) -> list[list[_Box]]:
    """The boxes of each contest, taking this one of a heading's numbers for the place."""
    by_item = defaultdict(list)
    for key, heading in headings.items():
        numbers = list(_NUMBER.finditer(heading))
        if -len(numbers) <= slot < len(numbers):
            match = numbers[slot]
            box = _Box(key, heading[: match.start()], int(match[1]), heading[match.end() :])
            by_item[box.before, box.after].append(box)
    has_name_after = len({after for _, after in by_item}) > 1
    contests = defaultdict(list)
    for (before, _), boxes in by_item.items():
        contests[before if has_name_after else ""].append(boxes)
    # An item may lack a box, but two of them must have one for each place from the first.
    return [
        [box for boxes in items for box in boxes]
        for items in contests.values()
        if sum(map(_run_from_first, items)) > 1
    ]


def _run_from_first(boxes: list[_Box]) -> bool:
    places = sorted(box.place for box in boxes)
    return len(places) > 1 and places == list(range(1, len(places) + 1))


def _as_marks(sample: Sample, boxes: list[_Box]) -> Proposal | None:
    is_named_after = len({box.after for box in boxes}) > 1
    items = _differing_parts([box.after if is_named_after else box.before for box in boxes])
    places = np.array([box.place for box in boxes])
    if len(set(zip(items, places, strict=True))) < len(boxes) or len(set(items)) < 2:
        return None
    names = sample.names([box.key for box in boxes])
    if not nearly_all(np.isin(names, [*MARKED, *UNMARKED])):
        return None
    is_marked = np.isin(names, list(MARKED))
    is_marked = is_marked[is_marked.any(axis=1)]
    in_place = np.array([is_marked[:, places == place].sum(axis=1) for place in set(places)])
    stated = set(map(words.fold, sample.stated.marks or ()))
    is_once = (in_place <= 1).all(axis=0)
    for item in set(items):
        if not (words.is_mark(words.fold(item)) or words.fold(item) in stated):
            is_once &= is_marked[:, np.equal(items, item)].sum(axis=1) <= 1
    if not most(is_once):
        return None
    description = Description(
        layout="marks",
        columns=tuple(box.key for box in boxes),
        labels=tuple(zip(items, places.tolist(), strict=True)),
    )
    name = boxes[0].before.strip(_PUNCTUATION) if is_named_after else ""
    proposal = Proposal(description, Fit.EVIDENT, name, meaning="if a 1 puts an item in a place")
    if all(isinstance(words.label_of(item), int) for item in items):
        doubt = f"In headings such as {boxes[0].key!r}, either number could be the place."
        return proposal._replace(fit=Fit.POSSIBLE, doubt=doubt)
    return proposal


def _differing_parts(texts: list[str]) -> list[str]:
    """The texts without the start and the end that all share, up to a mark of punctuation."""
    start = re.sub(r"[^_:;|()\[\]-]*$", "", os.path.commonprefix(texts))  # noqa: RUF071
    reversed_end = os.path.commonprefix([text[::-1] for text in texts])  # noqa: RUF071
    end = re.sub(r"[^_:;|(\[-]*$", "", reversed_end)
    return [text[len(start) : len(text) - len(end)].strip(" _:;,|-") for text in texts]
