"""Precisions that no compiled loop can take."""

import numpy as np
import pymc as pm
from pymc.blocking import RaveledVars
from pytensor.graph import Variable

from pymc_mallows.errors import RankingError
from pymc_mallows.sampler.propriety import ESCAPED, improper_posterior


class CheckedSlice(pm.Slice):
    """``pm.Slice`` alone would run off to infinity from a bad start or an improper posterior."""

    def __init__(self, vars: list[Variable], *, model: pm.Model, **kwargs: object) -> None:
        super().__init__(vars, model=model, **kwargs)
        [variable] = vars
        self._name = variable.name
        self._checked = False
        self._is_log = getattr(model.rvs_to_transforms[variable], "name", "") == "log"

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        self._checked = False

    def astep(self, apoint: RaveledVars) -> tuple[RaveledVars, list[dict[str, object]]]:
        if not self._checked and not np.isfinite(self.logp(apoint.data)):
            raise RankingError(
                f"Cannot sample {self._name!r}: the model's logp is not finite at the start. Check "
                "initvals, and that every row in pm.Data is a ranking. See model.debug()."
            )
        self._checked = True
        moved, stats = super().astep(apoint)
        if self._is_log and moved.data.max() > ESCAPED:
            raise improper_posterior(self._name)
        return moved, stats
