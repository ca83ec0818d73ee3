"""Best-worst answers: a long table with a row for each item that was shown."""

import numpy as np
import pandas as pd

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.building import from_matrix
from pymc_mallows.data.codes import BLANK_CODE
from pymc_mallows.data.item_blocks import Blocks
from pymc_mallows.data.items import Label, listed
from pymc_mallows.data.orderings import Placings, code_items
from pymc_mallows.data.pairs import code_comparisons, refuse_cycles
from pymc_mallows.data.parts import Parts
from pymc_mallows.data.placeholders import AllItems
from pymc_mallows.data.ragged import owners
from pymc_mallows.data.role_tables import Roles, as_role_table, weights_by_row
from pymc_mallows.data.rows import group_assessors, name_row, per_assessor, take_column
from pymc_mallows.data.types import ItemNames, TableLike, Weights
from pymc_mallows.data.weight_columns import check_weights, weight_of_each_assessor
from pymc_mallows.errors import RankingError

BEST = 1
SHOWN = 0
WORST = -1

_ROLES = Roles(
    names=("assessor", "block", "item", "value"),
    optional="block",
    expected="Best-worst answers need the columns assessor, item and value, and perhaps block",
)


def from_best_worst(
    table: TableLike,
    items: ItemNames | None,
    n_items: int | None,
    weights: Weights | None,
    allow_cycles: bool,
) -> Parts:
    """See ``Rankings.from_best_worst``."""
    frame, weights = take_column(as_role_table(table, _ROLES), weights, "weights")
    rows = frame.index
    owner, assessors = group_assessors(frame["assessor"])
    cells = frame["item"].to_numpy()
    item, all_items = code_items(cells, items, n_items, rows, row=np.arange(len(rows)))
    labels = all_items.items
    _refuse_blanks(item, "item", rows)
    value = _check_values(frame["value"], item, labels)
    block = _number_blocks(frame, owner)
    _check_blocks(block, item, value, labels, rows)

    shown = Blocks.from_entries(
        answer=owner, block=block, item=item, key=-value, n_answers=len(assessors)
    )
    chosen = shown.keep(shown.is_ordered)
    kept = np.flatnonzero(chosen.counts)
    if not kept.size:
        raise RankingError("No block has a best or a worst. Mark them with the values 1 and -1.")
    covariates, notes = per_assessor(frame.drop(columns=list(_ROLES.names), errors="ignore"), owner)
    notes["blocks without a choice left out"] = len(shown.sizes) - len(chosen.sizes)
    notes["blank answers left out"] = len(assessors) - len(kept)
    own_weights = None
    if weights is not None:
        row_weights = check_weights(weights_by_row(weights, frame), rows, chosen.counts[owner] > 0)
        own_weights = weight_of_each_assessor(row_weights, owner, rows)[kept]

    parts = _parts_of_blocks(chosen.select(kept), all_items, assessors[kept], allow_cycles)
    return parts._replace(covariates=covariates.iloc[kept], notes=notes, weights=own_weights)


def values_of(blocks: Blocks) -> np.ndarray:
    """The value of each entry of best-worst blocks. Only an item alone in its place has one."""
    tie_start = blocks.tie_starts()
    is_alone = (np.diff(tie_start) == 1)[owners(tie_start)]
    is_last = blocks.place == blocks.sizes[owners(blocks.entry_start)]
    return np.select([is_alone & (blocks.place == 1), is_last], [BEST, WORST], SHOWN)


def _parts_of_blocks(
    blocks: Blocks, all_items: AllItems, assessors: pd.Index, allow_cycles: bool
) -> Parts:
    """Where everyone has one block, that may be a row of ranks, which more can be done with."""
    items = all_items.items
    n_items = len(items)
    if (blocks.counts == 1).all():
        if len(blocks.tie_starts()) - 1 == len(blocks.item):  # as with three items shown
            placings = Placings(row=blocks.entry_answers(), item=blocks.item, rank=blocks.place)
            ranks = placings.to_ranks(assessors, items)
            return from_matrix(ranks, all_items, assessors, None, "unseen")
        if (blocks.sizes == n_items).all():  # the items in between are blank cells
            chosen = blocks._replace(place=blocks.place * (values_of(blocks) != SHOWN))
            ranks = chosen.place_table(n_items)
            return from_matrix(ranks, all_items, assessors, None, "missing")
    no_pairs = np.empty((0, 2), np.int16)
    coded = code_comparisons(
        Answers.unbounded(n_items, no_pairs, np.zeros(len(assessors) + 1, np.int64), blocks)
    )
    if not allow_cycles:
        refuse_cycles(coded, items, assessors, "choices")
    return Parts(
        **all_items._asdict(), **coded._asdict(), assessors=assessors, covariates=None, notes={}
    )


def _refuse_blanks(codes: np.ndarray, role: str, rows: pd.Index) -> None:
    is_blank = codes == BLANK_CODE
    if is_blank.any():
        raise RankingError(
            f"In {name_row(rows, is_blank.argmax())}, the {role} is blank. "
            "Fill it in, or remove the row."
        )


def _check_values(cells: pd.Series, item: np.ndarray, items: tuple[Label, ...]) -> np.ndarray:
    values = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    is_valid = np.isin(values, [BEST, SHOWN, WORST])
    if not is_valid.all():
        row = is_valid.argmin()
        raise RankingError(
            f"In {name_row(cells.index, row)}, item {items[item[row]]!r} has the value "
            f"{listed(cells.iloc[[row]].tolist())}. Write 1 for the best, -1 for the worst and 0 "
            "for another item that was shown. Remove the rows of items that were not."
        )
    return values.astype(np.int8)


def _number_blocks(frame: pd.DataFrame, owner: np.ndarray) -> np.ndarray:
    """A number for each row's block, which no other assessor's block has."""
    if "block" not in frame.columns:
        return owner
    try:
        block, labels = pd.factorize(frame["block"])
    except TypeError as error:
        raise RankingError(f"Blocks must be names or numbers ({error}).") from None
    _refuse_blanks(block, "block", frame.index)
    return pd.factorize(owner * len(labels) + block)[0]


def _check_blocks(
    block: np.ndarray, item: np.ndarray, value: np.ndarray, items: tuple[Label, ...], rows: pd.Index
) -> None:
    """A block shows two or more items once each, and has at most one best and one worst."""
    repeats_value = pd.Index(block * 3 + value).duplicated()
    faults = {
        "is in its block for the second time": pd.Index(block * len(items) + item).duplicated(),
        "is the second best item of its block": repeats_value & (value == BEST),
        "is the second worst item of its block": repeats_value & (value == WORST),
        "is chosen, but alone in its block": (np.bincount(block)[block] == 1) & (value != SHOWN),
    }
    for fault, is_faulty in faults.items():
        if is_faulty.any():
            row = is_faulty.argmax()
            raise RankingError(
                f"In {name_row(rows, row)}, item {items[item[row]]!r} {fault}. A block has a row "
                "for each item shown, with at most one 1 and one -1. If an assessor saw several "
                "blocks, tell them apart in a column named block."
            )
