"""The score models' distributions, against enumeration and finite differences."""

import numpy as np
import pandas as pd
import pymc as pm
import pymc.dims as pmd
import pytensor
import pytensor.tensor as pt
import pytest
from pymc.logprob.utils import ParameterValueError
from scipy import special, stats
from scipy.optimize import approx_fprime

import pymc_mallows as pmm
import pymc_mallows.dims as pmmd
from pymc_mallows import RankingError, Rankings
from pymc_mallows.distributions.counted import observe_counted_scores
from pymc_mallows.distributions.ops.equal_rows import equal_rows
from pymc_mallows.families.mixture import Mixture
from pymc_mallows.families.scores.plackett_luce import PlackettLuceFamily
from tests.enumeration import all_rankings
from tests.scores.answers import EVERY_OUTCOME, N_ITEMS, enumerated_log_probs, plackett_luce_law

SCORES = np.random.default_rng(1).normal(size=(3, N_ITEMS))
SCORE = SCORES[0]
LETTERS = ["a", "b", "c"]
# The rewrites of a compiled graph, without the time that compiling takes.
REWRITTEN = pytensor.compile.Mode("py", "fast_run").excluding("fusion", "inplace")


@pytest.fixture(autouse=True)
def without_compiling():
    """Also for what an op compiles by itself."""
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        yield


def by_enumeration(data, score):
    return enumerated_log_probs(data, plackett_luce_law(score))[data.answer_index]


def terms_of(model, name="R"):
    return model.logp(model[name], sum=False)[0]


def total_and_gradient(model, point, mode=REWRITTEN):
    """As NUTS computes them, for a model whose variables have flat priors."""
    function = model.logp_dlogp_function(ravel_inputs=True, mode=mode)
    function.set_extra_values({})
    return function([np.ravel(point)])


def some_of_every_kind():
    rng = np.random.default_rng(2)
    parts = [make() for make in EVERY_OUTCOME.values()]
    return Rankings.concat([part.select(rng.integers(len(part), size=3)) for part in parts])


def duels_with_draws():
    table = {"assessor": [1, 2, 3], "winner": [1, 2, 1], "loser": [2, 1, 2]}
    return Rankings.from_pairs(table | {"draw": [False, False, True]}, items=[1, 2, 3])


@pytest.mark.parametrize("kind", EVERY_OUTCOME)
def test_each_assessors_term_is_that_of_enumeration(kind):
    data = EVERY_OUTCOME[kind]()
    with pm.Model() as model:
        pmm.PlackettLuce("R", SCORE, observed=data)
    assert terms_of(model).eval() == pytest.approx(by_enumeration(data, SCORE))


LAYOUTS = ("shared", "by group", "by covariate", "by assessor", "mixture", "mixture by assessor")


@pytest.mark.parametrize(
    ("layout", "mode"),
    [
        *(pytest.param(layout, REWRITTEN, id=layout) for layout in LAYOUTS),
        *(pytest.param(layout, "NUMBA", marks=pytest.mark.slow) for layout in LAYOUTS),
    ],
)
@pytest.mark.filterwarnings("error")
def test_the_sum_and_its_gradient_for_answers_of_every_kind(layout, mode):
    data = some_of_every_kind()
    group = np.arange(len(data)) % 3
    weights = np.array([0.5, 0.3, 0.2])
    if layout == "mixture by assessor":
        weights = np.random.default_rng(3).dirichlet(np.ones(3), len(data))
    with pm.Model() as model:
        score = pm.Flat("score", shape=SCORES.shape)
        if "mixture" in layout:
            pmm.PlackettLuceMixture("R", weights, score, observed=data)
        else:
            own = {
                "shared": score[0],
                "by group": score[group],
                "by covariate": np.eye(3)[group] @ score + 1,
                "by assessor": score[pm.Data("group", group)],
            }
            pmm.PlackettLuce("R", own[layout], observed=data)

    def expected(flat):
        terms = np.array([by_enumeration(data, row) for row in flat.reshape(SCORES.shape)]).T
        if "mixture" in layout:
            return special.logsumexp(terms, b=weights, axis=1).sum()
        return terms[np.arange(len(data)), 0 if layout == "shared" else group].sum()

    total, gradient = total_and_gradient(model, SCORES, mode)
    assert total == pytest.approx(expected(SCORES))
    assert gradient == pytest.approx(approx_fprime(SCORES.ravel(), expected), abs=1e-4)


