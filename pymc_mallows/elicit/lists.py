"""Priors from an expert's list: a whole ranking, the top or the bottom of one, or scores."""

import numbers
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pymc_mallows.data import Rankings
from pymc_mallows.data.items import Label, as_label, check_items, item_indices, listed, match_items
from pymc_mallows.elicit.beliefs import Said, with_strength
from pymc_mallows.elicit.prior import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.checks import check_amount


def from_ranking(
    ranking: Any,
    *,
    items: Iterable[Any] | None = None,
    n0: float | None = None,
    eta: float | None = None,
    statement: Said | None = None,
) -> ConsensusPrior:
    """A prior centred on an expert's ranking of all the items. Tied items share their mean rank.

    Parameters
    ----------
    ranking : list, dict or Series
        Names from best to worst, with a nested list for items that tie; or a rank for each item,
        by name or in the order of ``items``. A flat list of numbers from 1 to n is read as ranks,
        so pass an ordering of such labels to `from_top`.
    items : sequence, optional
        All the items, in the order that the prior keeps. By default those of ``ranking``.
    n0 : float, optional
        The strength as the number of assessors that the expert is worth.
    eta : float, optional
        The strength as a fixed precision.
    statement : str, statement or list of them, optional
        The strength as a probability, as in `from_statements`. Give one of the three.

    Examples
    --------
    >>> from pymc_mallows import elicit
    >>> elicit.from_ranking(["tuna", ["eel", "roe"], "egg"], n0=5)
    ConsensusPrior({'tuna': 1, 'eel': 2.5, 'roe': 2.5, 'egg': 4}, n0=5)
    """
    labels = None if items is None else check_items(items)
    if isinstance(ranking, Rankings | pd.DataFrame) or getattr(ranking, "ndim", 1) == 2:
        ranking = _only_row(ranking)
    if _has_values(ranking) or _is_ranks(ranking := _as_list(ranking), labels):
        labels, ranks = _by_item(ranking, labels, "rank")
        if (outside := (ranks < 1) | (ranks > len(labels))).any():
            raise RankingError(
                f"Ranks run from 1, the best, to {len(labels)}, but {labels[outside.argmax()]!r} "
                f"has {ranks[outside][0]:g}. For scores, use from_scores."
            )
        return with_strength(_mean_ranks(ranks), labels, n0, eta, statement)
    tiers = _tiers(ranking)
    names = check_items([name for tier in tiers for name in tier])
    if labels is not None and len(item_indices(labels, names)) < len(labels):
        absent = [item for item in labels if str(item) not in set(map(str, names))]
        raise RankingError(f"The ranking leaves out {listed(absent)}. Add them, or use from_top.")
    return from_top(tiers, items=labels or names, n0=n0, eta=eta, statement=statement)


def from_top(
    top: Any,
    *,
    items: Iterable[Any],
    bottom: Any = (),
    n0: float | None = None,
    eta: float | None = None,
    statement: Said | None = None,
) -> ConsensusPrior:
    """A prior from an expert's best few items. The rest share their mean rank.

    Parameters
    ----------
    top : list
        Names, the best first, with a nested list or a set for items that tie.
    items : sequence
        All the items.
    bottom : list, optional
        The worst few items too, the worst last.
    n0, eta, statement
        The strength, as in `from_ranking`.

    Examples
    --------
    >>> from pymc_mallows import elicit
    >>> elicit.from_top(["tuna"], items=["egg", "eel", "tuna"], n0=5)
    ConsensusPrior({'egg': 2.5, 'eel': 2.5, 'tuna': 1}, n0=5)
    """
    labels, above, below = check_items(items), _tiers(top), _tiers(bottom)
    names = [str(as_label(name)) for tier in above + below for name in tier]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise RankingError(f"The list repeats {listed(repeated)}. Give each item one place.")
    level = np.zeros(len(labels))
    for place, tier in enumerate([*above, [], *below], start=-len(above)):
        level[item_indices(labels, tier)] = place
    return with_strength(_mean_ranks(level), labels, n0, eta, statement)


def from_bottom(
    bottom: Any,
    *,
    items: Iterable[Any],
    n0: float | None = None,
    eta: float | None = None,
    statement: Said | None = None,
) -> ConsensusPrior:
    """A prior from an expert's worst few items, **the worst last**. See `from_top`.

    Examples
    --------
    >>> from pymc_mallows import elicit
    >>> elicit.from_bottom(["eel", "egg"], items=["egg", "eel", "tuna", "roe"], n0=5)
    ConsensusPrior({'egg': 4, 'eel': 3, 'tuna': 1.5, 'roe': 1.5}, n0=5)
    """
    return from_top((), items=items, bottom=bottom, n0=n0, eta=eta, statement=statement)


