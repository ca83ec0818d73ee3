import matplotlib.pyplot as plt
import numpy as np
import pytest

import pymc_mallows as pmm
from tests.frequentist.profiles import FRIENDS, draw_kendall


def drawn(plot):
    figure = plot.get_viz("figure")
    figure.canvas.draw()
    plt.close(figure)
    return figure.axes[0]


def test_arrows_run_from_winner_to_loser_with_their_margins():
    axis = drawn(pmm.plot_majority_graph(FRIENDS))
    names = [text for text in axis.texts if text.get_text().isalpha()]

    def nearest(point):
        return min(names, key=lambda t: np.hypot(*np.subtract(t.get_position(), point))).get_text()

    arrows = [nearest(t.xyann) + nearest(t.xy) for t in axis.texts if hasattr(t, "xyann")]
    margins = [text.get_text() for text in axis.texts if text.get_text().isdigit()]
    assert dict(zip(arrows, margins, strict=True)) == {"ab": "1", "ac": "1", "bc": "5"}


def test_many_items_are_a_matrix_and_names_stay_text():
    ranks = draw_kendall(np.random.default_rng(1), 9, 0.3, 200)
    items = [f"${i}_^$" for i in range(9)]
    data = pmm.Rankings.from_ranks(ranks, items=items).reorder(items[::-1])
    shown = drawn(pmm.plot_majority_graph(data)).images[0].get_array()
    np.testing.assert_array_equal(shown, np.sign(ranks[:, None] - ranks[:, :, None]).sum(axis=0))


def test_power_curves_show_the_power():
    truth = ["$a_^$", "b", "c"]
    axis = drawn(pmm.plot_power("winner", truth, truth[0], true_phi=[0.3, 0.5]))
    sizes, powers = axis.lines[1].get_data()
    assert powers[-1] >= 0.95
    assert powers[20] == pmm.frequentist.power("winner", truth, truth[0], sizes[20], true_phi=0.5)
    with pytest.raises(pmm.RankingError, match="nothing to draw"):
        pmm.plot_power("winner", truth, "b", [], phi=0.5)
