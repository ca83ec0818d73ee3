"""Plots of the leaders or of named items, and of scores."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import pymc_mallows as pmm
from pymc_mallows import RankingError, Rankings
from tests.summaries.fits import score_fit

NAMES = [f"driver {number}" for number in range(87)]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def data():
    lists = [NAMES[: 87 - number] for number in range(87)]
    return Rankings.from_orderings(lists, n_items=600, unranked="below")


@pytest.fixture(scope="module")
def fit(data):
    score = np.random.default_rng(0).normal(-np.arange(600.0), 0.2, (1, 50, 600))
    return score_fit(data, score)


def first_axis(collection):
    return collection.viz["figure"].item().axes[0]


def names(axis):
    return [label.get_text() for label in axis.get_yticklabels()]


@pytest.mark.parametrize(
    "plot",
    [
        pmm.plot_rank_probabilities,
        pmm.plot_pairwise_probabilities,
        pmm.plot_rank_intervals,
        pmm.plot_scores,
        lambda fit, **keywords: pmm.plot_top_k(fit, 3, **keywords),
    ],
)
def test_plots_of_a_fit(fit, plot):
    axis = first_axis(plot(fit))
    assert names(axis) == NAMES[:30]
    assert axis.get_ylabel() == "The 30 leaders of 600 items"
    assert names(first_axis(plot(fit, items=["driver 9", "driver 1"]))) == ["driver 1", "driver 9"]


@pytest.mark.parametrize("plot", [pmm.plot_rankings, pmm.plot_majority_graph])
def test_plots_of_data(data, plot):
    assert names(first_axis(plot(data, top=8))) == NAMES[:8]


def test_every_row_is_named_and_the_names_stay_apart(fit):
    axis = first_axis(pmm.plot_scores(fit, top=200))
    axis.figure.canvas.draw()
    assert names(axis) == NAMES
    boxes = [label.get_window_extent() for label in axis.get_yticklabels()]
    assert not any(map(type(boxes[0]).overlaps, boxes, boxes[1:]))
    with pytest.raises(RankingError, match="300"):
        pmm.plot_scores(fit, items=fit.posterior["item"].values)


def test_scores_are_drawn_where_they_are(fit):
    axis = first_axis(pmm.plot_scores(fit, 0.9, top=3))
    score = fit.posterior["score"].values[0, :, :3]
    np.testing.assert_allclose(axis.lines[0].get_xdata(), score.mean(axis=0))
    ends = np.array(axis.collections[1].get_segments())[..., 0]
    np.testing.assert_allclose(ends, np.quantile(score, [0.05, 0.95], axis=0).T)
    with pytest.raises(RankingError, match="plackett-luce"):
        pmm.plot_scores(pmm.ConsensusPrior([1, 2, 3], eta=0.5))
