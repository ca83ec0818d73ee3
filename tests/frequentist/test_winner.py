import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import pymc_mallows as pmm
from pymc_mallows import frequentist as tests
from pymc_mallows.frequentist.berger_boos import phi_upper_bound
from pymc_mallows.frequentist.nulls import GeometricSumNull
from pymc_mallows.frequentist.tally import as_tally
from tests.enumeration import all_rankings, distance_matrix
from tests.frequentist.profiles import FRIENDS, draw_kendall

WINS = FRIENDS.pairwise_wins()
TOP = pmm.Rankings.from_orderings(
    [["a"], ["b", "a"], ["c"]], items=["a", "b", "c"], counts=[12, 3, 2], unranked="below"
)
CONDORCET = {"model": "condorcet", "phi": 0.5}


def test_the_seven_friends():
    assert tests.majority_graph(FRIENDS).to_numpy().tolist() == [[0, 1, 1], [-1, 0, 5], [-1, -5, 0]]
    assert tests.majority_graph(WINS).equals(tests.majority_graph(FRIENDS))
    assert tests.nonwinner_test(FRIENDS, "a", above=["b", "c"], phi=0.5).statistic == -2
    assert tests.not_last_test(FRIENDS, "a", phi=0.5).statistic == 2
    assert tests.select_winner(FRIENDS) == tests.select_winner(FRIENDS, by="nonwinner") == ["b"]
    assert tests.select_winner(WINS, **CONDORCET) == ["a"]
    assert tests.select_winner(WINS, **CONDORCET, by="nonwinner") == ["b"]


@given(st.lists(st.permutations([1, 2, 3, 4]), min_size=1, max_size=6), st.sampled_from([0.3, 0.5]))
def test_selection_follows_the_pvalues(rows, phi):
    data = pmm.Rankings.from_ranks(rows)
    for given_data, model, test in [
        (data, "kendall", tests.not_last_test),
        (data.pairwise_wins(), "condorcet", tests.winner_test),
    ]:
        logs = test(given_data, phi=phi, model=model)["log_pvalue"]
        best = logs.index[logs <= logs.min() + 1e-12].tolist()
        assert tests.select_winner(given_data, phi=phi, model=model) == best


def test_selection_sees_terms_that_floats_absorb():
    wins = np.array([[0, 500, 900], [500, 0, 901], [100, 99, 0]])
    assert tests.select_winner(wins, **CONDORCET) == [2]


def test_ties_use_those_who_order_each_pair():
    tied = pmm.Rankings.from_orderings(
        [["a", {"b", "c"}], ["b", "a", "c"], ["c", {"a", "b"}]], counts=[12, 3, 2]
    )
    result = tests.winner_test(tied, "a")
    pvalues = [stats.binomtest(k, n, alternative="greater").pvalue for k, n in [(12, 15), (15, 17)]]
    assert (result.pvalue, result.rival, result.statistic) == (pytest.approx(max(pvalues)), "b", 9)
    assert "those who would order that pair" in " ".join(str(result).split())
    assert tests.nonwinner_test(tied, "c").pvalue == pytest.approx(2 * pvalues[1])
    assert tests.winner_confidence_set(tied) == ["a"]


def test_an_item_that_nobody_compared_is_neither_ruled_out_nor_beaten():
    data = pmm.Rankings.from_pairs([(i, "a", "b") for i in range(20)], items=["a", "b", "c"])
    assert tests.winner_test(data, "a").pvalue == 1
    assert "not rejected" in str(tests.winner_test(data, "a"))
    assert tests.winner_confidence_set(data) == ["a", "c"]


def test_a_majority_cycle_empties_the_confidence_set():
    data = pmm.Rankings.from_ranks([[1, 2, 3], [2, 3, 1], [3, 1, 2]], counts=[50, 50, 50])
    assert tests.winner_confidence_set(data) == []


def test_a_pvalue_equal_to_alpha_rejects():
    result = tests.nonwinner_test(FRIENDS, "c", alpha=0.125)
    assert result.reject
    assert result.statistic > result.critical_value


def test_the_winner_table_is_holm_corrected():
    data = pmm.Rankings.from_ranks([[1, 2, 3], [2, 1, 3]], counts=[15, 5])
    table = tests.winner_test(data)
    assert table["pvalue"].tolist() == [tests.winner_test(data, item).pvalue for item in (1, 2, 3)]
    assert table["adjusted_pvalue"].tolist() == pytest.approx(
        [3 * stats.binom.sf(14, 20, 0.5), 1, 1]
    )
    assert not table["reject"].any()


