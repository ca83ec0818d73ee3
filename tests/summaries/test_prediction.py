import numpy as np
import pymc as pm
import pytest
import xarray as xr
from scipy import special

import pymc_mallows as pmm
from pymc_mallows.summaries.arguments import FitArguments
from pymc_mallows.summaries.fit import store_inputs
from tests.answers import log_joint
from tests.enumeration import all_rankings

ITEMS = ["e", "a", "d", "b", "c"]
RANKINGS = all_rankings(5)
AT_RANK = RANKINGS[..., None] == np.arange(1, 6)
RHO, THETA = np.array([[2, 1, 3, 5, 4], [5, 4, 3, 1, 2]]), np.array([0.2, 0.1])
LISTS = [["d"], ["b", "e"], ["d"], ITEMS]
DATA = pmm.Rankings.from_orderings(LISTS, items=ITEMS, unranked="below")
MANY = {"draws": 4000, "random_seed": 1}
TOLERANCE = 4.5 * 0.5 / np.sqrt(4000)


def tree(**variables):
    """A posterior that is certain."""
    data = {name: (("chain", "draw", *dims), [[x]]) for name, (dims, x) in variables.items()}
    return xr.DataTree.from_dict({"posterior": xr.Dataset(data, {"item": ITEMS})})


def fitted(data=DATA, **variables):
    idata = tree(**{"rho": (["item"], RHO[0]), "theta": ([], THETA[0])} | variables)
    weights_prior = (1.0,) * idata.posterior.sizes.get("cluster", 1)
    arguments = FitArguments(
        "spearman", None, None, weights_prior=weights_prior, mistakes="mistake" in variables
    )
    store_inputs(idata, data, arguments)
    return idata


def joint(data, cluster=0, mistake=0.0):
    return log_joint(data.answers, RHO[cluster], THETA[cluster], "spearman", mistake)[
        data.answer_index
    ]


def assert_ranks_follow(found, log_weights):
    expected = np.tensordot(special.softmax(log_weights, axis=1), AT_RANK, 1)
    np.testing.assert_allclose(found, expected, atol=TOLERANCE)
    assert not found.values[expected == 0].any()


def test_rank_probabilities_match_enumeration():
    found = pmm.predict_ranks(fitted(), **MANY)
    assert found.dims == ("assessor", "item", "rank") and list(found["item"]) == ITEMS
    assert_ranks_follow(found, joint(DATA))
    assert pmm.predict_ranks(fitted(), 1).dims == ("item", "rank")
    assert_ranks_follow(pmm.predict_ranks(fitted(), [3, 0], **MANY), joint(DATA)[[3, 0]])


def test_new_answers_are_matched_by_name_and_may_have_mistakes():
    pairs = [("x", "a", "b"), ("x", "b", "c"), ("x", "c", "a"), ("y", "c", "e")]
    new = pmm.Rankings.from_pairs(pairs, items=sorted(ITEMS), allow_cycles=True)
    found = pmm.predict_ranks(fitted(mistake=([], 0.1)), data=new, **MANY)
    assert list(found["assessor"]) == ["x", "y"]
    assert_ranks_follow(found, joint(new.reorder(ITEMS), mistake=0.1))
    with pytest.raises(pmm.RankingError, match="mistakes=True"):
        pmm.predict_ranks(fitted(), data=new)


def test_a_mixture_weighs_its_clusters_by_the_answer():
    idata = fitted(
        rho=(["cluster", "item"], RHO),
        theta=(["cluster"], THETA),
        weights=(["cluster"], [0.7, 0.3]),
    )
    both = np.logaddexp(np.log(0.7) + joint(DATA, 0), np.log(0.3) + joint(DATA, 1))
    assert_ranks_follow(pmm.predict_ranks(idata, **MANY), both)


def test_a_hand_written_model_gives_each_assessor_their_group():
    group = np.array([0, 1, 1, 0])
    with pm.Model(coords=DATA.coords):
        centre, spread = (
            pmm.UniformRanking("centre", 5, shape=(2, 5)),
            pm.HalfNormal("spread", shape=2),
        )
        pmm.Mallows("R", centre[group], 1 / spread[group], observed=DATA, dims=("assessor", "item"))
        idata = tree(centre=(["group", "item"], RHO), spread=(["group"], 1 / THETA))
        found = pmm.predict_ranks(idata, **MANY)
    assert_ranks_follow(found, np.where(group[:, None], joint(DATA, 1), joint(DATA, 0)))


def test_next_favourites_are_the_best_of_the_items_left_out():
    laws = special.softmax(joint(DATA), axis=1)
    found = pmm.next_favourites(fitted(), k=2, **MANY)
    np.testing.assert_allclose(found[1], laws[1] @ np.isin(RANKINGS, [3, 4]), atol=TOLERANCE)
    assert not found[3].any()
    seen = pmm.Rankings.from_orderings([["c", "a"]], items=ITEMS, unranked="unseen")
    best = np.where([True, False, True, True, False], RANKINGS, 9).argmin(axis=1)
    expected = np.bincount(best, special.softmax(joint(seen)[0]), 5)
    np.testing.assert_allclose(
        pmm.next_favourites(fitted(seen), 0, **MANY), expected, atol=TOLERANCE
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"assessors": "nobody"}, "no assessor 'nobody'"),
        ({"assessors": []}, "no assessor"),
        ({"k": 6}, "from 1 to 5"),
        ({"draws": 0}, "draws is"),
        ({"data": [[1, 2, 3]]}, "Missing"),
        ({"model": pm.Model()}, "incomplete answers"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(pmm.RankingError, match=message):
        pmm.next_favourites(fitted(), **options)
