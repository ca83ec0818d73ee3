"""Hand-written score models go through the same functions as Mallows'. The draws are made up."""

import arviz as az
import numpy as np
import pymc as pm
import pytensor
import pytest
from scipy import special

import pymc_mallows as pmm
from pymc_mallows import RankingError, Rankings
from tests.enumeration import all_rankings
from tests.scores.answers import enumerated_log_probs, plackett_luce_law

pytestmark = pytest.mark.filterwarnings("ignore:Pareto k", "ignore:Estimated shape")

ITEMS = list("abcd")
TRUTH = np.array([0.3, 1.2, -1.3, -0.2])
SHAPE = (2, 60)  # chains and draws


@pytest.fixture(autouse=True)
def without_compiling():
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        yield


def survey(scores, top=4):
    """With a row of scores for each assessor."""
    utility = scores + np.random.default_rng(1).gumbel(size=scores.shape)
    ranks = (-utility).argsort().argsort() + 1
    return Rankings.from_ranks(np.where(ranks <= top, ranks, np.nan), items=ITEMS, unranked="below")


def near(centre, sd=0.05):
    return np.random.default_rng(2).normal(centre, sd, (*SHAPE, *np.shape(centre)))


def tree(model, **values):
    dims = {name: list(dims) for name, dims in model.named_vars_to_dims.items()}
    coords = {dim: list(labels) for dim, labels in model.coords.items()}
    return az.from_dict({"posterior": values}, dims=dims, coords=coords)


def test_the_consensus_is_the_order_of_the_scores():
    score = near(TRUTH, sd=0.5)
    with pm.Model(coords={"item": ITEMS}) as model:
        own = pm.Normal("score", dims="item")
        pmm.PlackettLuce("R", own, observed=survey(np.tile(TRUTH, (50, 1))))
    idata = tree(model, score=score)
    first = np.bincount(score.argmax(axis=-1).ravel(), minlength=4) / np.prod(SHAPE)
    assert pmm.rank_probabilities(idata).sel(rank=1).values == pytest.approx(first)
    assert pmm.plot_rank_intervals(idata) is not None

    idata["posterior"]["rho"] = idata["posterior"]["score"].copy(
        data=(-score).argsort().argsort() + 1
    )
    for given in (model, None):
        summary = pmm.summary(idata, model=given)
        assert summary.consensus.index.tolist() == list("badc")
        assert "resampled_low" not in summary.consensus
        assert any("take the score model to be right" in note for note in summary.notes)


@pytest.mark.parametrize("form", ["variable", "expression"])
def test_the_model_gives_scores_of_any_name_and_their_items(form):
    with pm.Model() as model:
        cost = pm.Normal("cost", shape=4)
        pmm.PlackettLuce(
            "R", cost if form == "variable" else -cost, observed=survey(np.zeros((9, 4)))
        )
    summary = pmm.summary(tree(model, cost=near(TRUTH)), model=model)
    assert summary.consensus.index.tolist() == list("badc" if form == "variable" else "cdab")


def test_groups_have_an_order_each_and_a_regression_asks_which_scores_to_rank():
    group = np.arange(200) % 2
    table = np.array([TRUTH, -TRUTH])
    data = survey(table[group], top=2)
    coords = {"item": ITEMS, "group": ["young", "old"]}
    with pm.Model(coords=coords) as model:
        pmm.PlackettLuce("R", pm.Normal("taste", dims=("group", "item"))[group], observed=data)
    idata = tree(model, taste=near(table))
    ranks = pmm.summary(idata, model=model).consensus["rank"]
    assert ranks["old"].index.tolist() == list("cdab")
    assert pmm.check_fit(idata, model=model).passes
    wrong = tree(model, taste=near([TRUTH, TRUTH]))
    assert not pmm.check_fit(wrong, model=model).passes

    with pm.Model(coords=coords) as model:
        slope = pm.Normal("slope", dims="item")
        pmm.PlackettLuce(
            "R", pm.Normal("base", dims="item") + group[:, None] * slope, observed=data
        )
    idata = tree(model, base=near(TRUTH), slope=near(-2 * TRUTH))
    with pytest.raises(RankingError, match="differ between assessors"):
        pmm.summary(idata, model=model)
    assert pmm.summary(idata, model=model, var_name="base").consensus.index.tolist() == list("badc")


