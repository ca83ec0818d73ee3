"""A PyMC distribution as data, and back.

A stored name is only ever looked up in the table here, and given only the keywords listed for it.
These are the keywords of ``dist``, which outlast the way that a release of PyMC lays out its ops.
"""

from typing import NamedTuple

import numpy as np
import pymc as pm
from pymc.distributions.truncated import TruncatedRV
from pytensor.graph.traversal import ancestors
from pytensor.scalar import Reciprocal
from pytensor.tensor import TensorConstant, TensorVariable
from pytensor.tensor.random.op import RNGConsumerOp

from pymc_mallows.distributions import JeffreysPrecision, ZStarPrecision
from pymc_mallows.errors import RankingError
from pymc_mallows.models import density_table
from pymc_mallows.summaries.arguments import Numbers, StoredDistribution, damaged_fit


class _Signature(NamedTuple):
    distribution: type[pm.Distribution]
    keywords: tuple[str | None, ...]  # for each of the op's parameters; None if ``dist`` sets it
    inverted: str | None = None  # a rate, where the op holds a scale


_SIGNATURES = {
    signature.distribution.__name__: signature
    for signature in [
        _Signature(pm.AsymmetricLaplace, ("b", "kappa", "mu")),
        _Signature(pm.Beta, ("alpha", "beta")),
        _Signature(pm.Cauchy, ("alpha", "beta")),
        _Signature(pm.ExGaussian, ("mu", "sigma", "nu")),
        _Signature(pm.Exponential, ("lam",), inverted="lam"),
        _Signature(pm.Gamma, ("alpha", "beta"), inverted="beta"),
        _Signature(pm.Gumbel, ("mu", "beta")),
        _Signature(pm.HalfCauchy, ("beta",)),
        _Signature(pm.HalfFlat, ()),
        _Signature(pm.HalfNormal, (None, "sigma")),
        _Signature(pm.HalfStudentT, ("nu", "sigma")),
        _Signature(pm.Interpolated, ("x_points", "pdf_points", None)),
        _Signature(pm.InverseGamma, ("alpha", "beta")),
        _Signature(pm.Kumaraswamy, ("a", "b")),
        _Signature(pm.Laplace, ("mu", "b")),
        _Signature(pm.LogNormal, ("mu", "sigma")),
        _Signature(pm.Logistic, ("mu", "s")),
        _Signature(pm.Moyal, ("mu", "sigma")),
        _Signature(pm.Normal, ("mu", "sigma")),
        _Signature(pm.Pareto, ("alpha", "m")),
        _Signature(pm.Rice, ("b", "sigma")),
        _Signature(pm.SkewNormal, ("mu", "sigma", "alpha")),
        _Signature(pm.SkewStudentT, ("a", "b", "mu", "sigma")),
        _Signature(pm.StudentT, ("nu", "mu", "sigma")),
        _Signature(pm.Triangular, ("lower", "c", "upper")),
        _Signature(pm.TruncatedNormal, ("mu", "sigma", "lower", "upper")),
        _Signature(pm.Uniform, ("lower", "upper")),
        _Signature(pm.Wald, ("mu", "lam", "alpha")),
        _Signature(pm.Weibull, ("alpha", "beta")),
        _Signature(JeffreysPrecision, ("n_items",)),  # and the name of its distance
        _Signature(ZStarPrecision, ("rho0", "n0")),
    ]
}


def describe(variable: TensorVariable) -> StoredDistribution | None:
    """The name and the parameters of a ``.dist()``, or None if it is of no known kind.

    The caller should check that `rebuild` gives the same density.
    """
    try:
        return _describe(variable)
    except _NotDescribed:
        return None


def rebuild(stored: StoredDistribution) -> TensorVariable:
    """The ``.dist()`` for what `describe` or ``density_table.tabulate`` gave."""
    try:
        variable = _rebuild(stored)
    except (LookupError, TypeError, ValueError, OverflowError, NotImplementedError) as error:
        raise damaged_fit(f"in the distribution {stored.name!r}: {error}") from None
    variable.tag.stored_as = stored  # so that a table is never made from a table
    return variable


