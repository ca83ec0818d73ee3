"""Finding the terms of logp that are a precision times a distance from one consensus."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pytensor.graph import Variable

from pymc_mallows.distributions.mixture import mixes_rankings
from pymc_mallows.distributions.ranking import NumPyRV, RankingRV
from pymc_mallows.step.graph import core_op, plain
from pymc_mallows.step.inputs import Inputs


@dataclass(eq=False)
class Term:
    """-precision * distance(consensus[rows], other), for each entry of a batch.

    It is the consensus' own prior, whose ``other`` is the centre, or a child centred on it, whose
    ``other`` is the child's value. All are expressions whose batch axes broadcast.
    """

    variable: Variable
    is_prior: bool
    rows: Variable
    other: Variable
    centre: Variable
    precision: Variable
    extra: list[Variable]  # any further parameters

    @property
    def op(self) -> Any:
        return core_op(self.variable)

    @property
    def counts(self) -> np.ndarray:
        """How many rankings each entry stands for. It broadcasts with the batch axes."""
        return self.op.row_counts * getattr(self.op, "n_assessors", 1)

    @property
    def weight(self) -> float:
        """The mean of ``counts``. Entries whose counts differ share their parameters."""
        return float(self.counts.mean())


def is_consensus(variable: Variable) -> bool:
    """Whether a random variable is a ranking with the items along its last axis."""
    if not isinstance(core_op(variable), RankingRV):
        return mixes_rankings(variable)
    core_dims = getattr(variable.owner.op, "core_dims", None)
    return core_dims is None or variable.type.dims[-1:] == core_dims[1]


def read_term(inputs: Inputs, consensus: Variable, variable: Variable) -> Term | None:
    """The term of a random variable or potential, or None if it has another form."""
    graph, op = inputs.graph, core_op(variable)
    if variable not in graph.model.basic_RVs or not isinstance(op, NumPyRV) or op.ndim_supp != 1:
        return None
    if mixes_rankings(variable) and variable in graph.model.free_RVs:
        return None
    if (dims := getattr(variable.type, "dims", None)) is None:
        centre, precision, *extra = op.dist_params(variable.owner)
    elif is_consensus(variable):
        centre, precision = variable.owner.inputs[-2:]
        centre, precision, extra = plain(centre, dims), plain(precision, dims[:-1]), []
    else:
        return None

    is_prior = variable is consensus
    if not is_prior and consensus in graph.parents(precision, *extra):
        return None
    shape = graph.shape(consensus)
    n_items = shape[-1]
    entries = np.arange(np.prod(shape))
    places = graph.replay(plain(variable) if is_prior else centre, consensus, entries)
    if places is None:
        return None
    # Each of the centre's rows must be one whole row of the consensus.
    found = inputs.peek(places)
    starts = found[..., :1] // n_items * n_items
    if found.shape[-1] != n_items or (found != starts + np.arange(n_items)).any():
        return None
    rows = places[..., 0].astype("int64") // n_items
    other = centre if is_prior else variable
    return Term(variable, is_prior, rows, other, centre, precision, extra)
