"""Dropping, keeping, merging and renaming the items of a data set."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.items import (
    Label,
    as_label,
    check_items,
    duplicates,
    item_index,
    item_indices,
    listed,
)
from pymc_mallows.data.parts import Parts
from pymc_mallows.data.projection import project
from pymc_mallows.errors import RankingError


class ItemChange(NamedTuple):
    """The new items, and the present ones that each stands for."""

    names: list[Label]
    members: list[list[int]]


def keeping(items: tuple[Label, ...], wanted: object) -> ItemChange:
    indices = indices_of(items, wanted)
    return ItemChange([items[index] for index in indices], [[index] for index in indices])


def dropping(items: tuple[Label, ...], unwanted: object) -> ItemChange:
    dropped = set(indices_of(items, unwanted))
    return keeping(items, [item for index, item in enumerate(items) if index not in dropped])


def merging(items: tuple[Label, ...], groups: Mapping[Label, Iterable[Label]]) -> ItemChange:
    """A merged item stands where the first of its members stood."""
    _check_mapping(groups, "merge_items", "{'Write-in': ['Ann', 'Bob']}")
    members = {as_label(name): indices_of(items, group) for name, group in groups.items()}
    merged = [index for group in members.values() for index in group]
    _refuse_repeats([items[index] for index in merged])
    unmerged = sorted(set(range(len(items))) - set(merged))
    for name, group in members.items():
        if not group:
            raise RankingError(f"There is nothing to merge into {name!r}. List its items.")
        if str(name) in {str(items[index]) for index in unmerged}:
            raise RankingError(
                f"There is already an item {name!r}. List it among those to merge, or choose "
                "another name."
            )
    members |= {items[index]: [index] for index in unmerged}
    names = sorted(members, key=lambda name: min(members[name]))
    return ItemChange(names, [members[name] for name in names])


def renamed(items: tuple[Label, ...], names: Mapping[Label, Label]) -> tuple[Label, ...]:
    _check_mapping(names, "rename_items", "{'old name': 'new name'}")
    new_items = list(items)
    for old, new in names.items():
        new_items[item_index(items, old)] = as_label(new)
    repeated = duplicates(map(str, new_items))
    if repeated:
        raise RankingError(
            f"Several items would be named {listed(repeated)}. To make them one, use merge_items."
        )
    return check_items(new_items)


def change_items(parts: Parts, change: ItemChange) -> Parts:
    """The data about the new items, without the assessors who then have nothing to say."""
    if len(change.names) < 2:
        raise RankingError(
            f"A ranking needs at least two items, but {len(change.names)} would be left. Keep more."
        )
    projected = project(parts.answers, parts.kinds, change.members)
    counts = parts.answer_counts()
    if not projected.is_kept.any():
        raise RankingError("No answer says anything about the items that would be left. Keep more.")

    notes = dict(parts.notes)
    noted = {"answers left out with their items": ~projected.is_kept} | projected.noted
    for note, per_answer in noted.items():
        notes[note] = notes.get(note, 0) + int(counts @ per_answer)
    kept = parts.take_rows(np.flatnonzero(projected.is_kept[parts.answer_index]))
    return kept.with_items(check_items(change.names))._replace(
        answers=projected.coded.answers,
        kinds=projected.coded.kinds,
        answer_index=projected.coded.answer_index[kept.answer_index],
        notes=notes,
    )


def indices_of(items: tuple[Label, ...], names: object) -> list[int]:
    """Of one name or several."""
    if isinstance(names, set | frozenset):
        return sorted(item_indices(items, names).tolist())
    is_one = isinstance(names, str | bytes) or not np.iterable(names)
    indices = item_indices(items, [names] if is_one else names).tolist()  # type: ignore[arg-type]
    _refuse_repeats([items[index] for index in indices])
    return indices


def _refuse_repeats(names: list[Label]) -> None:
    repeated = duplicates(names)
    if repeated:
        raise RankingError(f"Named more than once: {listed(repeated)}. Name each item once.")


def _check_mapping(given: object, method: str, example: str) -> None:
    if not isinstance(given, Mapping):
        raise RankingError(f"{method} takes a dict such as {example}, not {listed([given])}.")