def test_the_gradient_by_the_weights_of_a_mixture():
    data = some_of_every_kind()
    share = pt.dscalar()
    with pm.Model() as model:
        pmm.PlackettLuceMixture("R", [share, 1 - share], SCORES[:2], observed=data)
    first, second = (np.exp(by_enumeration(data, row)) for row in SCORES[:2])
    slope = pytensor.grad(terms_of(model).sum(), share).eval({share: 0.3})
    assert slope == pytest.approx(((first - second) / (0.3 * first + 0.7 * second)).sum())


def test_shared_scores_take_one_pass_over_the_distinct_answers():
    data = Rankings.from_ranks(all_rankings(3), counts=[1000] * 6)
    with pm.Model() as model:
        pmm.PlackettLuce("R", pm.Flat("score", shape=3), observed=data)
    logp = pm.pytensorf.rewrite_pregrad(model.logp())
    outputs = [logp, pytensor.grad(logp, model.value_vars[0])]
    function = pytensor.function(model.value_vars, outputs, mode=REWRITTEN)
    ours = [node.op for node in function.maker.fgraph.apply_nodes if "Total" in str(node.op)]
    assert list(map(str, ours)) == ["TotalAndGradient{is_pooled=True}"]
    assert function(np.zeros(3))[0] == pytest.approx(-6000 * np.log(6))


def test_assessors_share_a_group_only_if_nothing_can_tell_them_apart():
    x = np.array([0.0, 1, 0, 1, 0])
    group = np.array([0, 0, 0, 0, 1])
    slope = pt.dvector(shape=(3,))
    table = pt.dmatrix(shape=(2, 3))
    product = np.column_stack([x, 1 - x]) @ table
    assert equal_rows([product], 5).inverse.tolist() == [0, 1, 0, 1, 0]
    assert equal_rows([x[:, None] * slope, table[group]], 5).inverse.tolist() == [0, 1, 0, 1, 2]
    assert equal_rows([product + pt.dmatrix(shape=(5, 3))], 5) is None
    assert equal_rows([product.cumsum(axis=0)], 5) is None
    assert equal_rows([product[::-1]], 5) is None


def test_logp_broadcasts_and_gives_what_is_no_ranking_no_probability():
    ranks = all_rankings(N_ITEMS)
    laws = np.log([plackett_luce_law(row) for row in SCORES])
    found = pm.logp(pmm.PlackettLuce.dist(SCORES), ranks[:, None]).eval()
    assert found == pytest.approx(laws.T)
    mixture = pmm.PlackettLuceMixture.dist([0.5, 0.3, 0.2], SCORES)
    rows = np.vstack([ranks[7], [1, 1, 2, 3, 4], [0, 1, 2, 3, 9]])
    expected = [np.log(np.exp(laws[:, 7]) @ [0.5, 0.3, 0.2]), -np.inf, -np.inf]
    assert pm.logp(mixture, rows).eval() == pytest.approx(expected)


def test_data_and_covariates_can_be_replaced():
    ranks = all_rankings(N_ITEMS)
    with pm.Model() as model:
        observed = pm.Data("ranks", ranks[:2])
        x = pm.Data("x", np.ones(2))
        score = x[:, None] * pm.Flat("slope", shape=N_ITEMS)
        pmm.PlackettLuce("R", score, observed=observed)
        pm.set_data({"ranks": ranks[[5, 50, 99]], "x": [1.0, -1.0, 2.0]})

    def expected(slope):
        pairs = [(5, 1), (50, -1), (99, 2)]
        return sum(np.log(plackett_luce_law(x * slope)[row]) for row, x in pairs)

    total, gradient = total_and_gradient(model, SCORE)
    assert total == pytest.approx(expected(SCORE))
    assert gradient == pytest.approx(approx_fprime(SCORE, expected), abs=1e-5)


