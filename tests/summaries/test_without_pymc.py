"""What needs no sampling does not load PyMC, which takes longer than all the rest."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
SCRIPT = """
import sys
import xarray as xr
import pymc_mallows as pmm

data = pmm.read_rankings("survey.csv")
prior = pmm.elicit.from_top(["tea"], items=data.items, n0=2)
pmm.maximum_likelihood(data)
pmm.prior_conflict(prior, data)
sources = [prior.at(0.3)]
for options in ({}, {"theta_prior": "zstar"}, {"theta": 0.3}):
    sources.append(pmm.exact_posterior(data, prior=prior, **options))
print(pmm.summary(sources[1]).notes[1])
sample = sources[1].sample(100, random_seed=1)
stored = [xr.load_datatree(path) for path in sys.argv[1:]]
for source in [*sources, sample, sample.posterior, *stored]:
    str(pmm.summary(source))
    pmm.consensus(source, "map")
    pmm.rank_probabilities(source)
    pmm.rank_intervals(source)
    pmm.top_k_probability(source, 2)
    pmm.pairwise_probability(source)
pmm.prior_conflict(sample)
pmm.prior_conflict(stored[0])
pmm.membership(stored[1])
print(sorted({"pymc", "pytensor"} & set(sys.modules)))

import arviz_base
print(pmm.summary(sample).notes[1])
arviz_base.rcParams["stats.ci_prob"] = 0.7
print(pmm.summary(sample).notes[1])
"""


def test_reading_priors_exact_posteriors_and_summaries(tmp_path):
    (tmp_path / "survey.csv").write_text("tea,milk,cola\n" + "1,3,2\n" * 9 + "2,1,3\n" * 5)
    (tmp_path / "arvizrc").write_text("stats.ci_prob : 0.5\n")
    fits = [ROOT / "tests/models" / name for name in ("saved_fit_v1.nc", "saved_mixture_v2.nc")]
    printed = subprocess.check_output(
        [sys.executable, "-c", SCRIPT, *fits],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        text=True,
    )
    assert printed.splitlines() == [
        "low to high: 50% equal-tailed interval.",
        "[]",
        "low to high: 50% equal-tailed interval.",
        "low to high: 70% equal-tailed interval.",
    ]
