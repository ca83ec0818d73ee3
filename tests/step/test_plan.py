"""What the step says about the way that it samples a model."""

import logging
import subprocess
import sys
from pathlib import Path

import pymc as pm
import pytest

import pymc_mallows as pmm
from tests.step.exact import DATA

LISTS = pmm.Rankings.from_orderings([[0], [1, 0], [3, 2]], unranked="below")
SUBSETS = pmm.Rankings.from_orderings([[0, 1], [1, 2, 3], [3, 0]], unranked="unseen")
SHORT = {"draws": 5, "tune": 5, "chains": 2, "compute_convergence_checks": False}


def describe(model):
    return pmm.PermutationMetropolis(model.free_RVs, model=model).describe()


@pytest.mark.parametrize(
    ("data", "options", "line"),
    [
        (DATA, {}, ">R: complete rankings, tabulated once under the spearman distance"),
        (LISTS, {"method": "exact"}, ">R: top-k lists, summed exactly"),
        (SUBSETS, {"method": "exact"}, ">R: incomplete answers, summed exactly"),
        (SUBSETS, {"method": "latent"}, ">R: incomplete answers, completed with latent rankings"),
        (DATA, {"clusters": 2}, ">R: 2 clusters of complete rankings"),
    ],
)
def test_each_route_is_named(data, options, line):
    assert describe(pmm.build_model(data, **options)).splitlines()[1:] == [line]


def test_slow_fallbacks_are_marked():
    with pm.Model() as model:
        rho = pmm.UniformRanking("rho", 4)
        theta = pmm.JeffreysPrecision("theta", 4)
        pm.Potential("bonus", -1.0 * rho[0])
        pmm.Mallows("R", rho, theta**2, observed=DATA)
    slow = [line.partition(":")[0] for line in describe(model).splitlines() if "(slow)" in line]
    assert slow == [">bonus", ">theta"]


@pytest.mark.parametrize(
    ("cores", "bagged", "step"), [(1, False, "Permutation"), (2, True, "Bagging")]
)
def test_a_fit_logs_its_plan_once_and_names_its_step(caplog, cores, bagged, step):
    with caplog.at_level(logging.INFO, "pymc"):
        pmm.fit(DATA, bagged=bagged, cores=cores, progressbar=False, random_seed=1, **SHORT)
    assert caplog.text.count("Plan for [rho, theta]") == 1
    assert f"{step}Metropolis: [theta, rho]" in caplog.text


def test_quiet_sampling_logs_nothing(caplog):
    with caplog.at_level(logging.INFO, "pymc"):
        pm.sample(model=pmm.build_model(DATA), cores=1, quiet=True, random_seed=1, **SHORT)
    assert not caplog.text


@pytest.mark.parametrize(
    "use",
    [
        "import pymc_mallows as pmm; pmm.UniformRanking",
        "import pymc_mallows.dims",
        "import pymc_mallows.distributions.rvs.mallows",  # as a pickled model does
        "import pymc as pm, pymc_mallows as pmm\n"
        "with pm.Model(): pmm.ConsensusPrior([1, 2], eta=1).to_pymc()",
    ],
)
def test_any_use_of_a_distribution_registers_the_step(use):
    report = "from pymc.step_methods import STEP_METHODS; print(STEP_METHODS[-1].__name__)"
    command = [sys.executable, "-c", f"{use}\n{report}"]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert printed.strip() == "PermutationMetropolis"


@pytest.mark.parametrize("lengths", [[3, 3], [3, 10]], ids=["none fits", "some fit"])
def test_a_mixture_of_top_lists_is_summed_only_if_every_list_can_be(lengths):
    lists = [list(range(start, start + length)) for start, length in enumerate(lengths)]
    data = pmm.Rankings.from_orderings(lists, items=range(20), unranked="below")
    assert "latent rankings" in describe(pmm.build_model(data, clusters=2))
    with pytest.raises(pmm.RankingError, match="too many rankings open"):
        describe(pmm.build_model(data, clusters=2, method="exact"))
