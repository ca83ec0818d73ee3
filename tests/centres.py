"""Centres of every awkward kind, for tests and benchmarks of the extended Mallows law."""

import numpy as np
from hypothesis import strategies as st


def awkward_centres(n, seed=0):
    rng, ranks = np.random.default_rng(seed), np.arange(1.0, n + 1)

    def squeezed(blocks, factor):
        return np.concatenate([block.mean() + factor * (block - block.mean()) for block in blocks])

    noisy = (ranks + rng.normal(0, 5, (5, n))).argsort(axis=1).argsort(axis=1) + 1
    top, quarters = max(n // 5, 1), np.array_split(ranks, 4)
    centres = {
        "vertex": ranks,
        "near a vertex": squeezed([ranks], 1 - 1e-6),
        "irregular": np.mean([rng.permutation(ranks) for _ in range(3)], axis=0),
        "noisy": noisy.mean(axis=0),
        "top fifth": np.append(ranks[:top], squeezed([ranks[top:]], 0)),
        "two blocks": squeezed(np.array_split(ranks, 2), 1e-3),
        "four tiers": squeezed(quarters, 0),
        "one block": np.concatenate([quarters[0], squeezed(quarters[1:2], 0.01), *quarters[2:]]),
    }
    return {name: rng.permutation(centre) for name, centre in centres.items()}


@st.composite
def centres(draw, least, most):
    """Weighted means of a few rankings: vertices, ties, near ties and irregular points."""
    n = draw(st.integers(least, most))
    rankings = draw(st.lists(st.permutations(range(1, n + 1)), min_size=1, max_size=3))
    weights = [draw(st.sampled_from([1, 1, 1.001, 0.3, 1e-4])) for _ in rankings]
    return np.average(rankings, axis=0, weights=weights)


precisions = st.just(0.0) | st.floats(-14, 9).map(np.exp) | st.floats(0.01, 2)
