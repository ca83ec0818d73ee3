"""Find the tastes in a simulated survey: how many there are, what they are, and who has which.

It saves mixture_comparison.png, mixture_clusters.png and mixture_membership.png.
"""

import pymc as pm

import pymc_mallows as pmm

FRUITS = ["apple", "banana", "cherry", "grape", "lemon", "mango", "pear"]
TASTES = [[1, 2, 3, 4, 7, 6, 5], [5, 6, 2, 4, 3, 1, 7], [6, 1, 7, 5, 4, 3, 2]]

truth = pmm.MallowsMixture.dist(w=[0.55, 0.3, 0.15], rho=TASTES, theta=[0.1, 0.12, 0.15], size=900)
data = pmm.Rankings.from_ranks(pm.draw(truth, random_seed=1), items=FRUITS)

comparison = pmm.compare_clusters(data, [1, 2, 3], chains=2, random_seed=1, quiet=True)
print(comparison)
idata = comparison.fits[comparison.best]
print(pmm.summary(idata))

newcomer = pmm.Rankings.from_orderings([["mango", "cherry"]], items=FRUITS, unranked="below")
print(pmm.membership(idata, newcomer).to_pandas().round(2))

pmm.plot_cluster_comparison(comparison).savefig("mixture_comparison.png", dpi=80)
pmm.plot_clusters(idata).savefig("mixture_clusters.png", dpi=80)
pmm.plot_membership(pmm.membership(idata)).savefig("mixture_membership.png", dpi=80)
