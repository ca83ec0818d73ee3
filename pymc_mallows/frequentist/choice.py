"""From the user's arguments to the test that they ask for."""

import numbers
from collections.abc import Iterable, Sequence
from typing import Any

from pymc_mallows.data.items import Label, item_indices
from pymc_mallows.errors import RankingError
from pymc_mallows.frequentist.procedures import (
    PairwiseTest,
    Procedure,
    Question,
    RatioTest,
    SumTest,
)

MIN_PHI = 1e-9


def check_option(name: str, value: Any, choices: Sequence[str]) -> None:
    """Refuse a value that is not one of the choices."""
    if not (isinstance(value, str) and value in choices):
        raise RankingError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")


def check_model(model: Any) -> None:
    """Refuse a model that the tests do not have."""
    check_option(
        "model (the Mallows model of the tests is 'kendall')", model, ["kendall", "condorcet"]
    )


def check_phi(phi: Any, name: str = "phi") -> float:
    """A dispersion. 1 stands for the limit of pure noise."""
    if isinstance(phi, bool) or not (isinstance(phi, numbers.Real) and MIN_PHI <= float(phi) <= 1):
        raise RankingError(
            f"{name} must be a number above 0 (at least {MIN_PHI:g}) and at most 1, not {phi!r}. "
            "Under the Kendall model it is exp(-theta)."
        )
    return float(phi)


def question_of(test: Any) -> Question:
    """The question that one of the public tests asks, given the function or its name."""
    name: Any = str(getattr(test, "__name__", test)).removesuffix("_test")
    check_option("test", name, ["winner", "nonwinner", "not_last"])
    return name


def choose(
    question: Question,
    items: tuple[Label, ...],
    phi: Any,
    model: str,
    method: str = "auto",
    above: Any = None,
) -> Procedure:
    """The paper's test where the arguments specify one, and otherwise a pairwise test."""
    check_model(model)
    check_option("method", method, ["auto", "ump", "pairwise"])
    phi = None if phi is None else check_phi(phi)
    common = (question, items, model, phi)
    if above is not None and (question != "nonwinner" or method == "pairwise"):
        raise RankingError("Only the UMP non-winner test takes `above`. Leave it out.")
    paper = method == "ump" or above is not None or question == "not_last"
    if paper and phi is None:
        needer = "`above`" if above is not None else "A UMP test"
        raise RankingError(
            f"{needer} needs phi, which the UMP tests take as known. If it is not, use "
            "winner_test or nonwinner_test without phi and `above`, which are valid for every "
            "phi, or pass phi='berger-boos'."
        )
    if question == "not_last":
        if model != "kendall" or method == "pairwise":
            raise RankingError(
                "The not-last test exists only as the UMP test under model='kendall'. For paired "
                "comparisons, use winner_test(..., model='condorcet')."
            )
        return SumTest(*common)
    if above is not None:
        return SumTest(*common, _rivals(above, items))
    if not paper and (method == "pairwise" or phi is None or model == "kendall"):
        return PairwiseTest(*common)
    if question == "nonwinner":
        if len(items) == 2 and method == "auto":
            return PairwiseTest(*common)
        raise RankingError(_no_ump_nonwinner_test(model))
    if model == "kendall" and len(items) > 2:
        raise RankingError(
            "Under the Kendall model no test of 'the item is not first' is UMP in general (Xia's "
            "Theorem 4; Theorem 5 is false). The pairwise winner test is valid: leave out `method`."
        )
    if phi == 1:
        raise RankingError("At phi = 1 the ratio is constant. Give a phi under 1, or leave it out.")
    return RatioTest(*common)


def _no_ump_nonwinner_test(model: str) -> str:
    return (
        f"No UMP test exists against several sets of rivals at once (Xia's Theorem "
        f"{2 if model == 'kendall' else 7}). Name one set with above=[...], or use the pairwise "
        "non-winner test, which is valid against them all: method='pairwise', without `above`."
    )


def _rivals(above: Any, items: tuple[Label, ...]) -> tuple[int, ...]:
    labels = [above] if isinstance(above, str) or not isinstance(above, Iterable) else list(above)
    if not labels:
        raise RankingError("`above` is empty. Name at least one rival, or leave it out.")
    if any(isinstance(label, list | tuple | set | frozenset) for label in labels):
        raise RankingError(_no_ump_nonwinner_test("kendall"))
    return tuple(sorted(set(item_indices(items, labels).tolist())))


def check_target(procedure: Procedure, item: int) -> None:
    """Refuse an item that is among its own rivals."""
    if not procedure.can_test(item):
        raise RankingError(
            f"`above` holds the tested item, {procedure.items[item]!r}. List only its rivals."
        )
