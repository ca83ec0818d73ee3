"""A prior on the scores that is given as a PyMC distribution."""

import math
from typing import NamedTuple

import numpy as np
import pymc as pm
from pytensor.graph.traversal import ancestors
from pytensor.tensor import TensorVariable
from pytensor.tensor.random.op import RNGConsumerOp

from pymc_mallows.errors import RankingError
from pymc_mallows.models.stored_distributions import describe

_EXAMPLE = "such as pm.Normal.dist(0, 2)"


class StudentT(NamedTuple):
    """The kind of prior that the compiled sampler takes. An infinite ``nu`` makes it normal."""

    nu: float
    location: np.ndarray  # one number, or one for each item
    width: np.ndarray


class ScorePrior:
    """A checked ``.dist()`` with fixed parameters, for every score or with one entry for each."""

    def __init__(self, variable: object, n_items: int) -> None:
        self.variable = _check_variable(variable, n_items)
        self.stored = describe(self.variable)
        self.student_t = self._as_student_t()

    @property
    def is_exchangeable(self) -> bool:
        """Whether it treats all items alike."""
        if self.student_t is None:
            return self.variable.ndim == 0
        return not (np.ptp(self.student_t.location) or np.ptp(self.student_t.width))

    def _as_student_t(self) -> StudentT | None:
        if self.stored is None or self.stored.name not in ("Normal", "StudentT", "Cauchy"):
            return None
        given = {name: np.array(value, float) for name, value in self.stored.parameters.items()}
        if self.stored.name == "Cauchy":
            given = {"nu": np.array(1.0), "mu": given["alpha"], "sigma": given["beta"]}
        nu = given.get("nu", np.array(math.inf))
        if not ((nu > 0).all() and (given["sigma"] > 0).all() and np.isfinite(given["mu"]).all()):
            raise RankingError(f"score_prior has impossible parameters: {self.stored.parameters}.")
        if (nu != nu.flat[0]).any():
            return None
        return StudentT(float(nu.flat[0]), given["mu"], given["sigma"])


def _check_variable(variable: object, n_items: int) -> TensorVariable:
    if not isinstance(variable, TensorVariable) or not isinstance(variable.owner_op, RNGConsumerOp):
        raise RankingError(f"score_prior must be a PyMC distribution, {_EXAMPLE}.")
    if isinstance(variable.owner_op, pm.ZeroSumNormal.rv_type):  # a fit centres the scores anyway
        sigma, _shape = variable.owner_op.dist_params(variable.owner)
        variable = pm.Normal.dist(0, sigma.squeeze())
    inputs = ancestors(variable.owner.inputs)
    if variable.name or any(
        each.name and isinstance(each.owner_op, RNGConsumerOp) for each in inputs
    ):
        raise RankingError(
            f"score_prior must be a .dist() that belongs to no model, {_EXAMPLE}. For a prior with "
            "parameters of its own, write the model with pmm.PlackettLuce or pmm.Thurstone."
        )
    if any(isinstance(each.owner_op, RNGConsumerOp) for each in ancestors(_parameters(variable))):
        raise RankingError(f"The parameters of score_prior must be numbers, {_EXAMPLE}.")
    if not variable.dtype.startswith("float") or isinstance(variable.owner_op, _IMPROPER):
        raise RankingError(
            f"score_prior must be continuous and proper, {_EXAMPLE}. An item that never won or "
            "never lost has no finite score otherwise."
        )
    if variable.ndim > 1 or variable.type.shape not in ((), (1,), (None,), (n_items,)):
        raise RankingError(
            f"score_prior has the shape {variable.type.shape}. Give one distribution for all the "
            f"items, or one for each of the {n_items:,} in the order of data.items."
        )
    return variable


_IMPROPER = (pm.Flat.rv_type, pm.HalfFlat.rv_type)


def _parameters(variable: TensorVariable) -> list[TensorVariable]:
    """None for a mixture, whose inputs include its components."""
    if isinstance(variable.owner_op, pm.Mixture.rv_type):
        return []
    return list(variable.owner.inputs)
