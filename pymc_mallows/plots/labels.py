"""Item names and whole ranks along an axis."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LONGEST_NAME = 32
MOST_NAMES_IN_LARGE_TYPE = 25
_MOST_SHORT_RANKS = 200  # higher ones take more room, so there are fewer ticks
_MOST_LONG_TICKS = 6
_LONGEST_UPRIGHT_NAME = 2  # on the x axis; longer names are turned on their side

# A number or a word, with its sign and the marks after it. Only a very long one is split.
_WORD = re.compile(r"[^\w\s]{0,3}(?:\d[\d.,]{0,18}\d(?![^\W_])|[^\W_]{1,20})[^\w\s]{0,3} ?|.")

type Words = list[str]  # of one name, each with the space after it


def literal(text: Hashable) -> str:
    """Text that matplotlib shows as it is, and not as a formula."""
    return str(text).replace("$", r"\$")


def short_names(items: Iterable[Hashable], longest: int = LONGEST_NAME) -> list[str]:
    """Literal one-line names. Long ones lose whole words, but none that tells two names apart."""
    one_line_names = [" ".join(str(item).split()) for item in items]
    names = [_WORD.findall(name) for name in one_line_names]
    return [literal(_shorten(name, names, longest)) for name in names]


def _shorten(words: Words, names: list[Words], longest: int) -> str:
    """Keep the first word, those that tell it from the other names, and what else fits."""
    whole = "".join(words)
    if len(whole) <= longest:
        return whole
    kept = {0} | {_first_difference(words, other) for other in names if other != words}
    # First the words after the last that must stay, and then those from the start.
    for start in (max(kept), 0):
        for position in range(start, len(words)):
            if position not in kept and len(_elide(words, kept | {position})) > longest:
                break
            kept.add(position)
    return _elide(words, kept)


def _elide(words: Words, kept: Collection[int]) -> str:
    """The words at the positions ``kept``, with an ellipsis for each run of the others."""
    parts = []
    for is_kept, run in itertools.groupby(range(len(words)), lambda position: position in kept):
        parts.append("".join(words[position] for position in run).strip() if is_kept else "…")
    return "".join(parts)


def _first_difference(words: Words, other: Words) -> int:
    """The position of the first word that the other name lacks, or else of the last word."""
    for position, word in enumerate(words):
        if position >= len(other) or word != other[position]:
            return position
    return len(words) - 1


def name_items(axis: Axes, items: Sequence[Hashable], along: Literal["x", "y"] = "y") -> None:
    """Name the positions 0, 1, ... of an axis. On the y axis the first item is at the top."""
    shown = range(len(items))
    names = short_names(items)
    fontsize = 10 if len(items) <= MOST_NAMES_IN_LARGE_TYPE else 8
    if along == "y":
        axis.set_yticks(shown, names, fontsize=fontsize)
        axis.set_ylim(len(items) - 0.5, -0.5)
    else:
        rotation = 90 if max(map(len, names)) > _LONGEST_UPRIGHT_NAME else 0
        axis.set_xticks(shown, names, rotation=rotation, fontsize=fontsize)
        axis.set_xlim(-0.5, len(items) - 0.5)
    axis.tick_params(axis=along, length=0)


def remark_on_items(axis: Axes, remark: str | None) -> None:
    """Say beside the names that they are only some of the items, if they are."""
    if remark is not None:
        axis.set_ylabel(remark, fontsize="medium")


def rank_ticks(n_items: int, most_ticks: int = 12) -> list[int]:
    """Round whole ranks, from 1."""
    from matplotlib.ticker import MaxNLocator

    if n_items > _MOST_SHORT_RANKS:
        most_ticks = min(most_ticks, _MOST_LONG_TICKS)
    ticks = MaxNLocator(most_ticks, integer=True, steps=[1, 2, 5, 10]).tick_values(1, n_items)
    return [1, *(int(tick) for tick in ticks if 1 < tick <= n_items)]


def rank_axis(axis: Axes, n_items: int, title: str = "Rank", most_ticks: int = 12) -> None:
    """Make the x axis run over the whole ranks 1 to n."""
    axis.set_xticks(rank_ticks(n_items, most_ticks))
    axis.set_xlim(0.5, n_items + 0.5)
    axis.set_xlabel(title, fontsize="medium")
