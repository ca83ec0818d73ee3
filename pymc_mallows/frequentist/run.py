"""Running a test on one item, or on all of them."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from pymc_mallows.data.items import item_index
from pymc_mallows.errors import RankingError
from pymc_mallows.frequentist.berger_boos import phi_upper_bound
from pymc_mallows.frequentist.choice import check_model, check_target, choose
from pymc_mallows.frequentist.nulls import is_significant
from pymc_mallows.frequentist.procedures import PairwiseTest, Procedure, Question
from pymc_mallows.frequentist.result import WinnerTestResult
from pymc_mallows.frequentist.tally import tally
from pymc_mallows.frequentist.unlisted import Unlisted, check_unlisted
from pymc_mallows.numerics.checks import check_probability


def tested_items(procedure: Procedure, item: Any) -> list[int]:
    """The index of the item, or with None those of all that can be tested."""
    if item is not None:
        index = item_index(procedure.items, item)
        check_target(procedure, index)
        return [index]
    indices = list(filter(procedure.can_test, range(len(procedure.items))))
    if not indices:
        raise RankingError("`above` holds every item, so none is left to test.")
    return indices


def check_randomize(procedure: Procedure, randomize: bool, bounded: bool = False) -> None:
    """Refuse to randomise a test that gains no optimality by it."""
    if randomize and (bounded or isinstance(procedure, PairwiseTest)):
        raise RankingError(
            "Only the UMP tests, with a known phi, are randomised. Leave out `randomize`."
        )


def run(
    question: Question,
    data: Any,
    item: Any,
    *,
    phi: Any,
    model: str,
    alpha: float,
    method: str = "auto",
    above: Any = None,
    unlisted: Unlisted = "against",
    randomize: bool = False,
    random_seed: Any = None,
) -> Any:
    """A result, or with ``item=None`` a table."""
    check_model(model)
    check_unlisted(unlisted)
    alpha, counted = check_probability(alpha, "alpha"), tally(data, model)
    bounded = isinstance(phi, str) and phi == "berger-boos"
    if bounded and (model != "kendall" or method == "ump"):
        raise RankingError(
            "phi='berger-boos' bounds phi from rankings under model='kendall', and gives no UMP "
            "test. Give a known phi, or leave out phi and `method`."
        )
    procedure = choose(question, counted.items, 0.5 if bounded else phi, model, method, above)
    procedure.check(counted)
    if isinstance(procedure, PairwiseTest) and counted.unordered.by_lists:
        procedure = dataclasses.replace(procedure, lists_abstain=unlisted == "abstain")
    indices = tested_items(procedure, item)
    check_randomize(procedure, randomize, bounded)
    if randomize and (random_seed is None or item is None):
        raise RankingError(
            "A randomised decision is for one item, and needs a random_seed so that it can be "
            "repeated. Fix the seed before seeing the data."
        )
    rng = np.random.default_rng(0 if random_seed is None else random_seed)
    beta = alpha / 10 if bounded else 0.0
    if bounded:
        procedure = dataclasses.replace(procedure, phi=phi_upper_bound(counted, beta, rng))
    uniform = rng.random() if randomize else None
    results = [
        WinnerTestResult(
            alpha=alpha,
            _procedure=procedure,
            _index=index,
            _evidence=procedure.weigh(counted, index),
            _unordered=counted.unordered,
            _beta=beta,
            _uniform=uniform,
        )
        for index in indices
    ]
    return results[0] if item is not None else _table(results, holm=question == "winner")


def _table(results: list[WinnerTestResult], holm: bool) -> pd.DataFrame:
    """Many items can fail to win, so the winner tests need Holm's correction.

    Only one item is first, or last, so among the other tests at most one null is true.
    """
    logs = np.array([result._evidence.log_pvalue for result in results])
    if holm:
        order = np.argsort(logs)
        logs[order] = np.maximum.accumulate(logs[order] + np.log(np.arange(len(logs), 0, -1)))
    first = results[0]
    adjusted = [first._with_beta(min(log, 0.0)) for log in logs]  # one bound on phi serves all
    columns = ["statistic", *["rival"] * (first.rival is not None), "pvalue", "log_pvalue"]
    table = pd.DataFrame(
        {column: [getattr(result, column) for result in results] for column in columns},
        pd.Index([result.item for result in results], name="item"),
    )
    table["adjusted_pvalue"] = np.exp(adjusted)
    table["reject"] = [is_significant(log, first.alpha) for log in adjusted]
    name = first._procedure.words(first._index).name
    table.attrs = {
        "test": name,
        "alpha": first.alpha,
        "correction": "Holm" if holm else "none needed",
    }
    return table
