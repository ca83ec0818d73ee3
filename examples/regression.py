"""How do tastes change with age? Scores regressed on a covariate, under NUTS. Simulated data."""

import arviz as az
import numpy as np
import pymc as pm

import pymc_mallows as pmm

rng = np.random.default_rng(1)
drinks = ["tea", "coffee", "cola", "juice"]
age = rng.normal(size=200)  # standardised, for each assessor
true_score = np.array([0.3, 0.9, -0.8, -0.4]) + age[:, None] * [0.8, 0.2, -1.0, 0.0]
ranks = pm.draw(pmm.PlackettLuce.dist(true_score), random_seed=rng)
top_two = np.where(ranks <= 2, ranks, np.nan)
data = pmm.Rankings.from_ranks(top_two, items=drinks, unranked="below")

with pm.Model(coords=data.coords) as model:
    base = pm.ZeroSumNormal("base", sigma=2, dims="item")
    slope = pm.ZeroSumNormal("slope", sigma=1, dims="item")
    score = base + age[:, None] * slope
    pmm.PlackettLuce("R", score, observed=data, dims=("assessor", "item"))
    pm.Deterministic("young", base - 1.5 * slope, dims="item")
    idata = pm.sample(500, tune=500, chains=2, cores=1, nuts_sampler="pymc", random_seed=rng)

print(az.summary(idata, var_names="slope"))
print("At the mean age:", pmm.consensus(idata, var_name="base"), sep="\n")
print("Among the young:", pmm.consensus(idata, var_name="young"), sep="\n")
