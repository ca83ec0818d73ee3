"""Which columns of a plain table are the items, and which describe the assessor."""

import numpy as np

from pymc_mallows.data.reading.words import role_of

FEW_ROWS = 3  # with fewer, a column that does not fit is more likely a slip than a covariate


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
        return kept, []  # with ranks from 0, or 0 for unranked, a column of zeros is an item

    def misfit(columns: list[int], cells: np.ndarray) -> np.ndarray:
        return cells.sum(axis=0) / np.maximum(numbers[columns], 1)

    far = misfit(kept, (values[:, kept] > 2 * len(kept)) | (values[:, kept] % 1 > 0))
    named = misfit(kept, clashes(values[:, kept])) * [roles[i] is not None for i in kept]
    fitting = [
        i for i, *shares in zip(kept, far * enough, named, strict=True) if max(shares) <= 0.5
    ]
    if len(fitting) < 2 or _largest(values[:, fitting]) == len(kept) > len(fitting):
        fitting = kept  # the other ranks need those columns: "Weight" can be an item

    # Small whole numbers beside the ranks look like ties, but in every row.
    inner = list(fitting)
    while enough and len(inner) > 2 and strict_share(values[:, inner]) < 0.5:
        left, right = misfit(inner, clashes(values[:, inner]))[[0, -1]]
        if max(left, right) <= 0.5 or len(fitting) - len(inner) >= 20:
            break
        inner.pop(0 if left > right else -1)
    if inner == fitting or strict_share(values[:, inner]) < 0.9:
        return fitting, []
    outer = [i for i in fitting if i not in inner]
    if (values[:, outer] > len(fitting) + 1).any() or (values[:, outer] < 1).any():
        return inner, []
    always_tied = all((values[:, inner] == values[:, [i]]).all(axis=0).any() for i in outer)
    return fitting, [] if always_tied or len(values) < 5 else outer


def _largest(values: np.ndarray) -> float:
    return np.nan_to_num(values).max(initial=0)
