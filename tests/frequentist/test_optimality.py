"""Size over the whole null, power at every truth, and optimality, on enumerated profiles."""

import functools

import numpy as np
import pytest
from scipy import optimize

from pymc_mallows import frequentist as tests
from tests.frequentist.profiles import CondorcetProfiles, KendallProfiles


@functools.cache
def profiles(model, n, assessors):
    return (KendallProfiles if model == "kendall" else CondorcetProfiles)(n, assessors)


def is_null(test, above, n):
    return {"winner": bool(above), "nonwinner": not above, "not_last": len(above) == n - 1}[test]


def rejections(test, space, **options):
    run = getattr(tests, f"{test}_test")
    return np.array([run(data, 1, **options).reject_probability for data in space.data])


@pytest.mark.parametrize(("phi", "alpha"), [(0.5, 0.05), (0.8, 0.2)])
@pytest.mark.parametrize(
    ("test", "model", "n", "assessors", "above"),
    [
        ("nonwinner", "kendall", 3, 4, [2]),
        ("nonwinner", "kendall", 4, 2, [2, 4]),
        ("not_last", "kendall", 3, 4, None),
        ("not_last", "kendall", 4, 2, None),
        ("nonwinner", "condorcet", 3, 3, [2, 3]),
        ("winner", "condorcet", 3, 4, None),
        ("winner", "condorcet", 4, 1, None),
    ],
)
def test_no_test_beats_those_called_ump(test, model, n, assessors, above, phi, alpha):
    space = profiles(model, n, assessors)
    options = {"phi": phi, "alpha": alpha, "model": model} | ({"above": above} if above else {})
    rejects = rejections(test, space, **options)
    laws = [space.law(truth, phi) for truth in space.truths]
    sets = [space.above_first_item(truth) for truth in space.truths]
    nulls = np.array([law for law, s in zip(laws, sets, strict=True) if is_null(test, s, n)])
    assert (nulls @ rejects).max() == pytest.approx(alpha, rel=1e-10)
    alternatives = [law for law, s in zip(laws, sets, strict=True) if s == set(above or [])]
    assert alternatives
    for law in alternatives:
        best = optimize.linprog(-law, nulls, np.full(len(nulls), alpha), bounds=(0, 1))
        assert law @ rejects == pytest.approx(-best.fun, abs=1e-7)
    for truth in space.truths[::3]:
        found = tests.power(test, truth, 1, assessors, true_phi=0.3, randomize=True, **options)
        assert found == pytest.approx(space.law(truth, 0.3) @ rejects, rel=1e-9)
        found = tests.power(test, truth, 1, assessors, **options)
        assert found == pytest.approx(space.law(truth, phi) @ (rejects == 1), rel=1e-9)


@pytest.mark.parametrize("phi", [None, 0.4])
@pytest.mark.parametrize("test", ["winner", "nonwinner"])
@pytest.mark.parametrize(
    ("model", "n", "assessors"), [("kendall", 3, 5), ("kendall", 4, 2), ("condorcet", 3, 4)]
)
def test_pairwise_tests_keep_their_size(test, model, n, assessors, phi):
    space = profiles(model, n, assessors)
    alpha = 0.8 if n == 4 else 0.2
    options = {"phi": phi, "alpha": alpha, "model": model, "method": "pairwise"}
    rejects = rejections(test, space, **options)
    assert rejects.any()
    for truth in space.truths:
        for true_phi in [0.1, 0.7, 1.0] if phi is None else [0.1, phi]:
            chance = space.law(truth, true_phi) @ rejects
            assert chance <= alpha or not is_null(test, space.above_first_item(truth), n)
        found = tests.power(test, truth, 1, assessors, true_phi=true_phi, **options)
        assert found == pytest.approx(chance, abs=1e-12)
        assert found.error < 1e-12