class _NotDescribed(Exception):
    pass


def _describe(variable: TensorVariable) -> StoredDistribution:
    if hasattr(variable.tag, "stored_as"):
        return variable.tag.stored_as
    op = variable.owner.op
    if isinstance(op, TruncatedRV):
        *base_inputs, lower, upper = variable.owner.inputs
        base = op.base_rv_op.make_node(*base_inputs).default_output()
        bounds = {"lower": _numbers(lower), "upper": _numbers(upper)}
        return StoredDistribution("Truncated", dict(bounds), (_describe(base),))
    if isinstance(op, pm.Mixture.rv_type):
        _rng, weights, *components = variable.owner.inputs
        parts = tuple(map(_describe, components))
        return StoredDistribution("Mixture", {"w": _numbers(weights)}, parts)
    for name, signature in _SIGNATURES.items():
        if type(op) is signature.distribution.rv_type:
            return StoredDistribution(name, _keyword_values(variable, signature))
    raise _NotDescribed


def _keyword_values(variable: TensorVariable, signature: _Signature) -> dict[str, Numbers | str]:
    op = variable.owner.op
    parameters = op.dist_params(variable.owner)
    if len(parameters) != len(signature.keywords):
        raise _NotDescribed
    values: dict[str, Numbers | str] = {}
    for keyword, parameter in zip(signature.keywords, parameters, strict=True):
        if keyword is not None:
            is_inverted = keyword == signature.inverted
            values[keyword] = _numbers(_invert(parameter) if is_inverted else parameter)
    if signature.distribution is JeffreysPrecision:
        values["distance"] = op.distance.name
    return values


def _invert(scale: TensorVariable) -> TensorVariable:
    """The rate as it was given, where the graph has it, since inverting twice rounds."""
    if isinstance(getattr(scale.owner_op, "scalar_op", None), Reciprocal):
        return scale.owner.inputs[0]
    return 1 / scale.astype("float64")


def _numbers(parameter: TensorVariable) -> Numbers:
    """None stands for a bound at infinity, as it does in ``dist``."""
    if any(isinstance(each.owner_op, RNGConsumerOp) for each in ancestors([parameter])):
        raise _NotDescribed
    is_constant = isinstance(parameter, TensorConstant)
    value = np.asarray(parameter.data if is_constant else parameter.eval(mode="FAST_COMPILE"))
    if np.isinf(value).all():
        return None
    if not np.isfinite(value).all():
        raise _NotDescribed
    return value.tolist()


def _rebuild(stored: StoredDistribution) -> TensorVariable:
    given = stored.parameters
    if stored.name == density_table.NAME:
        return density_table.to_distribution(stored)
    if stored.name == "Truncated":
        [base] = map(_rebuild, stored.parts)
        return pm.Truncated.dist(
            base, lower=_read_bound(given["lower"]), upper=_read_bound(given["upper"])
        )
    if stored.name == "Mixture":
        parts = list(map(_rebuild, stored.parts))
        # A single part holds all the components along its last axis.
        return pm.Mixture.dist(_read(given["w"]), parts[0] if len(parts) == 1 else parts)
    if stored.name not in _SIGNATURES:
        raise RankingError("this release knows no such distribution")
    signature = _SIGNATURES[stored.name]
    keywords: dict[str, object] = {
        key: _read_bound(given[key]) if key in ("lower", "upper") else _read(given[key])
        for key in signature.keywords
        if key is not None
    }
    if signature.distribution is JeffreysPrecision:
        keywords["distance"] = str(given["distance"])
    return signature.distribution.dist(**keywords)


def _read_bound(value: Numbers | str) -> float | np.ndarray | None:
    return None if value is None else _read(value)


def _read(value: Numbers | str) -> float | np.ndarray:
    """A single number stays a Python number, which PyTensor gives the type that it had."""
    numbers = np.asarray(value)
    if numbers.dtype.kind not in "iuf" or not np.isfinite(numbers).all():
        raise ValueError("a parameter is not made of finite numbers")
    return numbers if numbers.ndim else numbers.item()
