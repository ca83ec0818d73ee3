"""Starting a ``pm.Mixture`` of rankings at a ranking.

PyMC starts a mixture at the mean of its components, which is no ranking. Support points go by the
type of the op, and PyMC's type belongs to everyone's mixtures. So while PyMC finds the initial
point, a rewrite gives the mixtures of rankings a type of their own.
"""

import pytensor.tensor as pt
from pymc.distributions.mixture import MixtureRV as PyMCMixtureRV
from pymc.distributions.mixture import mixture_support_point
from pytensor.graph import Apply, FunctionGraph, Variable, node_rewriter
from pytensor.graph.rewriting.basic import dfs_rewriter
from pytensor.tensor import TensorVariable

from pymc_mallows.distributions.pymc_internals import (
    register_initial_point_rewrite,
    register_support_point,
)
from pymc_mallows.distributions.ranking import mixes_rankings


class RankingMixtureRV(PyMCMixtureRV):
    """A ``pm.Mixture`` of rankings."""


@register_support_point(RankingMixtureRV)
def _support_point(op: RankingMixtureRV, rv: TensorVariable, *inputs: Variable) -> TensorVariable:
    """The ranking nearest to PyMC's support point."""
    mean_ranks = mixture_support_point(op, rv, *inputs)
    return pt.argsort(pt.argsort(mean_ranks, axis=-1), axis=-1) + 1


@node_rewriter([PyMCMixtureRV])
def start_at_a_ranking(fgraph: FunctionGraph, node: Apply) -> list[Variable] | None:
    op = node.op
    if isinstance(op, RankingMixtureRV) or not mixes_rankings(node.default_output()):
        return None
    retyped = RankingMixtureRV(
        inputs=op.inner_inputs, outputs=op.inner_outputs, extended_signature=op.extended_signature
    )
    return retyped.make_node(*node.inputs).outputs


register_initial_point_rewrite(
    "mallows_start_at_a_ranking", dfs_rewriter(start_at_a_ranking), "basic"
)
