"""PrefLib's .soc, .soi, .toc and .toi files: strict or tied orders, complete or incomplete.

Lines such as "# KEY: value" hold metadata. Each other line, such as "12: 3,1,{2,4}", holds a count
and an order of the numbered alternatives, with any tie in braces.

References
----------
FORMAT_SPECIFICATION.md, in https://github.com/PrefLib/PrefLib-Data.
"""

import datetime
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.building import from_matrix
from pymc_mallows.data.codes import BLANK_CODE
from pymc_mallows.data.files.words import label_of
from pymc_mallows.data.items import Label, check_items, duplicates, item_indices, listed
from pymc_mallows.data.kinds import KINDS_WITH_BLANKS, TOP_K_KINDS, Kind
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.orderings import Placings
from pymc_mallows.data.parts import Parts
from pymc_mallows.data.placeholders import with_placeholders
from pymc_mallows.data.rank_table import rank_table
from pymc_mallows.data.rankings import Rankings
from pymc_mallows.data.rows import NO_ROWS
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.distinct import distinct_rows

SUFFIXES = (".soc", ".soi", ".toc", ".toi")
ANY_SUFFIX = ".preflib"  # in writing, it gives way to the one that the answers need

_MODIFICATION_TYPES = ("original", "induced", "imbued", "synthetic")
_METADATA_LENGTH = 5000  # characters that are searched for a sign of the format
_NAME = re.compile(r"ALTERNATIVE NAME ([0-9]{1,9})")
_PLACE = r"(?:[0-9]{1,9}|\{(?:[0-9]{1,9}(?:,[0-9]{1,9})*+)?\})"
_LINE = re.compile(rf"([0-9]{{1,18}}):((?:{_PLACE}(?:,{_PLACE})*+,?)?)")


class _Lines(NamedTuple):
    """A file's metadata, and the parts of each line that holds an answer."""

    metadata: dict[str, str]
    line_numbers: list[int]
    counts: list[int]
    orders: list[str]


def is_preflib(file_name: str, text: str) -> bool:
    has_metadata = re.search("(?m)^# NUMBER ALTERNATIVES:", text[:_METADATA_LENGTH]) is not None
    return file_name.lower().endswith(SUFFIXES) or has_metadata


def read_preflib(
    text: str, items: tuple[Label, ...] | None, n_items: int | None, unranked: str | None
) -> Parts:
    lines = _split_lines(text)
    if not lines.orders:
        raise RankingError(NO_ROWS)
    n_voters = lines.metadata.get("NUMBER VOTERS")
    if n_voters and n_voters != str(sum(lines.counts)):
        raise RankingError(
            f"The file gives NUMBER VOTERS as {listed([n_voters])}, but its counts add up to "
            f"{sum(lines.counts)}. It may be cut short: fetch it again, or correct that line."
        )

    numbered = _placings_by_number(lines.orders)
    names = _names(lines.metadata, numbered.item)
    declared = check_items(label_of(name) if name else number for number, name in names.items())
    position = pd.Index(list(names)).get_indexer(pd.Index(numbered.item))
    is_undeclared = position == BLANK_CODE
    if is_undeclared.any():
        entry = is_undeclared.argmax()
        raise RankingError(
            f"Line {lines.line_numbers[numbered.row[entry]]} lists alternative "
            f"{numbered.item[entry]}, which is not among the {len(declared)} that the file "
            "declares. Correct it, or declare it."
        )
    all_items = with_placeholders(items or declared, n_items)
    rows = pd.Index(lines.line_numbers, name="line")
    placings = numbered._replace(item=item_indices(all_items.items, declared)[position])
    ranks = placings.to_ranks(rows, all_items.items)
    return from_matrix(ranks, all_items, rows, lines.counts, unranked)._replace(assessors=None)


def _split_lines(text: str) -> _Lines:
    lines = _Lines(metadata={}, line_numbers=[], counts=[], orders=[])
    for number, line in enumerate(re.split(r"\r\n?|\n", text.rstrip("\x1a")), 1):
        line = line.strip()
        if line.startswith("#"):
            key, _, value = line[1:].partition(":")
            lines.metadata[" ".join(key.upper().split())] = value.strip()
        elif line:
            match = _LINE.fullmatch(re.sub(r"\s*+([:,{}])\s*+", r"\1", line))
            if match is None:
                raise RankingError(
                    f"Line {number} ({listed([line])}) is not in PrefLib's format. Write "
                    "'count: 3,1,{2,4}' for an answer, and start other lines with '#'."
                )
            count, order = match.groups()
            lines.line_numbers.append(number)
            lines.counts.append(int(count))
            lines.orders.append(order)
    return lines


def _placings_by_number(orders: list[str]) -> Placings:
    """Every entry of the orders, with the file's own number in place of an item's index."""
    numbers: list[int] = []
    ranks: list[int] = []
    sizes = []
    for order in orders:
        start = len(numbers)
        if "{" in order:
            for place in re.findall(r"\{[^}]*\}|[0-9]+", order):
                tied = re.findall("[0-9]+", place)
                ranks += [len(numbers) - start + 1] * len(tied)
                numbers += map(int, tied)
        elif order:
            numbers += map(int, order.rstrip(",").split(","))
            ranks += range(1, len(numbers) - start + 1)
        sizes.append(len(numbers) - start)
    return Placings(
        row=np.repeat(np.arange(len(orders)), sizes),
        item=np.array(numbers, int),
        rank=np.array(ranks, int),
    )


