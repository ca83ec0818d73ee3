"""The values, tables and moves of every distance, against brute force."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import DISTANCES, get_distance
from tests.enumeration import all_rankings, distance_matrix

pytestmark = pytest.mark.parametrize("name", DISTANCES)


def call_methods(kernels, table, other, ranks, order, source, target):
    return (
        kernels.between(other, ranks),
        kernels.swap_change(other, ranks, order, source, target),
        kernels.table_total(table, ranks, order),
        kernels.table_swap_change(table, ranks, order, source, target),
        kernels.table_shift_change(table, ranks, order, source, target),
    )


compiled = numba.njit(call_methods)


@numba.njit
def sliced_total(kernels, stacked, start, stop, ranks, order):
    return kernels.table_total(stacked[start:stop], ranks, order)


def random_rankings(rng, size, n):
    return rng.permuted(np.tile(np.arange(1, n + 1), (size, 1)), axis=1)


def check_moves(call, distance, rng, n, size):
    def measure(first, second):
        if n <= 8:
            return distance_matrix(first, second, distance.name)
        return distance.between(first[:, None], second)

    data, weights = random_rankings(rng, size, n), rng.random(size)
    table, kernels = distance.tabulate(data, weights), distance.kernels(n)
    assert table.dtype == np.float64 and table.ndim == 2 and table.flags.c_contiguous
    for ranks in [data[0], *random_rankings(rng, 3, n)]:
        order = np.argsort(ranks)
        source, target = map(int, rng.choice(n, 2, replace=False))
        swapped = order.copy()
        swapped[[source, target]] = order[[target, source]]
        shifted = np.insert(np.delete(order, source), target, order[source])
        now, *moved = measure(np.argsort([order, swapped, shifted], axis=1) + 1, data)
        changes = np.subtract(moved, now)
        arguments = table, data[0].astype(np.int16), ranks, order
        copies = [argument.copy() for argument in arguments]
        np.testing.assert_allclose(
            call(kernels, *arguments, source, target),
            [now[0], changes[0, 0], now @ weights, *changes @ weights],
            atol=1e-11 * (1 + now.sum()),
            rtol=0,
        )
        assert all(map(np.array_equal, arguments, copies))


@pytest.mark.parametrize("n", [1, 2, 4])
def test_every_pair_of_small_rankings(name, n):
    rankings = all_rankings(n)
    found = get_distance(name).between(rankings[:, None], rankings)
    np.testing.assert_array_equal(found, distance_matrix(rankings, rankings, name))


@pytest.mark.parametrize("n", [31, 32, 33, 63, 64, 65, 200])
def test_long_rankings(name, n):
    identity = np.arange(1, n + 1)
    rankings = np.vstack(
        [identity, identity[::-1], random_rankings(np.random.default_rng(n), 2, n)]
    )
    found = get_distance(name).between(rankings[:, None], rankings)
    np.testing.assert_array_equal(found, distance_matrix(rankings, rankings, name))


@given(st.integers(2, 8), st.integers(1, 40), st.integers(0, 2**32))
def test_moves_match_brute_force(name, n, size, seed):
    check_moves(compiled, get_distance(name), np.random.default_rng(seed), n, size)


@pytest.mark.parametrize("n", [15, 16, 17, 32, 33, 64, 100, 101, 300])
def test_moves_of_long_rankings(name, n):
    distance = get_distance(name)
    check_moves(compiled, distance, np.random.default_rng(n), min(n, distance.max_items), 70)


@pytest.mark.filterwarnings("ignore:overflow")  # carries are meant to run off their word
@pytest.mark.parametrize("n", [16, 17, 101])
def test_kernels_also_run_as_plain_python(name, n):
    distance = get_distance(name)
    check_moves(call_methods, distance, np.random.default_rng(n), min(n, distance.max_items), 3)


def test_repeats_and_zero_weights_in_many_rows(name):
    distance, rng = get_distance(name), np.random.default_rng(0)
    data, weights = random_rankings(rng, 200_000, 6), rng.integers(3, size=200_000)
    table = distance.tabulate(data, weights)
    assert len(table) <= 720 / 32 + 1
    total = sliced_total(distance.kernels(6), table, 0, len(table), data[0], np.argsort(data[0]))
    assert total == distance.between(data, data[0]) @ weights


def test_tables_stack_by_rows(name):
    distance, rng = get_distance(name), np.random.default_rng(1)
    data = random_rankings(rng, 100, 7)
    weights = [np.ones(0), np.zeros(5), np.ones(1), rng.random(100)]
    tables = [distance.tabulate(data[: len(part)], part) for part in weights]
    stacked, order = np.vstack(tables), np.argsort(data[3])
    assert np.isfinite(stacked).all() and all(map(len, tables))
    stops = np.cumsum([len(table) for table in tables])
    for part, table, stop in zip(weights, tables, stops, strict=True):
        found = sliced_total(distance.kernels(7), stacked, stop - len(table), stop, data[3], order)
        assert found == pytest.approx(distance.between(data[: len(part)], data[3]) @ part)


def test_any_integer_layout_is_taken(name):
    distance, data = get_distance(name), all_rankings(4)
    awkward = np.asfortranarray(data, np.uint8)
    awkward.flags.writeable = False
    table = distance.tabulate(awkward, np.broadcast_to(1, 24))
    np.testing.assert_array_equal(table, distance.tabulate(data, np.ones(24)))
    expected = distance_matrix(data[5], data, name)[0]
    np.testing.assert_array_equal(distance.between(awkward, data[5].tolist()), expected)


def test_placement_costs_add_up_to_the_distance(name):
    costs, rankings = get_distance(name).placement_costs(4), all_rankings(4)
    expected = distance_matrix(rankings[7], rankings, name)[0]
    if costs is None:
        design = np.eye(4)[rankings - 1].reshape(24, -1)
        assert np.abs(design @ np.linalg.lstsq(design, expected)[0] - expected).max() > 0.1
    else:
        np.testing.assert_array_equal(costs[rankings[7] - 1, rankings - 1].sum(axis=1), expected)


@pytest.mark.parametrize("bad", [[0, 1, 2], [1, 2, 4], [1, 2, np.nan], [1, 2], [[1, 2, 3, 4]]])
def test_ranks_that_cannot_be_compared_are_refused(name, bad):
    for pair in [(bad, [1, 2, 3]), ([1, 2, 3], bad)]:
        with pytest.raises(RankingError, match="items"):
            get_distance(name).between(*pair)


def test_lookup(name):
    distance = get_distance(name.upper())
    assert distance == get_distance(distance) and repr(distance) == name
    with pytest.raises(RankingError, match=name):
        get_distance("euclid")
    for n in (1, 2.5, distance.max_items + 1):
        with pytest.raises(RankingError, match=f"2 to {distance.max_items:,}"):
            distance.normaliser(n)
