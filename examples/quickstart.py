"""Fit the Bayesian Mallows model, with an expert's ranking as the prior.

    python examples/quickstart.py [survey.csv] [--expert BEST SECOND ...] [--n0 5]

The file has a column for each item and a row for each assessor, with 1 for the best.
"""

import argparse

import numpy as np
import pandas as pd
import pymc as pm

import pymc_mallows as pmm


def simulated_survey() -> pmm.Rankings:
    items = ["Library", "Parks", "Bike lanes", "Night bus", "Pool", "Market"]
    ranks = pm.draw(pmm.Mallows.dist([2, 1, 3, 5, 4, 6], theta=0.08, size=25), random_seed=1)
    return pmm.Rankings.from_ranks(ranks, items=items)


def sample_by_hand(data: pmm.Rankings, rho0: np.ndarray, n0: float) -> object:
    """The same model in plain PyMC, with the conjugate prior on theta."""
    with pm.Model(coords=data.coords):
        theta = pmm.ZStarPrecision("theta", rho0=rho0, n0=n0)
        rho = pmm.ExtendedMallows("rho", rho0=rho0, eta=n0 * theta, dims="item")
        pmm.Mallows("R", rho=rho, theta=theta, observed=data, dims=("assessor", "item"))
        # PyMC's own checks would take a rank that is certain for a chain that is stuck.
        return pm.sample(
            chains=4, cores=1, random_seed=1, quiet=True, compute_convergence_checks=False
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("path", nargs="?", help="without one, a simulated survey")
    parser.add_argument("--expert", nargs="+", help="every item, best first")
    parser.add_argument("--n0", type=float, help="how many assessors the expert is worth")
    parser.add_argument(
        "--unranked", choices=["below", "unseen", "missing"], help="for incomplete rows"
    )
    arguments = parser.parse_args()
    try:
        report(arguments)
    except (pmm.RankingError, OSError) as error:
        parser.exit(1, f"{error}\n")


def report(arguments: argparse.Namespace) -> None:
    if arguments.path:
        data = pmm.read_rankings(arguments.path, unranked=arguments.unranked)
    else:
        data = simulated_survey()
        print("A simulated survey. Pass the path of a CSV file to use your own.")
    print(data)

    # A made-up opinion must not sway the results for somebody's real data.
    n0 = arguments.n0
    if n0 is None:
        n0 = 0 if arguments.path and not arguments.expert else 5
    ordering = arguments.expert or data.items
    rho0 = pmm.Rankings.from_orderings([ordering], items=data.items).to_numpy()[0]
    source = "The expert" if arguments.expert else "A made-up expert (see --expert)"
    print(f"\n{source}, worth {n0:g} assessors: {' > '.join(map(str, ordering))}\n")

    prior = pmm.ConsensusPrior(rho0, n0=n0, items=data.items)
    idata = pmm.fit(data, prior=prior, cores=1, random_seed=1, quiet=True)
    print(pmm.summary(idata))

    fits = {"Z*": sample_by_hand(data, rho0, n0), "Jeffreys": idata}
    thetas = pd.DataFrame(
        {name: fit.posterior["theta"].values.ravel() for name, fit in fits.items()}
    )
    table = thetas.describe(percentiles=[0.055, 0.945]).loc[["mean", "std", "5.5%", "94.5%"]]
    print("\ntheta under each prior, in the model's own posterior")
    print(table.to_string(float_format="{:.4g}".format))

    pmm.plot_rank_probabilities(idata).savefig("rank_probabilities.png")
    print("\nSaved rank_probabilities.png")


if __name__ == "__main__":
    main()