def test_fixed_answers_refuse_covariates_of_another_length():
    with pm.Model() as model:
        score = pm.Data("x", np.ones(3))[:, None] * SCORE
        pmm.PlackettLuce("R", score, observed=all_rankings(N_ITEMS)[:3])
        pm.set_data({"x": np.ones(5)})
    with pytest.raises(ValueError, match="a row for each assessor"):
        terms_of(model).eval()


def test_survey_weights_multiply_the_terms():
    for unranked, table in [
        (None, [[1, 2, 3], [3, 1, 2]]),
        ("below", [[1, 2, 3], [None, 1, None]]),
    ]:
        data = Rankings.from_ranks(table, weights=[3, 1], unranked=unranked)
        with pm.Model() as model:
            pmm.PlackettLuce("R", pm.Flat("score", shape=3), observed=data)
        expected = np.array([1.2, 0.4]) * by_enumeration(data, SCORE[:3])  # 1.6 is Kish's size
        terms = terms_of(model).eval({model.value_vars[0]: SCORE[:3]})
        assert terms == pytest.approx(expected)
        assert total_and_gradient(model, SCORE[:3])[0] == pytest.approx(expected.sum())


def test_pairs_that_spell_out_a_ranking_stay_separate_answers():
    with pm.Model() as model:
        pmm.PlackettLuce("R", np.zeros(3), observed=Rankings.from_pairs([(1, 1, 2), (1, 2, 3)]))
    assert terms_of(model).eval() == pytest.approx([np.log(1 / 4)])
    with pytest.raises(RankingError, match="cannot be replaced"):
        pm.observe(model, {"R": [[3, 2, 1]]}).logp()


@pytest.mark.parametrize("n_rates", [1, 3])
def test_draws_follow_davidsons_model(n_rates):
    with pm.Model() as model:
        score = pm.Flat("score", shape=3)
        pmm.PlackettLuce("R", score, pm.Flat("rate", shape=n_rates), observed=duels_with_draws())

    def expected(point):
        rates = np.broadcast_to(point[3:], 3)
        log_odds = [[*point[:2], np.log(2 * r / (1 - r)) + point[:2].mean()] for r in rates]
        return np.trace(special.log_softmax(log_odds, axis=1))

    point = np.array([0.8, -0.3, 2, 0.2, 0.5, 0.3])[: 3 + n_rates]
    total, gradient = total_and_gradient(model, point)
    assert total == pytest.approx(expected(point))
    assert gradient == pytest.approx(approx_fprime(point, expected), abs=1e-5)
    assert total_and_gradient(model, -point)[0] == -np.inf


def test_thurstones_duels_and_a_triple_are_normal_probabilities():
    pairs = Rankings.from_pairs([(1, 1, 2), (1, 3, 1)], items=[1, 2, 3])
    data = Rankings.concat([pairs, Rankings.from_ranks([[2, 3, 1]])])
    with pm.Model() as model:
        pmm.Thurstone("R", pm.Flat("score", shape=3), pm.Flat("spread", shape=3), observed=data)

    def expected(point):
        contrasts = np.array([[1, -1, 0], [-1, 0, 1]])
        mean = contrasts @ point[:3]
        covariance = contrasts * point[3:] ** 2 @ contrasts.T
        both = stats.multivariate_normal.logcdf(mean, cov=covariance, abseps=1e-12, releps=1e-12)
        return both + stats.norm.logcdf(mean / np.sqrt(np.diag(covariance))).sum()

    point = np.array([0.8, -0.3, 0.2, 1.0, 0.6, 1.5])
    total, gradient = total_and_gradient(model, point)
    assert total == pytest.approx(expected(point), abs=1e-4)
    assert gradient == pytest.approx(approx_fprime(point, expected, 1e-6), abs=1e-3)
    assert total_and_gradient(model, -point)[0] == -np.inf


