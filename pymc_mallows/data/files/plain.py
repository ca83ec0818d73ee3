"""Which columns of a plain table are the items, and which describe the assessor.

Throughout, ``values`` is a (row, column) sample of the table, with NaN for a blank or for text.
"""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.files.words import Role, role_of

FEW_ROWS = 3  # with fewer, a column that does not fit is more likely a slip than a covariate
MOST_SUSPECTS = 20

_MOST = 0.5  # the share that "most cells" must pass
# Suspects are set aside until the faulty rows are down to both of these shares:
_TOLERATED_OF_FAULTY_ROWS = 0.2
_TOLERATED_OF_ALL_ROWS = 0.1
_SUSPECT_SHARE = 0.2  # a suspect is out of place in more of the rows than this


class ItemColumns(NamedTuple):
    columns: list[int]  # those that hold ranks
    doubtful: list[int]  # those of them that could as well be covariates


def clashes(values: np.ndarray) -> np.ndarray:
    """The cells that are out of range, or equal to another in their row."""
    order = np.argsort(values, axis=1)
    is_equal_step = np.diff(np.take_along_axis(values, order, axis=1)) == 0
    equals_previous = np.pad(is_equal_step, [(0, 0), (1, 0)])
    equals_next = np.pad(is_equal_step, [(0, 0), (0, 1)])
    is_tied = np.empty(values.shape, bool)
    np.put_along_axis(is_tied, order, equals_previous | equals_next, axis=1)
    return is_tied | _outside(values, values.shape[1]) | (values > np.floor(values))


def strict_share(values: np.ndarray) -> float:
    """The share of the answered rows that are rankings without ties."""
    is_answered = ~np.isnan(values).all(axis=1)
    if not is_answered.any():
        return 0.0
    return float((~clashes(values[is_answered]).any(axis=1)).mean())


def is_transposed(values: np.ndarray) -> bool:
    """Whether the columns are whole rankings of the rows, and the rows are no rankings."""
    is_full = len(values) > 1 and not np.isnan(values).any()
    return is_full and strict_share(values.T) == 1 and strict_share(values) < 1


def item_columns(names: list[str], values: np.ndarray, is_text: np.ndarray) -> ItemColumns:
    """Pick the columns that hold ranks.

    A column is left out only if most of its cells do not fit. One with a few bad cells stays an
    item, so that they are reported.
    """
    roles = [role_of(name) for name in names]
    if any(names) and not names[0]:
        roles[0] = "assessor"  # a frame's index
    numeric = _numeric_columns(names, roles, values, is_text)

    # With ranks from 0, or 0 for unranked, a column of zeros is an item.
    is_zero = values[:, numeric] == 0
    if strict_share(np.where(is_zero, np.nan, values[:, numeric])) == 1:
        doubtful = [] if is_zero.any() else _suspects(values, numeric)
        return ItemColumns(columns=numeric, doubtful=doubtful)

    fitting = _fitting_columns(values, numeric, roles)
    suspects = _suspects(values, fitting)
    goes_beyond = _outside(values[:, suspects], len(fitting) + 1).any(axis=0)
    misplaced = _share_of_numbers(_out_of_place(values[:, fitting]), values[:, fitting])
    is_mostly_misplaced = misplaced[np.isin(fitting, suspects)] > _MOST
    if len(values) >= FEW_ROWS and (goes_beyond & is_mostly_misplaced).all():
        return ItemColumns(columns=[i for i in fitting if i not in suspects], doubtful=[])
    if len(values) <= FEW_ROWS and _outside(values[:, suspects], len(fitting)).any():
        return ItemColumns(columns=fitting, doubtful=[])
    return ItemColumns(columns=fitting, doubtful=suspects)


def _numeric_columns(
    names: list[str], roles: list[Role | None], values: np.ndarray, is_text: np.ndarray
) -> list[int]:
    """The columns that are left without those of text, of nothing, of assessors and of weights."""
    n_numbers = (~np.isnan(values)).sum(axis=0)
    n_texts = is_text.sum(axis=0)
    kept: list[int] = []
    for i, role in enumerate(roles):
        has_role = role is not None
        may_be_a_slip = len(values) < FEW_ROWS and not has_role and len(kept) > 0
        holds_text = n_texts[i] > n_numbers[i] and not may_be_a_slip
        is_empty = n_numbers[i] == 0 and (has_role or not names[i])
        if not (holds_text or is_empty or role in ("assessor", "survey weight")):
            kept.append(i)
    return kept


def _fitting_columns(values: np.ndarray, columns: list[int], roles: list[Role | None]) -> list[int]:
    """Leave out columns that are far from ranks, or that clash and are named like covariates."""
    own = values[:, columns]
    has_role = np.array([roles[i] is not None for i in columns], bool)
    is_misfit = has_role & (_share_of_numbers(clashes(own), own) > _MOST)
    if len(values) >= FEW_ROWS:
        is_far = (own > 2 * len(columns)) | (own % 1 > 0)
        is_misfit |= _share_of_numbers(is_far, own) > _MOST
    fitting = [i for i, misfit in zip(columns, is_misfit, strict=True) if not misfit]
    largest_rank = np.nan_to_num(values[:, fitting]).max(initial=0)
    if len(fitting) < 2 or largest_rank == len(columns):
        return columns  # the other ranks need those columns: "Weight" can be an item
    return fitting


def _suspects(values: np.ndarray, columns: list[int]) -> list[int]:
    """The columns without which the ties and gaps are gone.

    Small whole numbers beside the ranks look like ties or gaps, but always in the same columns.
    """
    values = values[~np.isnan(values[:, columns]).all(axis=1)]
    remaining = list(columns)
    is_wrong = _out_of_place(values[:, remaining])
    tolerated = min(
        _TOLERATED_OF_FAULTY_ROWS * is_wrong.any(axis=1).sum(), _TOLERATED_OF_ALL_ROWS * len(values)
    )
    while is_wrong.any(axis=1).sum() > tolerated:
        if len(remaining) <= 2 or len(columns) - len(remaining) >= MOST_SUSPECTS:
            return []
        is_mostly_filled = np.isnan(values[:, remaining]).mean(axis=0) < _MOST
        shares = np.where(is_mostly_filled, is_wrong.mean(axis=0), 0)
        # A tie has two sides, and covariates mostly stand at the ends.
        worst = len(remaining) - 1 if shares[-1] == shares.max() else int(shares.argmax())
        if shares[worst] <= _SUSPECT_SHARE:
            return []
        remaining.pop(worst)
        is_wrong = _out_of_place(values[:, remaining])
    return [i for i in columns if i not in remaining]


def _out_of_place(values: np.ndarray) -> np.ndarray:
    """The cells that keep their row from holding each of 1 to k once."""
    return clashes(values) | (values > (~np.isnan(values)).sum(axis=1, keepdims=True))


def _outside(values: np.ndarray, last_rank: int) -> np.ndarray:
    return (values < 1) | (values > last_rank)


def _share_of_numbers(is_marked: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each column, the share of its numbers that are marked."""
    return is_marked.sum(axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)
