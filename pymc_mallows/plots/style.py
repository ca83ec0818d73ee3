"""What makes every plot follow ArviZ's conventions and stay legible.

A plot calls `panels`, draws on the matplotlib axes that it gets, and returns the PlotCollection.
"""

import itertools
import re
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from pymc_mallows.errors import RankingError

LONGEST_NAME = 32
MOST_NAMES = 60  # along one axis; beyond that, evenly spaced items are named
MOST_PANELS = 36

# A number or a word, with its sign and the marks after it. Only a very long one is split.
_WORD = re.compile(r"[^\w\s]{0,3}(?:\d[\d.,]{0,18}\d(?![^\W_])|[^\W_]{1,20})[^\w\s]{0,3} ?|.")


def panels(
    titles: Sequence[Hashable],
    size: tuple[float, float],
    *,
    plot_collection: Any = None,
    backend: str | None = None,
    **pc_kwargs: Any,
) -> tuple[Any, list[Any]]:
    """A PlotCollection with a titled panel for each title, and the panels' axes.

    ``size`` is that of one panel in inches. ``pc_kwargs`` go to ``PlotCollection.wrap``, so users
    can pass ``col_wrap`` and ``figure_kwargs``. An existing ``plot_collection`` is drawn on,
    within its ``coords`` if they are set.
    """
    from arviz_plots import PlotCollection

    if (backend or getattr(plot_collection, "backend", "matplotlib")) != "matplotlib":
        raise RankingError('Plots of rankings are drawn with backend="matplotlib" only.')
    if len(titles) > MOST_PANELS:
        raise RankingError(
            f"The plot would have {len(titles)} panels, and {MOST_PANELS} is the most. "
            "Select some clusters or groups first."
        )
    if plot_collection is None:
        columns = min(pc_kwargs.setdefault("col_wrap", 2 if len(titles) == 4 else 3), len(titles))
        figsize = (size[0] * columns, size[1] * -(-len(titles) // columns))
        figure = {"figsize": figsize, "layout": "constrained", **pc_kwargs.pop("figure_kwargs", {})}
        index = np.arange(len(titles))
        layout = xr.Dataset({"rankings": ("panel", index)}, coords={"panel": index})
        plot_collection = PlotCollection.wrap(
            layout, cols=["panel"], backend="matplotlib", figure_kwargs=figure, **pc_kwargs
        )
    plots = plot_collection.viz["plot"]
    groups = plots.data_vars.values() if isinstance(plots, xr.DataTree) else [plots]
    chosen = plot_collection.coords or {}
    axes = [
        axis
        for group in groups
        for axis in group.sel({dim: chosen[dim] for dim in group.dims if dim in chosen}).values.flat
    ]
    if len(axes) < len(titles):
        raise RankingError(f"The plot needs {len(titles)} panels; plot_collection has {len(axes)}.")
    axes = axes[: len(titles)]
    for axis, title in zip(axes, titles, strict=True):
        if title != "":
            axis.set_title(literal(title), fontsize="medium")
    return plot_collection, axes


def literal(text: Hashable) -> str:
    """Text that matplotlib shows as it is, and not as a formula."""
    return str(text).replace("$", r"\$")


def short_names(items: Iterable[Hashable], longest: int = LONGEST_NAME) -> list[str]:
    """Literal one-line names. Long ones lose whole words, but none that tells two names apart."""
    names = [_WORD.findall(" ".join(str(item).split())) for item in items]
    return [literal(_shorten(name, names, longest)) for name in names]


def _shorten(words: list[str], names: list[list[str]], longest: int) -> str:
    def text(kept: Collection[int]) -> str:
        runs = itertools.groupby(range(len(words)), kept.__contains__)
        return "".join("".join(words[i] for i in run).strip() if on else "…" for on, run in runs)

    if len(whole := "".join(words)) <= longest:
        return whole
    kept = {0} | {_first_difference(words, other) for other in names if other != words}
    for stretch in (range(max(kept), len(words)), range(len(words))):
        for word in stretch:
            if word not in kept and len(text(kept | {word})) > longest:
                break
            kept.add(word)
    return text(kept)


def _first_difference(words: list[str], other: list[str]) -> int:
    unlike = (i for i, word in enumerate(words) if [word] != other[i : i + 1])
    return next(unlike, len(words) - 1)


def name_items(axis: Any, items: Sequence[Hashable], along: str = "y") -> None:
    """Name the positions 0, 1, ... of an axis. On the y axis the first item is at the top."""
    shown = range(0, len(items), -(-len(items) // MOST_NAMES))
    names = short_names(items[i] for i in shown)
    style: dict[str, Any] = {"fontsize": 10 if len(items) <= 25 else 8}
    if along == "y":
        axis.set_yticks(shown, names, **style)
        axis.set_ylim(len(items) - 0.5, -0.5)
    else:
        axis.set_xticks(shown, names, rotation=90 if max(map(len, names)) > 2 else 0, **style)
        axis.set_xlim(-0.5, len(items) - 0.5)
    axis.tick_params(axis=along, length=0)


def item_panel_size(items: Sequence[Hashable], width: float = 4.5) -> tuple[float, float]:
    """The size in inches of a panel with a named row for each item, ``width`` being its data's."""
    return width + names_length(items), 1.3 + max(
        1.5, min(0.3 * len(items), 3 + 0.11 * min(len(items), MOST_NAMES))
    )


def pair_width(items: Sequence[Hashable]) -> float:
    """The width in inches of a table with a named column for each item."""
    return 5.5 if len(items) <= 25 else 8.5


def names_length(items: Sequence[Hashable]) -> float:
    """The room in inches that the longest name takes."""
    return 0.3 + 0.075 * min(max(len(str(item)) for item in items), LONGEST_NAME)


def rank_ticks(n_items: int, most_ticks: int = 12) -> list[int]:
    """Round whole ranks, from 1."""
    from matplotlib.ticker import MaxNLocator

    ticks = MaxNLocator(most_ticks, integer=True, steps=[1, 2, 5, 10]).tick_values(1, n_items)
    return [1, *(int(tick) for tick in ticks if 1 < tick <= n_items)]


def rank_axis(axis: Any, n_items: int, title: str = "Rank", most_ticks: int = 12) -> None:
    """Make the x axis run over the whole ranks 1 to n."""
    axis.set_xticks(rank_ticks(n_items, most_ticks))
    axis.set_xlim(0.5, n_items + 0.5)
    axis.set_xlabel(title, fontsize="medium")


def heat_map(
    axis: Any, table: np.ndarray, title: str, *, first_column: int = 1, **style: Any
) -> Any:
    """Draw a table of shares with a colour bar. A small one shows its numbers too."""
    rows, columns = table.shape
    extent = (first_column - 0.5, first_column + columns - 0.5, rows - 0.5, -0.5)
    style = {"cmap": "Blues", "vmin": 0, "aspect": "auto", "interpolation": "nearest", **style}
    image = axis.imshow(table, extent=extent, **style)
    axis.grid(False)
    bar = axis.figure.colorbar(image, ax=axis, fraction=0.05, pad=0.02, aspect=30)
    bar.set_label(title, fontsize="medium")
    if columns <= 12:
        for row, column in np.argwhere(table >= 0.005):
            red, green, blue, _ = image.cmap(image.norm(table[row, column]))
            colour = "black" if 0.3 * red + 0.6 * green + 0.1 * blue > 0.5 else "white"
            text = f"{table[row, column]:.2f}".removeprefix("0")
            axis.text(
                column + first_column, row, text, ha="center", va="center", color=colour, size=8
            )
    return image


def pair_map(axis: Any, table: np.ndarray, items: Sequence[Hashable], title: str) -> None:
    """A heat map of shares about one half, with a row and a named column for each item."""
    from matplotlib import colormaps

    table = np.where(np.eye(len(items), dtype=bool), np.nan, table)
    colours = colormaps["RdBu"].with_extremes(bad="0.75")
    heat_map(axis, table, title, first_column=0, cmap=colours, vmax=1)
    name_items(axis, items, "x")


def batches(table: xr.DataArray, core_dims: int) -> Mapping[str, tuple[int, ...]]:
    """A title and an index for each cluster or group of a table. Without any, the title is ''."""
    dims = table.dims[: table.ndim - core_dims]
    return {
        ", ".join(
            f"{dim} {table[dim].values[i]}" for dim, i in zip(dims, index, strict=True)
        ): index
        for index in np.ndindex(table.shape[: len(dims)])
    }
