"""The posterior over the arms' scores and the world, for one repository and unit type.

It is a normal distribution, moved on by a Kalman filter that takes trials in blocks. Learning a list of
trials at once gives the same posterior as learning them one at a time.
"""

import math
import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bot.core.base import UnitType
from bot.core.routing import model
from bot.core.routing.model import Array
from bot.core.routing.perf import Score
from bot.core.routing.record import Attempt, Trial


class Term(NamedTuple):
    """One number of the state: its prior, and how much of what is learnt about it holds elsewhere."""

    mean: float
    deviation: float
    carried: float = 0.0  # to another repository
    jump: float = 0.0  # the size of a sudden change


FALSE_PASS = Term(-0.8, 1.6, carried=0.3, jump=0.4)
JUDGE = Term(0.9, 0.5, carried=0.8)
SPREAD = Term(0.9, 0.5, carried=0.8)
# A score is the sum of the terms that apply. The last three keep evidence from another unit type, or from
# another version of the arm, from ever counting as much as the real thing.
REPOSITORY = Term(0.4, 0.7, carried=0.3, jump=0.3)
ARM = Term(0.0, 0.5, carried=0.75, jump=1.2)
OTHER_TYPE = Term(0.0, 0.4, carried=0.5)
ARM_ON_OTHER_TYPE = Term(0.0, 0.3, carried=0.5)
OTHER_VERSION = Term(0.0, 0.6)
# The state's order: the world as `model` numbers it, the shared terms of a score, then each arm's own.
_SHARED = [FALSE_PASS, JUDGE, SPREAD, REPOSITORY, OTHER_TYPE]
_PER_ARM = [ARM, ARM_ON_OTHER_TYPE, OTHER_VERSION]

# Hints, which outcomes overrule: a dearer arm tends to be stronger, tests that notice more let less through,
# and the community's figures weigh as much as a few local trials at most.
SCORE_PER_LOG_USD = 0.2
FALSE_PASS_PER_STRENGTH = -3.0
TYPICAL_STRENGTH = 0.6
PRICE_RANGE = 1 / 30, 1 / 2  # as shares of the dearest arm's; differences beyond it say nothing
COMMUNITY_CAP = 10

# Evidence fades slowly with work and with time, and at once if the results look like a sudden change.
KEPT_PER_UNIT = 1 - 1 / 2000
KEPT_PER_DAY = 1 - 1 / 365
JUMPS_PER_UNIT = 1 / 2000

AVERAGE_MEMORY = 0.98
OTHER_VERSION_PRICE_WEIGHT = 0.02
UNKNOWN_USD = 1.0

MAX_BLOCK = 20
MAX_BLOCK_SECONDS = 30 * 86_400
# What an attempt says is estimated from its slope, within these bounds. Without them a lucky streak would
# move a score without limit, and a string of surprises would hardly move it.
MIN_INFORMATION, MAX_INFORMATION = 0.05, 0.3


class Draws(NamedTuple):
    right: Array  # by arm, draw and difficulty
    false_pass: Array  # by draw
    judge: Array

    @property
    def rates(self) -> Array:
        """The chance of a right patch, by arm and draw."""
        return self.right @ model.DIFFICULTY_WEIGHTS


