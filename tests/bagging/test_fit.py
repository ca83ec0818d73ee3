"""What ``fit`` stores beside its posterior, and what then reads it."""

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pymc as pm
import pytest
import xarray as xr
from scipy import stats

import pymc_mallows as pmm
from pymc_mallows.sampler.bagging import bags
from pymc_mallows.summaries.resampled import resample
from pymc_mallows.summaries.sampled_law import SampledLaw
from tests.bagging.reference import (
    QUIET,
    assert_bagged_pairs,
    bagged_pairs,
    effective_weights,
    survey,
)

NEAR_TIE = pmm.Rankings.from_ranks(
    [[1, 2, 3, 4], [2, 1, 3, 4]], counts=[253, 247], items=list("ABCD")
)
A_FIRST = stats.beta(253, 247).sf(0.5)  # under the Bayesian bootstrap
CYCLES = pmm.Rankings.from_pairs(
    [(who, first, (first + 1 + who % 2) % 4) for who in range(6) for first in range(4)],
    allow_cycles=True,
)
SHORT = {"chains": 2, "tune": 60, "draws": 40, **QUIET}


@pytest.fixture(scope="module")
def idata():
    return pmm.fit(NEAR_TIE, **QUIET)


def assert_near_tie(probability, n_bags):
    assert probability == pytest.approx(A_FIRST, abs=3.5 * 0.5 / np.sqrt(n_bags))


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (survey(20), {"distance": "kendall"}),
        (pmm.MeanRanks([1.5, 1.7, 3, 3.8], 10), {}),
        (survey(20, "top"), {}),
        (survey(20, "subset"), {"method": "exact"}),
        (survey(20, "subset", weighted=True), {"method": "latent", "cores": 2}),
        (survey(20, "subset"), {"method": "latent", "keep_latent": True}),
        (CYCLES, {"method": "latent", "mistakes": True}),
        (survey(20), {"clusters": 2}),
        (survey(20, "top"), {"clusters": 2, "method": "exact"}),
        (survey(20, "top"), {"clusters": 2, "method": "latent"}),
    ],
)
def test_bags_change_no_chains_posterior(data, options):
    plain = pmm.fit(data, bagged=False, **SHORT | options)
    bagged = pmm.fit(data, **SHORT | options)
    assert set(bagged.children) - set(plain.children) == {"bagged"}
    for group in ("posterior", "sample_stats"):
        assert bagged[group].to_dataset().equals(plain[group].to_dataset())
    assert bagged["bagged"]["rho"].shape == bagged["posterior"]["rho"].shape
    assert "R_latent" not in bagged["bagged"]


def test_a_resampled_table_is_gone_before_the_next_chain(monkeypatch):
    monkeypatch.setattr(bags, "_MANY_ANSWERS", 1)
    plain = pmm.fit(NEAR_TIE, bagged=False, distance="kendall", **SHORT)
    bagged = pmm.fit(NEAR_TIE, distance="kendall", **SHORT)
    assert bagged["posterior"]["theta"].equals(plain["posterior"]["theta"])


def test_a_callback_sees_no_bags():
    seen = []
    options = SHORT | {"draws": 200, "callback": lambda trace, draw: seen.append(draw.tuning)}
    idata = pmm.fit(NEAR_TIE, **options)
    assert seen.count(False) == 400
    assert_near_tie(pmm.pairwise_probability(idata, "A", "B"), 200)


def test_the_questions_use_the_bags(idata):
    assert_near_tie(pmm.pairwise_probability(idata, "A", "B"), 500)
    assert pmm.pairwise_probability(idata, "A", "B", group="posterior") > 0.99
    own = idata["posterior"]
    for question in (pmm.rank_probabilities, pmm.rank_intervals, pmm.pairwise_probability):
        assert question(idata, group="posterior").equals(question(own))
        assert question(idata).equals(question(idata, group="bagged"))
        assert not question(idata).equals(question(own))
    assert pmm.top_k_probability(idata, 1, group="posterior")[0] > 0.99
    assert pmm.consensus(idata, group="posterior").tolist() == [1, 2, 3, 4]


