"""The draws of a score model that hold in a repeat survey.

Scores vary smoothly with the data. A bagged posterior would therefore have the posterior's
variance *and* the bootstrap's, which is twice too much where the model is right. Instead, each draw
gets only the variance that the posterior lacks. With S the posterior's covariance, H the
information, and J the variance of the log likelihood's gradient between resamples of the assessors,
that is the positive part of S (J - H) S. The total is then the sandwich variance (Huber 1967;
Müller 2013) wherever that is the greater.

With few assessors for the items, J is mostly noise, whose positive part would double the variance
again. So it is first shrunk towards a multiple of H, by how noisy it is (Ledoit and Wolf 2004).
"""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.observations import Observations
from pymc_mallows.families.base import Values
from pymc_mallows.families.scores.base import ScoreFamily
from pymc_mallows.numerics.blocks import IN_MEMORY, blocks
from pymc_mallows.numerics.jit import kernel
from pymc_mallows.sampler.scores.layout import layout_of, to_points, to_values
from pymc_mallows.sampler.scores.likelihoods import ByAnswer, by_answer, quickest_likelihood
from pymc_mallows.sampler.scores.posterior import information, passes
from pymc_mallows.sampler.scores.prior import OrderPrior

_GRADIENT_ENTRIES = 4_000_000  # more answers than fit in this are added up with random signs
_STEPS_UNDER_AN_EXPERT = 16


def widen(
    family: ScoreFamily,
    observations: Observations,
    values: Values,
    order_prior: OrderPrior,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """``values`` have the axes (chain, draw, ...). Each assessor must have one answer."""
    n_clusters = values["weights"].shape[-1] if "weights" in values else 1
    layout = layout_of(family, observations.n_items, n_clusters)
    points = to_points(layout, values)
    draws = points.reshape(-1, points.shape[-1])
    centre = draws.mean(axis=0, dtype=float)
    expected = information(quickest_likelihood(family, layout, observations), centre)
    gradients = _gradients(by_answer(family, layout, observations), observations, centre, rng)
    if expected.ndim == 1:
        root = _missing_sd(draws, expected, gradients)
    else:
        root = _missing_root(draws, expected, gradients)

    n_steps = _STEPS_UNDER_AN_EXPERT if order_prior.pull.size else 1
    for _ in range(n_steps):
        for block in blocks(*draws.shape, IN_MEMORY):
            noise = rng.standard_normal((len(draws[block]), len(root)), draws.dtype)
            steps = (noise * root if root.ndim == 1 else noise @ root) / np.sqrt(n_steps)
            if order_prior.pull.size:
                _step_under_expert(order_prior, draws[block], steps, rng)
            else:
                draws[block] += steps
    return to_values(layout, points)


class _Gradients(NamedTuple):
    rows: np.ndarray  # their outer products add up to J
    n_assessors: np.ndarray  # (row,): how many give a row's outer product, and so average its noise


def _gradients(
    likelihood: ByAnswer, observations: Observations, point: np.ndarray, rng: np.random.Generator
) -> _Gradients:
    n_answers = observations.n_answers
    n_rows = min(n_answers, _GRADIENT_ENTRIES // len(point))
    start = np.arange(n_rows + 1) * n_answers // n_rows
    size = observations.multiplicities.sum()
    total = np.zeros((1, len(point)))
    _gradients_of_runs(likelihood, point, np.array([0, n_answers]), total)
    signed = np.sqrt(observations.pattern_squares) * rng.choice([-1, 1], n_answers)
    rows = np.zeros((n_rows, len(point)))
    _gradients_of_runs(likelihood._replace(multiplicities=signed), point, start, rows)
    rows -= np.add.reduceat(signed, start[:-1])[:, None] * total / size
    rows *= np.sqrt(size / max(size - 1, 1))  # Bessel's correction
    n_assessors = np.ones(n_rows)
    if n_rows == n_answers:
        squares = observations.pattern_squares
        np.divide(observations.multiplicities**2, squares, out=n_assessors, where=squares > 0)
    return _Gradients(rows, n_assessors)


@kernel
def _gradients_of_runs(
    likelihood: ByAnswer, point: np.ndarray, start: np.ndarray, out: np.ndarray
) -> None:
    for run in range(len(out)):
        likelihood.part(point, start[run], start[run + 1], out[run])


def _missing_root(draws: np.ndarray, expected: np.ndarray, gradients: _Gradients) -> np.ndarray:
    """R, where R'R is the covariance to add."""
    variances, axes = np.linalg.eigh(np.cov(draws.T, bias=True))
    root = axes * np.sqrt(variances.clip(min=0))
    own = root.T @ expected @ root
    rows = gradients.rows @ root
    found = rows.T @ rows
    noise = np.einsum("ai,ai->a", rows, rows) ** 2 @ (1 / gradients.n_assessors)
    noise -= (found**2).sum() / gradients.n_assessors.sum()
    shrunk = _shrink(found, own, noise, found.trace(), own.trace())
    excess, directions = np.linalg.eigh(shrunk - own)
    informed = np.einsum("ik,ij,jk->k", directions, own, directions, optimize=True)
    return (root @ directions * _added_sd(excess, informed)).T


def _missing_sd(draws: np.ndarray, expected: np.ndarray, gradients: _Gradients) -> np.ndarray:
    """The same for each coordinate by itself."""
    columns = blocks(*draws.shape[::-1], IN_MEMORY)
    variances = np.concatenate([draws[:, block].var(axis=0, dtype=float) for block in columns])
    own = variances * expected
    squares = gradients.rows**2 * variances
    found = squares.sum(axis=0)
    noise = np.einsum("ai,ai->a", squares, squares) @ (1 / gradients.n_assessors)
    noise -= (found**2).sum() / gradients.n_assessors.sum()
    shrunk = _shrink(found, own, noise, found.sum(), own.sum())
    return np.sqrt(variances) * _added_sd(shrunk - own, own)


def _shrink(
    found: np.ndarray, own: np.ndarray, noise: float, found_total: float, own_total: float
) -> np.ndarray:
    """The noise's share of the misfit is squared, since too little width is the worse error."""
    if not own_total > 0:  # the data say nothing
        return own
    target = own * found_total / own_total
    misfit = ((found - target) ** 2).sum()
    share = 1.0 if noise >= misfit else (max(noise, 0) / misfit) ** 2
    return found + share * (target - found)


def _added_sd(excess: np.ndarray, informed: np.ndarray) -> np.ndarray:
    """In units of the posterior's. A heavy tail makes S pass 1 / H, but moves no estimate."""
    return np.sqrt(excess.clip(min=0)) / informed.clip(min=1)


@kernel
def _step_under_expert(
    order_prior: OrderPrior, points: np.ndarray, steps: np.ndarray, rng: np.random.Generator
) -> None:
    """A Metropolis test keeps the expert's odds between orders, which resampling leaves alone."""
    for k in range(len(points)):
        moved = points[k] + steps[k]
        if passes(rng, order_prior.log_density(moved) - order_prior.log_density(points[k])):
            points[k] += steps[k]
