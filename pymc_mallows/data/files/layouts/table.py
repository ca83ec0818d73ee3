"""Reading a sheet as its description says."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.files.description import Description, Layout
from pymc_mallows.data.files.layouts import best_worst, comparisons, numbers, places
from pymc_mallows.data.files.layouts.others import unused_weights
from pymc_mallows.data.files.sheets.sheet import Sheet
from pymc_mallows.data.files.words import fold
from pymc_mallows.data.items import listed, suggest
from pymc_mallows.data.parts import Parts
from pymc_mallows.errors import RankingError


class _Reader(NamedTuple):
    read: Callable[[Sheet, Description], Parts]
    takes: set[str]  # the fields of a description that only some layouts have


_READERS: dict[Layout | None, _Reader] = {
    "ranks": _Reader(numbers.read_ranks, {"labels", "transpose", "item"}),
    "scores": _Reader(numbers.read_scores, {"labels", "transpose", "item", "higher_is_better"}),
    "orderings": _Reader(places.read_orderings, {"transpose", "item_sep"}),
    "marks": _Reader(places.read_marks, {"labels"}),
    "pairs": _Reader(comparisons.read_pairs, set()),
    "duels": _Reader(comparisons.read_duels, {"labels", "higher_is_better"}),
    "best-worst": _Reader(best_worst.read_best_worst, {"item", "block", "shown", "item_sep"}),
}


def fields_without_use(description: Description) -> list[str]:
    """Those of the description's fields that its layout does not have."""
    special = set().union(*(reader.takes for reader in _READERS.values()))
    unused = special - _READERS[description.layout].takes
    given = description.given()
    is_wide = given.get("transpose") is False
    return [name for name in given if name in unused and not (name == "transpose" and is_wide)]


def read_table(sheet: Sheet, description: Description) -> Parts:
    unused = [
        "a mapping as columns" if n == "labels" else n for n in fields_without_use(description)
    ]
    if unused:
        raise RankingError(
            f"The layout {description.layout!r} has no use for {' or '.join(unused)}. Leave it out."
        )
    sheet = rows_wanted(sheet, description)
    parts = _READERS[description.layout].read(sheet, description)
    after = unused_weights(parts.covariates) if description.weights is None else None
    return parts.with_notes(before=sheet.notes, after=after)._replace(description=description)


def rows_wanted(sheet: Sheet, description: Description) -> Sheet:
    """The rows that ``where`` picks."""
    if not description.where:
        return sheet
    is_wanted = np.ones(len(sheet.body), bool)
    for column, wanted in description.where.items():
        values = sheet.body[column].dropna().unique().tolist()
        matching = [value for value in values if fold(value) == fold(wanted)]
        if not matching:
            raise RankingError(f"No row has {wanted!r} under {column!r}. {suggest(wanted, values)}")
        is_wanted &= sheet.body[column].isin(matching).to_numpy()
    if not is_wanted.any():
        raise RankingError(f"No row has all of {listed(description.where.items())}.")
    notes = sheet.notes | {"rows left out by where=": int((~is_wanted).sum())}
    return sheet._replace(body=sheet.body[is_wanted], notes=notes)
