"""The step method: reads a model's graph and runs the kernels."""

from pymc.step_methods import STEP_METHODS

from pymc_mallows.step.metropolis import PermutationMetropolis

__all__ = ["PermutationMetropolis"]

if PermutationMetropolis not in STEP_METHODS:
    STEP_METHODS.append(PermutationMetropolis)
