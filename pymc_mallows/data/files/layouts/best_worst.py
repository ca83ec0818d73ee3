"""The best and the worst of some items: a row for each item shown, or a row for each block."""

import numpy as np
import pandas as pd

from pymc_mallows.data.best_worst import BEST, SHOWN, WORST, from_best_worst
from pymc_mallows.data.choices import Choice, ChoiceNeeded
from pymc_mallows.data.files import words
from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.layouts import others as other
from pymc_mallows.data.files.layouts import picks
from pymc_mallows.data.files.layouts.numbers import column_numbers
from pymc_mallows.data.files.layouts.spelling import RESPELLED, code_labels, spell_alike
from pymc_mallows.data.files.sheets.sheet import Sheet
from pymc_mallows.data.items import listed
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.parts import Parts
from pymc_mallows.data.rows import name_row, take_column
from pymc_mallows.errors import RankingError

_ROLES = ("assessor", "block", "item", "value")


def read_best_worst(sheet: Sheet, description: Description) -> Parts:
    if description.counts:
        raise ChoiceNeeded("Best-worst answers take no counts.", [Choice({"counts": False})])
    keys = [*(description.columns or ()), *(description.item or description.shown or ())]
    sheet = other.without_empty_rows(sheet, keys)
    entries = _long(sheet, description) if description.item else _by_block(sheet, description)
    rows = entries.pop("row").to_numpy()
    spelled = spell_alike(entries[["item"]], description.items, blank_words={""})
    entries["item"] = spelled.labels[spelled.codes.ravel()]
    entries["assessor"] = rows
    if description.assessor or description.item:
        owner, assessors = other.owners(sheet, description)
        entries["assessor"] = assessors[owner[rows]]

    others = other.other_columns(sheet, description).iloc[rows]
    others, weights = take_column(others, description.weights, "weights")
    table = other.without_names(others, _ROLES).assign(
        **{role: cells.array for role, cells in entries.items()}
    )
    parts = from_best_worst(
        table, description.items, description.n_items, weights, bool(description.allow_cycles)
    )
    respelled = {RESPELLED: entries["assessor"][spelled.respelled_rows()].nunique()}
    return parts.with_notes(before=sheet.notes, after=respelled)


def _long(sheet: Sheet, description: Description) -> pd.DataFrame:
    """The entries of a table that has a row for each item shown."""
    keys = description.columns or ()
    if len(keys) not in (1, 2):
        raise RankingError(
            "A long table has one column of 1, 0 and -1, or one of ticks for the best and one for "
            f"the worst, not {listed(keys)}."
        )
    columns = [column_numbers(sheet.body[key], "the item", description) for key in keys]
    value = columns[0]
    if len(columns) == 2:
        is_best, is_worst = np.nan_to_num(np.array(columns, float)) != 0
        if (is_best & is_worst).any():
            row = name_row(sheet.body.index, (is_best & is_worst).argmax())
            raise RankingError(f"The item in {row} is both the best and the worst. Correct it.")
        value = np.select([is_best, is_worst], [BEST, WORST], SHOWN)
    entries = {
        "row": np.arange(len(sheet.body)),
        "item": other.joined(sheet, description.item or ()).to_numpy(object),
        "value": value,
    }
    if description.block:
        entries["block"] = sheet.body[description.block].to_numpy()
    return pd.DataFrame(entries)


def _by_block(sheet: Sheet, description: Description) -> pd.DataFrame:
    """The entries of a table that has a best and a worst for each block, or only a best."""
    keys = list(description.columns or ())
    shown = description.shown
    n_blocks = max(len(keys) // 2, 1)
    if len(keys) not in (1, 2 * n_blocks) or len(shown or ()) % n_blocks:
        raise RankingError(
            "Each block has a column for the best and then one for the worst, and the same number "
            f"of columns for the items shown. That does not fit {listed(keys)}."
        )
    if shown is None:
        raise ChoiceNeeded(
            "Nothing says whether everyone saw all the items, or which columns hold those shown.",
            [Choice({"shown": "all"}, "if everyone saw all the items")],
        )
    blocks = []
    for block in range(n_blocks):
        choices = sheet.body[keys[2 * block : 2 * block + 2]]
        if shown:
            width = len(shown) // n_blocks
            options = sheet.body[list(shown[block * width : (block + 1) * width])]
            if description.item_sep:
                options = picks.listed_options(options.iloc[:, 0], description.item_sep)
        else:
            options = _all_items(sheet.body[keys], description)
        entries = _entries(options, choices)
        blocks.append(entries.assign(block=entries["row"] * n_blocks + block))
    return pd.concat(blocks).sort_values("row", kind="stable", ignore_index=True)


def _all_items(choices: pd.DataFrame, description: Description) -> pd.DataFrame:
    """Every item, in every row."""
    spelled = spell_alike(choices, description.items, blank_words=words.MISSING)
    _, all_items = code_labels(
        spelled.codes, spelled.labels, description.items, description.n_items, choices.index
    )
    if all_items.placeholders:
        raise RankingError('With shown="all", name the items that nobody chose in items=.')
    items = all_items.items
    check_size(len(choices), len(items))
    return pd.DataFrame({str(item): item for item in items}, choices.index)


def _entries(options: pd.DataFrame, choices: pd.DataFrame) -> pd.DataFrame:
    values = np.full(options.shape, SHOWN)
    for value, (key, cells) in zip((BEST, WORST), choices.items(), strict=False):
        position = picks.picked(options, cells, marks=None)
        rows = np.flatnonzero(position >= 0)
        is_wrong = (position < 0) & (position != picks.NOTHING)
        fault = "is not one of the items shown"
        if not is_wrong.any():
            is_wrong[rows] = values[rows, position[rows]] != SHOWN
            fault = "is also the best"
        if is_wrong.any():
            row = is_wrong.argmax()
            raise RankingError(
                f"In {name_row(cells.index, row)}, {listed(cells.iloc[[row]].tolist())} under "
                f"{key!r} {fault}. Correct it, or leave the cell blank."
            )
        values[rows, position[rows]] = value
    row, column = np.nonzero(options.notna().to_numpy())
    items = options.to_numpy(object)[row, column]
    return pd.DataFrame({"row": row, "item": items, "value": values[row, column]})
