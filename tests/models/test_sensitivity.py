import arviz as az
import numpy as np
import pymc as pm
import pytest

import pymc_mallows as pmm
from tests.summaries.fits import noisy_ranks

ITEMS = ["theta", "b", "rank", "d"]
DATA = pmm.Rankings.from_ranks(noisy_ranks(np.random.default_rng(0), (12,), 4, 1), items=ITEMS)


@pytest.mark.parametrize("kind", ["n0", "eta"])
def test_each_row_is_the_posterior_at_that_strength(kind):
    prior = pmm.elicit.from_ranking(ITEMS[::-1], **{kind: 4})
    table = pmm.prior_sensitivity(DATA, prior)
    assert (table.index.name, table.index.tolist()) == (kind, [0, 1, 2, 4, 8, 16])
    for strength, same in ((0, None), (4, prior)):
        posterior = pmm.exact_posterior(DATA, prior=same)
        assert table["theta"]["mean"][strength] == pytest.approx(posterior.theta_mean)
        np.testing.assert_allclose(table["mean_rank"].loc[strength], posterior.mean_ranks)
    assert table["rank"].loc[0].to_dict() == dict(zip(ITEMS, [1, 2, 3, 4], strict=True))
    assert table["conflict_pvalue"][0] == 1 > 0.01 > table["conflict_pvalue"][16]


def test_updates_are_kept_while_the_experts_strength_varies():
    prior = pmm.elicit.from_top(["d"], items=ITEMS, n0=2)
    split = pmm.prior_sensitivity(DATA.select(slice(5)), prior.update(DATA.select(slice(5, 12))))
    np.testing.assert_allclose(split["theta"], pmm.prior_sensitivity(DATA, prior)["theta"])


@pytest.mark.slow
def test_what_has_no_exact_posterior_is_sampled():
    prior = pmm.elicit.from_ranking(ITEMS[::-1], eta=1)
    table = pmm.prior_sensitivity(DATA, prior, [0, 20], distance="kendall", random_seed=1)
    assert table["rank"].to_numpy().tolist() == [[1, 2, 3, 4], [4, 3, 2, 1]]


@pytest.mark.parametrize("strengths", [[], [-1], ["strong"]])
def test_bad_strengths(strengths):
    with pytest.raises(pmm.RankingError, match="n0"):
        pmm.prior_sensitivity(DATA, pmm.elicit.from_ranking(ITEMS, n0=1), strengths)


@pytest.mark.slow
@pytest.mark.parametrize("data", [DATA, pmm.MeanRanks(DATA.mean_ranks, 12)])
def test_psense_tells_a_wrong_prior_from_a_weak_one(data):
    sensitivity = []
    for n0 in (0.01, 3):
        prior = pmm.elicit.from_ranking(ITEMS[::-1], n0=n0)
        idata = pmm.fit(data, prior=prior, random_seed=1, quiet=True)
        with pmm.build_model(data, prior=prior):
            pm.compute_log_likelihood(idata, progressbar=False)
            pm.stats.compute_log_prior(idata, progressbar=False)
        sensitivity.append(float(az.psense(idata, group_var_names=["rho"])["theta"]))
    assert sensitivity[0] < 0.05 < sensitivity[1]
