"""The study's own references against enumeration, and a quick part of the study."""

import functools
import itertools

import numpy as np
import pytest
import xarray as xr
from scipy import special

import pymc_mallows as pmm
from tests.enumeration import all_rankings, distance_matrix
from tests.surveys import figures, populations
from tests.surveys.__main__ import main, schedule
from tests.surveys.answers import KINDS, RESAMPLES, Survey, as_rankings, census, draw_survey
from tests.surveys.cells import CELLS, DISTANCES, Cell
from tests.surveys.kemeny import kemeny_ranks
from tests.surveys.records import Record, read_records
from tests.surveys.references import Model, bootstrap
from tests.surveys.scores import INTERVAL, Score, intervals, score
from tests.surveys.study import run_survey, setting

LEVEL = 0.001
QUICK_SURVEYS = 20
QUICK_TIES = [
    Cell("ties", 500, "complete", "kendall"),
    Cell("ties", 5000, "complete", "spearman"),
    Cell("ties", 5000, "top", "spearman"),
]
QUICK = [*QUICK_TIES, Cell("weighted", 500, "complete", "spearman")]


@functools.cache
def quick_records(cell):
    return [run_survey(cell, number) for number in range(QUICK_SURVEYS)]


@pytest.mark.parametrize("cell", QUICK, ids=lambda cell: cell.name)
def test_bagging_meets_the_targets(cell):
    for figure, check in figures.checks(quick_records(cell), "bagged").items():
        assert check.pvalue >= LEVEL, (figure, check.estimate)


@pytest.mark.parametrize("cell", QUICK_TIES, ids=lambda cell: cell.name)
def test_the_posterior_is_too_sure_of_a_tie(cell):
    assert figures.checks(quick_records(cell), "posterior")["wrong"].pvalue < LEVEL


@functools.cache
def all_distances(distance):
    rankings = all_rankings(populations.FEW_ITEMS)
    if distance == "spearman":
        return np.square(rankings[:, None] - rankings).sum(axis=-1)
    above = (rankings[:, :, None] < rankings[:, None, :]).reshape(len(rankings), -1).astype(float)
    return (above @ (1 - above).T).astype(int)


def agreeing(rankings, answers, kind):
    """(ranking, answer): whether the one could lie behind the other."""
    stated = rankings[:, answers]
    if kind == "top":
        return (stated == [1, 2, 3]).all(axis=-1)
    return (np.diff(stated) > 0).all(axis=-1)


def assert_truth_is_that_of_enumeration(known):
    """With no relabelling, and with theta found between the nodes of a grid."""
    population, model, truths, _ = known
    rankings = all_rankings(model.n_items)
    distances = all_distances(model.name)
    assert (distances[7] == distance_matrix(rankings[7], rankings, model.name)).all()
    answers = np.unique(census(population, model.kind).answers, axis=0)
    shares = population.shares @ agreeing(population.ranks, answers, model.kind)
    behind = agreeing(rankings, answers, model.kind).astype(float)

    def expected(thetas, candidates):
        laws = special.softmax(-thetas[:, None, None] * distances[candidates], axis=-1)
        return (np.log(laws @ behind) @ shares).max(axis=0)

    rough = expected(np.geomspace(0.01, 3, 10), slice(None))
    candidates = np.argsort(-rough)[:12]
    fine = expected(np.geomspace(0.005, 5, 300), candidates)
    best = np.sort(candidates[fine > fine.max() - 1e-10])
    assert truths.tolist() == rankings[best].tolist()


@pytest.mark.parametrize(("kind", "distance"), list(itertools.product(KINDS, DISTANCES)))
def test_the_truth_is_that_of_enumeration(kind, distance):
    assert_truth_is_that_of_enumeration(setting("camps", kind, distance))


@pytest.mark.slow
@pytest.mark.parametrize("name", populations.NAMES)
def test_every_truth_of_six_items_is_that_of_enumeration(name, shared):
    for kind, distance in itertools.product(KINDS, DISTANCES):
        found = setting(name, kind, distance, shared / "data")
        if found.model.n_items == populations.FEW_ITEMS:
            assert_truth_is_that_of_enumeration(found)


@pytest.mark.parametrize(("kind", "distance"), list(itertools.product(KINDS, DISTANCES)))
def test_a_tie_has_two_truths(kind, distance):
    truths = setting("ties", kind, distance).truths
    assert truths.tolist() == [[1, 2, 3, 4, 5, 6], [1, 3, 2, 4, 5, 6]]


def test_kemeny_finds_the_least_distance():
    rng = np.random.default_rng(0)
    rankings = all_rankings(7)
    is_above = rankings[:, :, None] < rankings[:, None, :]
    for lean in np.linspace(0, 2, 30):  # from one block to many
        wins = rng.normal(size=(7, 7)) + lean * rng.permutation(7)[:, None]
        best = np.tensordot(is_above, wins).argmax()
        assert (kemeny_ranks(wins - wins.T) == rankings[best]).all()


