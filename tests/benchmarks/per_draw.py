"""The cost of a draw as data grow, with pm.Data, and in hierarchical models. Simulated data.

python -m tests.benchmarks.per_draw
"""

import resource
import time

import numpy as np
import pymc as pm
import pytensor.tensor as pt

import pymc_mallows as pmm

N_ITEMS, N_ASSESSORS, N_GROUPS = 10, 400, 8
TRUTH = np.arange(1, N_ITEMS + 1)


def simulate(size, rho=TRUTH, theta=0.05):
    return pm.draw(pmm.Mallows.dist(rho, theta, size=size), random_seed=1)


def microseconds_a_draw(model, draws=2000):
    """The median over stretches of 100 draws, after warm-up."""
    clock = []
    options = {"chains": 1, "random_seed": 1, "quiet": True, "compute_convergence_checks": False}
    pm.sample(draws, model=model, callback=lambda **_: clock.append(time.process_time()), **options)
    return np.median(np.diff(clock[-draws::100])) * 1e4


def plain(rows, in_data=False, nuts=False):
    with pm.Model() as model:
        theta = pm.Gamma("theta", 1, 1) if nuts else pmm.JeffreysPrecision("theta", N_ITEMS)
        observed = pm.Data("ranks", rows) if in_data else rows
        pmm.Mallows("R", pmm.UniformRanking("rho", N_ITEMS), theta, observed=observed)
    return model


def groups():
    group, truths = np.arange(N_ASSESSORS) % N_GROUPS, simulate(N_GROUPS, theta=0.2)
    with pm.Model() as model:
        population, tau = pmm.UniformRanking("population", N_ITEMS), pm.Exponential("tau", 1)
        rho = pmm.Mallows("rho", population, tau, shape=(N_GROUPS, N_ITEMS))
        theta, rows = pm.Exponential("theta", 1), simulate(N_ASSESSORS, truths[group])
        pmm.Mallows("R", rho[group], theta, observed=rows)
    return model, {"population": TRUTH, "rho": truths}


def reliability(regressed):
    x = np.random.default_rng(1).normal(size=N_ASSESSORS)
    with pm.Model() as model:
        spread = pm.Normal("slope") * x if regressed else pm.Normal("own", 0, 0.5, shape=len(x))
        theta = pt.exp(pm.Normal("level", -3, 1) + spread)
        rows = simulate(N_ASSESSORS, theta=0.05 * np.exp(x / 2))
        pmm.Mallows("R", pmm.UniformRanking("rho", N_ITEMS), theta, observed=rows)
    return model, {"rho": TRUTH}


def item_covariates():
    x = np.random.default_rng(1).normal(size=(N_ITEMS, 2)) + TRUTH[:, None] / 3
    with pm.Model() as model:
        scores = x @ pm.Normal("weights", shape=2)
        rho = pmm.ExtendedMallows("rho", 0.5 + pt.sigmoid(scores[:, None] - scores).sum(1), 0.1)
        pmm.Mallows("R", rho, pm.Exponential("theta", 1), observed=simulate(N_ASSESSORS))
    return model, {"rho": TRUTH}


def drift():
    truths = {f"rho{wave}": truth for wave, truth in enumerate(simulate(4, theta=0.5))}
    with pm.Model() as model:
        tau, theta, rho = pm.Exponential("tau", 1), pm.Exponential("theta", 1), None
        for name, truth in truths.items():
            rho = pmm.UniformRanking(name, N_ITEMS) if rho is None else pmm.Mallows(name, rho, tau)
            pmm.Mallows(f"R_{name}", rho, theta, observed=simulate(100, truth))
    return model, truths


if __name__ == "__main__":
    print("| Assessors | Constant data, µs | `pm.Data` | NUTS on theta | NUTS and `pm.Data` |")
    print("|--:|--:|--:|--:|--:|")
    for size in (100, 1_000_000):
        rows = simulate(size)
        if size > 100:
            pmm.fit(rows, random_seed=1, quiet=True)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        routes = [(in_data, nuts) for nuts in (False, True) for in_data in (False, True)]
        costs = [microseconds_a_draw(plain(rows, *route)) for route in routes]
        print(f"| {size:,} |", *(f"{cost:.0f} |" for cost in costs))
    print(f"\nPeak memory of the process, after `fit` on the million: {peak:.0f} MB\n")

    print("| Model | µs a draw | With rho fixed | Ratio |\n|---|--:|--:|--:|")
    for name, (model, fixed) in {
        "Groups around a population": groups(),
        "theta for each assessor": reliability(regressed=False),
        "theta regressed on a covariate": reliability(regressed=True),
        "rho0 from item covariates": item_covariates(),
        "Drift over four waves": drift(),
    }.items():
        free, held = (microseconds_a_draw(m, 1000) for m in (model, pm.observe(model, fixed)))
        print(f"| {name} | {free:,.0f} | {held:,.0f} | {free / held:.1f} |")
