"""The Plackett-Luce family, for complete rankings and top-k lists.

It has no distribution or sampler yet. It shares nothing with the Mallows family but the interface,
so the tests use it to show that what asks a ``Family`` assumes no more than that.

References
----------
Luce (1959), Individual Choice Behavior. Plackett (1975), The analysis of permutations.
"""

from dataclasses import dataclass

import numpy as np

from pymc_mallows import costs
from pymc_mallows.data.answers import Answers, is_top_list
from pymc_mallows.data.observations import Observations
from pymc_mallows.data.ranks import ordinal_ranks
from pymc_mallows.errors import RankingError
from pymc_mallows.families.base import Component, Parameter, Values


@dataclass(frozen=True)
class PlackettLuce(Component):
    """Each rank in turn goes to one of the items left, in proportion to exp(score)."""

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (Parameter("score", core_ndim=1),)

    def consensus(self, values: Values) -> np.ndarray:
        return ordinal_ranks(-values["score"])

    def draw(self, rng: np.random.Generator, values: Values, size: tuple[int, ...]) -> np.ndarray:
        """Scores plus Gumbel noise have this order (Yellott 1977)."""
        score = values["score"]
        return ordinal_ranks(-score - rng.gumbel(size=(*size, score.shape[-1])))

    def answer_log_prob(
        self, observations: Observations, values: Values, answers: np.ndarray
    ) -> np.ndarray:
        lists = _top_lists(observations, answers)
        order = np.argsort(lists.low, kind="stable")  # the listed items, and then the rest
        score = np.take_along_axis(values["score"], order[None], axis=-1)
        log_remaining = np.logaddexp.accumulate(score[..., ::-1], axis=-1)[..., ::-1]
        is_listed = np.take_along_axis(lists.low == lists.high, order, axis=-1)
        return ((score - log_remaining) * is_listed).sum(axis=-1)

    def complete_answers(
        self,
        rng: np.random.Generator,
        observations: Observations,
        values: Values,
        answers: np.ndarray,
    ) -> np.ndarray:
        """The items below a list follow the same law, whatever the list is."""
        lists = _top_lists(observations, answers)
        unconditional = self.draw(rng, values, (len(values["score"]), len(answers)))
        first_rank = lists.low.astype(np.int64)
        return ordinal_ranks(first_rank * observations.n_items + unconditional)

    def cost(self, observations: Observations) -> float:
        return costs.PLACKETT_LUCE_ITEM * observations.n_answers * observations.n_items


def _top_lists(observations: Observations, answers: np.ndarray) -> Answers:
    lists = observations.answers.select(answers)
    if not is_top_list(lists).all():
        raise RankingError("The Plackett-Luce family takes complete rankings and top-k lists.")
    return lists
