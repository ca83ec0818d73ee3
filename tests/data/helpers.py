import io
import re

import numpy as np
import pytest

from pymc_mallows import RankingError, read_rankings
from tests.enumeration import all_rankings


def read(text, **options):
    return read_rankings(io.BytesIO(text.encode() if isinstance(text, str) else text), **options)


def refuses(*words):
    """A RankingError whose message matches each of the patterns."""
    return pytest.raises(RankingError, match="(?s)" + "".join(f"(?=.*{word})" for word in words))


def offers(error):
    """The keywords that an error offers, each with what it says that they give."""
    found = re.findall(r"(?m)^  (\w+=.*)\n +gives (.*)$", str(error))
    return [(eval(f"dict({call})"), promise) for call, promise in found]


def agreeing(data, assessor=0):
    """Which of ``all_rankings(n)`` an assessor's answer allows."""
    answer = data.answers.select(data.answer_index[[assessor]])
    pairs = answer.pairs
    rankings = all_rankings(data.n_items)
    inside = ((answer.low <= rankings) & (rankings <= answer.high)).all(axis=1)
    return inside & (rankings[:, pairs[:, 0]] < rankings[:, pairs[:, 1]]).all(axis=1)


def assert_same_answers(first, second):
    second = second.reorder(first.items)
    assert len(first) == len(second)
    for assessor in range(len(first)):
        np.testing.assert_array_equal(agreeing(first, assessor), agreeing(second, assessor))
