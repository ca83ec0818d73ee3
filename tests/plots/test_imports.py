from tests.frequentist.test_imports import assert_runs_without_pymc


def test_the_plots_load_without_pymc():
    assert_runs_without_pymc("import pymc_mallows.plots")
