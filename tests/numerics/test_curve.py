import numpy as np
import pytest

from pymc_mallows.numerics.curve import REACH, Curve


def waves(x):
    return np.column_stack([np.sin(30 * x), np.exp(x / 4)])


def test_values_in_cells_built_in_any_order():
    curve = Curve(waves, 2)
    curve([2.5])
    x = np.r_[np.linspace(-3, 3, 97), -1e-300, np.nextafter(1, 0)]
    np.testing.assert_allclose(curve(x), waves(x), atol=1e-10)
    assert curve.converged


def test_only_the_cells_asked_for_are_built_and_only_once():
    asked = []
    curve = Curve(lambda x: asked.extend(x) or x[:, None], 1)
    curve([4.2, 4.9])
    curve([4.5])
    assert len(asked) == 14 and set(np.floor(asked)) == {4}
    assert curve(np.zeros(0)).shape == (0, 1)


def test_a_table_that_was_handed_out_does_not_change():
    curve = Curve(waves, 2)
    curve([0.5])
    table = curve.table
    curve([1.5])
    assert table.covers(0.5) and not table.covers(1.5) and curve.table.covers(1.5)


@pytest.mark.parametrize("function", [lambda x: np.abs(x - 0.3), lambda x: x + (x > 0.3)])
def test_a_kink_or_a_jump_is_located_with_few_pieces(function):
    curve = Curve(lambda x: function(x)[:, None], 1, most_pieces=256)
    x = np.r_[np.linspace(0, 0.99, 50), 0.3 - 1e-9, 0.3 + 1e-9]
    np.testing.assert_allclose(curve(x)[:, 0], function(x), atol=1e-10)
    assert len(curve.table.series) < 40


def test_a_curve_that_runs_out_of_pieces_says_so():
    curve = Curve(lambda x: np.abs(x[:, None] - 0.3), 1, most_pieces=8)
    np.testing.assert_allclose(curve([0.1, 0.9])[:, 0], [0.2, 0.6])
    assert not curve.converged and len(curve.table.series) == 8


def test_a_checkpoint_reveals_a_peak_between_the_nodes():
    def spike(x):
        return np.exp(-(((x[:, None] - 0.5) / 0.001) ** 2))

    assert Curve(spike, 1)([0.5]) == pytest.approx(0)
    x = np.linspace(0.49, 0.51, 41)
    curve = Curve(spike, 1, checkpoints=[0.4995, 0.5005])
    np.testing.assert_allclose(curve(x), spike(x), atol=1e-9)


def test_the_log_of_zero_is_kept():
    curve = Curve(lambda x: np.where(x < 0.5, -np.inf, x)[:, None], 1)
    np.testing.assert_allclose(curve([-0.5, 0.2, 0.7])[:, 0], [-np.inf, -np.inf, 0.7])


@pytest.mark.parametrize("x", [np.nan, np.inf, -np.inf, REACH, -REACH - 1])
def test_points_out_of_reach_are_refused(x):
    curve = Curve(waves, 2)
    with pytest.raises(ValueError, match="spans"):
        curve([0.0, x])
    assert not curve.table.covers(x)
