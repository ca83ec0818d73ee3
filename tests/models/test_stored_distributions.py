"""A prior on theta comes back from its JSON with the density that it had."""

import json

import numpy as np
import pymc as pm
import pytest

import pymc_mallows as pmm
from pymc_mallows.models import density_table
from pymc_mallows.models.inputs import check_theta_prior
from pymc_mallows.models.stored_distributions import rebuild
from pymc_mallows.summaries.arguments import StoredDistribution

THETA = np.geomspace(1.1e-4, 30, 300)


def positive(law):
    return pm.Truncated.dist(law, lower=0)


NAMED = {
    "Beta": lambda: pm.Beta.dist(mu=0.3, sigma=0.1),
    "Exponential": lambda: pm.Exponential.dist(3),
    "Exponential by scale": lambda: pm.Exponential.dist(scale=0.3),
    "Gamma": lambda: pm.Gamma.dist(200, 700),
    "Gamma by moments": lambda: pm.Gamma.dist(mu=0.1, sigma=0.07),
    "Gamma as chi-squared": lambda: pm.ChiSquared.dist(3),
    "HalfCauchy": lambda: pm.HalfCauchy.dist(0.3),
    "HalfFlat": lambda: pm.HalfFlat.dist(),
    "HalfNormal": lambda: pm.HalfNormal.dist(tau=3),
    "HalfStudentT": lambda: pm.HalfStudentT.dist(3, 0.2),
    "Interpolated": lambda: pm.Interpolated.dist(np.array([0, 1, 3.0]), np.array([1, 4, 0.5])),
    "InverseGamma": lambda: pm.InverseGamma.dist(3, 0.4),
    "Kumaraswamy": lambda: pm.Kumaraswamy.dist(2, 3),
    "LogNormal": lambda: pm.LogNormal.dist(-2, 0.7),
    "Pareto": lambda: pm.Pareto.dist(2, 0.01),
    "Rice": lambda: pm.Rice.dist(nu=0.4, sigma=2),
    "Triangular": lambda: pm.Triangular.dist(lower=0, c=0.2, upper=3),
    "TruncatedNormal": lambda: pm.TruncatedNormal.dist(0.1, 2, lower=0),
    "Uniform": lambda: pm.Uniform.dist(0.1, 2),
    "Wald": lambda: pm.Wald.dist(mu=0.3, lam=2),
    "Weibull": lambda: pm.Weibull.dist(2, 0.3),
    "JeffreysPrecision": lambda: pmm.JeffreysPrecision.dist(5, "kendall"),
    "ZStarPrecision": lambda: pmm.ZStarPrecision.dist([1, 2.5, 2.5], 4),
    "Truncated gamma": lambda: pm.Truncated.dist(pm.Gamma.dist(2, 3), upper=4),
    "Truncated Cauchy": lambda: positive(pm.Cauchy.dist(0.1, 2)),
    "Truncated Gumbel": lambda: positive(pm.Gumbel.dist(0.1, 2)),
    "Truncated Laplace": lambda: positive(pm.Laplace.dist(0.1, 2)),
    "Truncated logistic": lambda: positive(pm.Logistic.dist(0.1, 2)),
    "Truncated t": lambda: positive(pm.StudentT.dist(3, mu=0.1, sigma=2)),
    "Mixture of a batch": lambda: pm.Mixture.dist([0.3, 0.7], pm.Gamma.dist([2, 30], 10)),
    "Mixture of a list": lambda: pm.Mixture.dist(
        [0.3, 0.7], [pm.Uniform.dist(0, 1), positive(pm.Laplace.dist(2, 1))]
    ),
}
UNNAMED = {
    "smooth": lambda: pm.CustomDist.dist(dist=lambda size: pm.Gamma.dist(3, 2, size=size) ** 2),
    "with jumps": lambda: pm.CustomDist.dist(logp=lambda x: pm.logp(pm.Uniform.dist(0.1, 2), x)),
    "heavy tail": lambda: pm.CustomDist.dist(logp=lambda x: pm.logp(pm.HalfCauchy.dist(1), x)),
}


def there_and_back(law):
    original = check_theta_prior(law, None)
    text = json.dumps(original.stored.to_json(), allow_nan=False)
    return original, check_theta_prior(
        rebuild(StoredDistribution.from_json(json.loads(text))), None
    )


@pytest.mark.parametrize("name", NAMED)
def test_a_named_distribution_is_stored_by_its_parameters(name):
    original, rebuilt = there_and_back(NAMED[name]())
    assert original.stored.name == name.split()[0]
    np.testing.assert_allclose(rebuilt.log_density(THETA), original.log_density(THETA), atol=1e-6)


@pytest.mark.parametrize("name", UNNAMED)
def test_another_is_stored_as_a_table(name):
    original, rebuilt = there_and_back(UNNAMED[name]())
    assert original.stored.name == density_table.NAME
    found = rebuilt.log_density(THETA)
    np.testing.assert_allclose(found, original.log_density(THETA), rtol=1e-3, atol=2e-3)
    assert rebuilt.stored == original.stored


def test_a_table_gives_random_draws():
    _, rebuilt = there_and_back(UNNAMED["heavy tail"]())
    draws = pm.draw(rebuilt.variable, 2000, random_seed=1, mode="FAST_COMPILE")
    assert (draws < 1).mean() == pytest.approx(0.5, abs=0.05)


def test_a_peak_that_the_table_misses_is_not_stored():
    law = pm.Mixture.dist([0.5, 0.5], [pm.Exponential.dist(1), pm.Uniform.dist(0.51, 0.5101)])
    assert (
        check_theta_prior(pm.CustomDist.dist(logp=lambda x: pm.logp(law, x)), None).stored is None
    )
