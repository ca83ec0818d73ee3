"""A notebook widget in which an expert orders the items and says how sure they are."""

import functools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import anywidget
import numpy as np
import traitlets

from pymc_mallows.data.items import check_items
from pymc_mallows.elicit.lists import from_top
from pymc_mallows.elicit.prior import ConsensusPrior, theta_for_agreement
from pymc_mallows.errors import RankingError

MOST_ITEMS = 100


class PriorWidget(anywidget.AnyWidget):
    """The result of `elicit.widget`. Read `prior` when the expert is content.

    Attributes
    ----------
    order : list of int
        The items' positions in ``items``, from the best item to the worst.
    n_ranked : int
        How many of them the expert orders. The rest tie.
    confidence : float
        From 0 to 0.99: the rank correlation expected between a whole list and the consensus.
    """

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    _css = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")

    names = traitlets.List(traitlets.Unicode(), read_only=True).tag(sync=True)
    order = traitlets.List(traitlets.Int()).tag(sync=True)
    n_ranked = traitlets.Int().tag(sync=True)
    confidence = traitlets.Float().tag(sync=True)
    # By place in the list, so that reordering needs no new numbers.
    probabilities = traitlets.Any(read_only=True).tag(sync=True)

    def __init__(self, items: Iterable[Any], confidence: float = 0.7) -> None:
        self.items = check_items(items)
        if (n := len(self.items)) > MOST_ITEMS:
            raise RankingError(
                f"The widget shows up to {MOST_ITEMS} items, not {n}. Use elicit.from_top."
            )
        super().__init__(order=list(range(n)), n_ranked=n, confidence=confidence)
        self.set_trait("names", [str(item) for item in self.items])
        self._recompute()
        self.observe(self._recompute, ["n_ranked", "confidence"])

    @property
    def prior(self) -> ConsensusPrior:
        """What the widget shows now."""
        top = [self.items[item] for item in self.order[: self.n_ranked]]
        eta = theta_for_agreement(self.confidence, len(self.items))
        return from_top(top, items=self.items, eta=eta)

    def _recompute(self, change: Any = None) -> None:
        self.set_trait("probabilities", _by_place(len(self.items), self.n_ranked, self.confidence))

    @traitlets.validate("order")
    def _check_order(self, proposal: Any) -> list[int]:
        if sorted(proposal.value) != list(range(len(self.items))):
            raise RankingError(f"order must hold each of 0 to {len(self.items) - 1} once.")
        return proposal.value

    @traitlets.validate("n_ranked")
    def _check_n_ranked(self, proposal: Any) -> int:
        if not 1 <= proposal.value <= len(self.items):
            raise RankingError(f"n_ranked runs from 1 to {len(self.items)}, not {proposal.value}.")
        return proposal.value

    @traitlets.validate("confidence")
    def _check_confidence(self, proposal: Any) -> float:
        if not 0 <= proposal.value <= 0.99:
            raise RankingError(f"confidence runs from 0 to 0.99, not {proposal.value}.")
        return proposal.value


@functools.lru_cache(maxsize=128)
def _by_place(n_items: int, n_ranked: int, confidence: float) -> list[list[float]]:
    places = range(1, n_items + 1)
    prior = from_top(places[:n_ranked], items=places, eta=theta_for_agreement(confidence, n_items))
    return np.round(prior.rank_probabilities.values, 4).tolist()
