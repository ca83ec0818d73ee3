"""From the user's arguments to the test that they ask for, and the items that it applies to."""

from collections.abc import Iterable

from pymc_mallows.data.items import Label, item_index, item_indices
from pymc_mallows.errors import RankingError
from pymc_mallows.frequentist.arguments import (
    FunctionOrName,
    Rivals,
    check_model,
    check_option,
    check_phi,
)
from pymc_mallows.frequentist.pairwise import (
    PairwiseNonwinnerTest,
    PairwiseTest,
    PairwiseWinnerTest,
)
from pymc_mallows.frequentist.procedures import Claim, Procedure
from pymc_mallows.frequentist.ump import GivenRivalsTest, NotLastTest, RatioTest

# Every known phi under 1 leads to the same test, so a test can be chosen before phi is computed.
ANY_KNOWN_PHI = 0.5

_CLAIMS: tuple[Claim, ...] = ("winner", "nonwinner", "not_last")


def claim_of(test: FunctionOrName) -> Claim:
    """What one of the public tests sets out to show, given the function or its name."""
    name = str(getattr(test, "__name__", test)).removesuffix("_test")
    return check_option("test", name, _CLAIMS)


def choose_procedure(
    claim: Claim,
    items: tuple[Label, ...],
    *,
    phi: object,
    model: str,
    method: str = "auto",
    above: Rivals | None = None,
) -> Procedure:
    """A UMP test where the arguments specify one, and otherwise a pairwise test."""
    check_model(model)
    check_option("method", method, ["auto", "ump", "pairwise"])
    known_phi = None if phi is None else check_phi(phi)
    if above is not None and (claim != "nonwinner" or method == "pairwise"):
        raise RankingError("Only the UMP non-winner test takes `above`. Leave it out.")
    must_be_ump = method == "ump" or above is not None or claim == "not_last"
    if must_be_ump and known_phi is None:
        subject = "`above`" if above is not None else "A UMP test"
        raise RankingError(
            f"{subject} needs phi, which the UMP tests take as known. If it is not, use "
            "winner_test or nonwinner_test without phi and `above`, which are valid for every "
            "phi, or pass phi='berger-boos'."
        )
    if claim == "winner":
        return _choose_winner_test(items, known_phi, model, method)
    if claim == "nonwinner":
        return _choose_nonwinner_test(items, known_phi, model, method, above)
    if model != "kendall" or method == "pairwise":
        raise RankingError(
            "The not-last test exists only as the UMP test under model='kendall'. For paired "
            "comparisons, use winner_test(..., model='condorcet')."
        )
    return NotLastTest(claim=claim, items=items, model=model, phi=known_phi)


def _asks_for_ump(phi: float | None, model: str, method: str) -> bool:
    """By name, or by default with a known phi under Condorcet's model."""
    if method == "auto":
        return phi is not None and model == "condorcet"
    return method == "ump"


def _choose_winner_test(
    items: tuple[Label, ...], phi: float | None, model: str, method: str
) -> Procedure:
    if not _asks_for_ump(phi, model, method):
        return PairwiseWinnerTest(claim="winner", items=items, model=model, phi=phi)
    if model == "kendall" and len(items) > 2:  # with two items the models are the same
        raise RankingError(
            "Under the Kendall model no test of 'the item is not first' is UMP in general (Xia's "
            "Theorem 4; Theorem 5 is false). The pairwise winner test is valid: leave out `method`."
        )
    if phi == 1:
        raise RankingError("At phi = 1 the ratio is constant. Give a phi under 1, or leave it out.")
    return RatioTest(claim="winner", items=items, model=model, phi=phi)


def _choose_nonwinner_test(
    items: tuple[Label, ...], phi: float | None, model: str, method: str, above: Rivals | None
) -> Procedure:
    if above is not None:
        rivals = _rival_indices(above, items)
        return GivenRivalsTest(claim="nonwinner", items=items, model=model, phi=phi, above=rivals)
    has_one_rival = len(items) == 2
    if _asks_for_ump(phi, model, method) and not (has_one_rival and method == "auto"):
        raise _no_ump_nonwinner_test(model)
    return PairwiseNonwinnerTest(claim="nonwinner", items=items, model=model, phi=phi)


def _no_ump_nonwinner_test(model: str) -> RankingError:
    theorem = 2 if model == "kendall" else 7
    return RankingError(
        f"No UMP test exists against several sets of rivals at once (Xia's Theorem {theorem}). "
        "Name one set with above=[...], or use the pairwise non-winner test, which is valid "
        "against them all: method='pairwise', without `above`."
    )


def _rival_indices(above: Rivals, items: tuple[Label, ...]) -> tuple[int, ...]:
    labels = [above] if isinstance(above, str) or not isinstance(above, Iterable) else list(above)
    if not labels:
        raise RankingError("`above` is empty. Name at least one rival, or leave it out.")
    if any(isinstance(label, list | tuple | set | frozenset) for label in labels):
        raise _no_ump_nonwinner_test("kendall")
    return tuple(sorted(set(item_indices(items, labels).tolist())))


def tested_item(procedure: Procedure, item: Label) -> int:
    """The index of the item, which must not be among its own rivals."""
    index = item_index(procedure.items, item)
    if not procedure.can_test(index):
        raise RankingError(
            f"`above` holds the tested item, {procedure.items[index]!r}. List only its rivals."
        )
    return index


def tested_items(procedure: Procedure, item: Label | None) -> list[int]:
    """The index of the item, or with None those of all that can be tested."""
    if item is not None:
        return [tested_item(procedure, item)]
    indices = [index for index in range(len(procedure.items)) if procedure.can_test(index)]
    if not indices:
        raise RankingError("`above` holds every item, so none is left to test.")
    return indices


def check_can_randomize(procedure: Procedure, *, berger_boos: bool = False) -> None:
    """Refuse to randomise a test that gains no optimality by it."""
    if berger_boos or isinstance(procedure, PairwiseTest):
        raise RankingError(
            "Only the UMP tests, with a known phi, are randomised. Leave out `randomize`."
        )