class Belief:
    def __init__(self, arms: Mapping[str, str], unit_type: UnitType, community: Sequence[Score] = ()) -> None:
        self.arms = list(arms)
        self.unit_type = unit_type
        self.units = 0
        # Arms that are no longer configured share one more place: their failures still show difficulty.
        self._places = {arm: (place, version) for place, (arm, version) in enumerate(arms.items())}
        places = len(arms) + 1
        self.tries = [0] * places  # here, and as the arm is now
        self._usd = [_Average() for _ in range(places)]
        self._strength = _Average()
        self._at: float | None = None  # when the block was opened

        terms = np.array(_SHARED + _PER_ARM * places)
        self._prior_mean, deviation, self._carried, jump = terms.T
        own_terms = len(_SHARED) + len(_PER_ARM) * np.arange(len(arms))
        self._prior_mean[own_terms] += [_reputation(arm, unit_type, community) for arm in arms]
        self._prior_covariance = np.diag(deviation**2)
        self._jumps = np.array([np.diag(0 * jump), np.diag(jump**2)])
        self._design = _design(places)
        self._start_block(self._prior_mean, self._prior_covariance)

    @property
    def costs(self) -> Array:
        """Dollars an attempt. An arm of unknown price counts as the dearest, and never as free."""
        known = [usd.value for usd in self._usd[:-1]]
        dearest = max(usd or 0.0 for usd in known) or UNKNOWN_USD
        return np.array([dearest if usd is None else usd for usd in known])

    @property
    def priced(self) -> bool:
        return all(usd.value is not None for usd in self._usd[:-1])

    def borrow(self, pool: Sequence[Trial], now: float) -> None:
        """Starts from other repositories' trials. Call it before `learn`."""
        self.learn(pool)
        kept = self._carried * self._kept_until(now)
        self.units, self.tries, self._strength, self._at = 0, [0] * len(self.tries), _Average(), None
        for usd in self._usd:
            usd.weight = min(usd.weight, 1.0)
        self._start_block(*self._faded(*self._posterior(), kept))

    def learn(self, trials: Sequence[Trial]) -> None:
        """Takes trials oldest first."""
        done = 0
        while done < len(trials):
            at = trials[done].at
            if self._at is None or self._in_block == self._block_size or at > self._at + MAX_BLOCK_SECONDS:
                kept = KEPT_PER_UNIT**self._in_block * self._kept_until(at)
                self._at = at
                self._start_block(*self._faded(*self._posterior(), np.full_like(self._mean, kept)))
            room, closes = self._block_size - self._in_block, self._at + MAX_BLOCK_SECONDS
            block = [trial for trial in trials[done : done + room] if trial.at <= closes]
            self._add(block)
            done += len(block)

    def draw(self, count: int, now: float, rng: random.Random) -> Draws:
        """Draws come in mirrored pairs: the second half reflects the first in the posterior's mean."""
        mean, covariance = self._posterior()
        mean, covariance = self._faded(mean, covariance, np.full_like(mean, self._kept_until(now)))
        half = np.random.default_rng(rng.getrandbits(64)).standard_normal(((count + 1) // 2, len(mean)))
        states = mean[:, None] + np.linalg.cholesky(covariance) @ np.concatenate([half, -half])[:count].T
        arms = len(self.arms)
        scores = self._design[: 4 * arms : 4] @ states + self._price_hints[:arms, None]
        return Draws(
            model.chance_right(scores, states[model.SPREAD]),
            model.logistic(states[model.FALSE_PASS] + self._strength_hint),
            model.logistic(states[model.JUDGE]),
        )

    def _start_block(self, mean: Array, covariance: Array) -> None:
        """A block's trials are all read at its opening mean, so blocks are short while that moves fast."""
        self._mean, self._covariance = mean, covariance
        self._block_size, self._in_block = min(1 + self.units // 3, MAX_BLOCK), 0
        self._slope, self._information = np.zeros_like(mean), np.zeros_like(covariance)
        log_usd = np.log((self.costs / (self.costs.max() or 1)).clip(*PRICE_RANGE))
        self._price_hints = np.append(SCORE_PER_LOG_USD * (log_usd - log_usd.mean()), [0, 0])
        strength = self._strength.value
        self._strength_hint = (
            0.0 if strength is None else FALSE_PASS_PER_STRENGTH * (strength - TYPICAL_STRENGTH)
        )

    def _add(self, trials: Sequence[Trial]) -> None:
        width = max(len(trial.attempts) for trial in trials)
        absent = (len(self._design) - 1, model.ABSENT, model.BYSTANDER)
        codes: list[int] = []
        by_hand = []
        for trial in trials:
            maintainers = trial.maintainer_choice
            codes += self._read(trial, maintainers) + [*absent] * (width - len(trial.attempts))
            by_hand.append(maintainers is not None)
        rows, fates, parts = np.array(codes).reshape(len(trials), width, 3).T
        design = self._design[rows]
        world = self._mean[: len(model.WORLD)].copy()
        world[model.FALSE_PASS] += self._strength_hint
        scores = design @ self._mean + self._price_hints[rows // 4]
        by_score, by_world = model.slopes(scores, world, fates, parts, np.array(by_hand))
        slopes = np.einsum("at,ats->ts", by_score, design)
        slopes[:, : len(model.WORLD)] = by_world
        self._slope += slopes.sum(axis=0)
        attempts = design.reshape(-1, len(self._mean))
        most = MAX_INFORMATION * (fates != model.ABSENT).sum(axis=0)
        shares = most / np.maximum((by_score**2).sum(axis=0), most)
        self._information += (shares * slopes.T) @ slopes + MIN_INFORMATION * attempts.T @ attempts
        self._in_block += len(trials)
        self.units += len(trials)

    def _read(self, trial: Trial, maintainers_choice: Attempt | None) -> list[int]:
        """Notes prices, and gives each attempt's row of the design, its fate and its part in the verdict."""
        winner = maintainers_choice or trial.judge_choice
        decided = winner is not None and winner.passed
        other_type = trial.unit_type != self.unit_type
        codes: list[int] = []
        for attempt in trial.attempts:
            place, version = self._places.get(attempt.arm, (len(self.arms), attempt.version))
            other_version = attempt.version != version
            self.tries[place] += not other_version
            self._usd[place].add(attempt.usd, weight=OTHER_VERSION_PRICE_WEIGHT if other_version else 1.0)
            fate, part = model.fate(attempt), model.BYSTANDER
            if decided and fate != model.FAILED:
                part = model.WINNER if attempt is winner else model.LOSER
            codes += (4 * place + 2 * other_version + other_type, fate, part)
        self._strength.add(trial.attempts[-1].gate_strength)
        return codes

    def _posterior(self) -> tuple[Array, Array]:
        """Weighs two stories of the open block: that things are as they were, and that they have jumped."""
        if not self._in_block:
            return self._mean, self._covariance
        before = self._covariance + self._jumps
        growth = np.eye(len(self._mean)) + before @ self._information
        after = np.linalg.solve(growth, before)
        steps = after @ self._slope
        steady, jumped = (steps @ self._slope - np.linalg.slogdet(growth).logabsdet) / 2
        chance = model.logistic(jumped - steady + math.log(JUMPS_PER_UNIT * self._in_block))
        gap = steps[1] - steps[0]
        covariance = after[0] + chance * (after[1] - after[0] + (1 - chance) * gap[:, None] * gap)
        return self._mean + steps[0] + chance * gap, covariance

    def _kept_until(self, now: float) -> float:
        return 1.0 if self._at is None else float(KEPT_PER_DAY ** (max(now - self._at, 0) / 86_400))

    def _faded(self, mean: Array, covariance: Array, kept: Array) -> tuple[Array, Array]:
        return (
            self._prior_mean + kept * (mean - self._prior_mean),
            self._prior_covariance + kept[:, None] * kept * (covariance - self._prior_covariance),
        )


class _Average:
    """Recent values count more."""

    def __init__(self) -> None:
        self.value: float | None = None
        self.weight = 0.0

    def add(self, value: float | None, weight: float = 1.0) -> None:
        if value is not None:
            self.weight = self.weight * AVERAGE_MEMORY + weight
            before = self.value or 0.0
            self.value = before + (value - before) * weight / self.weight


def _design(places: int) -> Array:
    """Which terms add up to a score. Row 4 * place + 2 * other version + other type; then a row of zeros."""
    design = np.zeros((4 * places + 1, len(_SHARED) + len(_PER_ARM) * places))
    for row in range(4 * places):
        other_version, other_type = divmod(row % 4, 2)
        own = len(_SHARED) + len(_PER_ARM) * (row // 4)
        design[row, len(model.WORLD) : len(_SHARED)] = 1, other_type
        design[row, own : own + len(_PER_ARM)] = 1, other_type, other_version
    return design


def _reputation(arm: str, unit_type: UnitType, community: Sequence[Score]) -> float:
    """The community's word on an arm, from this unit type if it has any, and never past one deviation."""
    scores = [score for score in community if score.arm == arm.lower() and score.wins + score.losses]
    scores = [score for score in scores if score.unit_type == unit_type] or scores
    wins, losses = sum(score.wins for score in scores), sum(score.losses for score in scores)
    return ARM.deviation * (wins - losses) / max(wins + losses, COMMUNITY_CAP)
