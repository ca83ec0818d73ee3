"""Answers as the tables that the constructors of ``Rankings`` take."""

import numpy as np
import pandas as pd

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.best_worst import values_of
from pymc_mallows.data.kinds import BEST_WORST_KINDS, PAIRWISE_KINDS, Kind
from pymc_mallows.data.pairs import is_best_worst
from pymc_mallows.data.ragged import owners
from pymc_mallows.data.rank_table import rank_table
from pymc_mallows.errors import RankingError


def table_of_ranks(answers: Answers, kinds: np.ndarray) -> np.ndarray:
    """(answer, item) ranks, with NaN for a blank."""
    if np.isin(kinds, PAIRWISE_KINDS).any():
        raise RankingError("Pairwise answers do not fit in a table of ranks. Use .to_pairs().")
    if np.isin(kinds, BEST_WORST_KINDS).any():
        raise RankingError(
            "Best-worst answers do not fit in a table of ranks. Use .to_best_worst()."
        )
    ranks = rank_table(answers, kinds)
    return ranks.astype(np.int64) if ranks.all() else np.where(ranks > 0, ranks, np.nan)


def table_of_pairs(
    answers: Answers, kinds: np.ndarray, assessors: pd.Index, items: pd.Index
) -> pd.DataFrame:
    """Each assessor's pairs, and then their draws. ``answers`` has a row for each assessor."""
    is_subset = kinds == Kind.RANKED_SUBSET
    if (answers.is_bounds_only | (is_subset & (answers.pair_counts == 0))).any():
        raise RankingError(
            "Some answers are not made of pairs. Use .to_frame() or .pairwise_wins(), or "
            ".select() the assessors who compared pairs."
        )
    draws = answers.blocks.keep(~answers.blocks.is_ordered)
    owner = np.append(answers.pair_owners(), owners(draws.block_start))
    order = np.argsort(owner, kind="stable")
    winner, loser = np.concatenate([answers.pairs, draws.item.reshape(-1, 2)])[order].T
    table = pd.DataFrame(
        {"assessor": assessors[owner[order]], "winner": items[winner], "loser": items[loser]}
    )
    return table.assign(draw=order >= len(answers.pairs)) if draws.item.size else table


def table_of_best_worst(
    answers: Answers, kinds: np.ndarray, assessors: pd.Index, items: pd.Index
) -> pd.DataFrame:
    """A row for each item shown. ``answers`` has a row for each assessor."""
    if not is_best_worst(answers, kinds).all():
        raise RankingError(
            "Some answers are not best-worst blocks. Use .to_frame() or .to_pairs(), or "
            ".select() the assessors who chose from blocks."
        )
    blocks = answers.blocks
    owner = blocks.entry_answers()
    columns = {
        "assessor": assessors[owner],
        "block": owners(blocks.entry_start) - blocks.block_start[owner] + 1,
        "item": items[blocks.item],
        "value": values_of(blocks),
    }
    return pd.DataFrame(columns)