def test_thurstones_draws_follow_its_logp():
    law = pmm.Thurstone.dist({"a": 0.5, "b": 0, "c": -0.5}, spread={"c": 3, "a": 0.5, "b": 1})
    same = pmm.Thurstone.dist([0.5, 0, -0.5], spread=[0.5, 1, 3], size=4000)
    probabilities = np.exp(pm.logp(law, all_rankings(3)[:, None]).eval()[:, 0])
    counts = (pm.draw(same, random_seed=1)[:, None] == all_rankings(3)).all(axis=-1).sum(axis=0)
    assert probabilities.sum() == pytest.approx(1, abs=1e-4)
    assert stats.chisquare(counts, 4000 * probabilities / probabilities.sum()).pvalue > 1e-3


@pytest.mark.parametrize("name", ["PlackettLuce", "Thurstone", "PlackettLuceMixture"])
def test_the_dims_versions_have_the_same_density(name):
    data = some_of_every_kind()
    coords = data.coords | {"item": data.items[::-1], "cluster": range(3)}
    spread = np.linspace(0.5, 2, len(data))
    with pm.Model(coords=coords) as plain:
        score = pm.Flat("score", dims=("item", "cluster")).T
        params = {
            "PlackettLuce": [score[0]],
            "Thurstone": [score[0], spread[:, None]],
            "PlackettLuceMixture": [[0.5, 0.3, 0.2], score],
        }
        getattr(pmm, name)("R", *params[name], observed=data, dims=("assessor", "item"))
    with pm.Model(coords=coords) as with_dims:
        score = pmd.Flat("score", dims=("item", "cluster"))
        params = {
            "PlackettLuce": [score.isel(cluster=0)],
            "Thurstone": [score.isel(cluster=0), pmd.as_xtensor(spread, dims=("assessor",))],
            "PlackettLuceMixture": [[0.5, 0.3, 0.2], score],
        }
        core_dims = ("cluster", "item") if "Mixture" in name else "item"
        getattr(pmmd, name)("R", *params[name], core_dims=core_dims, observed=data)
    for found, expected in zip(
        total_and_gradient(with_dims, SCORES), total_and_gradient(plain, SCORES), strict=True
    ):
        assert found == pytest.approx(expected)


@pytest.mark.parametrize("is_mixture", [False, True])
def test_the_counted_form_has_the_same_sum(is_mixture):
    data = EVERY_OUTCOME["top-3"]().select(np.arange(40) % 7)
    family = Mixture(PlackettLuceFamily()) if is_mixture else PlackettLuceFamily()
    values = {"score": SCORES[:2], "weights": [0.6, 0.4]} if is_mixture else {"score": SCORE}
    with pm.Model(coords={"answer": range(7), "item": data.items}) as model:
        observe_counted_scores("R", data.observations, family, values)
    first, second = (np.exp(by_enumeration(data, row)) for row in SCORES[:2])
    expected = np.log(0.6 * first + 0.4 * second if is_mixture else first)
    by_answer = np.bincount(data.answer_index, expected)
    assert terms_of(model).eval() == pytest.approx(by_answer)


def test_random_rankings_follow_each_rows_law():
    scores = SCORES[:2, :3]
    laws = np.array([plackett_luce_law(row) for row in scores])
    rows = pmm.PlackettLuce.dist(scores, shape=(4000, 2, 3))
    mixture = pmm.PlackettLuceMixture.dist([0.7, 0.3], scores, size=4000)
    by_row, mixed = pm.draw([rows, mixture], random_seed=1)
    for ranks, law in [
        (by_row[:, 0], laws[0]),
        (by_row[:, 1], laws[1]),
        (mixed, [0.7, 0.3] @ laws),
    ]:
        counts = (ranks[:, None] == all_rankings(3)).all(axis=-1).sum(axis=0)
        assert stats.chisquare(counts, 4000 * law).pvalue > 1e-3


