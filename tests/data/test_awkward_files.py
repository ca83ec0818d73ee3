"""Made-up files in the shapes of public ones, with the right results in expected.json."""

import json
from pathlib import Path

import numpy as np
import pytest

from pymc_mallows import RankingError, Rankings, read_rankings
from tests.data.helpers import offers

FOLDER = Path(__file__).with_name("awkward")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
CAUSES = {
    "ties_on_a_free_scale.csv": "could be ratings",
    "best_and_worst.csv": "everyone saw all the items",
    "count_is_number_ranked.csv": "'count' is the number of ranked items in every row",
    "transposed_with_ties.csv": "columns seem to be assessors",
    "long_with_other_headings.tsv": "which columns are the assessor, the item and the rank",
    "two_numbered_questions.csv": "'fav_1', 'fav_2', 'fav_3' could be ranks or items",
    "judges_separated_by_spaces.txt": "separated by spaces.*columns seem to be assessors",
    "constant_grade_column.csv": "'Grade' .* could be an item",
    "tick_boxes_numbered.csv": "ticks, not items",
    "blt_style.csv": "rows of names.* among rows of numbers",
    "pairs_with_probability.csv": "what the column 'probability' means",
}


def assert_right(data, expected):
    assert sorted(map(str, data.items)) == sorted(expected["items"])
    if "pairs" in expected:
        assert data.to_pairs()[["winner", "loser"]].to_numpy().tolist() == expected["pairs"]
        return
    ranks = np.array(expected["ranks"], float)
    if expected["options"].get("unranked") == "unseen":
        right = Rankings.from_ranks(ranks, items=expected["items"], unranked="unseen")
        ranks = right.to_frame().to_numpy(float)
    got = data.to_frame().rename(columns=str)[expected["items"]]
    np.testing.assert_array_equal(got.to_numpy(float), ranks)


@pytest.mark.parametrize("name", EXPECTED)
def test_awkward_file(name):
    expected = EXPECTED[name]
    options = expected["options"]
    if name not in CAUSES:
        assert_right(read_rankings(FOLDER / name, **options), expected)
        return
    with pytest.raises(RankingError, match=CAUSES[name]) as refusal:
        read_rankings(FOLDER / name, **options)
    if "must_refuse" not in expected:
        assert "may_refuse" in expected
        (first, _), *_ = offers(refusal.value)
        assert_right(read_rankings(FOLDER / name, **options | first), expected)
