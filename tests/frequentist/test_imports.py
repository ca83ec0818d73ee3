"""The winner tests need neither PyMC nor PyTensor, which take seconds to load."""

import subprocess
import sys

EVERY_TEST = """
import numpy as np
import xarray as xr

import pymc_mallows as pmm

tests = pmm.frequentist
ranks = np.array([[1, 2, 3], [2, 1, 3], [1, 3, 2]])
data = pmm.Rankings.from_ranks(ranks)
wins = data.pairwise_wins()
print(tests.winner_test(data, 1), tests.nonwinner_test(data), tests.not_last_test(data, phi=0.5))
tests.winner_test(wins, 1, phi=0.5, model="condorcet").to_datatree()
tests.winner_test(wins * 500, 1, phi=0.5, model="condorcet")
tests.winner_test(data, 1, phi="berger-boos")
tests.winner_test([np.arange(1, 121)] * 4, 1, phi="berger-boos")  # by Chernoff's bound
tests.winner_confidence_set(data)
tests.select_winner(data)
tests.majority_graph(data)
tests.power("nonwinner", [1, 2, 3], 2, 10, phi=0.5, above=1)
tests.sample_size("winner", [1, 2, 3], 1, true_phi=0.5)
groups = {
    "posterior": xr.Dataset({"phi": (("chain", "draw"), [[0.5]])}),
    "posterior_predictive": xr.Dataset({"R": (("chain", "draw", "R_dim_0", "R_dim_1"), [[ranks]])}),
}
idata = xr.DataTree.from_dict(groups)
tests.add_phi_sensitivity(idata, "winner", data=data)
tests.add_test_statistics(idata, data=data)
"""


def assert_runs_without_pymc(script):
    check = (
        "import sys; loaded = {'pymc', 'pytensor'} & set(sys.modules); assert not loaded, loaded"
    )
    command = [sys.executable, "-c", f"{script}\n{check}"]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stderr


def test_the_winner_tests_run_without_pymc():
    assert_runs_without_pymc(EVERY_TEST)
