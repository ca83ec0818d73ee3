"""Does training make tasters reliable, and does price predict the consensus? Simulated data."""

import arviz as az
import numpy as np
import pymc as pm

import pymc_mallows as pmm

rng = np.random.default_rng(1)
price = np.array([1.5, 1.0, 0.6, 0.1, -0.2, -0.7, -1.0, -1.3])  # standardised, for each wine
training = rng.normal(size=80)  # standardised, for each taster
truth = pmm.Mallows.dist([2, 1, 3, 5, 4, 6, 8, 7], 0.06 * np.exp(0.7 * training))
data = pmm.Rankings.from_ranks(pm.draw(truth, random_seed=rng), items=list("ABCDEFGH"))

with pm.Model(coords=data.coords):
    score = pm.Normal("price_weight", 0, 2) * price
    # One more than the expected number of better items, which is always a valid centre.
    rho0 = 0.5 + pm.math.sigmoid(score[None, :] - score[:, None]).sum(axis=1)
    rho = pmm.ExtendedMallows("rho", rho0, eta=0.1, dims="item")

    log_theta = pm.Normal("level", -3, 1) + pm.Normal("training_effect", 0, 1) * training
    pmm.Mallows("R", rho, pm.math.exp(log_theta), observed=data, dims=("assessor", "item"))
    idata = pm.sample(
        500, tune=500, chains=2, cores=1, random_seed=rng, compute_convergence_checks=False
    )

print(az.summary(idata, var_names=["price_weight", "training_effect"]))
print(pmm.consensus(idata))
