"""The precisions of one block: which the chain samples, and the curves that it needs for them."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pymc as pm
from pymc.exceptions import TruncationError
from pymc.logprob.transforms import IntervalTransform, LogOddsTransform, LogTransform
from pytensor.compile import SharedVariable
from pytensor.graph import Variable
from pytensor.graph.traversal import ancestors

from pymc_mallows.distributions.precision import PrecisionRV, ZStarPrecisionRV, is_improper_zstar
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.extended import extended_curve
from pymc_mallows.numerics.curve import Curve
from pymc_mallows.step.graph import core_op, plain
from pymc_mallows.step.inputs import UNCOMPILED, Input, Inputs, Point, PointFunction
from pymc_mallows.step.terms import Term, is_consensus

_TRANSFORMS = (LogTransform, IntervalTransform, LogOddsTransform)
_PRIOR_DRAWS = 64
MOST_JOINT = 64  # precisions. A joint move of more would never be accepted


class Use:
    """How a term uses a sampled precision: its entries are ``scale * theta[slots]``."""

    def __init__(self, inputs: Inputs, term: Term, scale: Variable, numbered: Variable) -> None:
        self.term, self.scale, self._numbered = term, inputs.add(scale), inputs.add(numbered)
        self.first_slot = 0
        self._other, self._rows = inputs.add_shape(term.other), inputs.add_shape(term.rows)
        self.centre: Input | None = None  # where the normaliser is Z*
        if term.is_prior and not _is_ranking(inputs, term):
            self.centre = inputs.add(term.centre)
        self.has_other_step = False  # whether NUTS, say, moves the precision too
        self.normalised = True  # whether the curve holds its normaliser

    @property
    def batch(self) -> tuple[int, ...]:
        shapes = self._other.value[:-1].tolist(), self._rows.value.tolist(), self.scale.value.shape
        return np.broadcast_shapes(*shapes)

    @property
    def entries(self) -> np.ndarray:
        scale = self.scale.value
        return np.rint(self._numbered.value / np.where(scale == 0, 1, scale)).astype(np.int64)

    @property
    def slots(self) -> np.ndarray:
        return self.first_slot + self.entries


def _is_ranking(inputs: Inputs, term: Term) -> bool:
    """Whether a term's centre is a ranking whatever the point, so that its normaliser is Z."""
    graph = inputs.graph
    return getattr(term.op, "centre_is_ranking", True) or any(
        is_consensus(parent)
        and graph.replay(term.centre, parent, np.ones(graph.shape(parent))) is not None
        for parent in graph.parents(term.centre)
    )


