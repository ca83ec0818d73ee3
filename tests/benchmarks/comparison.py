"""Effective samples per CPU second, beside tuned BayesMallows.

    python -m tests.benchmarks.comparison DATA_FOLDER [--seconds 32] [WORKLOAD ...]

``Rscript`` must be on the path, with the packages BayesMallows, posterior and jsonlite.
docs/performance.md lists the data files.
"""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import arviz as az
import numpy as np
import pymc as pm
from threadpoolctl import threadpool_limits

import pymc_mallows as pmm

OTHER_DISTANCES = ("kendall", "footrule", "hamming", "cayley", "ulam")


class Workload(NamedTuple):
    file: str
    target: float
    draws: int = 25_000
    priors: tuple[str, ...] = ("jeffreys",)
    options: dict | None = None


ALL_PRIORS = ("jeffreys", "zstar", "gamma")
WORKLOADS = {
    "potato": Workload("potato_visual.csv", 4, priors=ALL_PRIORS),
    "sushi": Workload("sushi.csv", 200, priors=ALL_PRIORS),
    "sim50": Workload("sim_n50.csv", 40, priors=ALL_PRIORS),
    "sim200": Workload("sim_n200.csv", 50, priors=ALL_PRIORS),
    "sushi_top3": Workload("sushi.csv", 50, 10_000),
    "beach": Workload("beach_pairs.csv", 10, 10_000),
    "sounds": Workload("sounds_pairs.csv", 10, 5_000, options={"mistakes": True}),
    "sushi_mix3": Workload("sushi.csv", np.nan, 1_000, options={"clusters": 3}),
}
for name in OTHER_DISTANCES:
    options, listed = {"distance": name}, name in ("cayley", "ulam")
    WORKLOADS[f"potato_{name}"] = Workload("potato_visual.csv", 2, options=options)
    WORKLOADS[f"sushi_{name}"] = Workload(
        "sushi.csv", 2 if listed else 100, 5_000 if listed else 25_000, options=options
    )


def run_peer(workload, folder, seconds):
    script = Path(__file__).with_name("bayesmallows.R")
    command = ["Rscript", script, workload, folder, f"secs={seconds}"]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def load(name, folder):
    data = pmm.read_rankings(folder / WORKLOADS[name].file, allow_cycles=name == "sounds")
    if name == "sushi_top3":
        frame = data.to_frame().iloc[:1000]
        return pmm.Rankings.from_ranks(frame.where(frame <= 3), unranked="below")
    return data


def run_ours(data, prior, options, draws, tune=1000):
    """The fit and its CPU seconds: of plain ``pm.sample`` where that is the whole route."""
    settings = {"draws": draws, "tune": tune, "chains": 4, "cores": 1, "random_seed": 1}
    settings |= {"quiet": True, "compute_convergence_checks": False}
    if prior == "gamma" or "clusters" in options:
        theta_prior = pm.Gamma.dist(1, 1) if prior == "gamma" else prior
        start = time.process_time()
        idata = pmm.fit(data, theta_prior=theta_prior, bagged=False, **options, **settings)
    else:
        expert = pmm.ConsensusPrior(data.mean_ranks, n0=1) if prior == "zstar" else None
        model = pmm.build_model(data, prior=expert, theta_prior=prior, **options)
        start = time.process_time()
        idata = pm.sample(model=model, **settings)
    return idata, time.process_time() - start


def least_ess_and_worst_r_hat(idata):
    """Over theta and every rank that moves."""
    rho, theta = (idata.posterior[name].values for name in ("rho", "theta"))
    series = np.concatenate([x.reshape(*x.shape[:2], -1) for x in (rho, theta)], axis=-1)
    series = az.from_dict({"posterior": {"x": series[..., np.ptp(series, axis=(0, 1)) > 0]}})
    return float(az.ess(series)["x"].min()), float(az.rhat(series)["x"].max())


def compare_sampling(names, folder, seconds):
    print("| Workload | Theta prior | Ours | R-hat | BayesMallows | R-hat | Ratio | Target |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for name in names:
        workload, data, peer = WORKLOADS[name], load(name, folder), run_peer(name, folder, seconds)
        theirs = peer["min_ess_per_cpu_s"]
        # R-hat is missing when ranks differ between chains but never move within one.
        stuck = np.inf if peer["n_moving_ranks"] else 1
        their_r_hat = max(peer["rhat_alpha"], peer["rhat_rho_max"] or stuck)
        for prior in workload.priors:
            run_ours(data, prior, workload.options or {}, draws=5, tune=20)  # fills the caches
            idata, cpu = run_ours(data, prior, workload.options or {}, workload.draws)
            ess, r_hat = least_ess_and_worst_r_hat(idata)
            target = "" if np.isnan(workload.target) else workload.target
            ratio = f"{ess / cpu / theirs:,.0f}" if their_r_hat < 1.05 else "unconverged"
            print(
                f"| {name} | {prior} | {ess / cpu:,.0f} | {r_hat:.2f} | {theirs:,.4g} "
                f"| {their_r_hat:.2f} | {ratio} | {target} |"
            )


def compare_draws(folder, seconds):
    """Posterior predictive rankings for 100 assessors, with a new theta for each draw."""
    print("\n| Items | Ours, µs a draw | BayesMallows | Ratio | Target |\n|--:|--:|--:|--:|--:|")
    for n in (20, 100):
        rows = pm.draw(pmm.Mallows.dist(np.arange(1, n + 1), 4 / n**2, size=100), random_seed=1)
        idata, model = pmm.fit(rows, cores=1, random_seed=1, quiet=True), pmm.build_model(rows)
        for _ in range(2):
            start = time.process_time()
            pm.sample_posterior_predictive(idata, model, random_seed=1, progressbar=False)
            ours = (time.process_time() - start) / 400_000 * 1e6
        theirs = run_peer(f"draws{n}", folder, seconds / 4)["cpu_s_per_draw"] * 1e6
        print(f"| {n} | {ours:.1f} | {theirs:,.0f} | {theirs / ours:.0f} | 10 |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("workloads", nargs="*", choices=[*WORKLOADS, "draws"])
    parser.add_argument("--seconds", type=float, default=32, help="the peer's CPU budget")
    arguments = parser.parse_intermixed_args()
    chosen = arguments.workloads or [*WORKLOADS, "draws"]
    with threadpool_limits(1):
        compare_sampling([w for w in chosen if w in WORKLOADS], arguments.folder, arguments.seconds)
        if "draws" in chosen:
            compare_draws(arguments.folder, arguments.seconds)
