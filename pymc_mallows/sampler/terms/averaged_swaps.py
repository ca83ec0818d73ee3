"""Swaps of neighbours in a consensus that thousands of latent rankings hold in place.

Rankings that have adapted to a consensus count against any change of it, by an amount that grows
with their number. The mean of a ranking's likelihood ratio over many sweeps is free of that, since
it tends to the ratio with the ranking summed out. These moves use that estimate. They are not
exact, so they only take a chain to where it starts in a bag. Their noise widens the result.
"""

import numpy as np

from pymc_mallows.sampler.chain import Chain
from pymc_mallows.sampler.kernels.averaged_swaps import add_swap_ratios, make_swaps
from pymc_mallows.sampler.kernels.latent import Latent
from pymc_mallows.sampler.kernels.likelihood import Compiled

_PASSES = 4  # over every other pair of neighbours, since swaps that share an item interact
_FEWEST_SWEEPS = 2  # in half a pass
_MOST_SWEEPS = 16


def swap_neighbours(chain: Chain, likelihood: Compiled, latent: Latent, n_sweeps: float) -> None:
    """With about so many sweeps in all. ``likelihood`` is ``latent``, or a mixture of it."""
    assessors = latent.assessors
    copies = np.maximum(np.bincount(assessors.answer), 1)[:, None, None]
    multiplicities = np.bincount(assessors.answer, assessors.weight)
    in_half = int(np.clip(n_sweeps / (2 * _PASSES), _FEWEST_SWEEPS, _MOST_SWEEPS))
    for number in range(_PASSES):
        tops = np.arange(number % 2, chain.n_items - 1, 2)
        halves = np.zeros((2, len(copies), chain.n_rows, len(tops)))
        for totals in halves:
            for _ in range(in_half):
                chain.run_own(likelihood, latent.n_turns)
                add_swap_ratios(latent, chain.state, tops, totals)
        means = halves / (copies * in_half)
        # The log of a mean is too low by an amount that halves with twice the sweeps.
        logs = 2 * np.log1p(means.mean(axis=0)) - np.log1p(means).mean(axis=0)
        make_swaps(latent, chain.linear, chain.state, tops, np.tensordot(multiplicities, logs, 1))
