"""The posterior of a mixture of two clusters over three items, by enumeration and quadrature."""

import numpy as np
from scipy import special

from tests.answers import agreement
from tests.enumeration import all_rankings, assert_chain_mean, distance_matrix

RANKINGS = all_rankings(3)
THETA = np.exp(np.arange(-11, 3.6, 0.25))
_NODES, _SIZES = np.polynomial.legendre.leggauss(24)
WEIGHT = (_NODES + 1) / 2


def laws(distance, theta=THETA):
    """P(ranking | rho, theta), with axes (rho, *theta's, ranking)."""
    far = distance_matrix(RANKINGS, RANKINGS, distance)
    return special.softmax(-np.moveaxis(np.multiply.outer(far, theta), 1, -1), axis=-1)


def log_jeffreys(distance):
    law, far = laws(distance)[0], distance_matrix(RANKINGS[0], RANKINGS, distance)[0]
    return np.log(((far - (law @ far)[:, None]) ** 2 * law).sum(axis=1)) / 2


def log_extended(rho0, eta):
    """With axes (rho, theta)."""
    far = ((RANKINGS - rho0) ** 2).sum(axis=1)
    return special.log_softmax(-np.outer(far, np.broadcast_to(eta, THETA.shape)), axis=0)


def posterior(data, distance="spearman", priors=None, concentration=(1, 1), mistake=0.0):
    """With axes (rho 1, theta 1, rho 2, theta 2, weight 1). Each prior has axes (rho, theta)."""
    first, second = (
        np.broadcast_to(prior + np.log(THETA), (6, len(THETA)))
        for prior in priors or [log_jeffreys(distance)] * 2
    )
    log_weights = np.log(_SIZES) + np.log([WEIGHT, 1 - WEIGHT]).T @ np.subtract(concentration, 1)
    total = np.add.outer(np.add.outer(first, second), log_weights)
    chances = laws(distance) @ agreement(data.answers, mistake).T
    for chance, count in zip(np.moveaxis(chances, -1, 0), data.answer_counts, strict=True):
        mixed = chance[:, :, None, None, None] * WEIGHT + chance[:, :, None] * (1 - WEIGHT)
        total = total + count * np.log(mixed)
    return special.softmax(total)


def assert_posterior(draws, expected, labelled=False):
    """Compare each cluster's law, or unless ``labelled`` what does not depend on the labels."""
    rho, theta, weights = (draws[name].values for name in ("rho", "theta", "weights"))
    is_rho = (rho[..., None, :] == RANKINGS).all(axis=-1)
    drawn = np.concatenate(
        [
            is_rho,
            is_rho * weights[..., None],
            is_rho * np.exp(-theta)[..., None],
            weights[..., None] ** 2,
        ],
        axis=-1,
    )
    exact = []
    for table, weight in (
        (expected.sum(axis=(2, 3)), WEIGHT),
        (expected.sum(axis=(0, 1)), 1 - WEIGHT),
    ):
        parts = (
            table.sum(axis=(1, 2)),
            table.sum(axis=1) @ weight,
            table.sum(axis=2) @ np.exp(-THETA),
        )
        exact.append(np.append(parts, table.sum(axis=(0, 1)) @ weight**2))
    if labelled:
        assert_chain_mean(drawn, np.array(exact))
    else:
        assert_chain_mean(drawn.sum(axis=2), np.sum(exact, axis=0))
