"""Positions of a chain, and normal approximations to the posterior around them."""

from typing import NamedTuple

import numpy as np

_LEAST_CURVATURE = 0.5
_LONGEST_STEP = 1.0


class Position(NamedTuple):
    """The consensuses, and the continuous parameters on their unconstrained scales."""

    ranks: np.ndarray  # (row, item)
    y: np.ndarray  # such as the sampled precisions. Each kind of ``Target`` says which


class Derivatives(NamedTuple):
    log_posterior: float
    gradient: np.ndarray  # in y
    curvature: np.ndarray  # minus the Hessian in y, or an approximation to it


class Laplace(NamedTuple):
    """The normal law that one Newton step from a position takes for that of ``y``."""

    position: Position
    log_posterior: float  # at the position
    predicted_gain: float  # what the step should add to it
    mean: np.ndarray
    root: np.ndarray  # the symmetric square root of the precision matrix
    log_det: float  # of the root

    @property
    def log_mass(self) -> float:
        """Of these consensuses with ``y`` integrated out, up to a constant."""
        return self.log_posterior - self.log_det

    def distance(self, y: np.ndarray) -> float:
        """How much lower the normal law's log density is at ``y`` than at its mean."""
        return np.square(self.root @ (y - self.mean)).sum() / 2

    def log_density(self, y: np.ndarray) -> float:
        return self.log_det - self.distance(y)


def plausible_distance(y: np.ndarray) -> float:
    """A ``Laplace.distance`` that about 1 in 1,000 draws of the normal law exceed, or fewer."""
    return len(y) + 5.0


def approximate(position: Position, derivatives: Derivatives) -> Laplace:
    """With the curvature and the step bounded, so that it is proper wherever it is made."""
    gradient = derivatives.gradient
    curvature = derivatives.curvature
    if not (np.isfinite(curvature).all() and np.isfinite(gradient).all()):
        # At the edge of a prior's support.
        gradient = np.zeros(len(gradient))
        curvature = np.eye(len(gradient))
    values, vectors = np.linalg.eigh(curvature)
    values = values.clip(min=_LEAST_CURVATURE)
    step = vectors @ (gradient @ vectors / values)
    step /= max(abs(step).max(initial=0) / _LONGEST_STEP, 1)
    return Laplace(
        position=position,
        log_posterior=derivatives.log_posterior,
        predicted_gain=gradient @ step / 2,
        mean=position.y + step,
        root=vectors * np.sqrt(values) @ vectors.T,
        log_det=np.log(values).sum() / 2,
    )
