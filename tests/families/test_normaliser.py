import numba
import numpy as np
from scipy import special

from pymc_mallows.families.mallows.normaliser import Normaliser

THETAS = np.array([[0, 1e-300, 1e-20, 1e-5], [0.5, 3, 54.5, 54.7], [60, 200, 1e6, np.inf]])


def two_items(theta):
    """One ranking at distance 0 and one at distance 2."""
    share = special.expit(-2 * theta)
    return np.column_stack([np.log1p(np.exp(-2 * theta)), 2 * share, 4 * share * (1 - share)])


def test_every_theta_from_zero_to_infinity():
    normaliser = Normaliser(two_items)
    log_z = np.log1p(np.exp(-2 * THETAS))
    np.testing.assert_allclose(normaliser.log_z(THETAS), log_z, atol=1e-12)
    np.testing.assert_allclose(normaliser.mean(THETAS), 2 * special.expit(-2 * THETAS), rtol=1e-8)
    log_variance = np.log(4) - 2 * THETAS - 2 * log_z
    np.testing.assert_allclose(normaliser.log_variance(THETAS), log_variance, rtol=1e-9, atol=1e-11)


def test_shapes_are_kept():
    normaliser = Normaliser(two_items)
    for method in (normaliser.log_z, normaliser.mean, normaliser.log_variance):
        assert np.shape(method(1)) == () and method(np.ones((2, 0))).shape == (2, 0)


def test_compiled_code_sees_the_same_values():
    normaliser, log_z = Normaliser(two_items), numba.njit(lambda table, theta: table.log_z(theta))
    found = [log_z(normaliser.table, theta) for theta in THETAS.flat]
    np.testing.assert_allclose(found, normaliser.log_z(THETAS.ravel()), atol=1e-15)


def test_cumulants_that_are_not_smooth_are_reported_once(caplog):
    Normaliser(two_items).log_z(THETAS)
    assert not caplog.records
    normaliser = Normaliser(lambda theta: two_items(theta) + (theta[:, None] > 0.3))
    normaliser.log_z(0.3)
    normaliser.mean(0.3)
    assert len(caplog.records) == 1 and "not smooth" in caplog.text
