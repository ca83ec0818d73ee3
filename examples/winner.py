"""Is it really the winner? Seven friends, and then a simulated election."""

import arviz as az
import numpy as np
import pymc as pm

import pymc_mallows as pmm
from pymc_mallows import frequentist

# Seven friends rank three restaurants (the running example of Xia, 2020).
friends = pmm.Rankings.from_orderings(
    [["a", "b", "c"], ["b", "c", "a"], ["a", "c", "b"]], counts=[3, 3, 1]
)
pmm.plot_majority_graph(friends).savefig("winner_friends.png", dpi=70)
print(frequentist.winner_test(friends, "a"))
print("Could be the winner:", frequentist.winner_confidence_set(friends))
result = frequentist.nonwinner_test(friends, "c", above=["a", "b"], phi=0.5)
print(result)
az.plot_ppc_tstat(result.to_datatree(random_seed=1), kind="hist").savefig("winner_null.png", dpi=70)

# How many voters would an election between five proposals need?
sites = ["park", "library", "pool", "market", "theatre"]
print("Voters needed:", frequentist.sample_size("winner", sites, "park", true_phi=0.8))
curves = pmm.plot_power("winner", sites, "park", true_phi=[0.6, 0.7, 0.8])
curves.savefig("winner_power.png", dpi=70)

ballots = pmm.Mallows.dist(rho=[1, 2, 3, 4, 5], theta=-np.log(0.8), distance="kendall", size=600)
election = pmm.Rankings.from_ranks(pm.draw(ballots, random_seed=1), items=sites)
print(frequentist.winner_test(election))

# How far would a test that takes phi as known depend on its value?
idata = pmm.fit(election, distance="kendall", draws=250, random_seed=1, quiet=True)
frequentist.add_phi_sensitivity(idata, frequentist.winner_test, "park")
print(az.summary(idata, var_names=["theta", "log_sensitivity"]))

# Does the fitted model reproduce the margins?
with pmm.build_model(election, distance="kendall"):
    pm.sample_posterior_predictive(idata, extend_inferencedata=True, random_seed=1)
frequentist.add_test_statistics(idata)
check = az.plot_ppc_tstat(idata, var_names="least_margin", coords={"item": "park"})
check.savefig("winner_check.png", dpi=70)
