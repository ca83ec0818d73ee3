"""The public tests."""

from typing import Any

import numpy as np

from pymc_mallows.data.items import Label
from pymc_mallows.frequentist.choice import check_model, check_option, check_phi, choose
from pymc_mallows.frequentist.ratio import exact_sum
from pymc_mallows.frequentist.run import run
from pymc_mallows.frequentist.tally import tally
from pymc_mallows.frequentist.unlisted import Unlisted


def winner_test(
    data: Any,
    item: Label | None = None,
    *,
    phi: float | str | None = None,
    model: str = "kendall",
    alpha: float = 0.05,
    method: str = "auto",
    unlisted: Unlisted = "against",
    randomize: bool = False,
    random_seed: Any = None,
) -> Any:
    """Test whether an item is the winner. H0 is that it is not, so a rejection shows that it is.

    Without ``phi`` the item must beat each rival in an exact sign test, which assumes no model.
    With ``phi`` under Condorcet's model this is the UMP test of Xia's Theorem 8.

    Parameters
    ----------
    data : Rankings, table of ranks, or labelled table of pairwise wins
        Without ``phi`` the answers may be incomplete. A tie, a subset or a set of comparisons
        counts only for the pairs that it orders. ``model="condorcet"`` takes only a table of wins.
    item : label, optional
        Chosen before seeing the data. Leave it out to test every item, with Holm's correction.
    phi : float or "berger-boos", optional
        The known dispersion, in (0, 1]. An estimate from the same data is not valid here.
        ``"berger-boos"`` bounds it from the data, and relies on the Kendall model.
    model : {"kendall", "condorcet"}
        Mallows rankings with Kendall's distance, or independent paired comparisons.
    alpha : float, default 0.05
        The level.
    method : {"auto", "ump", "pairwise"}
        ``"ump"`` insists on a uniformly most powerful test, and fails where there is none.
    unlisted : {"against", "abstain"}
        What a top-k list, or a ranking with blank cells, does for a pair that it leaves unordered.
        By default it counts against H1, so that the test holds for the population's preferences.
        With ``"abstain"`` it is left out, and the test is of who would win such an election.
    randomize : bool, default False
        Decide a UMP test by a draw when the statistic equals its critical value.
    random_seed : int or numpy.random.Generator, optional
        For that draw, which requires it, and for Berger-Boos's split of the assessors.

    Returns
    -------
    WinnerTestResult, or without ``item`` a pandas.DataFrame with a row for each item

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_orderings([["a", "b", "c"], ["b", "a", "c"]], counts=[15, 5])
    >>> result = pmm.frequentist.winner_test(data, "a")
    >>> result.reject, round(result.pvalue, 4), result.rival
    (True, 0.0207, 'b')

    Here 40% put ``a`` first, and nothing is known of the other preferences.

    >>> lists = pmm.Rankings.from_orderings(
    ...     [["a"], ["b"], ["c"], ["d"]], counts=[120, 60, 60, 60], unranked="below"
    ... )
    >>> pmm.frequentist.winner_test(lists, "a").reject
    False
    >>> pmm.frequentist.winner_test(lists, "a", unlisted="abstain").reject
    True
    """
    options = {"method": method, "randomize": randomize, "random_seed": random_seed}
    options |= {"unlisted": unlisted}
    return run("winner", data, item, phi=phi, model=model, alpha=alpha, **options)


def nonwinner_test(
    data: Any,
    item: Label | None = None,
    *,
    above: Any = None,
    phi: float | str | None = None,
    model: str = "kendall",
    alpha: float = 0.05,
    method: str = "auto",
    unlisted: Unlisted = "against",
    randomize: bool = False,
    random_seed: Any = None,
) -> Any:
    """Test whether an item can be ruled out. H0 is that it is the winner.

    Without ``above`` this is the pairwise test, which looks for any rival that beats the item.
    With it, this is the UMP test of Xia's Theorem 1 (Kendall) or 6 (Condorcet).

    Parameters
    ----------
    data, phi, model, alpha, method, unlisted, randomize, random_seed
        As in :func:`winner_test`.
    item : label, optional
        Leave it out to test every item. Only one is the winner, so no correction is needed.
    above : label or list of labels, optional
        The rivals that H1 puts above the item, chosen before seeing the data. It needs ``phi``.

    Returns
    -------
    WinnerTestResult, or without ``item`` a pandas.DataFrame with a row for each item

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_orderings([["a", "b", "c"], ["b", "a", "c"]], counts=[6, 4])
    >>> pmm.frequentist.nonwinner_test(data, "c").reject
    True
    >>> pmm.frequentist.nonwinner_test(data, "b", above=["a"], phi=0.5).critical_value
    2
    """
    options = {"method": method, "randomize": randomize, "random_seed": random_seed}
    options |= {"unlisted": unlisted}
    return run("nonwinner", data, item, above=above, phi=phi, model=model, alpha=alpha, **options)


