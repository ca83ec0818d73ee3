"""A consensus for each town, drawn around a regional one. The survey is simulated."""

import numpy as np
import pymc as pm

import pymc_mallows as pmm

items = ["Library", "Parks", "Bike lanes", "Night bus", "Pool", "Market"]
towns = ["Large", "Medium", "Small", "Tiny"]
town = np.repeat(range(4), [60, 25, 6, 1])  # of each assessor

truths = pm.draw(pmm.Mallows.dist([1, 2, 3, 4, 5, 6], 0.2, size=4), random_seed=2)
ranks = pm.draw(pmm.Mallows.dist(truths[town], 0.1), random_seed=1)
data = pmm.Rankings.from_ranks(ranks, items=items)

with pm.Model(coords=data.coords | {"town": towns}):
    region = pmm.UniformRanking("region", data.n_items, dims="item")
    tau = pmm.JeffreysPrecision("tau", data.n_items)  # how alike the towns are
    rho = pmm.Mallows("rho", region, tau, dims=("town", "item"))
    theta = pmm.JeffreysPrecision("theta", data.n_items)
    pmm.Mallows("R", rho[town], theta, observed=data, dims=("assessor", "item"))
    idata = pm.sample(chains=4, cores=1, random_seed=1, compute_convergence_checks=False)

print(pmm.summary(idata, var_name="region"))
print("\nEach town's consensus. The tiny one borrows from the others.")
print(pmm.consensus(idata, var_name="rho"))
