"""The priors for a consensus."""

import numpy as np

from pymc_mallows.distributions.pymc_internals import print_name
from pymc_mallows.distributions.rvs.base import RankingRV, Size
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import SPEARMAN
from pymc_mallows.families.mallows.extended import check_centre, draw_extended
from pymc_mallows.families.mallows.family import draw_by_group


@print_name("ExtendedMallows")
class ExtendedMallowsRV(RankingRV):
    """The Mallows law under Spearman's distance, about any average of rankings."""

    name = "extended_mallows"
    distance = SPEARMAN
    centre_is_ranking = False

    def draw(self, rng: np.random.Generator, size: Size, *params: np.ndarray) -> np.ndarray:
        rho0, eta = params
        if not (eta >= 0).all():
            raise RankingError(f"eta must be at least 0, not {eta.min():g}. Check its prior.")
        centres, precisions = np.broadcast_arrays(rho0, eta[..., None])
        eta_then_rho0 = np.concatenate([precisions[..., :1], centres], axis=-1)

        def draw_group(row: np.ndarray, count: int) -> np.ndarray:
            precision = row[0]
            centre = check_centre(row[1:])
            return draw_extended(rng, precision, centre, count)

        return draw_by_group(draw_group, size, rho0.shape[-1], eta_then_rho0)


@print_name("UniformRanking")
class UniformRankingRV(ExtendedMallowsRV):
    """The extended Mallows law with a precision of 0."""

    name = "uniform_ranking"

    def draw(self, rng: np.random.Generator, size: Size, *params: np.ndarray) -> np.ndarray:
        rho0, _ = params
        identity = np.arange(1, rho0.shape[-1] + 1)
        return rng.permuted(np.tile(identity, (*size, 1)), axis=-1)
