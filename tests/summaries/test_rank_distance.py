import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import pymc_mallows as pmm
from tests.enumeration import DISTANCES, all_rankings, distance_matrix


@pytest.mark.parametrize("distance", DISTANCES)
def test_against_enumeration(distance):
    rankings, rho = all_rankings(4), np.array([2, 4, 1, 3])
    expected = distance_matrix(rankings, rho, distance)[:, 0]
    assert pmm.rank_distance(rankings, rho, distance).tolist() == expected.tolist()
    mean = softmax(-0.3 * expected) @ expected
    assert pmm.expected_distance(0.3, 4, distance) == pytest.approx(mean)


def test_items_are_matched_by_name():
    frame = pd.DataFrame([[2, 3, 1]], columns=["a", "b", "c"])
    assert pmm.rank_distance(frame, {"c": 1, "a": 2, "b": 3}).tolist() == [0]
