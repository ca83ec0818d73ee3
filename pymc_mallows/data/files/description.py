"""What a table's columns are. This is all that the readers in ``layouts/`` are told."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from pymc_mallows.data.items import Label, listed

type Layout = Literal["ranks", "scores", "orderings", "marks", "pairs", "duels", "best-worst"]
LAYOUTS = ("ranks", "scores", "orderings", "marks", "pairs", "duels", "best-worst")

_MOST_COLUMNS_SHOWN = 3


@dataclass(frozen=True, kw_only=True)
class Description:
    """How a table is read. Each field is the keyword of ``read_rankings`` with the same name.

    A field is None where it does not apply or, in what a user states, is left to recognition.
    ``labels`` holds the values of a mapping that was given as ``columns``.

    Examples
    --------
    >>> import io
    >>> import pymc_mallows as pmm
    >>> data = pmm.read_rankings(io.StringIO("id,Wahl 1,Wahl 2\\n1,Tee,Saft\\n2,Saft,Tee"))
    >>> data.description.keywords()
    {'layout': 'orderings', 'columns': ['Wahl 1', 'Wahl 2'], 'assessor': False, 'counts': False}
    """

    layout: Layout | None = None
    columns: tuple[str, ...] | None = None
    labels: tuple[Any, ...] | None = None
    transpose: bool | None = None
    item: tuple[str, ...] | None = None
    assessor: tuple[str, ...] | None = None  # empty if each row is an assessor
    block: str | None = None
    shown: tuple[str, ...] | None = None  # empty if everyone saw all the items
    where: Mapping[str, object] | None = None
    item_sep: str | None = None
    counts: str | Literal[False] | None = None
    weights: str | None = None
    higher_is_better: bool | tuple[bool, ...] | str | None = None
    unranked: str | None = None
    items: tuple[Label, ...] | None = None
    n_items: int | None = None
    marks: Mapping[Any, Any] | None = None
    na_values: object = None
    merge: Mapping[Any, Any] | None = None
    allow_cycles: bool | None = None

    def given(self) -> dict[str, Any]:
        """The fields that are not None."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    def keywords(self) -> dict[str, Any]:
        """The keywords with which ``read_rankings`` reads a table in this way, and no other."""
        keywords: dict[str, Any] = {
            name: _as_keyword(name, value) for name, value in self.given().items()
        }
        if "labels" in keywords:
            keywords["columns"] = dict(
                zip(keywords["columns"], keywords.pop("labels"), strict=True)
            )
        return keywords

    def columns_with_a_role(self) -> list[str]:
        """The columns that are neither answers nor covariates."""
        names = (self.block, self.counts, self.weights, self.higher_is_better)
        single = [name for name in names if isinstance(name, str)]
        several = [*(self.item or ()), *(self.assessor or ()), *(self.shown or ())]
        return [*several, *single, *(self.where or {})]

    def __str__(self) -> str:
        keywords = self.keywords()
        keywords.pop("items", None)  # a ``Rankings`` shows them itself
        layout = keywords.pop("layout", None)
        columns = listed(map(_abridged, keywords.pop("columns", ())), most=_MOST_COLUMNS_SHOWN)
        rest = [
            f"{name}={listed([value])}"
            for name, value in keywords.items()
            if value is not False or name == "higher_is_better"
        ]
        return "; ".join([f"{layout} in {columns}", *rest])


def _abridged(heading: str) -> str:
    """Long headings of one question differ at their ends."""
    return heading if len(heading) <= 60 else f"{heading[:20]}...{heading[-37:]}"


def _as_keyword(name: str, value: object) -> object:
    if not isinstance(value, tuple):
        return value
    if not value:
        return "all" if name == "shown" else False
    return value[0] if len(value) == 1 and name in ("item", "assessor") else list(value)
