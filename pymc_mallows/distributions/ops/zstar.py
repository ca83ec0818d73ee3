"""The functions of a centre rho0 that the Z* prior for a precision needs."""

import numpy as np

from pymc_mallows.distributions.ops.array import ArrayOp, Tensors, over_batch
from pymc_mallows.families.mallows.extended import in_permutohedron, is_vertex
from pymc_mallows.families.mallows.precision_laws import (
    zstar_guess,
    zstar_law,
    zstar_log_mass_gradient,
)


class _CentreOp(ArrayOp):
    """A function of rho0, which a subclass gives for one of them."""

    gufunc_signature = "(n)->()"

    def unbatched(self, rho0: np.ndarray) -> np.ndarray | float:
        raise NotImplementedError

    def compute(self, rho0: np.ndarray) -> np.ndarray:
        return over_batch(self.unbatched, self.gufunc_signature, rho0.astype(float))


class ZStarLogMass(_CentreOp):
    """The log of the integral of Z* over eta, or 0 where that is not finite."""

    def unbatched(self, rho0: np.ndarray) -> float:
        return zstar_law(rho0).log_mass if _has_finite_mass(rho0) else 0.0

    def pullback(self, inputs: Tensors, outputs: Tensors, cotangents: Tensors) -> Tensors:
        [rho0] = inputs
        [cotangent] = cotangents
        return [cotangent[..., None] * ZStarLogMassGradient()(rho0)]


class ZStarLogMassGradient(_CentreOp):
    """The gradient of ``ZStarLogMass`` in rho0."""

    gufunc_signature = "(n)->(n)"

    def unbatched(self, rho0: np.ndarray) -> np.ndarray:
        return zstar_log_mass_gradient(rho0) if _has_finite_mass(rho0) else np.zeros_like(rho0)


class ZStarGuess(_CentreOp):
    """A value of eta at which to start a chain."""

    def unbatched(self, rho0: np.ndarray) -> float:
        return zstar_guess(rho0)


def _has_finite_mass(rho0: np.ndarray) -> bool:
    return bool(in_permutohedron(rho0)) and not is_vertex(rho0)