SCORE_FORMS = {
    "named numbers": lambda: dict(zip(LETTERS, SCORE, strict=False)),
    "data with dims": lambda: pm.Data("score", SCORE[:3], dims="item"),
    "a product": lambda: np.ones((2, 1)) @ pm.Data("b", SCORE[None, :3], dims=("x", "item")),
    "item features": lambda: pm.Data("f", np.diag(SCORE[:3]), dims=("item", "f_")) @ np.ones(3),
}


@pytest.mark.parametrize("form", SCORE_FORMS)
@pytest.mark.parametrize("dims", [None, ("assessor", "shuffled")])
def test_items_are_matched_by_name(form, dims):
    data = Rankings.from_orderings([["c", "a"], ["b"]], items=["c", "a", "b"], unranked="below")
    coords = {"item": LETTERS, "shuffled": ["b", "a", "c"], "assessor": [0, 1]}
    with pm.Model(coords=coords) as model:
        pmm.PlackettLuce("R", SCORE_FORMS[form](), observed=data, dims=dims)
    expected = by_enumeration(data.reorder(LETTERS), SCORE[:3])
    assert terms_of(model).eval() == pytest.approx(expected)


def test_later_data_follow_the_order_that_the_scores_first_met():
    frame = pd.DataFrame([[1, 2, 3], [1, 3, 2]], columns=LETTERS)
    with pm.Model() as model:
        score = 2 * pm.Flat("half", shape=3)
        pmm.PlackettLuce("first", score, observed=frame)
        pmm.PlackettLuce("second", score, observed=frame[["c", "a", "b"]])
    assert model.rvs_to_values[model["second"]].data.tolist() == frame.to_numpy().tolist()


TWO_ROWS = [[1, 2, 3], [2, 1, 3]]
REFUSALS = {
    "must be finite": lambda: pmm.PlackettLuce.dist([0, np.nan]),
    "2 or more items": lambda: pmm.PlackettLuce.dist(1.0),
    "above 0, not 0": lambda: pmm.Thurstone.dist([0, 1], spread=[1, 0]),
    "spread has 2": lambda: pmm.Thurstone.dist(SCORE, spread=[1, 1]),
    "between 0 and 1": lambda: pmm.PlackettLuce.dist([0, 1], draw_rate=1),
    "score has 5 items": lambda: pmm.PlackettLuce("R", SCORE, observed=TWO_ROWS),
    "batch shape": lambda: pmm.PlackettLuce("R", np.zeros((3, 3)), observed=TWO_ROWS),
    "in group -1": lambda: pmm.PlackettLuce(
        "R", pm.Flat("s", shape=(2, 3))[np.array([0, -1])], observed=TWO_ROWS
    ),
    "draw_rate=pm.Beta": lambda: pmm.PlackettLuce("R", SCORE[:3], observed=duels_with_draws()),
    "have none": lambda: pmm.PlackettLuce(
        "R", SCORE[:3], 0.2, observed=Rankings.from_ranks(TWO_ROWS)
    ),
    "Mean ranks": lambda: pmm.PlackettLuce("R", [0, 1], observed=pmm.MeanRanks([1.2, 1.8], 5)),
    "are score and draw_rate": lambda: pmm.PlackettLuce("R", SCORE, theta=1),
    "3 clusters, but w has 2": lambda: pmm.PlackettLuceMixture.dist([0.5, 0.5], SCORES),
    r"\(clusters, items\)": lambda: pmm.PlackettLuceMixture.dist([0.5, 0.5], SCORE),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_bad_arguments_are_refused(message):
    with pm.Model(), pytest.raises(RankingError, match=message):
        REFUSALS[message]()


def test_a_variable_with_a_bad_value_is_an_error_outside_a_model():
    weights = pt.dvector(shape=(3,))
    logp = pm.logp(pmm.PlackettLuceMixture.dist(weights, SCORES), [1, 2, 3, 4, 5])
    with pytest.raises(ParameterValueError, match="sum"):
        logp.eval({weights: [0.5, 0.5, 0.5]})
