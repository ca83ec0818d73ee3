"""Made-up fits and enumerated laws, for the tests of summaries, priors and plots."""

import numpy as np
import xarray as xr

from pymc_mallows.summaries.arguments import FitArguments
from pymc_mallows.summaries.fit import store_inputs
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


def score_fit(data, score, family="plackett-luce", bagged=None, **others):
    """A result of ``fit`` with these (chain, draw, ..., item) scores, and any in ``bagged``."""
    dims = ("chain", "draw", *["cluster"] * (score.ndim - 3), "item")

    def group(own):
        rho = np.empty(own.shape, np.int16)
        for draw in np.ndindex(own.shape[:-1]):
            rho[draw][np.argsort(-own[draw])] = np.arange(1, data.n_items + 1)
        values = {"score": own, "rho": rho, **others}
        variables = {name: (dims[: value.ndim], value) for name, value in values.items()}
        return xr.Dataset(variables, {"item": list(data.items)})

    groups = {"posterior": group(score)}
    if bagged is not None:
        groups["bagged"] = group(bagged).assign_coords(bag=("draw", np.arange(score.shape[1]) // 5))
    idata = xr.DataTree.from_dict(groups)
    n_clusters = score.shape[2] if score.ndim == 4 else 1
    arguments = FitArguments(
        distance=None,
        prior=(None,) * n_clusters,
        theta_prior=(),
        weights_prior=(1.0,) * n_clusters,
        family_name=family,
    )
    store_inputs(idata, data, arguments)
    return idata
