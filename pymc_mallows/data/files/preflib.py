"""Reading PrefLib's .soc, .soi, .toc and .toi files."""

import re

import numpy as np
import pandas as pd

from pymc_mallows.data import building
from pymc_mallows.data.files.words import label_of
from pymc_mallows.data.items import Label, check_items, item_indices, listed
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.orderings import Placings
from pymc_mallows.errors import RankingError

SUFFIXES = (".soc", ".soi", ".toc", ".toi")

_NAME = re.compile(r"ALTERNATIVE NAME ([0-9]{1,9})")
_PLACE = r"(?:[0-9]{1,9}|\{(?:[0-9]{1,9}(?:,[0-9]{1,9})*+)?\})"
_LINE = re.compile(rf"([0-9]{{1,18}}):((?:{_PLACE}(?:,{_PLACE})*+,?)?)")


def read_preflib(
    text: str, items: tuple[Label, ...] | None, unranked: str | None
) -> building.Parts:
    about: dict[str, str] = {}
    lines, counts, orders = [], [], []
    for number, line in enumerate(re.split(r"\r\n?|\n", text.rstrip("\x1a")), 1):
        if (line := line.strip()).startswith("#"):
            key, _, value = line[1:].partition(":")
            about[" ".join(key.upper().split())] = value.strip()
        elif match := _LINE.fullmatch(re.sub(r"\s*+([:,{}])\s*+", r"\1", line)):
            lines.append(number)
            counts.append(int(match[1]))
            orders.append(match[2])
        elif line:
            raise RankingError(
                f"Line {number} ({listed([line])}) is not in PrefLib's format. Write "
                "'count: 3,1,{2,4}' for an answer, and start other lines with '#'."
            )
    if not lines:
        raise RankingError(building.NO_ROWS)
    stated = about.get("NUMBER VOTERS", "")
    if stated and stated != str(sum(counts)):
        raise RankingError(
            f"The file gives NUMBER VOTERS as {listed([stated])}, but its counts add up to "
            f"{sum(counts)}. It may be cut short: fetch it again, or correct that line."
        )

    rows = pd.Index(lines, name="line")
    row, numbers, rank = _entries(orders)
    names = _names(about, numbers)
    own = check_items(label_of(name) if name else number for number, name in names.items())
    item = pd.Index(list(names)).get_indexer(pd.Index(numbers))
    if (item < 0).any():
        raise RankingError(
            f"Line {lines[row[item.argmin()]]} lists alternative {numbers[item.argmin()]}, which "
            f"is not among the {len(own)} that the file declares. Correct it, or declare it."
        )
    items = items or own
    ranks = Placings(row, item_indices(items, own)[item], rank).to_ranks(rows, items)
    return building.from_matrix(ranks, items, rows, counts, unranked) | {"assessors": None}


def _entries(orders: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, alternative and rank of every number in the orders."""
    numbers: list[int] = []
    sizes, ranks = [], []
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
    return np.repeat(np.arange(len(orders)), sizes), np.array(numbers, int), np.array(ranks, int)


def _names(about: dict[str, str], numbers: np.ndarray) -> dict[int, str]:
    """Each alternative's number and its name, which may be empty."""
    named = {int(m[1]): name for key, name in about.items() if (m := _NAME.fullmatch(key))}
    declared = about.get("NUMBER ALTERNATIVES", "")
    if re.fullmatch("[0-9]{1,18}", declared):
        n = int(declared)
    else:
        n = len(named) or int(numbers.max(initial=0))
    check_size(0, n)
    if len(named) > n:
        raise RankingError(
            f"The file declares {n} alternatives but names {len(named)}. Correct it."
        )
    if len(named) == n:
        return dict(sorted(named.items()))
    return {number: named.get(number, "") for number in range(1, n + 1)}