def test_the_plots_use_the_bags(idata):
    def bars(**options):
        [axis] = pmm.plot_top_k(idata, 1, **options).get_viz("figure").axes
        return axis.patches[0].get_width()

    assert_near_tie(bars(), 500)
    assert bars(group="posterior") > 0.99
    for plot in (
        pmm.plot_rank_probabilities,
        pmm.plot_pairwise_probabilities,
        pmm.plot_rank_intervals,
        pmm.plot_prior_posterior,
        pmm.plot_permutohedron,
    ):
        with pytest.raises(pmm.RankingError, match="no bags"):
            plot(idata["posterior"], group="bagged")
    plt.close("all")


def test_an_unknown_group_is_refused(idata):
    with pytest.raises(pmm.RankingError, match='"bagged" or "posterior"'):
        pmm.summary(idata, group="bags")
    with pytest.raises(pmm.RankingError, match="only to a result of fit"):
        pmm.summary(pmm.exact_posterior(NEAR_TIE), group="bagged")


def test_the_summary_shows_both_intervals(idata):
    result = pmm.summary(idata)
    table = result.consensus
    assert table.loc["A", ["low", "high", "model_low", "model_high"]].tolist() == [1, 2, 1, 1]
    assert table["certain"].tolist() == [False, False, True, True]
    binomial = np.sqrt(A_FIRST * (1 - A_FIRST) / 500)
    assert table.loc["A", "mcse"] == pytest.approx(binomial, rel=0.15)
    assert "500 resamples" in result.notes[0]
    assert f"up to {table['mcse'].max():.2g} " in " ".join(result.notes)
    assert result.problems == []


def hand_written(distance="spearman"):
    with pm.Model(coords=NEAR_TIE.coords) as model:
        rho = pmm.UniformRanking("rho", 4, dims="item")
        theta = pmm.JeffreysPrecision("theta", 4, distance)
        pmm.Mallows("R", rho, theta, distance, observed=NEAR_TIE, dims=("assessor", "item"))
    return model, pm.sample(200, tune=100, chains=2, model=model, **QUIET)


def own_summaries(idata):
    model, draws = hand_written()
    yield pmm.summary(draws, model=model)
    yield pmm.summary(draws)
    yield pmm.summary(idata, group="posterior")
    yield pmm.summary(pmm.fit(NEAR_TIE, bagged=False, **SHORT))
    yield pmm.summary(pmm.exact_posterior(NEAR_TIE))
    yield pmm.summary(pmm.exact_posterior(pmm.MeanRanks(NEAR_TIE.mean_ranks, 500)))


def test_a_models_own_posterior_is_not_certain_of_what_resampling_moves(idata):
    for result in own_summaries(idata):
        table = result.consensus
        assert table.loc["A", "p_rank"] > 0.99
        assert table["resampled_low"].tolist() == [1, 1, 3, 4]
        assert table["resampled_high"].tolist() == [2, 2, 3, 4]
        assert "own posterior" in result.notes[0]
        assert "certain" not in str(result).splitlines()[2]


@pytest.mark.parametrize(("kind", "distance"), [("complete", "kendall"), ("top", "spearman")])
def test_a_summary_resamples_under_the_models_own_distance(kind, distance):
    data = survey(1000, kind, weighted=True)
    law = SampledLaw(pmm.fit(data, distance=distance, bagged=False, **SHORT))
    found = resample(law, None).law
    assert_bagged_pairs(found.rho, found.n_bags, bagged_pairs(data, distance))


def test_each_group_is_resampled_from_its_own_assessors():
    """Both groups have the same consensus in every draw, but only one is sure of it."""
    sure = pmm.Rankings.from_ranks([[1, 2, 3, 4]], counts=[300], items=list("ABCD"))
    data = pmm.Rankings.concat([NEAR_TIE, sure])
    with pm.Model(coords={"item": data.items, "group": ["sure", "tied", "empty"]}):
        rho = pmm.UniformRanking("rho", 4, dims=("group", "item"))
        pmm.Mallows("R", rho[np.repeat([1, 0], [500, 300])], 2.0, observed=data)
        table = pmm.summary(pm.sample(100, tune=50, chains=2, **QUIET)).consensus
    assert table.xs("A", level="item")["resampled_high"].tolist() == [1, 2, 4]
    assert table.xs("A", level="item")["certain"].tolist() == [True, False, False]


