"""Headings that differ in a running number, in any language: "Wahl 1", "Wahl 2"."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pymc_mallows.data.files import words
from pymc_mallows.data.files.recognition.sample import Sample

# The ending of an ordinal, as in 1st, 2e and 3ème, differs from one number to the next.
_ENDING = r"(?:st|nd|rd|th|[eè]re?|[eè]me|s?te|[drt][aeo]|e)(?![^\W_])"
_NUMBER = re.compile(rf"(\d{{1,9}})(?:{_ENDING})?")
_A_PLACE = re.compile(rf"\d({_ENDING}|\. )|first|second|third|rank|choice|place|preference")
_REMARK = re.compile(r"(?<=\d)([^\d(]*?)\s*(\([^\d()]*\)|[-:=] [^\d\]]*)(?=\]?$)")
_ENDS = [("best", "worst"), ("first", "last")]


class Numbered(NamedTuple):
    """Columns in the order of their running number."""

    keys: list[str]
    name: str  # what the headings have in common
    is_complete: bool  # whether the numbers run from 1, or from 0, without a gap


class Heading(NamedTuple):
    key: str
    position: int
    texts: tuple[str, ...]  # before, between and after the numbers
    numbers: tuple[int, ...]


def split_heading(key: str, position: int, text: str) -> Heading:
    parts = _NUMBER.split(text)
    return Heading(key, position, tuple(parts[::2]), tuple(map(int, parts[1::2])))


def numbered_groups(sample: Sample) -> list[Numbered]:
    texts = {
        key: words.with_digits(words.fold(sample.sheet.columns[key].name)) for key in sample.free
    }
    # A remark may set one place apart, "Rank 3 (worst)", or name the question, "Rank 3 (Mayor)".
    plain = {key: _REMARK.sub(r"\1", text) for key, text in texts.items()}
    groups = [each for each in _groups(plain) if each.is_complete]
    groups += _groups(_not_in(groups, texts))
    return groups + _from_best_to_worst(sample)


def are_places(sample: Sample, keys: Sequence[str]) -> bool:
    """Whether the headings say that they are places, as "2nd" and "Rank 2" do."""
    return all(_A_PLACE.search(words.fold(name)) for name in sample.sheet.item_names(keys))


def _not_in(groups: list[Numbered], texts: dict[str, str]) -> dict[str, str]:
    taken = {key for group in groups for key in group.keys}
    return {key: text for key, text in texts.items() if key not in taken}


def _groups(texts: dict[str, str]) -> list[Numbered]:
    alike = defaultdict(list)
    for position, (key, text) in enumerate(texts.items()):
        heading = split_heading(key, position, text)
        if heading.numbers:
            # Without a plural's ending, "1 point" is like "2 points".
            parts = (re.sub(r"s\b", "", part).strip(" _") for part in heading.texts)
            alike[tuple(parts)].append(heading)
    return [group for headings in alike.values() for group in _best_split(headings)]


def _best_split(headings: list[Heading]) -> list[Numbered]:
    """Of several numbers in a heading, the running one gives whole runs of adjacent columns."""
    best: list[Numbered] = []
    best_score = None
    for slot in range(len(headings[0].numbers)):
        runs = _runs(headings, slot)
        groups = [_numbered(run, slot) for run in runs]
        n_complete = sum(len(group.keys) for group in groups if group.is_complete)
        spread = sum(run[-1].position - run[0].position for run in runs)
        score = (n_complete, -spread)
        if runs and (best_score is None or score >= best_score):
            best = groups
            best_score = score
    return best


def _runs(headings: list[Heading], slot: int) -> list[list[Heading]]:
    """The headings whose other numbers agree, apart from codes that every column has its own of."""
    shared = [
        other
        for other in range(len(headings[0].numbers))
        if other != slot and len({each.numbers[other] for each in headings}) < len(headings)
    ]
    runs = defaultdict(list)
    for heading in headings:
        runs[tuple(heading.numbers[other] for other in shared)].append(heading)
    return [run for run in runs.values() if len({each.numbers[slot] for each in run}) > 1]


def _numbered(run: Sequence[Heading], slot: int) -> Numbered:
    run = sorted(run, key=lambda heading: heading.numbers[slot])
    numbers = [heading.numbers[slot] for heading in run]
    is_complete = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(run)))
    first = run[0]
    name = first.texts[0]
    for index, number in enumerate(first.numbers):
        is_shared = all(each.numbers[index] == number for each in run)
        name += f"{number if is_shared else ''}{first.texts[index + 1]}"
    name = " ".join(re.sub(r"\(\)|\[\]", "", name).split()).strip(" _.:-#")
    return Numbered(keys=[each.key for each in run], name=name, is_complete=is_complete)


def _from_best_to_worst(sample: Sample) -> list[Numbered]:
    """Three or more adjacent columns, such as "best", "middle" and "worst"."""
    labels = [words.fold(name) for name in sample.sheet.item_names(sample.free)]
    groups = []
    for first, last in _ENDS:
        if first in labels and last in labels:
            keys = sample.free[labels.index(first) : labels.index(last) + 1]
            if len(keys) > 2:
                groups.append(Numbered(keys=keys, name=first, is_complete=True))
    return groups
