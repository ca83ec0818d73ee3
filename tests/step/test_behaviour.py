"""How the step lives inside PyMC."""

import cloudpickle
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from pymc.sampling.mcmc import assign_step_methods
from pytensor.tensor.random.op import RandomVariable

import pymc_mallows as pmm
from pymc_mallows.distributions.pymc_internals import StepHooks
from pymc_mallows.step import precisions
from tests.step.exact import (
    DATA,
    THETA,
    assert_joint_law,
    assert_ranking_law,
    log_jeffreys,
    log_mallows,
    sample,
)


def expert_model(distance="spearman"):
    prior = pmm.ConsensusPrior([1, 3, 3, 3], **{"n0" if distance == "spearman" else "eta": 2})
    return pmm.build_model(DATA, prior=prior, distance=distance)


def test_it_is_given_the_consensus_and_our_precision_only():
    with expert_model() as model:
        pm.Normal("other")
    _, chosen = assign_step_methods(model)
    assert [v.name for v in chosen[pmm.PermutationMetropolis]] == ["theta_log__", "rho"]
    assert [v.name for v in pmm.PermutationMetropolis(model=model).vars] == ["theta_log__", "rho"]


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_a_seed_fixes_the_draws_however_chains_run(context):
    with expert_model() as model:
        pmm.Mallows("more", model["rho"], 0.5, "hamming", observed=DATA[:2])
    in_sequence = sample(model, 100, chains=3)
    in_parallel = sample(model, 100, chains=3, cores=2, mp_ctx=context)
    assert in_sequence.to_dataset().equals(in_parallel.to_dataset())
    assert not np.array_equal(in_sequence["theta"][0], in_sequence["theta"][1])


def test_chains_start_at_different_rankings():
    with pm.Model() as model:
        pmm.ExtendedMallows("rho", np.arange(1, 13), 5.0)
    starts = [tuple(model.initial_point(random_seed=seed)["rho"]) for seed in (1, 2, 3, 1)]
    assert len(set(starts)) == 3
    assert starts[0] == starts[3]


@pytest.mark.parametrize("distance", ["spearman", "hamming"])
def test_its_state_replays_and_tuning_ends_with_warm_up(distance):
    model = expert_model(distance)
    step, point = pmm.PermutationMetropolis(model=model), model.initial_point(random_seed=1)
    step.setup_chain(np.random.default_rng(1), tune=200, draws=100)

    def run(step, point, draws):
        for _ in range(draws):
            point, _ = step.step(point)
        return point

    point = run(step, point, 200)
    step.stop_tuning()
    state, twin = step.sampling_state, cloudpickle.loads(cloudpickle.dumps(step))
    expected = run(step, point, 300)
    before, after = (s.memory.drivers[0] for s in (state, step.sampling_state))
    assert before.tuner.n_rounds == after.tuner.n_rounds
    for field in ("least_gap", "n_gaps", "is_shift"):
        np.testing.assert_equal(before.arrays["kinds"][field], after.arrays["kinds"][field])
    np.testing.assert_equal(before.arrays["width"], after.arrays["width"])
    step.sampling_state = state
    np.testing.assert_equal(run(step, point, 300), expected)
    np.testing.assert_equal(run(twin, point, 300), expected)


def test_statistics_and_the_progress_bar(capsys):
    idata = pm.sample(100, tune=50, chains=2, cores=1, model=expert_model(), random_seed=1)
    assert "Accept" in "".join(capsys.readouterr())
    assert 0 < idata.sample_stats["permutation_accept"].mean() < 1
    assert (idata.sample_stats["permutation_proposals"] >= 8).all()


def test_pymc_still_has_the_private_names_that_we_use():
    for name in ("_state_class", "_progressbar_config", "_make_progressbar_update_functions"):
        assert name in vars(pm.Slice)
        assert name in vars(StepHooks)
    assert "_supp_shape_from_params" in vars(RandomVariable)
    assert "rho ~ ExtendedMallows" in expert_model().str_repr()


def test_one_step_follows_set_data():
    with pm.Model() as model:
        rho = pmm.UniformRanking("rho", 4)
        pmm.Mallows("R", rho, pm.Data("theta", 1.0), observed=pm.Data("ranks", DATA))
        step = pmm.PermutationMetropolis([rho])
        pm.set_data({"ranks": 5 - DATA[:3], "theta": 0.1})
    assert_ranking_law(sample(model, step=step)["rho"], log_mallows(5 - DATA[:3], 0.1))


