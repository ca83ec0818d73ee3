"""``write_rankings``."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pymc_mallows.data.files import preflib, words
from pymc_mallows.data.kinds import KINDS_WITH_TIES, TOP_K_KINDS, Kind
from pymc_mallows.data.rank_table import rank_table
from pymc_mallows.data.rankings import Rankings, as_rankings
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.distinct import distinct_rows


def write_rankings(data: Any, path: str | os.PathLike[str]) -> None:
    """Write rankings in the format that the path's suffix names.

    Parameters
    ----------
    data : Rankings, DataFrame or array_like
    path : path
        ``.csv``, ``.tsv`` and ``.xlsx`` get a rank table with the covariates, or a table of pairs
        if the answers are pairwise. ``.soc``, ``.soi``, ``.toc`` and ``.toi`` get PrefLib's
        format, which holds each distinct answer with its count, and no covariates.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_orderings([["tea", "milk"], ["milk", "tea"]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     pmm.write_rankings(data, path := pathlib.Path(folder, "drinks.csv"))
    ...     path.read_text("utf-8-sig").split()
    ['tea,milk', '1,2', '2,1']
    """
    data, path = as_rankings(data), Path(path).expanduser()
    suffix = path.suffix.lower()
    if suffix in preflib.SUFFIXES:
        path.write_text(_preflib(data, path), "utf-8")
    elif suffix == ".xlsx":
        _write_workbook(_table(data), path)
    elif suffix in (".csv", ".tsv"):
        table = _table(data).rename(columns=_as_text)
        table = table.apply(lambda cells: cells.map(_as_text) if cells.dtype.kind == "O" else cells)
        # Without the byte-order mark, Excel garbles accents.
        table.to_csv(path, sep="," if suffix == ".csv" else "\t", index=False, encoding="utf-8-sig")
    else:
        raise RankingError(
            f"Cannot write a {suffix!r} file. Use .csv, .tsv, .xlsx, {', '.join(preflib.SUFFIXES)}."
        )


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run "=..." as a formula. ``read_rankings`` removes the apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and words.is_formula(cell) else cell


def _table(data: Rankings) -> pd.DataFrame:
    covariates = data.covariates
    stated_as_pairs = (np.diff(data.answers.pair_start) > 0) & (
        data.answer_kinds != Kind.RANKED_SUBSET
    )
    if stated_as_pairs.any():
        pairs = data.to_pairs()
        return pd.concat([pairs, covariates.loc[pairs["assessor"]].reset_index(drop=True)], axis=1)
    if not data.assessors.equals(pd.RangeIndex(len(data))):
        covariates.insert(0, "assessor", data.assessors, allow_duplicates=True)
    ranks = data.to_frame()
    if not data.is_complete:
        ranks = ranks.astype("Int16")
    names = list(map(str, data.items))
    # Bare names would not be read back as items if they look like places or other columns,
    # or if ties or gaps make a column look like a covariate.
    is_irregular = (
        np.isin(data.answer_kinds, [*KINDS_WITH_TIES, Kind.BLANK_CELLS]).any()
        or (ranks.count(axis=1) > ranks.max(axis=1)).any()
    )
    if (
        is_irregular
        or len(covariates.columns)
        or any(
            words.split_place(name) or words.role_of(name) or not set(name).isdisjoint("[-#,;|")
            for name in names
        )
    ):
        ranks.columns = [f"{words.RANK_OF} [{name}]" for name in names]
    return pd.concat([covariates, ranks], axis=1)


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(table) >= 2**20:
        raise RankingError(f"A workbook cannot hold {len(table):,} rows. Write a .csv file.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Rankings")

    def as_cell(value: Any) -> Any:
        if value is None or isinstance(value, int | float | np.number):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", str(value)))
        cell.data_type = "s"  # never a formula
        return cell

    sheet.append([as_cell(name) for name in table.columns])
    for row in table.astype(object).where(table.notna(), None).itertuples(index=False):
        sheet.append([as_cell(value) for value in row])
    book.save(path)


def _preflib(data: Rankings, path: Path) -> str:
    kind, kinds = path.suffix.lower()[1:], data.answer_kinds
    ranks = rank_table(data.answers, kinds, tie_the_rest=kind == "toc")
    ordered = np.sort(ranks)
    has_gaps = ~ranks.all(axis=1) & ~np.isin(kinds, [*TOP_K_KINDS, Kind.RANKED_SUBSET])
    if has_gaps.any():
        raise RankingError(
            "PrefLib's formats hold neither pairs nor blanks among stated ranks. Write a .csv file."
        )
    has_ties = ((np.diff(ordered) == 0) & (ordered[:, 1:] > 0)).any()
    needed = ("t" if has_ties else kind[0]) + "o" + (kind[2] if ranks.all() else "i")
    if needed != kind:
        raise RankingError(f"A .{kind} file cannot hold these answers. Write a .{needed} file.")

    first, index = distinct_rows(ranks)
    counts = np.bincount(index, data.answer_counts).astype(int)
    about: dict[str, Any] = {"FILE NAME": path.name, "TITLE": path.stem, "DESCRIPTION": ""}
    about |= {"DATA TYPE": kind, "MODIFICATION TYPE": "original"}
    about |= dict.fromkeys(
        ["RELATES TO", "RELATED FILES", "PUBLICATION DATE", "MODIFICATION DATE"], ""
    )
    about |= {"NUMBER ALTERNATIVES": data.n_items, "NUMBER VOTERS": len(data)}
    about |= {"NUMBER UNIQUE ORDERS": len(first)}
    about |= {f"ALTERNATIVE NAME {i}": item for i, item in enumerate(data.items, 1)}
    lines = [f"# {key}: {' '.join(str(value).splitlines())}" for key, value in about.items()]
    lines += [f"{counts[i]}: {_order(ranks[first[i]])}" for i in np.argsort(-counts, kind="stable")]
    return "\n".join(lines) + "\n"


def _order(ranks: np.ndarray) -> str:
    places: dict[int, list[str]] = {}
    for number, rank in enumerate(ranks.tolist(), 1):
        places.setdefault(rank, []).append(str(number))
    groups = (places[rank] for rank in sorted(places) if rank)
    return ",".join(tied[0] if len(tied) == 1 else f"{{{','.join(tied)}}}" for tied in groups)