def test_a_table_builds_one_null_law(monkeypatch):
    built = []
    build = GeometricSumNull.__init__
    monkeypatch.setattr(GeometricSumNull, "__init__", lambda *a, **k: built.append(build(*a, **k)))
    assert len(tests.not_last_test(FRIENDS, phi=0.4321)) == 3
    assert len(built) == 1


def test_randomised_decisions_follow_gamma_and_the_seed():
    def run(**options):
        return tests.nonwinner_test([4, 1, 2, 3], 1, above=[2, 3, 4], phi=0.6, **options)

    assert not run().reject
    decisions = [run(randomize=True, random_seed=seed).reject for seed in range(300)]
    assert stats.binomtest(sum(decisions), 300, run().gamma).pvalue > 1e-4
    assert decisions[:20] == [run(randomize=True, random_seed=seed).reject for seed in range(20)]


def test_printing_states_the_test_and_survives_underflow():
    text = " ".join(str(tests.not_last_test(FRIENDS, "b", phi=0.5)).split())
    for part in ("H0: 'b' is last", "H1:", "Assumes:", "UMP: yes", "H0 is rejected", "0.0144"):
        assert part in text
    assert "win" not in text.lower()
    assert "first" not in text
    landslide = pmm.Rankings.from_ranks([[1, 2, 3]], counts=[5000])
    assert "7.08e-1506" in str(tests.winner_test(landslide, 1))  # 2 ** -5000
    result = tests.winner_test(landslide.pairwise_wins(), 1, **CONDORCET)
    assert result.log_pvalue == pytest.approx(5000 * np.log(2 / 9))
    assert "T = 1.412e+1505" in str(result)


@pytest.mark.parametrize(
    "run",
    [
        lambda: tests.nonwinner_test(FRIENDS, "c"),
        lambda: tests.winner_test(TOP, "a"),
        lambda: tests.winner_test(TOP, "a", unlisted="abstain"),
        lambda: tests.not_last_test(FRIENDS, "a", phi=0.5),
        lambda: tests.winner_test(WINS, "a", **CONDORCET),
        lambda: tests.winner_test(WINS * 200, "a", model="condorcet", phi=0.75),
    ],
)
def test_the_datatree_holds_the_null_law_and_survives_netcdf(run, tmp_path):
    result = run()
    tree = result.to_datatree(random_seed=1)
    tree.to_netcdf(tmp_path / "test.nc")
    with xr.open_datatree(tmp_path / "test.nc") as loaded:
        xr.testing.assert_identical(loaded.load(), tree)
    ((name, observed),) = tree.observed_data.data_vars.items()
    beyond = int((tree.posterior_predictive[name] >= observed - 1e-9).sum())
    assert stats.binomtest(beyond, 4000, result.pvalue).pvalue > 1e-4
    if "null_law" in tree.children:
        law = tree.null_law["probability"]
        assert float(law.where(law[name] >= observed - 1e-9).sum()) == pytest.approx(result.pvalue)


def test_arviz_takes_the_datatree():
    tree = tests.not_last_test(FRIENDS, "a", phi=0.5).to_datatree(random_seed=1)
    assert az.summary(tree, round_to="none").loc["margin", "mean"] == pytest.approx(-6, abs=0.3)
    for plot in (az.plot_ppc_tstat, az.plot_dist):
        assert plot(tree).get_viz("figure").axes[0].has_data()
    plt.close("all")


def rejection_rate(test, law, rankings, assessors, seed, **options):
    counts = np.random.default_rng(seed).multinomial(assessors, law / law.sum(), 300)
    datasets = (pmm.Rankings.from_ranks(rankings[row > 0], counts=row[row > 0]) for row in counts)
    return np.mean([test(data, 1, **options).reject for data in datasets])


@pytest.mark.parametrize("share", [None, 0.5, 0.55])
def test_the_defaults_keep_their_size_on_spearman_and_two_cluster_data(share):
    rankings = all_rankings(5)

    def law(first):
        truths = np.array([[1, 2, 3, 4, 5], [2, 1, 3, 4, 5]])[:: 1 if first else -1]
        if share is None:
            return np.exp(-0.03 * distance_matrix(truths[0], rankings)[0])
        return [share, 1 - share] @ 0.3 ** distance_matrix(truths, rankings, "kendall")

    limit = stats.binom.isf(1e-4, 300, 0.05) / 300
    assert rejection_rate(tests.nonwinner_test, law(True), rankings, 100, 1) <= limit
    assert rejection_rate(tests.winner_test, law(False), rankings, 100, 2) <= limit
    if share == 0.55:  # whereas a test that trusts the Kendall model fails
        assert rejection_rate(tests.nonwinner_test, law(True), rankings, 100, 1, phi=0.3) > 0.5