class SampledPrecision:
    """A variable with a fixed prior that serves only as the precision of a block's terms."""

    def __init__(self, inputs: Inputs, variable: Variable, uses: list[Use]) -> None:
        graph, model = inputs.graph, inputs.graph.model
        self.variable, self.uses = variable, uses
        self.name, self.shape = graph.name(variable), graph.shape(variable)
        self.size = int(np.prod(self.shape))
        self.zstar: list[Input] = []
        [theta] = model.replace_rvs_by_values([variable])
        if isinstance(core_op(variable), ZStarPrecisionRV):
            # Kept apart from the graph, so that it can cancel without ever being computed.
            rho0, n0 = variable.owner.inputs[-2:]
            self.zstar = [inputs.add(rho0), inputs.add(n0)]
            log_prior = plain(model.rvs_to_values[variable])
        else:
            [log_prior] = model.logp([variable], sum=False)
        self._prior = PointFunction([plain(theta), plain(log_prior)], UNCOMPILED)
        transform = model.rvs_to_transforms[variable]
        self._unconstrained = plain(transform.forward(variable, *variable.owner.inputs))
        self._data = [x for x in ancestors([log_prior, theta]) if isinstance(x, SharedVariable)]
        self.dtype = model.rvs_to_values[variable].dtype

    @classmethod
    def read(
        cls, inputs: Inputs, variable: Variable, terms: Sequence[Term]
    ) -> "SampledPrecision | None":
        """None unless the chain can sample the variable from these terms alone."""
        graph, op = inputs.graph, core_op(variable)
        by_variable = {term.variable: term for term in terms}
        children = graph.children(variable)
        transform = graph.model.rvs_to_transforms[variable]
        kinds = LogTransform if isinstance(op, ZStarPrecisionRV) else _TRANSFORMS
        if not (
            children
            and all(child in by_variable for child in children)
            and not graph.parents(*variable.owner.inputs)
            and getattr(op, "ndim_supp", None) == 0
            and (isinstance(transform, kinds) or getattr(transform, "name", "") == "log")
        ):
            return None

        size, replays = int(np.prod(graph.shape(variable))), []
        for term in map(by_variable.__getitem__, children):
            scale, numbered = (
                graph.replay(term.precision, variable, values, scaling=True)
                for values in (np.ones(size), np.arange(size))
            )
            moving_centre = graph.parents(term.centre) and not _is_ranking(inputs, term)
            elsewhere = variable in graph.parents(term.centre, *term.extra)
            if scale is None or graph.parents(scale) or moving_centre or elsewhere:
                return None
            replays.append((term, scale, numbered))
        found = cls(inputs, variable, [Use(inputs, *replay) for replay in replays])
        return found if isinstance(op, PrecisionRV) or found._is_positive() else None

    def _is_positive(self) -> bool:
        ends = self._prior_columns(np.array([-700.0, 700.0]))[:, ::2]
        return bool((ends >= 0).all())

    def prior_draws(self) -> np.ndarray:
        """Values of x that show where a user's prior has its peaks. Ours each have one."""
        if isinstance(core_op(self.variable), PrecisionRV):
            return np.zeros(0)
        count = -(-_PRIOR_DRAWS // self.size)
        try:
            with np.errstate(all="ignore"):
                x = np.ravel(pm.draw(self._unconstrained, count, random_seed=0, **UNCOMPILED))
        except (NotImplementedError, TruncationError):  # it is improper, or hard to draw from
            return np.zeros(0)
        return x[np.isfinite(x)][:_PRIOR_DRAWS]

    def _prior_columns(self, x: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            rows = [self._prior({self.name: np.full(self.shape, at, self.dtype)}) for at in x]
        return np.array(rows).reshape(len(x), 2, self.size).transpose(0, 2, 1).reshape(len(x), -1)

    def check_start(self, point: Point) -> None:
        """From a value without density, the compiled slice sampler would never move or end."""
        with np.errstate(all="ignore"):
            if not np.isfinite(self._prior(point)[1]).all():
                raise RankingError(
                    f"The prior of {self.variable.name!r} has no density at its starting value. "
                    "Check the prior's parameters, or start above 0 and within its bounds."
                )

    def is_improper(self) -> np.ndarray:
        """For each entry, whether the prior has infinite mass at large theta."""
        if not self.zstar:
            return np.full(self.size, isinstance(core_op(self.variable), type(pm.HalfFlat.rv_op)))
        return np.broadcast_to(
            is_improper_zstar(*(x.value for x in self.zstar)), self.shape
        ).ravel()

    def count_normalisers(self, n_items: int) -> None:
        """Count each Z(scale * theta) and Z*(scale * theta, centre) in the denominator."""
        self._z, self._zstar = [], Counter[tuple[int, float, tuple[float, ...]]]()
        for use in (use for use in self.uses if use.normalised):
            entries, scales = np.broadcast_arrays(use.entries, use.scale.value)
            if use.centre is not None:
                self._count_zstar(use.batch, entries, scales, use.centre.value, 1)
                continue
            pairs, counts = np.unique(entries.ravel() + 1j * scales.ravel(), return_counts=True)
            repeats = np.prod(use.batch) / entries.size * use.term.weight
            normaliser = use.term.op.distance.normaliser(n_items)
            self._z.append((normaliser, pairs.real.astype(int), pairs.imag, counts * repeats))
        if self.zstar:
            rho0, n0 = (x.value for x in self.zstar)
            self._count_zstar(self.shape, np.arange(self.size).reshape(self.shape), n0, rho0, -1)

    def fingerprint(self) -> list[Any]:
        """All that ``columns`` depends on and that new data can change, once they are counted."""
        data = [np.asarray(x.get_value()).tolist() for x in self._data]
        counts = [[array.tolist() for array in arrays] for _, *arrays in self._z]
        return [data, counts, dict(self._zstar)]

    def _count_zstar(
        self, batch: tuple, entries: np.ndarray, scales: np.ndarray, centres: np.ndarray, sign: int
    ) -> None:
        entries, scales = np.broadcast_to(entries, batch), np.broadcast_to(scales, batch)
        centres = np.broadcast_to(np.sort(centres), (*batch, centres.shape[-1]))
        for at in np.ndindex(batch):
            self._zstar[int(entries[at]), float(f"{scales[at]:.13g}"), tuple(centres[at])] += sign

    def columns(self, x: np.ndarray) -> np.ndarray:
        """For each entry, theta and the log of its prior over its normalisers."""
        columns = self._prior_columns(x)
        theta, density = np.clip(columns[:, ::2], 0, 1e300), columns[:, 1::2]
        for normaliser, entries, scales, counts in self._z:
            np.subtract.at(
                density.T, entries, (counts * normaliser.log_z(theta[:, entries] * scales)).T
            )
        for (entry, scale, centre), count in self._zstar.items():
            if count and scale:
                curve = extended_curve(np.array(centre, dtype=float))
                density[:, entry] -= count * curve.log_z(theta[:, entry] * scale)
        return columns


def read_precisions(
    inputs: Inputs, offered: Sequence[Variable], terms: Sequence[Term]
) -> list[SampledPrecision]:
    """Those that the chain can sample: the offered ones, and small ones of other steps.

    Its moves come on top of the other step's. NUTS alone would stay in one mode of a consensus and
    its precision, and the consensus cannot leave that mode while the precision is held.
    """
    graph = inputs.graph
    in_use = graph.parents(*(term.precision for term in terms))
    found = []
    for rv in graph.model.free_RVs:
        has_other_step = rv not in offered
        if rv not in in_use or (has_other_step and math.prod(graph.shape(rv)) > MOST_JOINT):
            continue
        if precision := SampledPrecision.read(inputs, rv, terms):
            found.append(precision)
            for use in precision.uses:
                use.has_other_step = has_other_step
    return found


class Slots:
    """Numbers a block's precisions: the sampled ones, a constant 1, then those held at a point."""

    def __init__(self, sampled: list[SampledPrecision]) -> None:
        self.sampled = sampled
        self.uses: dict[Term, Use] = {}
        self._spans: list[tuple[SampledPrecision, slice]] = []
        self._held: list[tuple[Input, slice]] = []
        self._fingerprint: list[Any] | None = None
        self.n_sampled = 0
        for precision in sampled:
            for use in precision.uses:
                use.first_slot, self.uses[use.term] = self.n_sampled, use
            self._spans.append((precision, slice(self.n_sampled, self.n_sampled + precision.size)))
            self.n_sampled += precision.size
        self.unit, self.size = self.n_sampled, self.n_sampled + 1

    def hold(self, precision: Input) -> np.ndarray:
        """Give a slot to each entry of a precision that the chain does not sample."""
        span = slice(self.size, self.size + precision.value.size)
        self._held.append((precision, span))
        self.size = span.stop
        return np.arange(span.start, span.stop).reshape(precision.value.shape)

    def tabulate(self, n_items: int) -> None:
        """Set ``curve`` and ``prior_draws``. Chains share them until the model's data change."""
        for precision in self.sampled:
            precision.count_normalisers(n_items)
        fingerprint = [precision.fingerprint() for precision in self.sampled]
        if fingerprint == self._fingerprint:
            return
        self._fingerprint = fingerprint
        self.prior_draws = np.concatenate([np.zeros(0), *(p.prior_draws() for p in self.sampled)])
        self.curve = Curve(
            self._columns, 2 * self.n_sampled, most_pieces=256, checkpoints=self.prior_draws
        )

    def _columns(self, x: np.ndarray) -> np.ndarray:
        return np.hstack([precision.columns(x) for precision in self.sampled])

    def read(self, point: Point, x: np.ndarray, theta: np.ndarray) -> None:
        for precision, span in self._spans:
            x[span] = point[precision.name].ravel()
        for held, span in self._held:
            theta[span] = held.value.ravel()

    def write(self, point: Point, x: np.ndarray) -> None:
        for precision, span in self._spans:
            point[precision.name] = x[span].astype(precision.dtype).reshape(precision.shape)