def from_scores(
    scores: Any,
    *,
    higher_is_better: Any,
    weights: Any = None,
    items: Iterable[Any] | None = None,
    n0: float | None = None,
    eta: float | None = None,
    statement: Said | None = None,
) -> ConsensusPrior:
    """A prior from what is known about the items, such as price or last year's result.

    Each covariate ranks the items, and the centre is the weighted mean of those rankings. Units
    and outliers therefore do not matter.

    Parameters
    ----------
    scores : dict, Series, array or DataFrame
        A score for each item. For several covariates, a frame with a row for each item and a
        column for each covariate, or a dict of such columns.
    higher_is_better : bool, or a dict or list of them
        The direction of each covariate.
    weights : dict or list, optional
        The covariates' relative weights. By default equal.
    items : sequence, optional
        By default the labels of ``scores``.
    n0, eta, statement
        The strength, as in `from_ranking`.

    Examples
    --------
    >>> from pymc_mallows import elicit
    >>> scores = {"price": {"a": 9, "b": 4, "c": 6}, "stars": {"a": 5, "b": 4, "c": 2}}
    >>> elicit.from_scores(scores, higher_is_better={"price": False, "stars": True}, n0=2)
    ConsensusPrior({'a': 2, 'b': 1.5, 'c': 2.5}, n0=2)
    """
    labels, columns = None if items is None else check_items(items), _covariates(scores)
    directions = _by_covariate(higher_is_better, columns, "higher_is_better")
    shares = check_weights(_by_covariate(1 if weights is None else weights, columns, "weights"))
    rankings = []
    for (name, column), direction in zip(columns.items(), directions, strict=True):
        if not isinstance(direction, bool | np.bool_):
            raise RankingError(f"higher_is_better is True or False, not {direction!r}.")
        labels, values = _by_item(column, labels, "score" if name is None else f"{name!r} score")
        rankings.append(_mean_ranks(-values if direction else values))
    assert labels is not None
    return with_strength(np.average(rankings, axis=0, weights=shares), labels, n0, eta, statement)


def check_weights(weights: Sequence[Any]) -> np.ndarray:
    """Weights that are not negative, and not all zero."""
    values = np.array([check_amount(weight, "Each weight") for weight in weights])
    if not values.any():
        raise RankingError("All the weights are zero. Make at least one positive.")
    return values


def _mean_ranks(values: np.ndarray) -> np.ndarray:
    return pd.Series(values).rank().to_numpy()


def _is_list(value: Any) -> bool:
    return np.iterable(value) and not isinstance(value, str | bytes)


def _has_values(given: Any) -> bool:
    """Whether it gives a number for each name, and is not a list of names."""
    if isinstance(given, pd.Series):
        return given.dtype.kind in "iuf" and not given.index.equals(pd.RangeIndex(len(given)))
    return isinstance(given, Mapping)


def _only_row(table: Any) -> Any:
    if len(table) != 1:
        raise RankingError(
            f"A ranking is one row, not {len(table)}. For several experts, use pool."
        )
    if isinstance(table, Rankings):
        table = table.to_frame()
    return table.iloc[0] if isinstance(table, pd.DataFrame) else table[0]


def _as_list(names: Any) -> list[Any]:
    """A lone name becomes a list of one, and a set one tier of ties."""
    if _has_values(names) or isinstance(names, pd.DataFrame):
        raise RankingError("Expected a list of names, best first. For ranks, use from_ranking.")
    return list(names) if _is_list(names) and not isinstance(names, set | frozenset) else [names]


def _tiers(names: Any) -> list[list[Any]]:
    return [
        sorted(tier, key=str) if isinstance(tier, set | frozenset) else _as_list(tier)
        for tier in _as_list(names)
    ]


def _is_ranks(values: list[Any], items: Sequence[Label] | None) -> bool:
    if not all(isinstance(value, numbers.Real) for value in values):
        return False
    are_labels = items is not None and set(values) == set(items)
    return not are_labels or set(values) == set(range(1, len(values) + 1))


def _by_item(
    column: Any, items: tuple[Label, ...] | None, what: str
) -> tuple[tuple[Label, ...], np.ndarray]:
    """The items, and a finite number for each: by name where ``column`` has names."""
    series = pd.Series(dict(column) if isinstance(column, Mapping) else column)
    if isinstance(column, Mapping) or not series.index.equals(pd.RangeIndex(len(series))):
        own = check_items(series.index)
        items = items or own
        series = series.iloc[match_items(own, items)]
    items = check_items(items, len(series))
    values = pd.to_numeric(series, errors="coerce").to_numpy(float, na_value=np.nan)
    if not np.isfinite(values).all():
        missing = [item for item, x in zip(items, values, strict=True) if not np.isfinite(x)]
        raise RankingError(
            f"The {what} of {listed(missing)} is missing or not a finite number. Give every item "
            "one; a middling value says that little is known."
        )
    return items, values


def _covariates(scores: Any) -> dict[Any, Any]:
    if isinstance(scores, pd.DataFrame):
        if scores.columns.empty or not scores.columns.is_unique:
            raise RankingError("scores needs a column for each covariate, with distinct names.")
        return dict(scores.items())
    if isinstance(scores, Mapping):
        several = scores and all(map(_is_list, scores.values()))
        return dict(scores) if several else {None: scores}
    return (
        _covariates(pd.DataFrame(scores))
        if np.ndim(np.array(scores, object)) == 2
        else {None: scores}
    )


def _by_covariate(setting: Any, columns: Mapping[Any, Any], name: str) -> list[Any]:
    if isinstance(setting, Mapping | pd.Series):
        if set(setting.keys()) != set(columns):
            raise RankingError(
                f"{name} names {listed(setting.keys())}, but the covariates are "
                f"{'one unnamed score' if None in columns else listed(columns)}. Give one for each."
            )
        return [setting[column] for column in columns]
    values = list(setting) if _is_list(setting) else [setting] * len(columns)
    if len(values) != len(columns):
        raise RankingError(f"{name} has {len(values)} entries for {len(columns)} covariates.")
    return values