def test_loo_is_arvizs_for_scores_that_differ_between_assessors():
    x = np.linspace(-1, 1, 12)
    data = survey(x[:, None] * TRUTH, top=2)
    with pm.Model() as model:
        pmm.PlackettLuce("R", x[:, None] * pm.Normal("slope", shape=4), observed=data)
    idata = tree(model, slope=near(TRUTH))
    pm.compute_log_likelihood(idata, model=model, progressbar=False)
    slope = idata["posterior"]["slope"].values[1, 5]
    expected = enumerated_log_probs(data, plackett_luce_law(x[3] * slope))[data.answer_index[3]]
    assert idata["log_likelihood"]["R"].values[1, 5, 3] == pytest.approx(expected)
    found = pmm.loo(idata, model=model).elpd_i.values
    assert found == pytest.approx(az.loo(idata, pointwise=True).elpd_i.values)


def test_loo_is_given_which_duels_were_drawn():
    table = {"assessor": [1, 2], "winner": [1, 1], "loser": [2, 2], "draw": [False, True]}
    with pm.Model() as model:
        score = pm.Normal("score", shape=3)
        data = Rankings.from_pairs(table, items=[1, 2, 3])
        pmm.PlackettLuce("R", score, pm.Beta("rate", 1, 1), observed=data)
    idata = tree(model, score=near([1, 0, 0], sd=1e-6), rate=near(0.4))
    found = pmm.loo(idata, model=model).elpd_i.values
    assert found == pytest.approx([special.log_expit(1), 0], abs=1e-5)


def test_prediction_completes_a_list_under_the_assessors_scores():
    data = Rankings.from_orderings([["b"], ["b"]], items=ITEMS, unranked="below")
    sign = np.array([1, -1])
    with pm.Model() as model:
        pmm.PlackettLuce("R", sign[:, None] * pm.Normal("slope", shape=4), observed=data)
    idata = tree(model, slope=near(TRUTH, sd=0))
    found = pmm.next_favourites(idata, model=model, draws=4000, random_seed=1)
    expected = special.softmax(sign[:, None] * TRUTH[[0, 2, 3]], axis=1)
    assert found.sel(item=list("acd")).values == pytest.approx(expected, abs=4 * 0.5 / 4000**0.5)


@pytest.mark.parametrize("form", ["plain", "without the model", "non-centred"])
def test_clusters_that_share_an_order_are_aligned_by_their_scores(form):
    table = np.array([TRUTH, 3 * TRUTH])
    data = Rankings.from_ranks(all_rankings(4), items=ITEMS)
    with pm.Model(coords={"item": ITEMS, "cluster": [1, 2]}) as model:
        weights = pm.Dirichlet("weights", [1, 1], dims="cluster")
        dims = ("cluster", "item")
        if form == "non-centred":
            score = pm.Deterministic("taste", 2 * pm.Normal("z", dims=dims), dims=dims)
        else:
            score = pm.Normal("score", dims=dims)
        pmm.PlackettLuceMixture("R", weights, score, observed=data)
    true_scores = near(table)
    share = near(0.55)
    is_swapped = np.random.default_rng(3).random((*SHAPE, 1)) < 0.5
    shares = np.stack([share, 1 - share], axis=-1)
    scores = np.where(is_swapped[..., None], true_scores[:, :, ::-1], true_scores)
    values = {"taste": scores, "z": scores / 2} if form == "non-centred" else {"score": scores}
    idata = tree(model, weights=np.where(is_swapped, shares[..., ::-1], shares), **values)

    aligned = pmm.align_clusters(idata, model=None if form == "without the model" else model)
    assert aligned["posterior"][score.name].values == pytest.approx(true_scores)
    laws = np.array(
        [[plackett_luce_law(row) for row in draw] for draw in true_scores.reshape(-1, 2, 4)]
    )
    joint = shares.reshape(-1, 2, 1) * laws
    expected = (joint / joint.sum(axis=1, keepdims=True)).mean(axis=0).T
    assert pmm.membership(aligned, model=model).values == pytest.approx(expected)
    assert pmm.summary(aligned, model=model).consensus.index.names == ["cluster", "item"]
