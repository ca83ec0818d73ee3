"""A ready-made score model, as an ordinary PyMC model."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions import transforms
from pymc.distributions.shape_utils import change_dist_size
from pytensor.tensor import TensorVariable

from pymc_mallows.distributions import ExtendedMallows, PlackettLuce, PlackettLuceMixture, Thurstone
from pymc_mallows.distributions.counted import observe_counted_scores
from pymc_mallows.families.mixture import Mixture
from pymc_mallows.families.scores.thurstone import SPREAD
from pymc_mallows.models.scores.chains import with_fixed_strength
from pymc_mallows.models.scores.specification import ScoreSpecification
from pymc_mallows.sampler.scores.prior import DEFAULT_NU, LOG_SCALE_SD, LOG_SPREAD_SD

_UNCENTRED = "uncentred_score"


class _LevelAndContrasts(transforms.Transform):
    """A rotation whose last coordinate is the mean, which NUTS can then give a scale of its own.

    The data say nothing about it, so it is far less certain than the differences are.
    """

    name = "rotated"
    ndim_supp = 1
    _contrasts = transforms.ZeroSumTransform([-1])

    def forward(self, value: TensorVariable, *inputs: object) -> TensorVariable:
        level = value.mean(axis=-1, keepdims=True)
        return pt.concatenate([self._contrasts.forward(value - level), level], axis=-1)

    def backward(self, value: TensorVariable, *inputs: object) -> TensorVariable:
        return self._contrasts.backward(value[..., :-1]) + value[..., -1:]

    def log_jac_det(self, value: TensorVariable, *inputs: object) -> TensorVariable:
        return pt.zeros_like(value[..., 0])


def build_scores(specification: ScoreSpecification, *, counted: bool) -> pm.Model:
    """If ``counted``, ``R`` has a row for each distinct answer and not for each assessor."""
    specification = with_fixed_strength(specification)
    data = specification.data
    with pm.Model(coords={"item": data.items} if counted else data.coords, model=None) as model:
        values = {}
        if specification.is_mixture:
            model.add_coord("cluster", range(1, len(specification.priors) + 1))
            weights = pm.Dirichlet("weights", specification.concentrations, dims="cluster")
            values["weights"] = weights
        values["score"] = _add_scores(specification)
        if SPREAD in specification.family.parameters:
            log_spread = pm.ZeroSumNormal("log_spread", LOG_SPREAD_SD, dims="item")
            values["spread"] = pm.Deterministic("spread", pt.exp(log_spread), dims="item")
        if specification.family.draws:
            values["draw_rate"] = pm.Uniform("draw_rate")
        _observe(specification, values, counted)
    return model


def _add_scores(specification: ScoreSpecification) -> TensorVariable:
    """``score``, and ``rho`` as its order."""
    model = pm.modelcontext(None)
    dims = ("cluster", "item") if specification.is_mixture else ("item",)
    shape = tuple(len(model.coords[dim]) for dim in dims)
    if specification.score_prior is None:
        law = pm.StudentT.dist(DEFAULT_NU, sigma=pm.LogNormal("score_scale", 0, LOG_SCALE_SD))
    else:
        law = specification.score_prior.variable
    law = change_dist_size(law, shape)

    if specification.has_expert:  # the order is a variable, which our step moves
        start = np.sort(pm.draw(law, random_seed=0), axis=-1)
        rising = model.register_rv(law, _UNCENTRED, transform=transforms.ordered, initval=start)
        rho = _add_order(specification, dims)
        uncentred = pt.take_along_axis(rising, shape[-1] - rho, axis=-1)
    else:
        uncentred = model.register_rv(law, _UNCENTRED, dims=dims, transform=_LevelAndContrasts())
        pm.Deterministic("rho", pt.argsort(pt.argsort(-uncentred)) + 1, dims=dims)
    return pm.Deterministic("score", uncentred - uncentred.mean(axis=-1, keepdims=True), dims=dims)


def _add_order(specification: ScoreSpecification, dims: tuple[str, ...]) -> TensorVariable:
    n_items = specification.data.n_items
    middle = np.full(n_items, (n_items + 1) / 2)
    rho0 = np.array([middle if prior is None else prior.rho0 for prior in specification.priors])
    eta = np.array([0.0 if prior is None else prior.eta or 0.0 for prior in specification.priors])
    if specification.is_mixture:
        return ExtendedMallows("rho", rho0, eta, dims=dims)
    return ExtendedMallows("rho", rho0[0], eta[0], dims=dims)


def _observe(
    specification: ScoreSpecification, values: dict[str, TensorVariable], counted: bool
) -> None:
    data = specification.data
    family = specification.family
    if counted:
        pm.modelcontext(None).add_coord("answer", length=len(data.answer_counts))
        whole = Mixture(family) if specification.is_mixture else family
        observe_counted_scores("R", data.observations, whole, values)
        return
    observed = {"observed": data, "dims": ("assessor", "item")}
    if specification.is_mixture:
        PlackettLuceMixture("R", values["weights"], values["score"], **observed)
    elif SPREAD in family.parameters:
        Thurstone("R", **values, **observed)
    else:
        PlackettLuce("R", **values, **observed)
