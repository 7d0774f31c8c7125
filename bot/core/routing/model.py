"""How patches, gates and the judge are assumed to behave, and what a trial says about them.

An arm's *score* is about the log-odds of a right patch. The attempts at a unit share its difficulty, so arms
tend to fail together. Right patches pass the gates and wrong ones pass by chance. Given both kinds, the judge
picks a right one by another chance. The *world* is three numbers: the log-odds of those two chances, and
the log of how much difficulty matters.
"""

import numpy as np
from numpy.typing import NDArray

from bot.core.routing.record import Attempt

Array = NDArray[np.float64]
Codes = NDArray[np.intp]

FALSE_PASS, JUDGE, SPREAD = WORLD = range(3)

DIFFICULTY: Array = np.linspace(-2.5, 2.5, 11)
DIFFICULTY_WEIGHTS: Array = np.exp(-(DIFFICULTY**2) / 2) / np.exp(-(DIFFICULTY**2) / 2).sum()
_LOGISTIC_VARIANCE = 2.9
_MAX_LOG_SPREAD = 1.8

# What became of an attempt, and how likely that is for a right and for a wrong patch. People sometimes merge
# a wrong patch or close a right one, and a rejection is only the judge's opinion.
ABSENT, FAILED, PASSED, REJECTED, KEPT, DISCARDED = range(6)
_IF_RIGHT = np.array([1, 0, 1, 0.33, 1, 0.02])
_IF_WRONG = np.array([1, 1, 1, 1, 0.02, 1])
_PASSED = np.array([0, 0, 1, 1, 1, 1])
_FAILED = np.array([0, 1, 0, 0, 0, 0])

# An attempt's part in a verdict.
BYSTANDER, WINNER, LOSER = range(3)
# A maintainer's eye is better than the judge's by this many log-odds.
_MAINTAINER_EDGE = 1.5

# A winner is one of k + 1 candidates of its own kind, and 1 / (k + 1) is the integral of t^k over (0, 1).
# Under the integral the candidates are independent, so eight cases replace a sum over 2^n: the winner is
# right (three values of t), all are wrong, the winner is wrong (three values), all are right.
_nodes, _weights = np.polynomial.legendre.leggauss(3)
_T = (_nodes + 1) / 2
_AS_RIGHT = np.array([[1] * 8, [1, 1, 1, 0, 0, 0, 0, 1], [*_T, 0, 1, 1, 1, 1]])
_AS_WRONG = np.array([[1] * 8, [0, 0, 0, 1, 1, 1, 1, 0], [1, 1, 1, 1, *_T, 0]])
_CASE_WEIGHTS = np.tile([*_weights / 2, 1], 2)
_ALL_ALIKE = np.tile([0, 0, 0, 1], 2)
_JUDGED_WELL = np.repeat([1, 0], 4)


def logistic(log_odds: Array) -> Array:
    chance: Array = 1 / (1 + np.exp(-np.minimum(np.maximum(log_odds, -20), 20)))
    return chance


def fate(attempt: Attempt) -> int:
    if not attempt.passed:
        return FAILED
    if (right := attempt.right) is not None:
        return KEPT if right else DISCARDED
    return REJECTED if "rejected" in attempt.kinds else PASSED


def chance_right(scores: Array, log_spread: Array) -> Array:
    """Adds a last axis, of difficulty."""
    spread, stretch = _spread(log_spread)
    return logistic((scores * stretch)[..., None] + spread[..., None] * DIFFICULTY)


def slopes(scores: Array, world: Array, fates: Codes, parts: Codes, by_hand: Array) -> tuple[Array, Array]:
    """The gradient of each trial's log-likelihood, by its attempts' scores and by the world.

    Axes: a attempt, t trial, d difficulty, c case of the verdict. `by_hand` marks a maintainer's verdicts.
    """
    false_pass = logistic(world[FALSE_PASS])
    judge = logistic(world[JUDGE] + _MAINTAINER_EDGE * by_hand)[:, None]
    right = chance_right(scores, world[SPREAD])  # a t d
    gates = 1 - _PASSED * (1 - false_pass) - _FAILED * false_pass
    if_right = _IF_RIGHT[fates][..., None] * _AS_RIGHT[parts]  # a t c
    if_wrong = (_IF_WRONG * gates)[fates][..., None] * _AS_WRONG[parts]
    as_right = right[..., None] * if_right[:, :, None]  # a t d c
    either = as_right + (1 - right)[..., None] * if_wrong[:, :, None]

    rivals = (parts == LOSER).sum(axis=0)[:, None] + 1
    cases = _CASE_WEIGHTS * np.where(_JUDGED_WELL, judge, 1 - judge) / rivals**_ALL_ALIKE
    joint = either.prod(axis=0) * DIFFICULTY_WEIGHTS[:, None] * cases[:, None]  # t d c
    joint /= joint.sum(axis=(1, 2), keepdims=True) + np.finfo(float).tiny
    was_right = np.einsum("atdc,tdc->atd", as_right / either, joint)
    surprise = was_right - right * joint.sum(axis=2)
    by_log_odds = surprise.sum(axis=2)

    spread, stretch = _spread(world[SPREAD])
    by_world = np.empty((len(by_hand), len(WORLD)))
    by_gates = (_PASSED * (1 - false_pass) - _FAILED * false_pass)[fates]
    by_world[:, FALSE_PASS] = ((1 - was_right.sum(axis=2)) * by_gates).sum(axis=0)
    by_world[:, JUDGE] = joint.sum(axis=1) @ _JUDGED_WELL - judge[:, 0]
    by_world[:, SPREAD] = (
        surprise @ (spread * DIFFICULTY) + by_log_odds * scores * (stretch - 1 / stretch)
    ).sum(axis=0)
    return by_log_odds * stretch, by_world


def _spread(log_spread: Array) -> tuple[Array, Array]:
    """The stretch keeps a score's overall chance about the same, whatever the spread."""
    spread = np.exp(np.minimum(log_spread, _MAX_LOG_SPREAD))
    return spread, np.sqrt(1 + spread**2 / _LOGISTIC_VARIANCE)
