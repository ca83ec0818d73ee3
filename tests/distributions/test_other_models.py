"""Importing the package leaves other people's models as they were."""

import gc
import types

import numpy as np
import pymc as pm
import pytest

import pymc_mallows as pmm
import pymc_mallows.dims


def is_ours(thing):
    return str(getattr(thing, "__module__", "")).startswith("pymc_mallows")


def test_only_our_own_types_are_registered_for_dispatch():
    functions = [x for x in gc.get_objects() if type(x) is types.FunctionType]
    registries = [x.registry for x in functions if hasattr(x, "registry")]
    kinds = [kind for each in registries for kind, function in each.items() if is_ours(function)]
    assert len(kinds) > 10
    assert [kind for kind in kinds if not is_ours(kind)] == []


def test_another_mixture_starts_at_its_mean():
    with pm.Model() as model:
        pm.Mixture("x", [0.5, 0.5], [pm.Multinomial.dist(10, p) for p in ([0.8, 0.2], [0.6, 0.4])])
    assert model.initial_point()["x"].tolist() == [7, 3]


@pytest.mark.parametrize("layout", ["listed", "stacked", "nested"])
def test_a_mixture_of_rankings_starts_at_different_rankings(layout):
    centres = [[1, 2, 3, 4, 5], [5, 4, 3, 2, 1]]
    parts = [pmm.Mallows.dist(centre, 1.0) for centre in centres]
    if layout == "stacked":
        parts = pmm.Mallows.dist(centres, 1.0)
    elif layout == "nested":
        parts = [pm.Mixture.dist([0.5, 0.5], parts), pmm.UniformRanking.dist(5)]
    with pm.Model() as model:
        pm.Mixture("rho", pm.Dirichlet("w", [1, 1]), parts, shape=(3, 5))
    starts = np.array([model.initial_point(random_seed=seed)["rho"] for seed in (1, 2)])
    np.testing.assert_array_equal(np.sort(starts), np.tile(np.arange(1, 6), (2, 3, 1)))
    assert (starts[0] != starts[1]).any()
