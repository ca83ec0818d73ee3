import numpy as np
import pytest

import pymc_mallows as pmm
from pymc_mallows import frequentist as tests
from tests.frequentist.profiles import draw_kendall

CYCLE = [[0, 1, 0], [0, 0, 1], [1, 0, 0]]


@pytest.mark.parametrize(
    ("test", "item", "n", "assessors", "phi", "true_phi"),
    [
        ("winner", 1, 3, 400, None, 0.8),  # exact, on a window of the counts
        ("winner", 1, 10, 200, 0.9, 0.9),
        ("nonwinner", 6, 12, 60, None, 0.87),  # simulated
    ],
)
def test_pairwise_power_matches_simulated_ballots(test, item, n, assessors, phi, true_phi):
    ranks = draw_kendall(np.random.default_rng(1), n, true_phi, 2000 * assessors)
    run = getattr(tests, f"{test}_test")
    critical = run(ranks[:assessors], item, phi=phi).critical_value
    margins = np.sign(ranks - ranks[:, [item - 1]]).reshape(2000, assessors, n).sum(axis=1)
    closest = np.delete(margins, item - 1, axis=1).min(axis=1)
    rate = np.mean((closest if test == "winner" else -closest) > critical)
    found = tests.power(run, np.arange(1, n + 1), item, assessors, phi=phi, true_phi=true_phi)
    assert 0.1 < rate < 0.9
    assert found.error < (1e-12 if n == 3 else 0.006)
    assert found == pytest.approx(rate, abs=4 * np.sqrt(rate * (1 - rate) / 2000) + found.error)


@pytest.mark.parametrize(
    ("test", "item", "options"),
    [
        ("winner", "a", {"true_phi": 0.5}),
        ("winner", "a", {"phi": 0.7}),
        ("winner", "a", {"phi": 0.5, "model": "condorcet"}),
        ("nonwinner", "b", {"true_phi": 0.4}),
        ("nonwinner", "b", {"phi": 0.8, "above": "a"}),
        ("not_last", "b", {"phi": 0.8, "randomize": True}),
    ],
)
def test_sample_size_is_the_smallest_that_works(test, item, options):
    size = tests.sample_size(test, ["a", "b", "c"], item, power=0.9, **options)
    powers = [tests.power(test, ["a", "b", "c"], item, n, **options) for n in range(1, size + 1)]
    assert max(powers[:-1]) < 0.9 <= powers[-1]


def test_every_way_of_stating_the_truth_agrees():
    truths = [
        ["b", "c", "a"],
        {"a": 3, "b": 1, "c": 2},
        pmm.Rankings.from_orderings([["b", "c", "a"]]),
    ]
    expected = tests.power("nonwinner", [3, 1, 2], 3, 20, phi=0.5)
    assert [tests.power("nonwinner", truth, "c", 20, phi=0.5) for truth in truths] == [expected] * 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tests.power("winner", [1, 2, 3], 1, 10), "true_phi"),
        (lambda: tests.power("winner", [1, 2, 3], 1, 0, phi=0.5), "n_assessors"),
        (lambda: tests.power("winner", CYCLE, 1, 10, phi=0.5), "has a cycle"),
        (lambda: tests.power("loser", [1, 2, 3], 1, 10, phi=0.5), "test must be"),
        (lambda: tests.sample_size("winner", [1, 2, 3], 2, true_phi=0.5), "H0 holds"),
        (lambda: tests.sample_size("winner", [1, 2, 3], 1, true_phi=1), "Not even"),
        (lambda: tests.sample_size("winner", [1, 2, 3], 1, phi=0.5, power=1), "power must"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(pmm.RankingError, match=message):
        call()
