"""Score models under NUTS, nutpie and our own step, against posteriors on a grid."""

import sys

import arviz as az
import numpy as np
import pymc as pm
import pytest
from scipy import special

import pymc_mallows as pmm
from pymc_mallows.distributions.ops import prepared
from tests.enumeration import all_rankings
from tests.scores.answers import plackett_luce_law

pytestmark = pytest.mark.slow

OPTIONS = {"chains": 2, "random_seed": 1, "quiet": True, "compute_convergence_checks": False}
X = np.random.default_rng(1).normal(size=60)
FIRST_WON = np.random.default_rng(2).random(60) < special.expit(X)
RANKS = np.where(FIRST_WON[:, None], [1, 2], [2, 1])
LOG_CDF = {"PlackettLuce": special.log_expit, "Thurstone": lambda x: special.log_ndtr(x / 2**0.5)}


def duels(name, as_data=False):
    """With two items, these are a logistic and a probit regression."""
    with pm.Model() as model:
        score = pm.Normal("slope") * np.outer(X, [1, 0])
        getattr(pmm, name)("R", score, observed=pm.Data("ranks", RANKS) if as_data else RANKS)
    return model


@pytest.mark.filterwarnings("error:.*object mode")
@pytest.mark.parametrize(
    ("name", "sampler", "as_data"),
    [
        ("PlackettLuce", "pymc", False),
        ("PlackettLuce", "nutpie", True),
        ("Thurstone", "pymc", False),
        ("Thurstone", "nutpie", False),
    ],
)
def test_the_posterior_of_a_slope(name, sampler, as_data):
    model = duels(name, as_data)
    idata = pm.sample(model=model, nuts_sampler=sampler, cores=1, **OPTIONS)
    grid = np.linspace(-5, 5, 2001)
    signed = np.where(FIRST_WON, X, -X)
    density = special.softmax(LOG_CDF[name](np.outer(grid, signed)).sum(axis=1) - grid**2 / 2)
    error = az.mcse(idata)["slope"].item()
    assert idata["posterior"]["slope"].mean() == pytest.approx(density @ grid, abs=4 * error)


@pytest.mark.parametrize("largest_copy", [10**6, 0])
def test_threads_do_not_share_scratch_space(largest_copy, monkeypatch):
    import nutpie

    monkeypatch.setattr(prepared, "NUMBA_CONSTANT_SIZE_LIMIT", largest_copy)
    ranks = pm.draw(pmm.PlackettLuce.dist(np.arange(8) / 4, size=300), random_seed=largest_copy)
    with pm.Model() as model:
        pmm.PlackettLuce("R", pm.ZeroSumNormal("score", shape=8), observed=ranks)
    compiled = nutpie.compile_pymc_model(model)
    alone, together = (
        nutpie.sample(compiled, chains=4, cores=cores, seed=1, progress_bar=False)
        for cores in (1, 4)
    )
    assert alone["posterior"]["score"].equals(together["posterior"]["score"])


def test_the_compiled_logp_never_calls_python():
    function = duels("PlackettLuce").logp_dlogp_function(ravel_inputs=True)
    function.set_extra_values({})
    function([np.zeros(1)])
    calls = []
    sys.setprofile(lambda frame, *_: calls.append(frame.f_code.co_filename))
    try:
        function([np.ones(1)])
    finally:
        sys.setprofile(None)
    assert any("pytensor" in file for file in calls)
    assert not any("pymc_mallows" in file for file in calls)


def test_our_step_moves_a_ranking_that_is_not_observed():
    score = np.array([1.0, 0, -1])
    with pm.Model():
        pmm.PlackettLuce("rho", score)
        ranks = pm.sample(3000, cores=1, **OPTIONS)["posterior"]["rho"].values
    is_each = (ranks[:, :, None] == all_rankings(3)).all(axis=-1).astype(float)
    errors = az.mcse(az.from_dict({"posterior": {"is_each": is_each}}))["is_each"].values
    assert (abs(is_each.mean(axis=(0, 1)) - plackett_luce_law(score)) < 4 * errors).all()