def not_last_test(
    data: Any,
    item: Label | None = None,
    *,
    phi: float | str | None = None,
    model: str = "kendall",
    alpha: float = 0.05,
    randomize: bool = False,
    random_seed: Any = None,
) -> Any:
    """Test H0 that an item is last in the true ranking (Xia's Theorem 3).

    A rejection shows only that the item is not last. Several items can be rejected at once.

    Parameters
    ----------
    data, item, model, alpha, randomize, random_seed
        As in :func:`winner_test`. The rankings must be complete, and the model is Kendall's.
    phi : float or "berger-boos"
        Required. 1 gives a test that is valid for every phi.

    Returns
    -------
    WinnerTestResult, or without ``item`` a pandas.DataFrame with a row for each item

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_orderings([["a", "b", "c"], ["b", "a", "c"]], counts=[6, 4])
    >>> pmm.frequentist.not_last_test(data, phi=0.5)["reject"].tolist()
    [True, True, False]
    """
    options = {"randomize": randomize, "random_seed": random_seed}
    return run("not_last", data, item, phi=phi, model=model, alpha=alpha, **options)


def winner_confidence_set(
    data: Any,
    *,
    phi: float | str | None = None,
    model: str = "kendall",
    alpha: float = 0.05,
    unlisted: Unlisted = "against",
    random_seed: Any = None,
) -> list[Label]:
    """The items that the pairwise non-winner test cannot rule out.

    It holds the winner with probability at least 1 - alpha. An empty set points to a majority
    cycle or, with ``phi``, to a wrong model.

    Parameters
    ----------
    data, phi, model, alpha, unlisted, random_seed
        As in :func:`winner_test`. With ``unlisted="abstain"`` the winner is the item that would
        lose no head-to-head count if the whole population cast such ballots.

    Returns
    -------
    list of labels, in the data's order

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_orderings([["a", "b", "c"], ["b", "a", "c"]], counts=[6, 4])
    >>> pmm.frequentist.winner_confidence_set(data)
    ['a', 'b']
    """
    table = nonwinner_test(
        data,
        phi=phi,
        model=model,
        alpha=alpha,
        method="pairwise",
        unlisted=unlisted,
        random_seed=random_seed,
    )
    return table.index[~table["reject"]].tolist()


def select_winner(
    data: Any, *, phi: float | None = None, model: str = "kendall", by: str = "winner"
) -> list[Label]:
    """Pick the winner, or co-winners, by comparing the UMP tests of all items (Xia's Section 6).

    This is a voting rule, and carries no error guarantee. It is Borda's rule whatever phi is,
    except with ``by="winner"`` under Condorcet's model.

    Parameters
    ----------
    data, model
        As in :func:`winner_test`. The data must be complete.
    phi : float, optional
        Needed only with ``by="winner"`` under Condorcet's model.
    by : {"winner", "nonwinner"}
        ``"winner"`` takes the smallest p-value of Theorem 8 (Condorcet) or 3 (Kendall).
        ``"nonwinner"`` takes the largest of Theorem 6 or 1, with all other items as ``above``.

    Returns
    -------
    list of labels, in the data's order

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_orderings([["a", "b", "c"], ["b", "a", "c"]])
    >>> pmm.frequentist.select_winner(data)
    ['a', 'b']
    """
    check_model(model)
    check_option("by", by, ["winner", "nonwinner"])
    counted, phi = tally(data, model), None if phi is None else check_phi(phi)
    if model == "kendall":
        counted.complete_rankings("select_winner")
    counted.require_balance("select_winner")
    # The items share one null law, so the statistics order the p-values, and cannot underflow.
    scores = dict(enumerate(counted.wins.sum(axis=1).tolist()))
    if model == "condorcet" and by == "winner":
        known = choose("winner", counted.items, phi, model, "ump").known_phi
        rows = counted.wins[~np.eye(len(scores), dtype=bool)].reshape(len(scores), -1)
        scores = _ratio_scores(rows, known)
    best = max(scores.values())
    return [counted.items[index] for index, score in scores.items() if score == best]


def _ratio_scores(wins: np.ndarray, phi: float) -> dict[int, int]:
    """Exact scores in the order of Theorem 8's ratio, for the rows that may have the largest."""
    logs = np.logaddexp.reduce((wins - wins.min(axis=1).max()) * 2 * np.log(phi), axis=1)
    close = np.flatnonzero(logs <= logs.min() + 1e-9)
    # Only counts that not all of them have can tell them apart.
    values = np.unique(wins[close])
    tallies = (wins[close][:, :, None] == values).sum(axis=1) if len(close) > 1 else None
    if tallies is None or (tallies == tallies[0]).all():
        return dict.fromkeys(close.tolist(), 0)
    own = np.array([np.repeat(values, row) for row in tallies - tallies.min(axis=0)])
    own -= own.min()
    return {int(i): -exact_sum(row, int(own.max()), phi) for i, row in zip(close, own, strict=True)}
