"""Simulated surveys of four items, and their bagged posteriors by enumeration."""

import numpy as np
from scipy import special

import pymc_mallows as pmm
from tests.step.exact import RANKINGS, log_jeffreys
from tests.step.test_multiplicities import log_answers

THETA = np.geomspace(2e-3, 12, 300)
ABOVE = RANKINGS[:, :, None] < RANKINGS[:, None, :]
N_BAGS = 1500
QUIET = {"quiet": True, "cores": 1, "random_seed": 1, "compute_convergence_checks": False}


def survey(n_assessors, kind="complete", weighted=False, means=(0, 1, 1, 2), noise=1.2, seed=0):
    """By default the second and third items tie in the population."""
    rng = np.random.default_rng(seed)
    orders = (np.array(means) + noise * rng.normal(size=(n_assessors, 4))).argsort()
    weights = np.random.default_rng(seed + 1).lognormal(0, 0.7, n_assessors) if weighted else None
    options = {"items": range(4), "weights": weights}
    if kind == "complete":
        return pmm.Rankings.from_orderings(orders.tolist(), **options)
    if kind == "top":
        return pmm.Rankings.from_orderings(orders[:, :2].tolist(), unranked="below", **options)
    subsets = [order[np.sort(rng.permutation(4)[:3])].tolist() for order in orders]
    return pmm.Rankings.from_orderings(subsets, unranked="unseen", **options)


def effective_weights(data):
    weights = np.ones(len(data)) if data.weights is None else data.weights.to_numpy()
    return weights * weights.sum() / (weights @ weights)


def joint_law(data, distance, weights, log_prior=0.0):
    """The (..., theta, ranking) posterior for (..., assessor) weights."""
    log_probs = log_answers(data.observations, THETA, distance)
    totals = weights @ np.eye(len(data.answer_counts))[data.answer_index]
    log_joint = np.tensordot(totals, log_probs, (-1, -1)) + log_prior
    log_joint += (log_jeffreys(THETA, distance=distance) + np.log(THETA))[:, None]
    return special.softmax(log_joint, axis=(-2, -1))


def bagged_pairs(data, distance="spearman", is_whole=False, log_prior=0.0):
    """The (bag, item, other) probabilities of being above, with each assessor resampled."""
    rng = np.random.default_rng(0)
    weights = effective_weights(data)
    if is_whole:
        factors = rng.multinomial(len(data), np.full(len(data), 1 / len(data)), N_BAGS)
    else:
        factors = rng.exponential(size=(N_BAGS, len(data)))
    resampled = factors * weights
    resampled *= weights.sum() / resampled.sum(axis=1, keepdims=True)
    laws = joint_law(data, distance, resampled, log_prior).sum(axis=1)
    return np.tensordot(laws, ABOVE, 1)


def assert_bagged_pairs(rho, n_bags, expected):
    """The (..., item) draws of so many bags agree with a result of ``bagged_pairs``."""
    rho = np.reshape(np.asarray(rho), (-1, expected.shape[-1]))
    found = (rho[:, :, None] < rho[:, None, :]).mean(axis=0)
    mean = expected.mean(axis=0)
    # A bag's draws are worth at least one. The last term is for events that are rarely seen.
    error = np.sqrt(mean * (1 - mean).clip(min=0) * (1 / n_bags + 1 / N_BAGS)) + 0.5 / n_bags
    assert (abs(found - mean) <= 3.5 * error).all(), (found.round(2), mean.round(2))


def assert_bagged(idata, expected):
    bagged = idata["bagged"]
    n_bags = bagged.sizes["chain"] * len(np.unique(bagged["bag"]))
    assert_bagged_pairs(bagged["rho"], n_bags, expected)
