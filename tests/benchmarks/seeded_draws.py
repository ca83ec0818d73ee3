"""A digest of seeded draws on every route, to show that a change only moved code.

    python -m tests.benchmarks.seeded_draws > before.txt    # then change the code
    python -m tests.benchmarks.seeded_draws | diff before.txt -

Names of routes as arguments limit it to those. All the data are simulated.
"""

import hashlib
import sys
import warnings

import numpy as np
import pymc as pm

import pymc_mallows as pmm

SAMPLING = {
    "draws": 60,
    "tune": 150,
    "chains": 2,
    "cores": 1,
    "random_seed": 1,
    "quiet": True,
    "compute_convergence_checks": False,
}


def noisy_ranks(n_assessors, n_items, noise=2.0, camps=1):
    rng = np.random.default_rng(0)
    centres = np.array([rng.permutation(n_items) for _ in range(camps)])
    scores = centres[np.arange(n_assessors) % camps]
    scores = scores + noise * rng.normal(size=scores.shape)
    return scores.argsort().argsort() + 1


def top_lists(ranks, length):
    return pmm.Rankings.from_orderings(
        ranks.argsort()[:, :length].tolist(), items=range(ranks.shape[1]), unranked="below"
    )


def subsets(ranks, size):
    rng = np.random.default_rng(1)
    lists = [order[np.sort(rng.permutation(len(order))[:size])] for order in ranks.argsort()]
    return pmm.Rankings.from_orderings(
        np.array(lists).tolist(), items=range(ranks.shape[1]), unranked="unseen"
    )


def pairs(ranks, each):
    rng = np.random.default_rng(2)
    rows = []
    for assessor, own in enumerate(ranks):
        for _ in range(each):
            winner, loser = sorted(rng.permutation(len(own))[:2], key=own.__getitem__)
            if rng.random() < 0.1:
                winner, loser = loser, winner
            rows.append((assessor, int(winner), int(loser)))
    return pmm.Rankings.from_pairs(rows, allow_cycles=True)


def fitted(data, **options):
    return lambda: pmm.fit(data, **options, **SAMPLING)


def hand_written(build):
    def run():
        with pm.Model():
            build()
            return pm.sample(**SAMPLING)

    return run


def hierarchy():
    group = np.arange(30) % 3
    eta = pmm.JeffreysPrecision("eta", 6)
    top = pmm.UniformRanking("top", 6)
    rho = pmm.Mallows("rho", top, eta, shape=(3, 6))
    theta = pmm.JeffreysPrecision("theta", 6, shape=3)
    pmm.Mallows("R", rho[group], theta[group], observed=noisy_ranks(30, 6))


def potential():
    rho = pmm.UniformRanking("rho", 6)
    theta = pmm.JeffreysPrecision("theta", 6)
    pm.Potential("first_is_low", -0.5 * rho[0])
    pmm.Mallows("R", rho, theta, observed=noisy_ranks(8, 6))


def other_step(data, **options):
    def build():
        log_theta = pm.Normal("log_theta", -2, 1)
        rho = pmm.UniformRanking("rho", 6)
        pmm.Mallows("R", rho, pm.math.exp(log_theta), observed=data, **options)

    return build


def mixture_with_other_step():
    share = pm.Beta("share", 2, 2)
    theta = pmm.JeffreysPrecision("theta", 6, shape=2)
    rho = pmm.UniformRanking("rho", 6, shape=(2, 6))
    pmm.MallowsMixture("R", [share, 1 - share], rho, theta, observed=noisy_ranks(40, 6, 1.0, 2))


COMPLETE = noisy_ranks(20, 8)
SMALL = noisy_ranks(30, 6)
CAMPS = noisy_ranks(60, 6, noise=1.0, camps=2)
PRIOR = pmm.ConsensusPrior([1.5, 1.5, 3, 4, 5, 7, 7, 7], n0=3)
ROUTES = {
    "spearman": fitted(COMPLETE),
    "prior": fitted(COMPLETE, prior=PRIOR),
    "zstar": fitted(COMPLETE, prior=PRIOR, theta_prior="zstar"),
    "gamma": fitted(COMPLETE, theta_prior=pm.Gamma.dist(2, 10)),
    "mean_ranks": fitted(pmm.MeanRanks(COMPLETE.mean(axis=0), 20)),
    "kendall": fitted(CAMPS, distance="kendall"),
    "footrule": fitted(COMPLETE, distance="footrule"),
    "hamming": fitted(COMPLETE, distance="hamming"),
    "cayley": fitted(COMPLETE, distance="cayley"),
    "ulam": fitted(COMPLETE, distance="ulam"),
    "top_lists": fitted(top_lists(noisy_ranks(200, 8), 3)),
    "summed": fitted(subsets(SMALL, 3), method="exact"),
    "summed_kendall": fitted(subsets(SMALL, 3), method="exact", distance="kendall"),
    "summed_listed": fitted(subsets(SMALL, 4), method="exact", distance="cayley"),
    "summed_mistakes": fitted(pairs(SMALL, 5), method="exact", mistakes=True),
    "latent": fitted(subsets(SMALL, 3), method="latent"),
    "latent_kept": fitted(top_lists(SMALL, 2), method="latent", keep_latent=True),
    "latent_mistakes": fitted(pairs(SMALL, 5), method="latent", mistakes=True),
    "latent_estimated": fitted(subsets(noisy_ranks(6, 18), 5)),
    "mixture_small": fitted(CAMPS, clusters=2),
    "mixture_large": fitted(noisy_ranks(900, 8, camps=2), clusters=2),
    "mixture_priors": fitted(
        noisy_ranks(60, 8, camps=2), clusters=2, prior=[PRIOR, None], weights_prior=[2, 1]
    ),
    "mixture_summed": fitted(top_lists(CAMPS, 2), clusters=2, method="exact"),
    "mixture_latent": fitted(subsets(CAMPS, 4), clusters=2, method="latent"),
    "hierarchy": hand_written(hierarchy),
    "potential": hand_written(potential),
    "other_step": hand_written(other_step(SMALL)),
    "other_step_latent": hand_written(other_step(subsets(SMALL, 3), method="latent")),
    "mixture_other_step": hand_written(mixture_with_other_step),
    "exact": lambda: pmm.exact_posterior(COMPLETE, prior=PRIOR).sample(50, random_seed=1),
}


def digest(idata):
    """Of all the draws, to seven digits, since the order of a sum may change the last bits."""
    text = ""
    for group in sorted({"posterior", "bagged"}.intersection(idata.children)):
        for name, values in sorted(idata[group].data_vars.items()):
            text += name + " ".join(f"{value:.7g}" for value in values.values.ravel())
    return hashlib.sha256(text.encode()).hexdigest()[:12]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for route in sys.argv[1:] or ROUTES:
        print(route, digest(ROUTES[route]()), flush=True)
