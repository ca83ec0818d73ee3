"""Made-up fits and enumerated laws, for the tests of summaries, priors and plots."""

import numpy as np
import xarray as xr

from tests.enumeration import all_rankings


def enumerated(rho0, eta):
    """Every ranking, and its probability under an extended Mallows law."""
    rankings = all_rankings(len(rho0))
    distances = ((rankings - np.asarray(rho0)) ** 2).sum(axis=1)
    weights = np.exp(-eta * (distances - distances.min()))
    return rankings, weights / weights.sum()


def noisy_ranks(rng, shape, n_items, noise):
    """Independent rankings about 1..n."""
    scores = np.arange(n_items) + noise * rng.normal(size=(*shape, n_items))
    return scores.argsort(axis=-1).argsort(axis=-1) + 1


def made_up_fit(rho, items=None, name="rho", batch=(), **scalars):
    variables = {name: (("chain", "draw", *batch, "item"), rho)}
    variables |= {key: (("chain", "draw"), values) for key, values in scalars.items()}
    coords = {} if items is None else {"item": items}
    return xr.DataTree.from_dict({"posterior": xr.Dataset(variables, coords)})
