"""Items that no answer lists, and of which only the number is known."""

import itertools
import numbers
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pymc_mallows.data.items import Label, absent_from, check_items, listed
from pymc_mallows.data.limits import check_size
from pymc_mallows.errors import RankingError


class AllItems(NamedTuple):
    """The fields of ``Parts`` that are about its items."""

    items: tuple[Label, ...]
    placeholders: frozenset[Label] = frozenset()
    assumes_items: bool = False  # whether nothing said that those which occur are all there are


def with_placeholders(
    named: tuple[Label, ...], n_items: int | None, are_stated: bool = True
) -> AllItems:
    """The named items, and then enough placeholders to make ``n_items``.

    ``are_stated`` is false if the names are only those that occur in the answers.
    """
    if n_items is None:
        return AllItems(named, assumes_items=not are_stated)
    check_n_items(n_items)
    if n_items < len(named):
        raise RankingError(
            f"n_items is {n_items:,}, but {len(named):,} items are named. It counts all the items, "
            "whether anyone listed them or not."
        )
    added = tuple(itertools.islice(_unused_names(named), n_items - len(named)))
    return AllItems(named + added, frozenset(added))


def check_n_items(n_items: object) -> None:
    if not isinstance(n_items, numbers.Integral) or isinstance(n_items, bool):
        raise RankingError(f"n_items must be a whole number, not {listed([n_items])}.")
    check_size(n_items=int(n_items))


def _unused_names(named: tuple[Label, ...]) -> Iterator[Label]:
    """Labels are all numbers or all text, so numbered items get negative numbers."""
    is_numbered = isinstance(named[0], int)
    names = (-number if is_numbered else f"unlisted {number}" for number in itertools.count(1))
    used = set(named)
    return (name for name in names if name not in used)


class Filled(NamedTuple):
    """The items of several data sets together."""

    common: AllItems
    by_set: list[tuple[Label, ...]]  # what each set's own items are now called, in its own order


def fill_placeholders(sets: Sequence[AllItems]) -> Filled:
    """Let each set's placeholders stand for the items that only other sets name.

    No answer tells one placeholder from another, so it does not matter which takes which name.
    """
    sizes = sorted({len(each.items) for each in sets})
    if len(sizes) > 1:
        raise RankingError(
            f"These sets have {' and '.join(f'{size:,}' for size in sizes)} items. Read each with "
            f"n_items={sizes[-1]}, so that its answers are about all of them."
        )
    names = {str(item): item for each in sets for item in _named(each)}
    if len(names) > sizes[0]:
        raise RankingError(
            f"Together these sets name {len(names):,} items, but each was read as having "
            f"{sizes[0]:,} in all. Check the spelling, or read each with a larger n_items=."
        )
    common = with_placeholders(check_items(names.values()), sizes[0])
    return Filled(common, [_renamed(each, common.items) for each in sets])


def _named(own: AllItems) -> list[Label]:
    return [item for item in own.items if item not in own.placeholders]


def _renamed(own: AllItems, common: tuple[Label, ...]) -> tuple[Label, ...]:
    lacking = iter(absent_from(_named(own), common))
    return check_items(next(lacking) if item in own.placeholders else item for item in own.items)