def test_one_step_follows_a_new_number_of_assessors():
    with pm.Model() as model:
        theta, ranks = pmm.JeffreysPrecision("theta", 4), pm.Data("ranks", np.tile(DATA, (4, 1)))
        pmm.Mallows("R", pmm.UniformRanking("rho", 4), theta, observed=ranks)
        step = pmm.PermutationMetropolis()
        pm.set_data({"ranks": DATA})
    expected = log_mallows(DATA, THETA) + log_jeffreys(THETA)[:, None]
    assert_joint_law(sample(model, step=step), expected)


def test_observe_and_do():
    with pm.Model() as model:
        theta = pmm.JeffreysPrecision("theta", 4)
        pmm.Mallows("R", pmm.UniformRanking("rho", 4), theta, shape=(5, 4))
    changed = pm.do(pm.observe(model, {"R": DATA}), {"theta": 0.1})
    assert_ranking_law(sample(changed)["rho"], log_mallows(DATA, 0.1))


def test_zstar_is_never_computed_where_it_cancels(monkeypatch):
    def refuse(centre):
        raise AssertionError("Z* was computed")

    monkeypatch.setattr(precisions, "extended_curve", refuse)
    prior = pmm.ConsensusPrior([1, 3, 3, 3], n0=0.7)
    assert sample(pmm.build_model(DATA, prior=prior, theta_prior="zstar"), 10)["theta"].min() > 0
    with pytest.raises(AssertionError, match="was computed"):
        sample(pmm.build_model(DATA, prior=prior), 10)


@pytest.mark.parametrize("row", [[1, 1, 3, 4], [0, 1, 2, 3], [1.5, 2.5, 3, 4]])
def test_an_invalid_row_in_pm_data_is_refused(row):
    with pm.Model() as model:
        ranks = pm.Data("ranks", np.array([DATA[0], row]))
        pmm.Mallows("R", pmm.UniformRanking("rho", 4), 0.3, observed=ranks)
    with pytest.raises(pmm.RankingError, match=r"'R'.*row 1"):
        sample(model)


@pytest.mark.parametrize(("rho0", "n0"), [([2, 1, 3], 4), ([1, 2, 3], 0)])
def test_an_improper_posterior_is_refused(rho0, n0):
    def model_for(rows):
        with pm.Model() as model:
            theta = pmm.ZStarPrecision("theta", rho0, n0)
            pmm.Mallows("R", pmm.ExtendedMallows("rho", rho0, n0 * theta), theta, observed=rows)
        return model

    with pytest.raises(pmm.RankingError, match="improper"):
        sample(model_for([[2, 1, 3], [2, 1, 3]]))
    assert sample(model_for([[2, 1, 3], [1, 2, 3]]), 200)["theta"].max() < 50


def test_a_fixed_consensus_hides_neither_bad_rows_nor_an_improper_posterior():
    with pm.Model() as model:
        rows = pm.Data("rows", np.array([[1, 2, 3], [1, 1, 3]]))
        pmm.Mallows("R", [1, 2, 3], pmm.ZStarPrecision("theta", [1, 2, 3], 0), observed=rows)
        step = pmm.PermutationMetropolis(compile_kwargs={"mode": "FAST_COMPILE"})
    with pytest.raises(pmm.RankingError, match="not finite at the start"):
        sample(model, step=step)
    model.set_data("rows", [[1, 2, 3], [1, 2, 3]])
    with np.errstate(all="ignore"), pytest.raises(pmm.RankingError, match="'theta' is improper"):
        sample(model, step=step)


@pytest.mark.parametrize("start", [0.0, -1.0, np.inf])
def test_a_precision_that_starts_outside_its_prior_is_refused(start):
    with pytest.raises(pmm.RankingError, match="'theta' has no density"):
        sample(expert_model(), initvals={"theta": start})


def test_ctrl_c_ends_every_chain_of_a_fit():
    seen = []

    def press_once(trace, draw):
        seen.append(draw.chain)
        if len(seen) == 250:
            raise KeyboardInterrupt

    options = {"quiet": True, "compute_convergence_checks": False, "random_seed": 1}
    idata = pmm.fit(DATA, draws=100, tune=100, callback=press_once, **options)
    assert seen == [0] * 200 + [1] * 50
    assert idata.posterior["theta"].shape == (1, 100)


def test_a_constraint_that_no_ranking_meets_is_named():
    with pm.Model() as model:
        pm.Potential("rule", pt.switch(pmm.UniformRanking("rho", 3)[0] > 3, 0, -np.inf))
    with pytest.raises(pmm.RankingError, match="'rule'"):
        sample(model)


def test_other_discrete_variables_are_refused():
    with expert_model(), pytest.raises(pmm.RankingError, match="cannot sample 'k'"):
        pmm.PermutationMetropolis([pm.Poisson("k", 1)])
