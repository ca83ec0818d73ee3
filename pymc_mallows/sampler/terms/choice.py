"""The term for each kind of answers, in a model that is not a mixture."""

from pymc_mallows.families.mallows.distances import SPEARMAN
from pymc_mallows.sampler.routes import Route
from pymc_mallows.sampler.terms.base import Term
from pymc_mallows.sampler.terms.complete import DistanceSum
from pymc_mallows.sampler.terms.exact import SummedTerm, TopListsTerm
from pymc_mallows.sampler.terms.incomplete import IncompleteVariable
from pymc_mallows.sampler.terms.latent import KeptRankings, LatentTerm
from pymc_mallows.sampler.terms.sparse import SparseTerm
from pymc_mallows.sampler.terms.tabulated import TabulatedTerm


def complete_term(sums: list[DistanceSum]) -> Term:
    nonlinear = [each for each in sums if each.distance != SPEARMAN]
    return TabulatedTerm(nonlinear) if nonlinear else Term()


def incomplete_term(
    route: Route, variable: IncompleteVariable, kept: KeptRankings | None = None
) -> Term:
    if route is Route.LATENT:
        return LatentTerm(variable, kept)
    if route in (Route.TABLES, Route.APPROXIMATE_TABLES):
        return SparseTerm(variable, route)
    return TopListsTerm(variable) if route is Route.TOP_LISTS else SummedTerm(variable)
