"""When a prior on the consensus pulls theta down, on simulated rankings of ten items."""

import matplotlib.pyplot as plt
import pymc as pm

import pymc_mallows as pmm

ITEMS, THETA, STRENGTHS = list("ABCDEFGHIJ"), 0.1, [0, 1, 2, 5, 10]
answers = pm.draw(pmm.Mallows.dist(list(range(1, 11)), THETA), 15, random_seed=1)
data = pmm.Rankings.from_ranks(answers, items=ITEMS)

vague = pmm.elicit.from_top(ITEMS[:3], items=ITEMS, n0=5)
mistaken = pmm.elicit.from_ranking(ITEMS[::-1], items=ITEMS, n0=5)
fixed = pmm.ConsensusPrior(mistaken.rho0, eta=1, items=ITEMS)
panels = {
    "A right but vague expert (the true top 3)": {
        "Jeffreys prior": pmm.prior_sensitivity(data, vague, STRENGTHS),
        "Z* prior": pmm.prior_sensitivity(data, vague, STRENGTHS, theta_prior="zstar"),
    },
    "A mistaken expert (the truth reversed)": {
        "strength as n0": pmm.prior_sensitivity(data, mistaken, STRENGTHS),
        "fixed eta = 0.1 n0": pmm.prior_sensitivity(data, fixed, [THETA * n0 for n0 in STRENGTHS]),
    },
}

figure, axes = plt.subplots(1, 2, figsize=(9, 3.4), sharey=True, layout="constrained")
for axis, (title, tables) in zip(axes, panels.items(), strict=True):
    for label, table in tables.items():
        theta = table["theta"]
        axis.plot(STRENGTHS, theta["mean"], "o-", label=label)
        axis.fill_between(STRENGTHS, theta["low"], theta["high"], alpha=0.15)
        print(f"{title}, {label}: theta {theta['mean'].round(3).tolist()}")
    axis.axhline(THETA, color="0.4", linestyle=":", label="true theta")
    axis.set(title=title, xlabel="n0", ylim=(0, 0.16))
    axis.legend(loc="upper right", ncols=2, fontsize="small")
axes[0].set_ylabel("Posterior of theta")
figure.savefig("prior_and_theta.png", dpi=90)

posterior = pmm.exact_posterior(data, prior=vague)
pmm.plot_prior_posterior(posterior).savefig("prior_beside_posterior.png", dpi=80)
sensitivity = pmm.prior_sensitivity(data, mistaken)
pmm.plot_prior_sensitivity(sensitivity).savefig("prior_sensitivity.png", dpi=80)
