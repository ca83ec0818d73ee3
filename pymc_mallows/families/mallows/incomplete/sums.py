"""What every way of summing over an answer's rankings is asked, and what it gives back."""

from typing import NamedTuple, Protocol

import numpy as np

from pymc_mallows.families.mallows.distances.base import Distance
from pymc_mallows.numerics.jit import kernel
from pymc_mallows.numerics.stream import random_bits


class Setting(NamedTuple):
    """A ranking's weight is ``exp(-theta * distance to rho - penalty * contradicted pairs)``."""

    rho: np.ndarray
    theta: float
    penalty: float


class Sums(Protocol):
    """A ``@jit_methods`` tuple with its own scratch space."""

    def begin_setting(self, at: Setting) -> None:
        """Forget what was shared under the previous setting."""

    def sum_answer(self, answer: int, at: Setting, seed: int) -> tuple[float, float, float, float]:
        """The log of the total weight, the mean distance and contradictions, the log's error."""

    def draw_answer(self, answer: int, at: Setting, stream: np.ndarray, ranks: np.ndarray) -> None:
        """Draw a ranking of the answer that was summed last."""


class Requests(NamedTuple):
    """Requests for one setting are adjacent, so that they can share work."""

    rho: np.ndarray  # (settings, n) int64
    theta: np.ndarray  # (settings,)
    penalty: np.ndarray  # (settings,)
    setting: np.ndarray  # (requests,)
    answer: np.ndarray  # (requests,)


@kernel
def run_sums(
    sums: Sums, requests: Requests, stream: np.ndarray, out: np.ndarray, draws: np.ndarray
) -> None:
    """Fill in each request's sums, and a draw if ``draws`` has rows."""
    for request in range(len(out)):
        setting, answer = requests.setting[request], requests.answer[request]
        at = Setting(requests.rho[setting], requests.theta[setting], requests.penalty[setting])
        if request == 0 or setting != requests.setting[request - 1]:
            sums.begin_setting(at)
        seed = np.int64(random_bits(stream) >> np.uint64(2)) if len(draws) else 0
        results = sums.sum_answer(answer, at, int(seed))
        for column in range(4):
            out[request, column] = results[column]
        if len(draws) and results[0] > -np.inf:
            sums.draw_answer(answer, at, stream, draws[request])


class StepCosts(NamedTuple):
    """A distance that adds up as ranks 1, ..., n are given out in turn."""

    placement: np.ndarray  # [c - 1, r - 1]: for giving rank r to the item of consensus rank c
    inversion: int  # for each item that it passes over and that the consensus puts above it


def step_costs(distance: Distance, n_items: int) -> StepCosts | None:
    """None for a distance that does not add up in that way."""
    placement = distance.placement_costs(n_items)
    if placement is None:
        if not distance.inversion_cost:
            return None
        placement = np.zeros((n_items, n_items))
    return StepCosts(np.array(placement, np.int64, order="C"), distance.inversion_cost)
