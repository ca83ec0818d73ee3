import matplotlib.pyplot as plt
import numpy as np
import pytest

import pymc_mallows as pmm
from tests.checking.surveys import ask, draw_rankings, enumerated_fit
from tests.plots.test_laws import ITEMS, drawn, names

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_the_panels_show_the_check():
    camps = pmm.Rankings.from_ranks([[2, 1, 3, 4], [3, 4, 2, 1]], counts=[60, 40], items=ITEMS)
    check = pmm.check_fit(pmm.exact_posterior(camps))
    firsts, wins, distances, common = drawn(pmm.plot_check(check))
    assert names(firsts)[:2] == ["b", "d"]
    assert firsts.lines[0].get_xdata().tolist() == [0.6, 0.4, 0, 0]
    assert sum(len(points.get_offsets()) for points in wins.collections) == 12
    assert distances.get_title() == "Spread of distances: large misfit"
    assert sorted(bar.get_width() for bar in common.containers[0]) == [40, 60]


def test_pairs_have_no_first_places():
    rng = np.random.default_rng(0)
    fit = enumerated_fit(rng, ask(rng, draw_rankings(rng, "spearman", 1, 50), "pairs"))
    titles = [axis.get_title() for axis in drawn(pmm.plot_check(fit))]
    assert titles == ["Pairwise wins: no misfit found", "Spread of distances: no misfit found"]
