"""What rows of numbers look like. Throughout, ``values`` is (row, column), with NaN for a blank."""

import numpy as np

from pymc_mallows.data.ranks import ranks_of_keys

_NEARLY_ALL = 0.9  # which leaves room for slips


def most(mask: np.ndarray) -> bool:
    return bool(2 * mask.sum() > mask.size)


def nearly_all(mask: np.ndarray) -> bool:
    return mask.size > 0 and bool(mask.mean() >= _NEARLY_ALL)


def answered(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values).all(axis=1)]


def without_codes(values: np.ndarray) -> np.ndarray:
    """The numbers less any that seem to mean unranked: 0, -99, or 99 in several columns."""
    is_large = values > values.shape[1] + 1  # the next rank may only show that an item is missing
    is_code = is_large.any(axis=0).sum() > 1 and len(np.unique(values[is_large])) == 1
    return np.where((values <= 0) | (is_large & is_code), np.nan, values)


def clashes(values: np.ndarray) -> np.ndarray:
    """The cells that are no rank of so many items, or are equal to another in their row."""
    order = np.argsort(values, axis=1)
    is_equal_step = np.diff(np.take_along_axis(values, order, axis=1)) == 0
    equals_previous = np.pad(is_equal_step, [(0, 0), (1, 0)])
    equals_next = np.pad(is_equal_step, [(0, 0), (0, 1)])
    is_tied = np.empty(values.shape, bool)
    np.put_along_axis(is_tied, order, equals_previous | equals_next, axis=1)
    return is_tied | (values < 1) | (values > values.shape[1]) | (values > np.floor(values))


def out_of_place(values: np.ndarray) -> np.ndarray:
    """The cells that keep their row from holding each of 1 to k once."""
    return clashes(values) | (values > (~np.isnan(values)).sum(axis=1, keepdims=True))


def is_strict(values: np.ndarray) -> np.ndarray:
    """Which rows hold each of 1 to k once."""
    return ~out_of_place(values).any(axis=1)


def counts_those_ahead(values: np.ndarray) -> np.ndarray:
    """Which rows are rankings in which a tie uses up its ranks, as in 1, 1, 3."""
    return (ranks_of_keys(values) == np.nan_to_num(values)).all(axis=1)


def is_ranking(values: np.ndarray) -> np.ndarray:
    """Which rows are rankings from 1, with any ties written as 1, 1, 3 or as 1, 1, 2."""
    steps = np.diff(np.sort(values, axis=1), prepend=0)
    is_dense = ((steps == 0) | (steps == 1) | np.isnan(steps)).all(axis=1)
    return is_dense | counts_those_ahead(values)


def are_ranks(values: np.ndarray) -> bool:
    """Whether the numbers are ranks, and so not ratings or ticks."""
    has_zeros = (values == 0).any()
    values = answered(without_codes(values))
    largest = np.nanmax(values, initial=0)
    is_tie_free = ~clashes(values).any(axis=1)
    if largest < 2:  # first choices alone look like ticks, unless the rest are blank
        return is_tie_free.size > 0 and bool(is_tie_free.all() and not has_zeros)
    # Any answers of yes (1) or no (2) pass for a ranking with ties.
    # So do ratings on a short scale, which tie in every row and never reach the last rank.
    may_be_dense = is_tie_free.any() or largest >= values.shape[1]
    is_ranked = is_ranking(values) if may_be_dense else counts_those_ahead(values)
    return most(is_tie_free) or (largest > 2 and nearly_all(is_ranked))
