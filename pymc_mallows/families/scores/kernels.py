"""What a score family gives to compiled code.

``parameters`` is one flat vector: the family's parameters, end to end. A ``gradient`` has the same
layout, and is added to. Each implementation is a ``@jit_methods`` named tuple that holds its own
scratch space, so one instance serves one thread.
"""

from typing import Protocol

import numpy as np

from pymc_mallows.numerics.jit import kernel


class OrderLikelihood(Protocol):
    """The log probability of each of some weak orders."""

    def evaluate(
        self,
        parameters: np.ndarray,
        chosen: np.ndarray,
        weights: np.ndarray,
        log_probs: np.ndarray,
        gradient: np.ndarray,
    ) -> None:
        """Write the log probabilities of the ``chosen`` orders.

        Unless ``weights`` is empty, also add the gradient of their weighted sum.
        """


class PooledLikelihood(Protocol):
    """A weighted sum over all the orders, which is quicker than one order at a time."""

    def total(self, parameters: np.ndarray, gradient: np.ndarray) -> float:
        """The log likelihood. Its gradient is added, unless ``gradient`` is empty."""


@kernel
def evaluate_groups(
    likelihood: OrderLikelihood,
    parameters: np.ndarray,
    group_start: np.ndarray,
    chosen: np.ndarray,
    weights: np.ndarray,
    log_probs: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Evaluate runs of the chosen orders, each under its own (draw, group) parameters.

    ``weights`` and ``log_probs`` have the axes (draw, chosen). Without columns in ``weights``,
    the gradient is left alone.
    """
    for draw in range(len(parameters)):
        for group in range(len(group_start) - 1):
            first = group_start[group]
            stop = group_start[group + 1]
            likelihood.evaluate(
                parameters[draw, group],
                chosen[first:stop],
                weights[draw][first:stop],
                log_probs[draw][first:stop],
                gradient[draw, group],
            )


@kernel
def evaluate_pooled(
    likelihood: PooledLikelihood, parameters: np.ndarray, gradient: np.ndarray
) -> float:
    """``likelihood.total``, compiled for a caller in Python."""
    return likelihood.total(parameters, gradient)