@pytest.mark.parametrize("kind", KINDS)
def test_a_weighted_survey_stands_for_its_population(kind):
    population = populations.simulated("weighted", "spearman")
    everyone = census(population, kind)
    survey = draw_survey(np.random.default_rng(0), population, kind, 20_000)
    leads = survey.answers[:, 0] == 0
    share = np.average(leads, weights=survey.weights)
    error = np.linalg.norm(survey.weights * (leads - share)) / survey.weights.sum()
    assert abs(share - everyone.weights[everyone.answers[:, 0] == 0].sum()) < 4 * error


@pytest.mark.parametrize("distance", DISTANCES)
def test_the_weights_decide_two_orders(distance):
    population, model, truths, _ = setting("weighted", "complete", distance)
    rng = np.random.default_rng(0)
    survey = draw_survey(rng, population, "complete", 5000)
    ranks = bootstrap(rng, survey._replace(weights=np.ones(5000)), model)
    assert truths.tolist() == [[1, 2, 3, 4, 5, 6]]
    assert (ranks[:, [1, 5]] < ranks[:, [0, 4]]).all()


@pytest.mark.parametrize(
    ("weights", "expected"),
    [([1, 1, 1, 1], 67 / 256 / 2 + 13 / 256 / 2), ([4, 1, 1, 1], 1 - (3 / 4) ** 4)],
)
@pytest.mark.parametrize("model", [Model("complete", "kendall", 2), Model("pair", "spearman", 2)])
def test_the_bootstrap_resamples_assessors_with_their_weights(weights, expected, model):
    """One against three. Unweighted, they win if drawn thrice, and half the time if twice."""
    survey = Survey(np.array([[0, 1], [1, 0], [1, 0], [1, 0]]), np.array(weights))
    rng = np.random.default_rng(0)
    ranks = np.concatenate([bootstrap(rng, survey, model) for _ in range(10)])
    assert abs(np.mean(ranks[:, 0] == 1) - expected) < 4 * 0.5 / np.sqrt(10 * RESAMPLES)


@pytest.mark.parametrize("kind", KINDS)
def test_the_package_is_given_the_answers_that_were_drawn(kind):
    population = populations.simulated("camps", "spearman")
    survey = draw_survey(np.random.default_rng(0), population, kind, 30)
    expected = np.zeros((6, 6))
    for answer in survey.answers:
        below = set(range(6) if kind == "top" else answer)
        for item in answer:
            below.remove(item)
            expected[item, list(below)] += 1
    assert (np.asarray(as_rankings(survey, kind, 6).pairwise_wins()) == expected).all()


@pytest.mark.parametrize("n_second", [0, 10, 11, 12, 100, 188, 189, 190])
def test_the_intervals_are_those_of_the_package(n_second):
    draws = np.repeat([[1, 2, 3], [2, 1, 3]], [200 - n_second, n_second], axis=0)
    posterior = xr.Dataset({"rho": (("chain", "draw", "item"), draws[None])}, {"item": [1, 2, 3]})
    idata = xr.DataTree.from_dict({"posterior": posterior})
    assert (np.transpose(intervals(draws)) == pmm.rank_intervals(idata, INTERVAL)).all()


def test_a_tie_holds_a_method_to_both_orders():
    truths = np.array([[1, 2, 3], [2, 1, 3]])
    assert score(truths, truths) == Score(False, [[1, 1], [1, 1], [1]], 1 + 2 / 3, 2 / 3)
    assert score(truths[:1], truths) == Score(True, [[1, 0], [0, 1], [1]], 1, 0)
    assert score(truths[1:], truths) == Score(True, [[0, 1], [1, 0], [1]], 1, 0)
    assert not score(truths[:1], truths[:1]).wrong
    assert score(truths[1:], truths[:1]).wrong


@pytest.mark.parametrize(
    ("n_bad", "width", "is_met", "is_chance"),
    [(6, 1.5, True, True), (30, 2.0, False, False)],
)
def test_the_checks_hold_figures_to_the_targets(n_bad, width, is_met, is_chance):
    records = []
    for number in range(100):
        is_bad = number < n_bad
        scores = {
            "bagged": Score(is_bad, [[True], [True, not is_bad]], width, width - 1),
            "bootstrap": Score(False, [[True], [True, True]], 1.0, 0.0),
        }
        records.append(Record(QUICK[0], number, scores, 0.0, {}))
    for check in figures.checks(records, "bagged").values():
        assert check.is_met == is_met
        assert (check.pvalue >= LEVEL) == is_chance


def test_half_a_run_is_half_of_every_cell():
    jobs = schedule(CELLS.values())
    first_half = [job.cell for job in jobs[: len(jobs) // 2]]
    for cell in CELLS.values():
        assert abs(first_half.count(cell) - cell.n_surveys / 2) <= 1


def test_shards_resume_and_add_up_to_the_same_surveys(tmp_path, capsys):
    cell = QUICK[0]
    out = tmp_path / "surveys.jsonl"
    arguments = ["--only", cell.name, "--surveys", "2", "--first-survey", "1", "--out", str(out)]
    main([*arguments, "--shard", "2/2"])
    main(arguments)
    assert len(out.read_text().splitlines()) == 2
    for record, number in zip(read_records([out]), [2, 1], strict=True):
        assert record.scores == quick_records(cell)[number].scores

    main(["--report", str(out), str(out)])
    assert "| ties | 2 | posterior |" in capsys.readouterr().out
