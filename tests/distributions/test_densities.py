"""logp and its gradients, against enumeration."""

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymc.logprob.utils import ParameterValueError
from pytensor.graph import Constant
from pytensor.graph.traversal import ancestors
from scipy.special import logsumexp

import pymc_mallows as pmm
from pymc_mallows.distributions.ops.sufficient import Tabulate
from pymc_mallows.families.mallows.distances import DISTANCES
from tests.enumeration import all_rankings, distance_matrix
from tests.step.exact import DATA, RANKINGS, THETA, log_extended, log_jeffreys, log_mallows, log_z

CENTRE = np.array([1.25, 3, 2.5, 3.25])
ALONG = np.array([1.0, -2, 0.5, 0.5])  # a direction within the permutohedron


def value(expression):
    return expression.eval(mode="FAST_COMPILE")


def slope(function, at, step=1e-5):
    return (function(at + step) - function(at - step)) / (2 * step)


def log_mass(log_density):
    return logsumexp(log_density + np.log(THETA) + np.log(np.log(THETA[1] / THETA[0])))


@pytest.mark.parametrize("distance", DISTANCES)
def test_mallows_in_batches(distance):
    thetas, rhos = np.array([0, 0.3, 80]), RANKINGS[[3, 17]]
    law = pmm.Mallows.dist(rhos[:, None], thetas[:, None, None], distance)
    expected = -thetas[:, None, None] * distance_matrix(rhos, RANKINGS, distance)
    expected -= logsumexp(expected, axis=-1, keepdims=True)
    np.testing.assert_allclose(value(pm.logp(law, RANKINGS)), expected, atol=1e-9)


@given(st.permutations(range(1, 6)), st.floats(0, 1), st.floats(0, 30))
def test_extended_mallows_is_normalised(ranking, share, eta):
    centre = share * np.array(ranking) + (1 - share) * np.array([1.5, 1.5, 3, 5, 4])
    logp = value(pm.logp(pmm.ExtendedMallows.dist(centre, eta), all_rankings(5)))
    np.testing.assert_allclose(logp, log_extended(centre, eta), atol=1e-7)


def test_uniform_ranking():
    logp = value(pm.logp(pmm.UniformRanking.dist(4, shape=(2, 4)), [[1, 2, 3, 4], [1, 1, 3, 4]]))
    np.testing.assert_allclose(logp, [-np.log(24), -np.inf])


@pytest.mark.parametrize("distance", DISTANCES)
def test_jeffreys_is_normalised(distance):
    at = np.array([0, 0.01, 0.4, 3])
    expected = log_jeffreys(at, 4, distance) - log_mass(log_jeffreys(THETA, 4, distance))
    logp = value(pm.logp(pmm.JeffreysPrecision.dist(4, distance), np.append(at, -1)))
    np.testing.assert_allclose(logp, np.append(expected, -np.inf), atol=1e-5)


def log_zstar_prior(theta, centre, n0):
    return log_z(theta * n0, centre) - np.log((1 / n0 / distance_matrix(RANKINGS, centre)).sum())


@pytest.mark.parametrize("centre", [CENTRE, np.full(4, 2.5), np.array([1.001, 1.999, 3, 4])])
def test_zstar_is_normalised_where_proper(centre):
    at = np.array([0, 0.01, 0.4, 3])
    logp = value(pm.logp(pmm.ZStarPrecision.dist(centre, 3), at))
    np.testing.assert_allclose(logp, log_zstar_prior(at, centre, 3), atol=1e-6)


@pytest.mark.parametrize(("centre", "n0"), [(RANKINGS[5], 3), (CENTRE, 0)])
def test_zstar_is_zstar_where_improper(centre, n0):
    logp = value(pm.logp(pmm.ZStarPrecision.dist(centre, n0), [0.1, 2]))
    np.testing.assert_allclose(logp, log_z(n0 * np.array([0.1, 2]), centre), atol=1e-9)


