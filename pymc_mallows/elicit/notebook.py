"""A notebook widget in which an expert orders the items and says how sure they are."""

import functools
from pathlib import Path

import anywidget
import numpy as np
import traitlets

from pymc_mallows.data.items import check_items
from pymc_mallows.data.types import ItemNames
from pymc_mallows.elicit.agreement import theta_for_agreement
from pymc_mallows.elicit.lists import from_top
from pymc_mallows.elicit.prior import ConsensusPrior
from pymc_mallows.errors import RankingError

MOST_ITEMS = 100
MOST_CONFIDENCE = 0.99  # also the end of the slider in notebook.js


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

    def __init__(self, items: ItemNames, confidence: float = 0.7) -> None:
        self.items = check_items(items)
        n = len(self.items)
        if n > MOST_ITEMS:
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

    def _recompute(self, change: traitlets.Bunch | None = None) -> None:
        self.set_trait("probabilities", _by_place(len(self.items), self.n_ranked, self.confidence))

    @traitlets.validate("order")
    def _check_order(self, proposal: traitlets.Bunch) -> list[int]:
        if sorted(proposal.value) != list(range(len(self.items))):
            raise RankingError(f"order must hold each of 0 to {len(self.items) - 1} once.")
        return proposal.value

    @traitlets.validate("n_ranked")
    def _check_n_ranked(self, proposal: traitlets.Bunch) -> int:
        if not 1 <= proposal.value <= len(self.items):
            raise RankingError(f"n_ranked runs from 1 to {len(self.items)}, not {proposal.value}.")
        return proposal.value

    @traitlets.validate("confidence")
    def _check_confidence(self, proposal: traitlets.Bunch) -> float:
        if not 0 <= proposal.value <= MOST_CONFIDENCE:
            raise RankingError(
                f"confidence runs from 0 to {MOST_CONFIDENCE}, not {proposal.value}."
            )
        return proposal.value


@functools.lru_cache(maxsize=128)
def _by_place(n_items: int, n_ranked: int, confidence: float) -> list[list[float]]:
    """The (place in the list, rank) probabilities that the widget shows."""
    places = range(1, n_items + 1)
    prior = from_top(places[:n_ranked], items=places, eta=theta_for_agreement(confidence, n_items))
    return np.round(prior.rank_probabilities.values, 4).tolist()
