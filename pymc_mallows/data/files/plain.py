"""Which columns of a plain table are the items, and which describe the assessor."""

import numpy as np

from pymc_mallows.data.files.words import role_of

FEW_ROWS = 3  # with fewer, a column that does not fit is more likely a slip than a covariate
MOST_SUSPECTS = 20


def clashes(values: np.ndarray) -> np.ndarray:
    """The cells that are out of range, or equal to another in their row."""
    order = np.argsort(values, axis=1)
    equal = np.diff(np.take_along_axis(values, order, 1)) == 0
    tied = np.empty(values.shape, bool)
    neighbours = np.pad(equal, [(0, 0), (1, 0)]) | np.pad(equal, [(0, 0), (0, 1)])
    np.put_along_axis(tied, order, neighbours, 1)
    return tied | (values < 1) | (values > values.shape[1]) | (values > np.floor(values))


def strict_share(values: np.ndarray) -> float:
    """The share of the answered rows that are rankings without ties."""
    answered = ~np.isnan(values).all(axis=1)
    return float((~clashes(values[answered]).any(axis=1)).mean()) if answered.any() else 0.0


def item_columns(
    names: list[str], values: np.ndarray, text: np.ndarray
) -> tuple[list[int], list[int]]:
    """The columns that hold ranks, and those of them that could as well be covariates.

    A column is left out only if most of its cells do not fit. One with a few bad cells stays an
    item, so that they are reported.
    """
    roles = [role_of(name) for name in names]
    if any(names) and not names[0]:
        roles[0] = "assessor"  # a frame's index
    numbers, texts = (~np.isnan(values)).sum(axis=0), text.sum(axis=0)
    enough = len(values) >= FEW_ROWS
    kept: list[int] = []
    for i, role in enumerate(roles):
        is_text = texts[i] > numbers[i] and (enough or role or not kept)
        is_empty = not numbers[i] and (role or not names[i])
        if not (is_text or is_empty or role == "assessor"):
            kept.append(i)

    if strict_share(np.where(values[:, kept] == 0, np.nan, values[:, kept])) == 1:
        # With ranks from 0, or 0 for unranked, a column of zeros is an item.
        return kept, [] if (values[:, kept] == 0).any() else _suspects(values, kept)

    def misfit(columns: list[int], cells: np.ndarray) -> np.ndarray:
        return cells.sum(axis=0) / np.maximum(numbers[columns], 1)

    far = misfit(kept, (values[:, kept] > 2 * len(kept)) | (values[:, kept] % 1 > 0))
    named = misfit(kept, clashes(values[:, kept])) * [roles[i] is not None for i in kept]
    fitting = [
        i for i, *shares in zip(kept, far * enough, named, strict=True) if max(shares) <= 0.5
    ]
    if len(fitting) < 2 or _largest(values[:, fitting]) == len(kept) > len(fitting):
        fitting = kept  # the other ranks need those columns: "Weight" can be an item

    outer = _suspects(values, fitting)
    beyond = ((values[:, outer] > len(fitting) + 1) | (values[:, outer] < 1)).any(axis=0)
    mostly = misfit(fitting, _out_of_place(values[:, fitting]))[np.isin(fitting, outer)] > 0.5
    if enough and (beyond & mostly).all():
        return [i for i in fitting if i not in outer], []
    in_range = ~((values[:, outer] > len(fitting)) | (values[:, outer] < 1)).any()
    return fitting, outer if in_range or len(values) > FEW_ROWS else []


def _out_of_place(values: np.ndarray) -> np.ndarray:
    """The cells that keep their row from holding each of 1 to k once."""
    return clashes(values) | (values > (~np.isnan(values)).sum(axis=1, keepdims=True))


def _suspects(values: np.ndarray, columns: list[int]) -> list[int]:
    """The columns without which the ties and gaps are gone.

    Small whole numbers beside the ranks look like ties or gaps, but always in the same columns.
    """
    values = values[~np.isnan(values[:, columns]).all(axis=1)]
    inner, wrong = list(columns), _out_of_place(values[:, columns])
    tolerated = 0.2 * wrong.any(axis=1).sum()
    while wrong.any(axis=1).sum() > min(tolerated, 0.1 * len(values)):
        if len(inner) <= 2 or len(columns) - len(inner) >= MOST_SUSPECTS:
            return []
        shares = wrong.mean(axis=0) * (np.isnan(values[:, inner]).mean(axis=0) < 0.5)
        # A tie has two sides, and covariates mostly stand at the ends.
        worst = max([len(inner) - 1, *range(len(inner))], key=shares.__getitem__)
        if shares[worst] <= 0.2:
            return []
        inner.pop(worst)
        wrong = _out_of_place(values[:, inner])
    return [i for i in columns if i not in inner]


def is_transposed(values: np.ndarray) -> bool:
    """Whether the columns are whole rankings of the rows, and the rows are no rankings."""
    is_full = len(values) > 1 and not np.isnan(values).any()
    return is_full and strict_share(values.T) == 1 and strict_share(values) < 1


def _largest(values: np.ndarray) -> float:
    return np.nan_to_num(values).max(initial=0)
