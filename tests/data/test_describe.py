import numpy as np
import pandas as pd
import pytest

from pymc_mallows import Rankings
from pymc_mallows.data.places import place_shares
from tests.data.helpers import agreeing
from tests.data.test_blocks import DUELS, ITEMS, choices
from tests.enumeration import all_rankings

_ = np.nan
ROWS = [[2, 1, _, _, _], [1, 1, 3, _, _], [_, 2, _, _, 4], [1, 2, 2, 4, 4], [5, 4, 3, 2, 1]]


def test_a_mean_rank_is_the_mean_over_the_rankings_that_the_answers_allow():
    lists = Rankings.from_ranks(ROWS[:2], unranked="below", counts=[1, 2])
    data = Rankings.concat([lists, Rankings.from_ranks(ROWS[2:], counts=[3, 1, 2])])
    means = np.array([all_rankings(5)[agreeing(data, row)].mean(axis=0) for row in range(9)])
    described = data.describe()
    np.testing.assert_allclose(described["mean_rank"], means.mean(axis=0))
    np.testing.assert_allclose(described["sd_rank"], means.std(axis=0, ddof=1))
    assert described["n_ranked"].tolist() == [6, 9, 5, 3, 6]
    assert described["first"].tolist() == [1, 1, 0, 0, 2]
    assert "out_of" not in described


@pytest.mark.parametrize("weights", [None, np.arange(30) % 4])
def test_subsets_are_described_by_their_own_places(weights):
    rng = np.random.default_rng(2)
    scores = pd.DataFrame(rng.integers(5, size=(30, 6))).mask(rng.random((30, 6)) < 0.4)
    data = Rankings.from_scores(scores, higher_is_better=False, weights=weights)
    own = np.ones(30) if weights is None else weights * scores.notna().any(axis=1).to_numpy()
    own = own * own.sum() / (own @ own)
    sizes = scores.count(axis=1).to_numpy()
    is_counted = scores.notna().to_numpy() & (sizes > 1)[:, None]
    n_ranked = own @ is_counted
    described = data.describe()
    np.testing.assert_allclose(described["n_ranked"], n_ranked)
    places = scores.rank(axis=1).fillna(0) * is_counted
    np.testing.assert_allclose(described["mean_rank"], own @ places / n_ranked)
    np.testing.assert_allclose(described["out_of"], (own * sizes) @ is_counted / n_ranked)
    np.testing.assert_allclose(described["first"], own @ (places == 1))
    np.testing.assert_allclose(described["last"], own @ (is_counted & (places == sizes[:, None])))
    shares = place_shares(
        data.answers, data.answer_kinds, data.answer_weights, np.arange(data.n_items)
    )
    np.testing.assert_allclose(shares @ (np.arange(shares.shape[1]) + 1), described["mean_rank"])


def test_best_worst_blocks_and_duels_are_counted_one_by_one():
    table = choices(5, 4, 4)
    described = Rankings.from_best_worst(table, items=ITEMS).describe()
    counts = pd.crosstab(table["item"], table["value"])
    assert described["first"].tolist() == counts[1].tolist()
    assert described["last"].tolist() == counts[-1].tolist()
    assert described["n_ranked"].tolist() == counts.sum(axis=1).tolist()
    duels = Rankings.from_pairs(DUELS, items=ITEMS).describe()
    assert duels["mean_rank"].tolist() == [1, 1.75, 1.5, 1.5, 1.5]
