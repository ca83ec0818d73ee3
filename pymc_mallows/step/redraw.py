"""Latent rankings that the model keeps, but that no chain has a use for."""

import numpy as np
from pytensor.graph import Variable

from pymc_mallows.step.graph import ModelGraph, Point
from pymc_mallows.step.inputs import CompileOptions, PointFunction


class Redraw:
    """Draws them given their answers. It follows every move that summed them out."""

    def __init__(self, graph: ModelGraph, latent: Variable, options: CompileOptions) -> None:
        self._name = graph.name(latent)
        self._op = latent.owner.op
        params = graph.model.replace_rvs_by_values(list(self._op.dist_params(latent.owner)))
        self._params = PointFunction(params, options)

    def update(self, point: Point, rng: np.random.Generator) -> None:
        point[self._name] = self._op.draw(rng, (), *self._params(point)).astype(self._op.dtype)