GRADIENTS = {
    "mallows": (
        lambda x: pm.logp(pmm.Mallows.dist(RANKINGS[0], x, "kendall"), DATA).sum(),
        lambda x: log_mallows(DATA, x, "kendall")[0],
    ),
    "eta": (
        lambda x: pm.logp(pmm.ExtendedMallows.dist(CENTRE, x), RANKINGS[:2]).sum(),
        lambda x: log_extended(CENTRE, x)[:2].sum(),
    ),
    "rho0": (
        lambda x: pm.logp(
            pmm.ExtendedMallows.dist(CENTRE + x / 9 * ALONG, np.array([0.2, 0.7])), RANKINGS[1]
        ).sum(),
        lambda x: log_extended(CENTRE + x / 9 * ALONG, np.array([0.2, 0.7]))[:, 1].sum(),
    ),
    "jeffreys": (lambda x: pm.logp(pmm.JeffreysPrecision.dist(4), x), log_jeffreys),
    "zstar": (
        lambda x: pm.logp(pmm.ZStarPrecision.dist(CENTRE + x / 9 * ALONG, 5 * x), x),
        lambda x: log_zstar_prior(x, CENTRE + x / 9 * ALONG, 5 * x),
    ),
}


@pytest.mark.parametrize("name", GRADIENTS)
def test_gradients(name):
    ours, enumerated = GRADIENTS[name]
    x = pt.dscalar()
    gradient = pytensor.function([x], pt.grad(ours(x), x))
    for at in (0.05, 0.6):
        assert gradient(at) == pytest.approx(slope(enumerated, np.array(at)), rel=1e-5)


def test_the_curvature_in_theta_is_the_variance():
    x = pt.dscalar()
    logp = pm.logp(pmm.Mallows.dist(RANKINGS[0], x), DATA[0])
    curvature = pt.grad(pt.grad(logp, x), x).eval({x: 0.2}, mode="FAST_COMPILE")
    assert curvature == pytest.approx(-np.exp(2 * log_jeffreys(np.array(0.2))))


@pytest.mark.parametrize("distance", ["spearman", "cayley"])
@pytest.mark.parametrize("shared", [False, True])
def test_a_sum_over_data_uses_the_sufficient_table(distance, shared):
    data = np.tile(DATA, (200, 1))
    with pm.Model(coords={"assessor": range(1000), "item": range(4)}) as model:
        rho, theta = pmm.UniformRanking("rho", 4), pm.HalfFlat("theta")
        observed = pm.Data("ranks", data) if shared else data
        R = pmm.Mallows("R", rho, theta, distance, observed=observed, dims=("assessor", "item"))
    logp = model.compile_logp([R])
    point = {"rho": RANKINGS[7], "theta_log__": np.log(0.3)}
    assert logp(point) == pytest.approx(200 * log_mallows(DATA, 0.3, distance)[7])
    graph = list(ancestors(logp.f.maker.fgraph.outputs))
    assert any(isinstance(v.owner_op, Tabulate) for v in graph) == shared
    assert not any(isinstance(v, Constant) and np.shape(v.data) == data.shape for v in graph)
    if shared:
        pm.set_data({"ranks": DATA[:2]}, model=model)
        assert logp(point) == pytest.approx(log_mallows(DATA[:2], 0.3, distance)[7])
        pm.set_data({"ranks": np.array([[1, 2, 3, 9]])}, model=model)
        assert logp(point) == -np.inf


@pytest.mark.parametrize("distance", ["spearman", "ulam"])
def test_an_invalid_row_has_no_probability(distance):
    rows = np.array([[1, 2, 3], [1.5, 2.5, 3], [0, 1, 2], [1, 1, 3], [1, 2, 1e9]])
    with pm.Model() as model:
        pmm.Mallows("R", [1, 2, 3], 0.5, distance, observed=pm.Data("ranks", rows))
    assert np.isfinite(value(model.logp(sum=False)[0])).tolist() == [True] + [False] * 4
    assert value(model.logp()) == -np.inf


def test_an_invalid_symbolic_parameter_follows_pymc():
    rho, theta = pt.vector(dtype="int64", shape=(3,)), pt.dscalar()
    for law in (pmm.Mallows, pmm.ExtendedMallows):
        logp = pm.logp(law.dist(rho, theta), [1, 2, 3])
        lenient = pm.compile([rho, theta], logp, mode="FAST_COMPILE")
        for centre, precision in (([1, 2, 3], -1.0), ([1, 1, 1], 1.0)):
            assert lenient(centre, precision) == -np.inf
            with pytest.raises(ParameterValueError):
                logp.eval({rho: centre, theta: precision}, mode="FAST_COMPILE")
