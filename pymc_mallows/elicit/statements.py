"""What an expert can say about the consensus without knowing any statistics."""

import numbers
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pymc_mallows.data.items import Label, as_label, item_index, shorten
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.checks import check_probability

MOST_STATEMENTS = 200


@dataclass(frozen=True, repr=False)
class Statement:
    """An event and its probability: ``item`` beats ``other``, or has a rank in ``ranks``.

    Negative ranks count from the bottom.
    """

    claim: str
    probability: float
    item: Label
    other: Label | None = None
    ranks: tuple[int, int] = (0, 0)

    def __post_init__(self) -> None:
        check_probability(self.probability, f"The probability that {self.claim}")

    def __repr__(self) -> str:
        return f"{self.claim} with probability {self.probability:g}"


def in_top(item: Any, k: int, probability: float) -> Statement:
    """The item is among the first ``k`` of the consensus.

    Examples
    --------
    >>> in_top("tuna", 3, 0.8)
    tuna is in the top 3 with probability 0.8
    """
    ranks = 1, _check_rank(k)
    return Statement(f"{item} is in the top {k}", probability, as_label(item), ranks=ranks)


def in_bottom(item: Any, k: int, probability: float) -> Statement:
    """The item is among the last ``k`` of the consensus.

    Examples
    --------
    >>> in_bottom("egg", 2, 0.7)
    egg is in the bottom 2 with probability 0.7
    """
    ranks = -_check_rank(k), -1
    return Statement(f"{item} is in the bottom {k}", probability, as_label(item), ranks=ranks)


def between(item: Any, low: int, high: int, probability: float) -> Statement:
    """The item's rank in the consensus is from ``low`` to ``high``, both included.

    Examples
    --------
    >>> between("eel", 4, 7, 0.5)
    eel lies between ranks 4 and 7 with probability 0.5
    """
    low, high = sorted([_check_rank(low), _check_rank(high)])
    claim = f"{item} lies between ranks {low} and {high}"
    return Statement(claim, probability, as_label(item), ranks=(low, high))


def beats(item: Any, other: Any, probability: float) -> Statement:
    """The consensus puts the item above the other.

    Examples
    --------
    >>> beats("tuna", "eel", 0.9)
    tuna beats eel with probability 0.9
    """
    if str(as_label(item)) == str(as_label(other)):
        raise RankingError(f"{item!r} cannot beat itself. Name two different items.")
    return Statement(f"{item} beats {other}", probability, as_label(item), as_label(other))


def _check_rank(rank: Any) -> int:
    if not isinstance(rank, numbers.Integral) or rank < 1:
        raise RankingError(f"Ranks are whole numbers from 1, the best, so {rank!r} is not one.")
    return int(rank)


def as_statement(said: Any) -> Statement:
    """A statement, or the sentence that it prints as."""
    if isinstance(said, Statement):
        return said
    text = said.strip().removesuffix(".") if isinstance(said, str) and len(said) < 2000 else ""
    claim, _, chance = text.rpartition(" with probability ")
    if number := re.fullmatch(r"(-?\d*\.?\d+(?:e-?\d+)?) ?(%?)", chance):
        probability = float(number[1]) / (100 if number[2] else 1)
        if match := re.fullmatch(r"(.+) is in the (top|bottom) (\d+)", claim):
            return (in_top if match[2] == "top" else in_bottom)(
                match[1], int(match[3]), probability
            )
        if match := re.fullmatch(r"(.+) (?:lies|is) between ranks (\d+) and (\d+)", claim):
            return between(match[1], int(match[2]), int(match[3]), probability)
        if match := re.fullmatch(r"(.+) beats (.+)", claim):
            return beats(match[1], match[2], probability)
    raise RankingError(
        f"Cannot read the statement {shorten(repr(said))}. Write 'A is in the top 3', 'A is in the "
        "bottom 3', 'A beats B' or 'A lies between ranks 4 and 7', then 'with probability 0.8'. "
        "Or use elicit.in_top, in_bottom, beats and between."
    )


class Events:
    """Statements as arrays over the items' positions.

    ``other`` is -1 for a statement about ranks, and its row of ``window`` marks those ranks.
    """

    def __init__(self, said: Any, items: Sequence[Label]) -> None:
        several = isinstance(said, Iterable) and not isinstance(said, str)
        self.statements = [as_statement(one) for one in (said if several else [said])]
        if not 1 <= len(self.statements) <= MOST_STATEMENTS:
            raise RankingError(
                f"Give 1 to {MOST_STATEMENTS} statements, not {len(self.statements):,}. "
                "For a whole list, use from_ranking."
            )
        self.n_items = len(items)
        self.asked = np.array([one.probability for one in self.statements], dtype=float)
        self.item = np.array([item_index(items, one.item) for one in self.statements])
        self.other = np.array(
            [-1 if one.other is None else item_index(items, one.other) for one in self.statements]
        )
        self.is_pair = self.other >= 0
        self.window = np.array([self._window(one) for one in self.statements])
        self.mentioned = np.union1d(self.item, self.other[self.is_pair])
        self.unmentioned = np.setdiff1d(np.arange(self.n_items), self.mentioned)

    def probabilities(self, by_rank: np.ndarray, pairwise: np.ndarray | None) -> np.ndarray:
        """Each event's probability, from a law's (item, rank) and (item, other) tables."""
        inside = (by_rank[self.item] * self.window).sum(axis=1)
        return (
            inside
            if pairwise is None
            else np.where(self.is_pair, pairwise[self.item, self.other], inside)
        )

    def _window(self, statement: Statement) -> np.ndarray:
        n, ranks = self.n_items, np.arange(1, self.n_items + 1)
        low, high = (rank + n + 1 if rank < 0 else rank for rank in statement.ranks)
        if statement.other is None and (low < 1 or high > n):
            raise RankingError(f"'{statement}' goes past the {n} ranks that there are.")
        if (low, high) == (1, n):
            raise RankingError(f"'{statement}' covers all {n} ranks, so it is certain. Drop it.")
        return (low <= ranks) & (ranks <= high)
