"""Unreviewed lessons can hurt, so some runs go without them and the two groups are compared."""

import math
from random import Random
from typing import Literal, NamedTuple

from bot.core.intervals import wilson

# With fewer, the interval is too narrow: it would call 3 of 3 against 0 of 1 a finding.
MIN_RUNS = 10


class Tally(NamedTuple):
    successes: int
    runs: int


class Effect(NamedTuple):
    """The success rate with unreviewed lessons minus the rate without, and its 95% interval."""

    difference: float
    low: float
    high: float
    finding: Literal["helps", "hurts", "unclear"]


def withhold_unreviewed(random: Random, share: float) -> bool:
    return random.random() < share


def _spread(tally: Tally) -> tuple[float, float, float]:
    """The rate, and how far its interval reaches below and above it."""
    rate = tally.successes / tally.runs
    low, high = wilson(*tally)
    return rate, rate - low, high - rate


def effect(given: Tally, withheld: Tally) -> Effect | None:
    """Newcombe's interval. None until both groups have a run."""
    if not (given.runs and withheld.runs):
        return None
    rate, below, above = _spread(given)
    other, other_below, other_above = _spread(withheld)
    difference = rate - other
    low, high = difference - math.hypot(below, other_above), difference + math.hypot(above, other_below)
    if min(given.runs, withheld.runs) < MIN_RUNS or low <= 0 <= high:
        return Effect(difference, low, high, "unclear")
    return Effect(difference, low, high, "helps" if low > 0 else "hurts")
