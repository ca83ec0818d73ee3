"""Plots of what the other layers compute."""

from pymc_mallows.plots.winner import plot_majority_graph, plot_power

__all__ = ["plot_majority_graph", "plot_power"]