def _names(metadata: dict[str, str], numbers: np.ndarray) -> dict[int, str]:
    """Each alternative's number and its name, which may be empty."""
    named = {}
    for key, name in metadata.items():
        match = _NAME.fullmatch(key)
        if match:
            named[int(match[1])] = name
    declared = metadata.get("NUMBER ALTERNATIVES", "")
    if re.fullmatch("[0-9]{1,18}", declared):
        n = int(declared)
    else:
        n = len(named) or int(numbers.max(initial=0))
    check_size(n_items=n)
    if len(named) > n:
        raise RankingError(
            f"The file declares {n} alternatives but names {len(named)}. Correct it."
        )
    if len(named) == n:
        return dict(sorted(named.items()))
    return {number: named.get(number, "") for number in range(1, n + 1)}


def write_preflib(data: Rankings, path: Path, modification_type: str | None) -> Path:
    """Write each distinct order with its count, the commonest first."""
    if data.is_weighted:
        raise RankingError("PrefLib's formats hold no survey weights. Write a .csv file.")
    asked = path.suffix.lower()
    ranks = rank_table(data.answers, data.answer_kinds, tie_the_rest=asked == ".toc")
    suffix = _most_restrictive_suffix(ranks, data.answer_kinds)
    if asked == ANY_SUFFIX:
        path = path.with_suffix(suffix)
    elif asked != suffix:
        raise RankingError(
            f"PrefLib requires the most restrictive type that holds the answers, and that is not "
            f"{asked}. Write a {suffix} file, or end the name in {ANY_SUFFIX} to have it chosen."
        )
    distinct = distinct_rows(ranks)
    counts = np.bincount(distinct.inverse, data.answer_counts).astype(int)
    metadata: dict[str, object] = {
        "FILE NAME": path.name,
        "TITLE": path.stem,
        "DESCRIPTION": "",
        "DATA TYPE": suffix.removeprefix("."),
        "MODIFICATION TYPE": _modification_type(data, ranks, modification_type),
        "RELATES TO": "",
        "RELATED FILES": "",
        "PUBLICATION DATE": "",
        "MODIFICATION DATE": datetime.date.today(),
        "NUMBER ALTERNATIVES": data.n_items,
        "NUMBER VOTERS": len(data),
        "NUMBER UNIQUE ORDERS": len(counts),
    }
    names = [_on_one_line(item) for item in data.items]
    if "" in names or duplicates(names):
        raise RankingError(
            "PrefLib holds each name on one line, and then the items' names would be blank or "
            f"equal: {listed(duplicates(names) or [''])}. Use .rename_items()."
        )
    for number, name in enumerate(names, 1):
        metadata[f"ALTERNATIVE NAME {number}"] = name
    lines = [f"# {key}: {_on_one_line(value)}" for key, value in metadata.items()]
    for order in np.argsort(-counts, kind="stable"):
        lines.append(f"{counts[order]}: {_order_text(ranks[distinct.first[order]])}")
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path


def _on_one_line(value: object) -> str:
    return re.sub(r"[\r\n]+", " ", str(value)).strip()


def _most_restrictive_suffix(ranks: np.ndarray, kinds: np.ndarray) -> str:
    """Ties need a type that starts with "t", and unranked items one that ends with "i"."""
    has_blanks = ~ranks.all(axis=1)
    if (has_blanks & ~np.isin(kinds, [*TOP_K_KINDS, Kind.RANKED_SUBSET])).any():
        raise RankingError(
            "PrefLib's formats hold no pairs, best-worst blocks, or blanks among stated ranks. "
            "Write a .csv file."
        )
    ordered = np.sort(ranks)
    has_ties = ((np.diff(ordered) == 0) & (ordered[:, 1:] > 0)).any()
    strictness = "t" if has_ties else "s"
    completeness = "i" if has_blanks.any() else "c"
    return f".{strictness}o{completeness}"


def _modification_type(data: Rankings, ranks: np.ndarray, given: str | None) -> str:
    """Blanks that are written as a tie are imbued, and orders that follow from pairs induced."""
    if given is not None:
        if given not in _MODIFICATION_TYPES:
            raise RankingError(
                f"modification_type is one of {listed(_MODIFICATION_TYPES)}, not {given!r}."
            )
        return given
    kinds = data.answer_kinds
    if (np.isin(kinds, KINDS_WITH_BLANKS) & ranks.all(axis=1)).any():
        return "imbued"
    is_from_pairs = (kinds == Kind.COMPLETE) & ~data.answers.is_bounds_only
    return "induced" if is_from_pairs.any() else "original"


def _order_text(ranks: np.ndarray) -> str:
    """Such as "3,1,{2,4}"."""
    numbers_by_rank: dict[int, list[str]] = {}
    for number, rank in enumerate(ranks.tolist(), 1):
        if rank > 0:
            numbers_by_rank.setdefault(rank, []).append(str(number))
    places = (numbers_by_rank[rank] for rank in sorted(numbers_by_rank))
    return ",".join(tied[0] if len(tied) == 1 else "{" + ",".join(tied) + "}" for tied in places)
