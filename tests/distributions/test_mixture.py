import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytensor.compile.mode import Mode
from scipy import special

import pymc_mallows as pmm
from pymc_mallows.sampler.kernels.unlabelled import exp_of_negative
from tests.answers import log_marginal
from tests.enumeration import (
    DISTANCES,
    all_rankings,
    assert_independent_draws_follow,
    distance_matrix,
)

RANKINGS = all_rankings(4)
W, RHO, THETA = np.array([0.6, 0.3, 0.1]), RANKINGS[[0, 17, 9]], np.array([0.4, 0.1, 1.5])
PLAIN = {"mode": "FAST_COMPILE"}


def law(w=W, theta=THETA, distance="spearman"):
    far = distance_matrix(RHO, RANKINGS, distance)
    return w @ special.softmax(-theta[:, None] * far, axis=1)


@pytest.mark.parametrize("distance", DISTANCES)
def test_logp_is_the_weighted_sum(distance):
    logp = pm.logp(pmm.MallowsMixture.dist(W, RHO, THETA, distance), RANKINGS).eval(**PLAIN)
    np.testing.assert_allclose(logp, np.log(law(distance=distance)), atol=1e-9)


def test_a_weight_of_zero_and_a_value_that_is_no_ranking():
    w = np.array([0.0, 1.0, 0.0])
    logp = pm.logp(pmm.MallowsMixture.dist(w, RHO, THETA), [RANKINGS[0], [1, 1, 2, 3]])
    np.testing.assert_allclose(logp.eval(**PLAIN), [np.log(law(w)[0]), -np.inf], atol=1e-9)


def test_gradients_match_differences():
    z, theta = pt.vector(shape=(3,)), pt.vector(shape=(3,))
    logp = pm.logp(pmm.MallowsMixture.dist(pt.special.softmax(z), RHO, theta), RANKINGS[:5]).sum()
    slopes = pt.concatenate(pt.grad(logp, [z, theta])).eval({z: np.log(W), theta: THETA}, **PLAIN)

    def exact(x):
        return np.log(law(special.softmax(x[:3]), x[3:])[:5]).sum()

    at = np.append(np.log(W), THETA)
    expected = [(exact(at + step) - exact(at - step)) / 2e-6 for step in 1e-6 * np.eye(6)]
    np.testing.assert_allclose(slopes, expected, atol=1e-6)


def test_draws_follow_the_law_of_each_row():
    rows = np.array([W, W[::-1]])
    rv = pmm.MallowsMixture.dist(rows, RHO, THETA, size=(20_000, 2))
    draws = pm.draw(rv, random_seed=1, **PLAIN)
    for row, w in enumerate(rows):
        assert_independent_draws_follow(draws[:, row], law(w))
    assert pm.draw(pmm.MallowsMixture.dist(W, RHO, 1.0), random_seed=1, **PLAIN).shape == (4,)


def test_incomplete_answers_sum_over_their_rankings():
    data = pmm.Rankings.from_orderings([[2], [4, 1], [2]], items=[1, 2, 3, 4], unranked="below")
    with pm.Model() as model:
        rv = pmm.MallowsMixture("R", W, RHO, THETA, "kendall", observed=data)
    parts = [log_marginal(data.answers, *x, "kendall") for x in zip(RHO, THETA, strict=True)]
    expected = np.log(W @ np.exp(parts))[data.answer_index]
    np.testing.assert_allclose(model.logp(sum=False)[0].eval(**PLAIN), expected, atol=1e-9)
    op = rv.owner.op
    values = {"rho": RHO[None, None], "theta": THETA[None, None], "weights": W[None, None]}
    terms = op.family.log_prob(op.observations, values, op.row_answers)
    np.testing.assert_allclose(terms[0], expected, atol=1e-9)


def test_items_are_matched_by_name():
    rho, data = (
        pd.DataFrame(RHO, columns=list("abcd")),
        pd.DataFrame(RANKINGS, columns=list("abcd")),
    )
    with pm.Model() as model:
        pmm.MallowsMixture("R", W, rho, THETA, observed=data[list("cadb")])
    np.testing.assert_allclose(model.logp(sum=False)[0].eval(**PLAIN), np.log(law()), atol=1e-9)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"w": [0.5, 0.3, 0.1]}, "sum to 1"),
        ({"w": [1.2, -0.1, -0.1]}, "at least 0"),
        ({"w": [0.5, 0.5]}, "3 clusters, but w has 2"),
        ({"w": np.tile(W, (5, 1))}, "batch shape"),
        ({"theta": [1, 1]}, "3 clusters, but theta has 2"),
        ({"theta": [1, 1, -1]}, "at least 0"),
        ({"rho": RHO[0]}, r"shape \(clusters, items\)"),
        ({"observed": [[1, 2, 3]]}, "4 items"),
        ({"observed": pmm.MeanRanks([1, 2, 3, 4], 5)}, "Mean ranks"),
        ({"distance": "euclid"}, "Unknown distance"),
        ({"weights": W}, "Unknown keyword"),
    ],
)
def test_bad_arguments(changes, message):
    arguments = {"w": W, "rho": RHO, "theta": THETA, "observed": RANKINGS} | changes
    with pm.Model(), pytest.raises(pmm.RankingError, match=message):
        pmm.MallowsMixture("R", **arguments)


def test_other_pymc_mixtures_start_where_they_did():
    with pm.Model() as model:
        pm.NormalMixture("x", [0.25, 0.75], mu=[0, 4], sigma=1)
    assert model.initial_point()["x"] == pytest.approx(3)


@given(st.floats(max_value=0, allow_nan=False))
def test_the_quick_exponential(x):
    assert exp_of_negative(x) == pytest.approx(np.exp(x), rel=1e-12, abs=1e-13)


def test_top_lists_with_regressed_weights_compile_without_a_failed_rewrite():
    data = pmm.Rankings.from_orderings([[1, 2], [4], [3, 1]], items=[1, 2, 3, 4], unranked="below")
    covariate = np.array([-1.0, 0.5, 2.0])
    with pm.Model(coords=data.coords | {"cluster": [1, 2]}) as model:
        scores = pt.stack([0 * covariate, pm.Normal("slope") * covariate], axis=1)
        rho = pmm.UniformRanking("rho", 4, dims=("cluster", "item"))
        w = pm.math.softmax(scores, axis=-1)
        pmm.MallowsMixture("R", w, rho, THETA[:2], observed=data, dims=("assessor", "item"))
    with pytensor.config.change_flags(on_opt_error="raise"):
        logp = model.compile_logp([model["R"]], mode=Mode(linker="py", optimizer="fast_run"))
    parts = [log_marginal(data.answers, RHO[k], THETA[k], "spearman") for k in range(2)]
    shares = special.softmax([0 * covariate, 0.7 * covariate], axis=0)
    expected = np.log((shares * np.exp(parts)).sum(axis=0)).sum()
    assert logp({"slope": 0.7, "rho": RHO[:2]}) == pytest.approx(expected)
