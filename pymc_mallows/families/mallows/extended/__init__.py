"""The extended Mallows law, P(rho) = exp(-eta |rho - rho0|^2) / Z*(eta, rho0).

These functions take one eta >= 0 and one finite rho0, and leave validation to their callers.
"""

from pymc_mallows.families.mallows.extended.centre import check_centre, in_permutohedron, is_vertex
from pymc_mallows.families.mallows.extended.draws import draw_extended
from pymc_mallows.families.mallows.extended.law import (
    extended_log_z,
    extended_moments,
    extended_pairwise_probabilities,
    extended_rank_probabilities,
)
from pymc_mallows.families.mallows.extended.tabulated import extended_curve

__all__ = [
    "check_centre",
    "draw_extended",
    "extended_curve",
    "extended_log_z",
    "extended_moments",
    "extended_pairwise_probabilities",
    "extended_rank_probabilities",
    "in_permutohedron",
    "is_vertex",
]