def test_each_cluster_is_resampled():
    other = pmm.Rankings.from_ranks(
        [[4, 3, 2, 1], [4, 3, 1, 2]], counts=[200, 20], items=list("ABCD")
    )
    idata = pmm.fit(pmm.Rankings.concat([NEAR_TIE, other]), clusters=2, bagged=False, **SHORT)
    table = pmm.summary(idata).consensus.xs("A", level="item")
    assert table[["resampled_low", "resampled_high"]].values.tolist() == [[1, 2], [4, 4]]


def test_bags_are_saved_selected_and_thinned(idata, tmp_path):
    idata.to_netcdf(tmp_path / "fit.nc")
    loaded = xr.load_datatree(tmp_path / "fit.nc")
    assert pmm.summary(loaded).consensus.equals(pmm.summary(idata).consensus)
    later = idata.sel(draw=slice(600, None), chain=[0, 3])
    assert "100 resamples" in pmm.summary(later).notes[0]
    loaded["posterior"] = az.thin(loaded, factor=4)
    assert pmm.rank_probabilities(loaded).equals(pmm.rank_probabilities(idata))


def test_refit_bags_as_the_first_fit_did():
    for bagged in (True, False):
        first = pmm.fit(NEAR_TIE, bagged=bagged, **SHORT)
        assert ("bagged" in pmm.refit(first, NEAR_TIE, **SHORT).children) == bagged
    assert "bagged" in pmm.refit(first, NEAR_TIE, bagged=True, **SHORT).children


def test_prior_sensitivity_bags():
    prior = pmm.elicit.from_ranking(list("ABCD"), n0=1)
    bagged = pmm.prior_sensitivity(NEAR_TIE, prior, [0, 200], random_seed=1)["mean_rank"]["A"]
    assert_near_tie(2 - bagged[0], 500)
    assert bagged[200] == 1
    assert pmm.prior_sensitivity(NEAR_TIE, prior, [0], bagged=False)["mean_rank"]["A"][0] < 1.01


def test_the_summary_marks_what_the_answers_leave_open():
    lists = [["a", "b", "c"], ["a", "c", "b"], ["b", "a"]] * 4
    data = pmm.Rankings.from_orderings(lists, items=list("abxc"), unranked="unseen")
    result = pmm.summary(pmm.fit(data, **SHORT))
    assert result.consensus["silent"].to_dict() == {"a": False, "b": False, "c": False, "x": True}
    assert "* Nobody ranked or compared 'x'" in str(result)
    [row] = [line for line in str(result).splitlines() if line.startswith("x ")]
    assert row.split()[1].endswith("*")


def test_a_large_misfit_is_a_line_of_its_own():
    camps = [survey(150, noise=0.6), survey(130, means=(2, 1, 1, 0), noise=0.6)]
    result = pmm.summary(pmm.fit(pmm.Rankings.concat(camps), **QUIET))
    assert "clusters=2" in result.misfit
    assert "fits poorly" in str(result)
    assert "fits poorly" in result._repr_html_()
    assert result.problems == []


@pytest.mark.parametrize("kind", ["complete", "subset"])
@pytest.mark.parametrize("clusters", [1, 2])
def test_a_model_multiplies_each_assessors_logp_by_their_weight(kind, clusters):
    data = survey(9, kind, weighted=True)
    plain = pmm.build_model(survey(9, kind), clusters=clusters)
    model = pmm.build_model(data, clusters=clusters)
    point = plain.initial_point(1)
    [each] = plain.compile_logp([plain["R"]], sum=False, mode="FAST_COMPILE")(point)
    total = model.compile_logp([model["R"]])(point)
    assert total == pytest.approx(each @ effective_weights(data))


def test_a_distribution_that_cannot_use_weights_refuses_them():
    with pm.Model(), pytest.raises(pmm.RankingError, match="survey weights"):
        pmm.ExtendedMallows("R", [1, 2, 3, 4], 0.5, observed=survey(9, weighted=True))
