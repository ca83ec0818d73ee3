"""From a user's table to the parts of a ``Rankings``."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pymc_mallows.data.answers import Answers, distinct_answers
from pymc_mallows.data.codes import narrow
from pymc_mallows.data.items import Label, check_items, item_indices, listed
from pymc_mallows.data.kinds import KINDS_WITH_BLANKS, answers_from_ranks, check_unranked
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.orderings import Placings, code_items, ordering_cells
from pymc_mallows.data.pairs import answers_from_pairs
from pymc_mallows.data.ranks import as_table, is_labelled, rank_matrix
from pymc_mallows.data.rows import as_pandas, check_counts, is_numbered, name_row
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.distinct import distinct_rows, distinct_values

type Parts = dict[str, Any]  # the arguments of Rankings

NO_ROWS = "There are no rows. Give at least one assessor's answer."


def from_ranks(table: Any, items: Iterable[Any] | None, counts: Any, unranked: str | None) -> Parts:
    frame, counts = take_counts(as_table(table), counts)
    if frame.empty:
        raise RankingError(NO_ROWS)
    covariates = None
    if not is_labelled(frame):
        items = check_items(items, frame.shape[1])
    elif items is None:
        items = check_items(frame.columns)
    else:
        items = check_items(items)
        chosen = item_indices(check_items(frame.columns), items)
        frame, covariates = frame.iloc[:, chosen], frame.drop(columns=frame.columns[chosen])
    ranks = rank_matrix(frame, items)
    return from_matrix(ranks, items, frame.index, counts, unranked, covariates=covariates)


def from_orderings(
    orderings: Any, items: Iterable[Any] | None, counts: Any, unranked: str | None
) -> Parts:
    if (frame := as_pandas(orderings)) is not None:
        orderings, counts = take_counts(frame, counts)
    rows, row, cells, rank = ordering_cells(orderings)
    if not len(cells):
        raise RankingError(NO_ROWS)
    item, items = code_items(cells, items, rows, row)
    stated = item >= 0
    ranks = Placings(row[stated], item[stated], rank[stated]).to_ranks(rows, items)
    return from_matrix(ranks, items, rows, counts, unranked)


def from_matrix(
    ranks: np.ndarray,
    items: Sequence[Label],
    rows: pd.Index,
    counts: Any,
    unranked: str | None,
    *,
    covariates: pd.DataFrame | None = None,
    events: dict[str, np.ndarray] | None = None,
    skipped_last: np.ndarray | None = None,
) -> Parts:
    """From int16 ranks with 0 for a blank. ``events`` marks rows to count in the notes."""
    check_unranked(unranked)
    counts = np.ones(len(rows), int) if counts is None else check_counts(counts, rows)
    first, index = distinct_rows(ranks)
    blank = np.einsum("ai->a", ranks, dtype=np.int32) == 0
    events = {"blank answers left out": blank} | (events or {})
    notes = {note: int(counts[happened].sum()) for note, happened in events.items()}
    kept = np.flatnonzero(~blank & (counts > 0))
    if not kept.size:
        raise RankingError(
            "There are no answers: every row is blank or has a count of 0. "
            "Give at least one assessor's answer."
        )
    if len(kept) < len(rows):
        first, index = distinct_values(index[kept])
        first, counts = kept[first], counts[kept]
    marked = 0 * counts if skipped_last is None else counts * skipped_last[kept]
    answers, kinds, notes["answers completed with their last item"] = answers_from_ranks(
        ranks.take(first, axis=0),
        items,
        np.bincount(index, counts).astype(np.int64),
        unranked,
        lambda answer: name_row(rows, first[answer]),
        np.bincount(index, marked),
    )
    if answers.low is not answers.high:  # different rows can say the same thing
        answers, kinds, index = _merge_equal(answers, kinds, index)
    assessors: pd.Index | None = rows if len(kept) == len(rows) else rows[kept]
    if covariates is not None:
        covariates = covariates.take(kept)
    if counts.max() > 1:
        index = np.repeat(narrow(index, len(kinds)), counts)
        assessors = None  # a row's label would stand for several of them
        if covariates is not None and not covariates.columns.empty:
            covariates = _repeat_rows(covariates, counts)
    return {
        "items": items,
        "answers": answers,
        "kinds": kinds,
        "answer_index": index,
        "assessors": assessors,
        "covariates": covariates,
        "notes": notes,
    }


def _repeat_rows(frame: pd.DataFrame, counts: np.ndarray) -> pd.DataFrame:
    """A column at a time, since ``take`` would list every row's number and label besides."""
    columns = [
        pd.Series(cells.array.repeat(counts), dtype=cells.dtype, copy=False)
        for _, cells in frame.items()
    ]
    return pd.concat(columns, axis=1).set_axis(frame.columns, axis=1)


