"""Which arms attempt a work unit, and in what order."""

import random
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from bot.core.base import UnitType
from bot.core.routing import reasons
from bot.core.routing.belief import Belief
from bot.core.routing.perf import Score
from bot.core.routing.plans import Planner
from bot.core.routing.record import Outcome, Trial, trials

OPENING_RACES = 3
SPOT_CHECKS = 0.01
# One draw, as in Thompson sampling, ships too many patches from weak arms. Races do the learning instead.
DRAWS = 16
# How many later units are taken to gain from what a race teaches.
HORIZON = 5
LONG_PLAN = 4
EARLY_IN_PLAN = 4


class Evidence(NamedTuple):
    local: list[Trial]
    pool: list[Trial]
    community: Sequence[Score]
    now: float


class Route(NamedTuple):
    """A stage's arms run at the same time. The next stage runs only if no candidate passed the gates."""

    stages: list[list[str]]
    reason: str


def fold(
    local: Iterable[Outcome], pool: Iterable[Outcome] = (), community: Sequence[Score] = (), *, now: float
) -> Evidence:
    """`local` is this repository's newest rows, and `pool` the newest of all the other repositories."""
    return Evidence(trials(local), trials(pool), community, now)


def believe(arms: Mapping[str, str], unit_type: UnitType, evidence: Evidence) -> Belief:
    belief = Belief(arms, unit_type, evidence.community)
    if evidence.pool:
        belief.borrow(evidence.pool, evidence.now)
    belief.learn(evidence.local)
    return belief


def chances(
    arms: Mapping[str, str], unit_type: UnitType, evidence: Evidence, *, rng: random.Random, count: int = 2000
) -> dict[str, list[float]]:
    """Posterior draws of each arm's chance of a right patch."""
    rates = believe(arms, unit_type, evidence).draw(count, evidence.now, rng).rates
    return dict(zip(arms, rates.tolist(), strict=True))


def route(
    arms: Mapping[str, str],
    unit_type: UnitType,
    evidence: Evidence,
    *,
    fix_value_usd: float,
    race: bool,
    rng: random.Random,
    unit_index: int = 0,
    unit_count: int = 1,
) -> Route:
    """`arms` maps each name to its version. `unit_index` counts from 0 in a plan of `unit_count` units."""
    names = list(arms)
    if len(names) == 1:
        return Route([names], reasons.only_arm(names[0]))
    if race:
        return Route([names], reasons.racing(names, reasons.ASKED))
    belief = believe(arms, unit_type, evidence)
    return decide(belief, evidence.now, fix_value_usd, rng, _curiosity(unit_index, unit_count))


def decide(
    belief: Belief, now: float, fix_value_usd: float, rng: random.Random, curiosity: float = 1
) -> Route:
    names = belief.arms
    if belief.units < OPENING_RACES:
        return Route([names], reasons.racing(names, reasons.NEW))
    if rng.random() < SPOT_CHECKS * curiosity:
        return Route([names], reasons.racing(names, reasons.SPOT_CHECK))

    draws, costs = belief.draw(DRAWS, now, rng), belief.costs
    planner = Planner(draws, costs, fix_value_usd)
    best, curious = planner.first_stages(HORIZON * curiosity)
    untried = [arm for arm in range(len(names)) if not belief.tries[arm]]
    first = sorted({*curious, *untried})
    stages = [[names[arm] for arm in stage] for stage in [first, *([arm] for arm in planner.after(first))]]
    if untried:
        return Route(stages, reasons.trying_out(stages, [names[arm] for arm in untried]))
    if curious != best:
        return Route(stages, reasons.racing(stages[0], reasons.UNSETTLED))
    rate, usd = max(zip(draws.rates[first].sum(axis=1) / DRAWS, costs[first], strict=True))
    false_pass = draws.false_pass.sum() / DRAWS
    return Route(
        stages, reasons.on_merit(stages, belief.unit_type, rate, usd if belief.priced else None, false_pass)
    )


def _curiosity(unit_index: int, unit_count: int) -> float:
    """The first third of a long plan explores more than a lone unit does, and the last third not at all."""
    return 1 if unit_count < LONG_PLAN else (EARLY_IN_PLAN, 1, 0)[3 * unit_index // unit_count]
