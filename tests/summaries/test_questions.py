import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import pymc_mallows as pmm
from tests.summaries.fits import enumerated, made_up_fit, noisy_ranks

ITEMS, RHO0, ETA = ["d", "b", "a", "c"], [2.5, 1.2, 3.8, 2.5], 0.4
RANKINGS, CHANCES = enumerated(RHO0, ETA)
COUNTS = np.round(CHANCES * 1e5).astype(int)


@pytest.fixture(params=["prior", "n0 prior", "exact", "fit"])
def same_law(request):
    """One law from each kind of source, and the keywords that it needs."""
    if request.param == "prior":
        return pmm.ConsensusPrior(RHO0, eta=ETA, items=ITEMS), {}
    if request.param == "n0 prior":
        return pmm.ConsensusPrior(RHO0, n0=4, items=ITEMS), {"theta": ETA / 4}
    if request.param == "exact":
        return pmm.exact_posterior(pmm.MeanRanks(RHO0, 10, ITEMS), theta=ETA / 10), {}
    return made_up_fit(np.repeat(RANKINGS, COUNTS, axis=0)[None], ITEMS), {}


def test_probabilities_match_enumeration(same_law):
    source, options = same_law
    table = pmm.rank_probabilities(source, **options)
    assert table.dims == ("item", "rank")
    assert table["item"].values.tolist() == ITEMS
    by_rank = np.einsum("m,mir->ir", CHANCES, RANKINGS[..., None] == np.arange(1, 5))
    above = np.einsum("m,mab->ab", CHANCES, RANKINGS[:, :, None] < RANKINGS[:, None])
    np.testing.assert_allclose(table, by_rank, atol=1e-4)
    top = pmm.top_k_probability(source, 2, **options)
    np.testing.assert_allclose(top, CHANCES @ (RANKINGS <= 2), atol=1e-4)
    np.testing.assert_allclose(pmm.pairwise_probability(source, **options), above, atol=1e-4)
    one = pmm.pairwise_probability(source, "b", "d", **options)
    assert one == pytest.approx(above[1, 0], abs=1e-4)


@pytest.mark.parametrize("method", ["mean", "map", "cumulative"])
def test_consensus_breaks_ties_by_listed_order(same_law, method):
    source, options = same_law
    assert pmm.consensus(source, method, **options).to_dict() == {"d": 2, "b": 1, "a": 4, "c": 3}


def test_the_three_consensus_methods_can_differ():
    rankings = [[1, 2, 3], [3, 1, 2], [2, 1, 3], [3, 2, 1], [2, 3, 1]]
    fit = made_up_fit(np.repeat(rankings, [3000, 2100, 1300, 1900, 1700], axis=0)[None])
    assert pmm.consensus(fit, "map").tolist() == [1, 2, 3]
    assert pmm.consensus(fit, "mean").tolist() == [3, 1, 2]  # means 2.10, 1.83, 2.07
    assert pmm.consensus(fit, "cumulative").tolist() == [3, 2, 1]


def test_map_is_no_arbitrary_draw_when_all_draws_differ():
    fit = made_up_fit(noisy_ranks(np.random.default_rng(0), (4, 500), 40, 3))
    assert pmm.consensus(fit, "map").tolist() == list(range(1, 41))


@given(st.floats(0, 2), st.floats(0.05, 0.99))
def test_intervals_are_the_narrowest_with_equal_tails(eta, ci_prob):
    rankings, chances = enumerated(RHO0, eta)
    low, high = pmm.rank_intervals(pmm.ConsensusPrior(RHO0, eta=eta), ci_prob).values.T
    tail = (1 - ci_prob) / 2
    for beyond, at_or_beyond in (
        (rankings < low, rankings <= low),
        (rankings > high, rankings >= high),
    ):
        assert (chances @ beyond <= tail + 1e-9).all()
        assert (chances @ at_or_beyond > tail - 1e-9).all()


def test_a_hand_written_models_consensus_is_found():
    rng = np.random.default_rng(1)
    variables = {
        "latent": (("chain", "draw", "assessor", "x"), noisy_ranks(rng, (2, 50, 7), 12, 9)),
        "order": (("chain", "draw", "order_dim_0"), noisy_ranks(rng, (2, 50), 12, 0.2)),
        "rho": (("chain", "draw"), rng.random((2, 50))),  # a correlation
    }
    draws = xr.Dataset(variables, {"order_dim_0": np.arange(12)})
    assert pmm.consensus(draws).to_dict() == {rank: rank for rank in range(1, 13)}
    assert pmm.consensus(draws, var_name="latent").shape == (7, 12)
    with pytest.raises(pmm.RankingError, match="Choose one with var_name"):
        pmm.consensus(draws.assign(second=draws["order"]))
    with pytest.raises(pmm.RankingError, match="no rankings named 'typo'"):
        pmm.consensus(draws, var_name="typo")


def test_each_cluster_is_summarised_alone():
    first = noisy_ranks(np.random.default_rng(2), (2, 200), 4, 0.6)
    fit = made_up_fit(np.stack([first, 5 - first], axis=2), ITEMS, batch=["cluster"])
    alone = made_up_fit(5 - first, ITEMS)
    for question in (pmm.rank_probabilities, pmm.pairwise_probability, pmm.rank_intervals):
        xr.testing.assert_allclose(question(fit).isel(cluster=1), question(alone))
    for method in ("mean", "map", "cumulative"):
        assert pmm.consensus(fit, method).values.tolist() == [[1, 2, 3, 4], [4, 3, 2, 1]]
    assert pmm.summary(fit).consensus.loc[1].index.tolist() == ITEMS[::-1]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda prior: pmm.top_k_probability(prior, 5), "from 1 to 4"),
        (lambda prior: pmm.pairwise_probability(prior, "a", "z"), "no item 'z'"),
        (lambda prior: pmm.consensus(prior, "median"), "cumulative"),
        (lambda prior: pmm.rank_intervals(prior, 95), "between 0 and 1"),
        (lambda prior: pmm.consensus(prior.sample(9), theta=1), "only to a ConsensusPrior"),
        (lambda prior: pmm.consensus([[1, 2, 3]]), "list is none of them"),
        (lambda prior: pmm.consensus(pmm.ConsensusPrior(RHO0, n0=1)), "Pass theta="),
    ],
)
def test_bad_questions(ask, message):
    with pytest.raises(pmm.RankingError, match=message):
        ask(pmm.ConsensusPrior(RHO0, eta=ETA, items=ITEMS))


def test_a_wide_prior_on_many_items_agrees_with_its_draws():
    prior = pmm.ConsensusPrior(np.random.default_rng(0).permutation(250) + 1, eta=0.003)
    draws = prior.draw(2000, random_seed=1)
    for k in (1, 10, 125):
        # The approximation's stated error, and four standard errors.
        tolerance = 0.01 + 4 * 0.5 / np.sqrt(len(draws))
        np.testing.assert_allclose(
            pmm.top_k_probability(prior, k), (draws <= k).mean(0), atol=tolerance
        )
    variance = pmm.rank_probabilities(prior).values * (np.arange(1, 251) - prior.rho0[:, None]) ** 2
    assert variance.sum() == pytest.approx(((draws - prior.rho0) ** 2).sum(axis=1).mean(), rel=0.04)
