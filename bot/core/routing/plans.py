"""What each way of running the arms is worth, under each draw from the posterior."""

import numpy as np
from numpy.typing import NDArray

from bot.core.routing.belief import Draws
from bot.core.routing.model import DIFFICULTY_WEIGHTS, Array

# Every set of this many arms is considered as the first stage.
SHORTLIST = 5
# The wait for one more stage, as a share of a fix's value. Where retries are common, racing saves it.
RETRY_COST = 0.002
# Spending is certain and a gain is an estimate, so of two plans that are nearly equal the cheaper wins.
THRIFT = 1.25
_TRIAL_VARIANCE = 0.2


class Planner:
    """A plan races some arms, and then tries the others one at a time."""

    def __init__(self, draws: Draws, costs: Array, fix_value_usd: float) -> None:
        self._draws, self._costs, self._value = draws, THRIFT * costs, fix_value_usd
        self._wrong = 1 - draws.right
        self._fails = self._wrong * (1 - draws.false_pass[:, None])
        self._gains = fix_value_usd * (draws.right - RETRY_COST) - self._costs[:, None, None]
        # Ordering by gain per chance of ending the search is optimal for independent arms.
        gain = _expected(self._gains)
        self._order: list[int] = np.argsort(-gain / (1 - _expected(self._fails))).tolist()
        strongest = np.argsort(-gain).tolist()
        paired = (arm for pair in zip(self._order, strongest, strict=True) for arm in pair)
        self._shortlist = list(dict.fromkeys(paired))[:SHORTLIST]
        self._worthwhile = gain > 0

    def first_stages(self, horizon: float) -> tuple[list[int], list[int]]:
        """The best for this unit alone, and the same with any arms added that are worth learning about."""
        members, values = self._plans()
        expected = values.sum(axis=1) / values.shape[1]
        best = expected.argmax()
        # Where a draw favours another plan, the loss is put down to ignorance of the arms that it would add.
        missed = members[values.argmax(axis=0)] & ~members[best]
        losses = (values.max(axis=0) - values[best]) / np.maximum(missed.sum(axis=1), 1)
        # One more trial removes about this share of the doubt about how an arm compares with the rest.
        rates = self._draws.rates
        doubt = (rates - rates.sum(axis=0) / len(rates)).var(axis=1) / _TRIAL_VARIANCE
        lessons = horizon * doubt * (losses @ missed) / len(losses)
        wider = (members >= members[best]).all(axis=1)
        curious = np.where(wider, expected + members @ lessons, -np.inf).argmax()
        return members[best].nonzero()[0].tolist(), members[curious].nonzero()[0].tolist()

    def after(self, first: list[int]) -> list[int]:
        """The arms worth trying once these have failed, which suggests that the unit is a hard one."""
        reached = self._fails[first].prod(axis=0)
        later = []
        for arm in self._order:
            if arm not in first and (reached * self._gains[arm]).sum(axis=0) @ DIFFICULTY_WEIGHTS > 0:
                later.append(arm)
                reached = reached * self._fails[arm]
        return later

    def _plans(self) -> tuple[NDArray[np.bool_], Array]:
        """Each plan's first stage, by arm, and its value in dollars, by draw. Each arm doubles the plans."""
        count, shape = 2 ** len(self._shortlist), self._wrong.shape[1:]
        # For each first stage, the chances that no patch is right, no wrong one passes, and none passes.
        chances = np.ones((count, 3, *shape))
        alone = np.stack([self._wrong, self._draws.right + self._fails, self._fails], axis=1)
        later, members = np.zeros((count, *shape)), np.zeros((count, len(self._costs)), dtype=bool)
        known = 1
        for arm in reversed(self._order):
            without = slice(known)
            if arm in self._shortlist:
                racing = slice(known, 2 * known)
                chances[racing], later[racing] = chances[without] * alone[arm], later[without]
                members[racing] = members[without]
                members[racing, arm] = True
                known *= 2
            if self._worthwhile[arm]:
                later[without] = self._gains[arm] + self._fails[arm] * later[without]
        none_right, none_wrong, none = (chances @ DIFFICULTY_WEIGHTS).swapaxes(0, 1)
        mixed = 1 - none_right - none_wrong + none
        resolved = none_wrong - none + self._draws.judge * mixed
        bills = (members @ self._costs)[:, None]
        values = self._value * resolved - bills + (chances[:, 2] * later) @ DIFFICULTY_WEIGHTS
        return members[1:], values[1:]


def _expected(by_arm: Array) -> Array:
    mean: Array = (by_arm @ DIFFICULTY_WEIGHTS).sum(axis=1) / by_arm.shape[1]
    return mean
