"""Counting over answers."""

import numpy as np
import pandas as pd

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.kinds import Kind
from pymc_mallows.data.pairs import follow_pairs, owners, ranks_fixed_by_pairs
from pymc_mallows.numerics.blocks import blocks


def fixed_ranks(answers: Answers, kinds: np.ndarray) -> np.ndarray:
    """(answer, item): the rank where the answer fixes it, else 0."""
    ranks = (
        answers.low if answers.low is answers.high else answers.low * (answers.low == answers.high)
    )
    return np.maximum(ranks, ranks_fixed_by_pairs(answers, kinds)) if len(answers.pairs) else ranks


def count_ranks(ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(item, rank) totals of the weights. A rank of 0 counts nowhere."""
    n = ranks.shape[1]
    totals = np.zeros(n * (n + 1))
    for block in blocks(len(ranks), n, cells=max(1 << 20, n * n)):
        cells = ranks[block] + (n + 1) * np.arange(n)
        totals += np.bincount(cells.ravel(), np.repeat(weights[block], n), len(totals))
    return totals.reshape(n, n + 1)[:, 1:].astype(np.int64)


def count_wins(answers: Answers, kinds: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(a, b): the total weight of the answers that put a above b."""
    paired, cyclic = np.diff(answers.pair_start) > 0, kinds == Kind.PAIRWISE_WITH_A_CYCLE
    wins = _wins_by_bounds(answers, np.flatnonzero(~paired), weights)
    if (rows := np.flatnonzero(paired & ~cyclic)).size:
        wins += follow_pairs(answers.select(rows), weights[rows])[0]
    if (rows := np.flatnonzero(cyclic)).size:
        wins += _wins_by_majority(answers.select(rows), weights[rows])
    return wins


def describe(frequencies: pd.DataFrame, wins: np.ndarray) -> pd.DataFrame:
    """A row of statistics for each item."""
    ranks, ranked = frequencies.columns.to_numpy(), frequencies.sum(axis=1)
    mean = frequencies @ ranks / ranked
    squares = (frequencies * (ranks - mean.to_numpy()[:, None]) ** 2).sum(axis=1)
    won = pd.Series(wins.sum(axis=1), ranked.index)
    columns = {
        "mean_rank": mean,
        "sd_rank": (squares / (ranked - 1).where(ranked > 1)) ** 0.5,
        "n_ranked": ranked,
        "first": frequencies.iloc[:, 0],
        "last": frequencies.iloc[:, -1],
        "win_share": won / (won + wins.sum(axis=0)),
    }
    return pd.DataFrame(columns)


def _wins_by_bounds(answers: Answers, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Counts 64 answers to a machine word, one binary digit of the weights at a time."""
    n = answers.low.shape[1]
    wins = np.zeros((n, n), np.int64)
    rows = rows[np.argsort(weights[rows], kind="stable")]  # most blocks then need one digit
    narrow = np.min_scalar_type(n)
    for block in blocks(len(rows), n, cells=max(1 << 19, 512 * n)):
        part = np.pad(rows[block], (0, -len(rows[block]) % 64))
        weight = weights[part] * (np.arange(len(part)) < len(rows[block]))
        low, high = (np.array(bound[part].T, narrow, order="C") for bound in answers[:2])
        digits = [_pack(weight >> digit & 1) for digit in range(int(weight.max()).bit_length())]
        for item in range(n):
            above = _pack(high[item] < low)
            for digit, has_digit in enumerate(digits):
                wins[item] += np.bitwise_count(above & has_digit).sum(1, np.int64) << digit
    return wins


def _pack(bits: np.ndarray) -> np.ndarray:
    return np.packbits(bits, axis=-1).view(np.uint64)


def _wins_by_majority(answers: Answers, weights: np.ndarray) -> np.ndarray:
    """Nothing follows from a cycle, so a pair counts where it was stated more often than not."""
    n = answers.low.shape[1]
    winner, loser = answers.pairs.T.astype(np.int64)
    unordered = (owners(answers) * n + np.minimum(winner, loser)) * n + np.maximum(winner, loser)
    keys, index = np.unique(unordered, return_inverse=True)
    margin = np.bincount(index, np.sign(loser - winner))
    owner, first, second = np.unravel_index(keys, (len(weights), n, n))
    wins = np.zeros((n, n), np.int64)
    np.add.at(wins, (first, second), weights[owner] * (margin > 0))
    np.add.at(wins, (second, first), weights[owner] * (margin < 0))
    return wins