def test_the_berger_boos_bound_covers_phi_in_sorted_files():
    rng = np.random.default_rng(3)
    bounds = []
    for _ in range(150):
        ranks, counts = np.unique(draw_kendall(rng, 4, 0.7, 40), axis=0, return_counts=True)
        data = pmm.Rankings.from_ranks(ranks, counts=counts)
        bounds.append(phi_upper_bound(as_tally(data), 0.2, rng))
    assert (np.array(bounds) < 0.7).sum() <= stats.binom.isf(1e-4, 150, 0.2)
    assert np.median(bounds) < 0.9


def test_berger_boos_adds_beta_to_the_pvalue_at_its_bound():
    unanimous = pmm.Rankings.from_ranks([[1, 2, 3]], counts=[20])
    phi = tests.winner_test(unanimous, 1, phi="berger-boos").phi
    assert ((1 + phi) * (1 + phi + phi**2)) ** -10 == pytest.approx(0.0025)
    data = draw_kendall(np.random.default_rng(4), 60, 0.5, 200)
    result = tests.nonwinner_test(data, 2, phi="berger-boos")
    assert 0.5 < result.phi < 0.53
    assert result.pvalue == pytest.approx(
        0.005 + tests.nonwinner_test(data, 2, phi=result.phi).pvalue
    )
    table = tests.winner_test(data, phi="berger-boos")
    assert table.index[table["reject"]].tolist() == [1]


UNEQUAL = WINS + np.triu(np.ones((3, 3), int), 2)


@pytest.mark.parametrize(
    ("test", "data", "options", "message"),
    [
        ("winner", FRIENDS, {"item": "aa"}, "Did you mean 'a'"),
        ("nonwinner", FRIENDS, {"above": [], "phi": 0.5}, "is empty"),
        ("nonwinner", FRIENDS, {"above": ["a", "b"], "phi": 0.5}, "holds the tested item"),
        ("nonwinner", FRIENDS, {"above": ["b"]}, "`above` needs phi"),
        ("nonwinner", FRIENDS, {"above": ["z"], "phi": 0.5}, "no item 'z'"),
        ("nonwinner", FRIENDS, {"above": [["b"], ["c"]], "phi": 0.5}, "No UMP test"),
        ("nonwinner", FRIENDS, {"phi": 0.5, "method": "ump"}, "Theorem 2.*pairwise"),
        ("nonwinner", WINS, CONDORCET, "Theorem 7.*pairwise"),
        ("winner", FRIENDS, {"phi": 0.5, "method": "ump"}, "pairwise winner test is valid"),
        ("not_last", FRIENDS, {}, "needs phi"),
        ("not_last", WINS, CONDORCET, "only as the UMP test"),
        *[("winner", FRIENDS, {"phi": phi}, "phi must") for phi in (0, 1.1, np.nan, "mle", [0.5])],
        *[("winner", FRIENDS, {"alpha": alpha}, "alpha must") for alpha in (0, 1, np.nan, None)],
        ("winner", FRIENDS, {"model": "mallows"}, "'kendall' or 'condorcet'"),
        ("winner", FRIENDS, CONDORCET, "cannot follow"),
        ("winner", UNEQUAL, CONDORCET, "'a' and 'b' met 7 times and another pair 8"),
        ("winner", WINS * 0, {}, "from 1 to"),
        ("winner", WINS, {"phi": 0.5}, "not a table of wins"),
        ("winner", WINS, {"phi": "berger-boos", "model": "condorcet"}, "from rankings"),
        ("winner", TOP, {"phi": 0.5}, "complete rankings"),
        ("winner", TOP, {"unlisted": "below"}, "'against' or 'abstain'"),
        ("not_last", TOP, {"phi": 0.5}, "complete rankings"),
        ("not_last", FRIENDS, {"phi": 0.5, "randomize": True}, "random_seed"),
        ("winner", FRIENDS, {"randomize": True, "random_seed": 1}, "Only the UMP"),
        ("winner", pmm.MeanRanks(pd.Series({"a": 1.0, "b": 2.0}), 5), {}, "Mean ranks"),
    ],
)
def test_bad_input(test, data, options, message):
    with pytest.raises(pmm.RankingError, match=message):
        getattr(tests, f"{test}_test")(data, **{"item": "a"} | options)