def concat(sets: list[Parts]) -> Parts:
    def joined(key: str) -> list[Any]:
        return [parts[key] for parts in sets]

    check_size(sum(map(len, joined("answer_index"))), 0)
    low, high, pairs, starts = zip(*joined("answers"), strict=True)
    start = np.append(0, np.cumsum(np.concatenate([np.diff(each) for each in starts])))
    answers = Answers(np.concatenate(low), np.concatenate(high), np.concatenate(pairs), start)
    kinds = np.concatenate(joined("kinds"))
    answers, kinds, merged = _merge_equal(answers, kinds, np.arange(len(kinds)))
    recodings = np.split(narrow(merged, len(kinds)), np.cumsum([len(each) for each in low[:-1]]))
    old_codes = joined("answer_index")
    index = np.concatenate([new[old] for new, old in zip(recodings, old_codes, strict=True)])
    # Labels that repeat give way to positions, and here that is known without listing them.
    repeated = sum(map(is_numbered, joined("assessors"))) > 1
    covariates = pd.concat(joined("covariates"), ignore_index=repeated)
    return {
        "items": sets[0]["items"],
        "answers": answers,
        "kinds": kinds,
        "answer_index": index,
        "assessors": None if covariates.index.dtype == object else covariates.index,
        "covariates": covariates,
        "notes": sum(map(Counter, joined("notes")), Counter[str]()),
    }


def _merge_equal(
    answers: Answers, kinds: np.ndarray, index: np.ndarray
) -> tuple[Answers, np.ndarray, np.ndarray]:
    # Blanks allow the same rankings as a tie does, but the winner tests count them differently.
    groups = np.where(np.isin(kinds, KINDS_WITH_BLANKS), kinds, 0)
    first, merged = distinct_answers(answers, groups)
    return answers.select(first), kinds[first], merged[index]


def from_pairs(pairs: Any, items: Iterable[Any] | None, counts: Any, allow_cycles: bool) -> Parts:
    frame, counts = take_counts(_pair_table(pairs), counts)
    if counts is not None:
        frame = frame.iloc[np.repeat(np.arange(len(frame)), check_counts(counts, frame.index))]
    if frame.empty:
        raise RankingError(NO_ROWS)
    rows = frame.index
    cells = frame[["winner", "loser"]].to_numpy().ravel()
    codes, items = code_items(cells, items, rows, np.arange(len(cells)) // 2)
    codes = codes.reshape(-1, 2)
    owner, assessors = group_assessors(frame["assessor"])
    if (bad := np.flatnonzero((codes < 0).any(axis=1))).size:
        raise RankingError(
            f"In {name_row(rows, bad[0])}, the winner or the loser is blank. "
            "Fill it in, or remove the row."
        )
    if (bad := np.flatnonzero(codes[:, 0] == codes[:, 1])).size:
        raise RankingError(
            f"In {name_row(rows, bad[0])}, item {items[codes[bad[0], 0]]!r} is compared with "
            "itself. Correct or remove the row."
        )
    answers, kinds, index = answers_from_pairs(owner, codes, items, assessors, allow_cycles)
    others = frame.drop(columns=["assessor", "winner", "loser"])
    covariates, notes = per_assessor(others, owner)
    return {
        "items": items,
        "answers": answers,
        "kinds": kinds,
        "answer_index": index,
        "assessors": assessors,
        "covariates": covariates,
        "notes": notes,
    }


def group_assessors(cells: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Which assessor each row belongs to, and the assessors in order of appearance."""
    try:
        owner, assessors = pd.factorize(cells)
    except TypeError as error:
        raise RankingError(f"Assessors must be names or numbers ({error}).") from None
    if (owner < 0).any():
        raise RankingError(
            f"In {name_row(cells.index, owner.argmin())}, the assessor is blank. "
            "Name the assessor in every row."
        )
    check_size(len(assessors), 0)
    return owner, pd.Index(assessors, name="assessor")


def per_assessor(columns: pd.DataFrame, owner: np.ndarray) -> tuple[pd.DataFrame, dict[str, int]]:
    """The columns that have one value for each assessor, and a note that counts the others."""
    groups = columns.groupby(owner)
    constant = (groups.nunique() <= 1).all().to_numpy()
    note = "columns left out because they vary within an assessor"
    return groups.first().loc[:, constant], {note: int((~constant).sum())}


def take_counts(frame: pd.DataFrame, counts: Any) -> tuple[pd.DataFrame, Any]:
    if not isinstance(counts, str):
        return frame, counts
    if counts not in frame.columns:
        raise RankingError(
            f"There is no column {counts!r} of counts. The columns are {listed(frame.columns)}."
        )
    return frame.drop(columns=counts), frame[counts]


def _pair_table(pairs: Any) -> pd.DataFrame:
    roles = ["assessor", "winner", "loser"]
    expected = "Pairs need the three columns assessor, winner and loser"
    frame = as_pandas(pairs)
    if frame is None:
        try:
            rows = pairs if isinstance(pairs, dict | np.ndarray) else list(pairs)
            if isinstance(rows, list) and len(set(map(len, rows))) > 1:
                raise RankingError(expected)
            frame = pd.DataFrame(rows)
        except (TypeError, ValueError):
            raise RankingError(
                f"{expected}, in every row. For a file, use read_rankings."
            ) from None
    if frame.empty:
        raise RankingError(NO_ROWS)
    if not is_labelled(frame) and frame.shape[1] == 3:
        return frame.set_axis(roles, axis=1)
    frame = frame.rename(columns=lambda c: key if (key := str(c).strip().lower()) in roles else c)
    if any(list(frame.columns).count(role) != 1 for role in roles):
        raise RankingError(f"{expected}, but the columns are {listed(frame.columns)}.")
    return frame
