"""Where the answers say nothing about the order of some items."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.items import Label, listed
from pymc_mallows.data.kinds import Kind
from pymc_mallows.data.observations import Observations
from pymc_mallows.numerics.blocks import blocks
from pymc_mallows.numerics.distinct import distinct_rows, distinct_values
from pymc_mallows.summaries.questionnaire import as_stated

# A group with this share of the compared items keeps about the same ranks wherever the others go.
_MAIN_GROUP_SHARE = 0.8
_MOST_NAMED_ITEMS = 6
_MOST_NAMED_SETS = 3
_PRIOR_ALONE = "on the prior and the model alone"


class Silence(NamedTuple):
    """The result of `find_silence`."""

    is_silent: np.ndarray  # (item,): whether its rank rests on the prior and the model alone
    sentences: list[str]  # which name those items. There are none if there are no such items


def find_silence(observations: Observations) -> Silence:
    """The items that no answer places, connects with the rest, or tells apart.

    An assessor whose weight is 0 says nothing.
    """
    items = observations.items
    is_silent = np.zeros(len(items), bool)
    sentences: list[str] = []
    if observations.is_complete:
        return Silence(is_silent, sentences)
    is_heard = observations.multiplicities > 0
    linked = _sets(_link_labels(observations, is_heard))

    lone = [members[0] for members in linked if len(members) == 1]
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

    candidates = ~_is_in_a_comparison(observations, is_heard)
    candidates[lone] = False
    twins = _twins(observations, is_heard, np.flatnonzero(candidates))
    if twins:
        is_silent[np.concatenate(twins)] = True
        sentences += _describe_twins(observations, is_heard, twins)
    return Silence(is_silent, sentences)


def _link_labels(observations: Observations, is_heard: np.ndarray) -> np.ndarray:
    """A label for each item, which is the same for those that a chain of answers connects."""
    answers = observations.answers
    n_items = observations.n_items
    # A bound on a rank is a place among all the items, so it connects them all.
    without_pairs = np.flatnonzero(is_heard & (answers.pair_counts == 0))
    for block in blocks(len(without_pairs), n_items):
        if (answers.high[without_pairs[block]] < n_items).any():
            return np.zeros(n_items, int)

    from scipy.sparse import csgraph  # slow to import, and only pairs and subsets need it

    is_linked = np.zeros((n_items, n_items), bool)
    winner, loser = answers.pairs[np.repeat(is_heard, answers.pair_counts)].T
    is_linked[winner, loser] = True
    return csgraph.connected_components(is_linked, directed=False)[1]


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
    rows = np.flatnonzero(is_heard)
    labels = np.zeros(len(candidates), int)
    for block in blocks(len(rows), observations.n_items):
        if not candidates.size:  # as is usual after the first block
            break
        some = rows[block]
        stated = as_stated(observations.answers.select(some), observations.kinds[some]).answers
        bounds = np.vstack([labels, stated.low[:, candidates], stated.high[:, candidates]])
        alike = distinct_rows(bounds.T)
        has_a_twin = alike.counts[alike.inverse] > 1
        candidates = candidates[has_a_twin]
        labels = alike.inverse[has_a_twin]
    return [candidates[members] for members in _sets(labels)]


def _describe_twins(
    observations: Observations, is_heard: np.ndarray, twins: list[np.ndarray]
) -> list[str]:
    items = observations.items
    sentences = []
    tied = []
    for members in twins:
        if _is_always_last(observations, is_heard, members[0]):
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


def _is_always_last(observations: Observations, is_heard: np.ndarray, item: int) -> bool:
    answers = observations.answers
    wins_a_pair = is_heard[answers.pair_owners()[answers.pairs[:, 0] == item]].any()
    return not wins_a_pair and bool((answers.high[is_heard, item] == observations.n_items).all())


def _sets(labels: np.ndarray) -> list[np.ndarray]:
    """The positions that share each label, with the largest set first."""
    distinct = distinct_values(labels)
    largest_first = np.argsort(-distinct.counts, kind="stable")
    return [np.flatnonzero(distinct.inverse == label) for label in largest_first]


def _names(items: Sequence[Label], members: Sequence[int] | np.ndarray) -> str:
    return listed((items[member] for member in members), _MOST_NAMED_ITEMS)


def _names_of_sets(items: Sequence[Label], sets: list[np.ndarray]) -> str:
    named = [f"({_names(items, members)})" for members in sets[:_MOST_NAMED_SETS]]
    n_more = len(sets) - len(named)
    return ", ".join(named) + (f" and {n_more:,} more" if n_more else "")
