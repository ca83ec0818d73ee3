"""An item's worth under Plackett-Luce is exp(score)."""

import math

import numpy as np

from pymc_mallows.numerics.jit import jitable

# A score further than this below the best counts as this far, so that no worth underflows.
WIDEST_GAP = 600.0
# One logarithm serves many factors, until their product is this small. The next is above 1e-270.
SMALLEST_PRODUCT = 1e-30
# Subtraction from the total worth loses too many digits when less than this share is left.
_LEAST_SHARE_LEFT = 1e-7


@jitable
def set_worths(score: np.ndarray, log_worth: np.ndarray, worth: np.ndarray) -> float:
    """Fill in the worths, with the best item's as the unit, and return their total."""
    best = score[0]
    for item in range(len(worth)):
        best = max(best, score[item])
    total = 0.0
    for item in range(len(worth)):
        log_worth[item] = max(score[item] - best, -WIDEST_GAP)
        worth[item] = math.exp(log_worth[item])
        total += worth[item]
    return total


@jitable
def is_small_share(rest: float, total: float) -> bool:
    return rest < _LEAST_SHARE_LEFT * total


@jitable
def worth_of_rest(
    worth: np.ndarray, total: float, listed: np.ndarray, is_listed: np.ndarray
) -> float:
    """Of the items that a list leaves out. ``is_listed`` is scratch space, and stays all False."""
    rest = total
    for item in listed:
        rest -= worth[item]
    if not is_small_share(rest, total):
        return rest
    _mark(listed, is_listed, True)
    rest = 0.0
    for item in range(len(worth)):
        rest += 0.0 if is_listed[item] else worth[item]
    _mark(listed, is_listed, False)
    return rest


@jitable
def add_to_rest(
    amount: float, is_small: bool, listed: np.ndarray, is_listed: np.ndarray, by_item: np.ndarray
) -> float:
    """Add to each item that a list leaves out. What it returns is still to be added to all."""
    if not is_small:
        for item in listed:
            by_item[item] -= amount
        return amount
    _mark(listed, is_listed, True)
    for item in range(len(is_listed)):
        by_item[item] += 0.0 if is_listed[item] else amount
    _mark(listed, is_listed, False)
    return 0.0


@jitable
def _mark(listed: np.ndarray, is_listed: np.ndarray, value: bool) -> None:
    for item in listed:
        is_listed[item] = value
