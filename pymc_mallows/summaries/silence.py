"""Where the answers say nothing about the order of some items."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.items import Label, listed
from pymc_mallows.data.kinds import Kind
from pymc_mallows.data.observations import Observations
from pymc_mallows.data.ragged import owners, starts_of
from pymc_mallows.numerics.blocks import blocks
from pymc_mallows.numerics.distinct import distinct_lists, distinct_rows, distinct_values

# A group with this share of the compared items keeps about the same ranks wherever the others go.
_MAIN_GROUP_SHARE = 0.8
_MOST_NAMED_ITEMS = 6
_MOST_NAMED_SETS = 3
_PRIOR_ALONE = "on the prior and the model alone"


class Silence(NamedTuple):
    """The result of `find_silence`."""

    is_silent: np.ndarray  # (item,): whether its rank rests on the prior and the model alone
    sentences: list[str]  # which name those items. There are none if there are no such items


def find_silence(observations: Observations, *, with_draws: bool = False) -> Silence:
    """The items that no answer places, connects with the rest, or tells apart.

    An assessor whose weight is 0 says nothing. Placeholders are known to be such items, and are
    left out. A draw compares its two items only ``with_draws``.
    """
    items = observations.items
    is_silent = np.zeros(len(items), bool)
    sentences: list[str] = []
    if observations.is_complete:
        return Silence(is_silent, sentences)
    is_heard = observations.multiplicities > 0
    drawn = np.empty((0, 2), int)
    if with_draws:
        drawn = observations.stated_orders.drawn_duels(observations.multiplicities)
    linked = _sets(_link_labels(observations, is_heard, drawn))

    is_named = ~observations.is_placeholder
    lone = [members[0] for members in linked if len(members) == 1 and is_named[members[0]]]
    if lone:
        is_silent[lone] = True
        ranks = "Its rank rests" if len(lone) == 1 else "Their ranks rest"
        sentences.append(
            f"Nobody ranked or compared {_names(items, lone)} against another item. "
            f"{ranks} {_PRIOR_ALONE}."
        )

    groups = [members for members in linked if len(members) > 1]
    if len(groups) > 1:
        has_main_group = len(groups[0]) >= _MAIN_GROUP_SHARE * sum(map(len, groups))
        is_silent[np.concatenate(groups[1:] if has_main_group else groups)] = True
        sentences.append(
            f"No answer connects these {len(groups):,} groups of items: "
            f"{_names_of_sets(items, groups)}. The order between the groups rests {_PRIOR_ALONE}."
        )

    candidates = is_named & ~_is_in_a_comparison(observations, is_heard)
    candidates[lone] = False
    candidates[drawn] = False
    twins = _twins(observations, is_heard, np.flatnonzero(candidates))
    if twins:
        is_silent[np.concatenate(twins)] = True
        sentences += _describe_twins(observations, is_heard, twins)
    return Silence(is_silent, sentences)


def _link_labels(observations: Observations, is_heard: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """A label for each item, which is the same for those that a chain of answers connects."""
    answers = observations.answers
    n_items = observations.n_items
    # A bound on a rank is a place among all the items, so it connects them all.
    without_pairs = np.flatnonzero(is_heard & (answers.pair_counts == 0))
    for rows in _row_blocks(answers, without_pairs):
        if (answers.select(rows).listed.high < n_items).any():
            return np.zeros(n_items, int)

    from scipy.sparse import coo_array, csgraph  # slow to import, and only comparisons need them

    decided = answers.pairs[np.repeat(is_heard, answers.pair_counts)]
    winner, loser = np.concatenate([decided, drawn]).T
    links = coo_array((np.ones(len(winner), bool), (winner, loser)), shape=(n_items, n_items))
    return csgraph.connected_components(links, directed=False)[1]


def _row_blocks(answers: Answers, rows: np.ndarray) -> Iterator[np.ndarray]:
    """Tables of bounds are listed a block at a time. Lists are short as they are."""
    return (rows[block] for block in blocks(len(rows), 1 if answers.is_listed else answers.n_items))


def _is_in_a_comparison(observations: Observations, is_heard: np.ndarray) -> np.ndarray:
    """Whether each item is in a stated pair, apart from the pairs that code a ranked subset."""
    answers = observations.answers
    compares = is_heard & (observations.kinds != Kind.RANKED_SUBSET)
    is_compared = np.zeros(observations.n_items, bool)
    is_compared[answers.pairs[np.repeat(compares, answers.pair_counts)]] = True
    return is_compared


def _twins(
    observations: Observations, is_heard: np.ndarray, candidates: np.ndarray
) -> list[np.ndarray]:
    """The sets of candidates that have the same bounds in every answer."""
    labels = np.zeros(len(candidates), int)
    for rows in _row_blocks(observations.answers, np.flatnonzero(is_heard)):
        if not candidates.size:  # as is usual after the first block
            break
        own = _label_by_places(observations.answers.select(rows), observations.kinds[rows])
        alike = distinct_rows(np.column_stack([labels, own[candidates]]))
        has_a_twin = alike.counts[alike.inverse] > 1
        candidates = candidates[has_a_twin]
        labels = alike.inverse[has_a_twin]
    return [candidates[members] for members in _sets(labels)]


def _label_by_places(answers: Answers, kinds: np.ndarray) -> np.ndarray:
    """A label for each item, which is the same for those that every answer places alike."""
    bounds = answers.listed
    subsets = answers.blocks.keep(kinds[owners(answers.blocks.block_start)] == Kind.RANKED_SUBSET)
    item = np.append(bounds.item, subsets.item)
    answer = np.append(bounds.entry_answers(), subsets.entry_answers())
    place = np.append(bounds.low, subsets.place)  # no two intervals of an answer start together
    by_item = np.argsort(item, kind="stable")
    start = starts_of(np.bincount(item, minlength=answers.n_items))
    return distinct_lists((answer * (answers.n_items + 1) + place)[by_item], start).inverse


def _describe_twins(
    observations: Observations, is_heard: np.ndarray, twins: list[np.ndarray]
) -> list[str]:
    items = observations.items
    sentences = []
    tied = []
    is_ever_above = _is_ever_above(observations, is_heard)
    for members in twins:
        if not is_ever_above[members[0]]:
            sentences.append(
                f"Nobody put any of {_names(items, members)} above another item. The answers say "
                f"that they come low, but the order among them rests {_PRIOR_ALONE}."
            )
        else:
            tied.append(members)
    if tied:
        sentences.append(
            "Every answer ties these items, or leaves them out together: "
            f"{_names_of_sets(items, tied)}. The order among them rests {_PRIOR_ALONE}."
        )
    return sentences


def _is_ever_above(observations: Observations, is_heard: np.ndarray) -> np.ndarray:
    """Whether some answer keeps each item from the last rank."""
    answers = observations.answers
    is_above = np.zeros(observations.n_items, bool)
    is_above[answers.pairs[np.repeat(is_heard, answers.pair_counts), 0]] = True
    for rows in _row_blocks(answers, np.flatnonzero(is_heard)):
        bounds = answers.select(rows).listed
        is_above[bounds.item[bounds.high < observations.n_items]] = True
    return is_above


def _sets(labels: np.ndarray) -> list[np.ndarray]:
    """The positions that share each label, with the largest set first."""
    distinct = distinct_values(labels)
    members = np.split(np.argsort(distinct.inverse, kind="stable"), np.cumsum(distinct.counts))
    return [members[label] for label in np.argsort(-distinct.counts, kind="stable")]


def _names(items: Sequence[Label], members: Sequence[int] | np.ndarray) -> str:
    return listed((items[member] for member in members), _MOST_NAMED_ITEMS)


def _names_of_sets(items: Sequence[Label], sets: list[np.ndarray]) -> str:
    named = [f"({_names(items, members)})" for members in sets[:_MOST_NAMED_SETS]]
    n_more = len(sets) - len(named)
    return ", ".join(named) + (f" and {n_more:,} more" if n_more else "")
