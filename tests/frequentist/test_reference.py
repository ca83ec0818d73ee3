import numpy as np
import pandas as pd
import pytest

import pymc_mallows as pmm
from pymc_mallows import frequentist as tests
from tests.enumeration import all_rankings
from tests.reference import reference

QUESTIONS = {
    "nonwinner": tests.nonwinner_test,
    "not_last": tests.not_last_test,
    "condorcet_winner": tests.winner_test,
    "pairwise_winner": tests.winner_test,
    "pairwise_nonwinner": tests.nonwinner_test,
}


def test_every_reference_case():
    cases = reference("winner_tests")["cases"]
    assert len(cases) >= 13
    for case in cases:
        data = pmm.Rankings.from_ranks(case["profile"], counts=case.get("counts"))
        test = QUESTIONS[case["test"]]
        item = case["item"] + 1
        n = data.n_items
        condorcet = case["model"] == "condorcet"
        ump = case["K"] is not None
        options = {"phi": case["phi"], "alpha": case["alpha"]}
        options["model"] = "condorcet" if condorcet else "kendall"
        if case["B"]:
            options["above"] = [rival + 1 for rival in case["B"]]
        result = test(data.pairwise_wins() if condorcet else data, item, **options)

        options |= {"item": item, "n_assessors": len(data), "randomize": ump}
        place = all_rankings(n)[:, item - 1]
        null = {"nonwinner_test": place == 1, "winner_test": place > 1}.get(
            test.__name__, place == n
        )
        null_phi = case["phi"] or case["true_phi"]
        found = {
            "statistic": result.statistic,
            "p_value": result.pvalue,
            "log_p": result.log_pvalue,
            "reject_probability": result.reject_probability,
            "power": tests.power(test, case["true_ranks"], true_phi=case["true_phi"], **options),
            "size": max(
                tests.power(test, truth, true_phi=null_phi, **options)
                for truth in all_rankings(n)[null]
            ),
        }
        if ump:
            found |= {"K": result.critical_value, "Gamma": result.gamma}
        for key, value in found.items():
            np.testing.assert_allclose(value, case[key], rtol=1e-10, err_msg=f"{case['id']} {key}")
        assert result.reject == (case["p_value"] <= case["alpha"])


def test_sushi_has_a_clear_winner(shared):
    data = pmm.Rankings.from_ranks(pd.read_csv(shared / "data" / "sushi.csv"))
    assert tests.winner_confidence_set(data) == ["fatty tuna"]
    table = tests.winner_test(data)
    assert table.index[table["reject"]].tolist() == ["fatty tuna"]
    ranks = data.to_frame()
    beaten = ranks.gt(ranks["fatty tuna"], axis=0).sum().drop("fatty tuna")
    assert table.loc["fatty tuna", "statistic"] == pytest.approx(2 * beaten.min() - 5000)
