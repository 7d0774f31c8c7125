"""The router and three simple rules, played on recorded outcomes with simulated gates, judge and merges."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from bot.core.base import UnitType
from bot.core.routing.record import REPOSITORY_WINDOW, Kind, Outcome, trials
from bot.core.routing.router import believe, decide, fold

JUDGE_ACCURACY = 0.75
SECONDS_APART = 3600
UNIT_TYPE: UnitType = "integration"

Stages = list[list[str]]


class Result(NamedTuple):
    right: bool
    usd: float


# Each arm's result on one issue.
Issue = Mapping[str, Result]


class Played(NamedTuple):
    stages: Stages
    resolved: bool
    usd: float


class Tally(NamedTuple):
    issues: int
    resolved: int
    raced: int
    usd: float

    @property
    def share(self) -> float:
        return self.resolved / self.issues

    @property
    def cost_per_resolved(self) -> float | None:
        return self.usd / self.resolved if self.resolved else None

    def net_value(self, fix_value_usd: float) -> float:
        return (fix_value_usd * self.resolved - self.usd) / self.issues


class Policy(Protocol):
    """It sees the rows that production would store, and nothing else."""

    def choose(self, now: float) -> Stages: ...

    def see(self, rows: list[Outcome]) -> None: ...


class Router:
    """`route`, without reading the whole record again for each issue."""

    def __init__(self, arms: Sequence[str], fix_value_usd: float, seed: int) -> None:
        self._arms, self._fix_value_usd = dict.fromkeys(arms, ""), fix_value_usd
        self._rng = random.Random(f"router {seed}")
        self._start_from([])

    def choose(self, now: float) -> Stages:
        return decide(self._belief, now, self._fix_value_usd, self._rng).stages

    def see(self, rows: list[Outcome]) -> None:
        self._rows += rows
        if len(self._rows) <= REPOSITORY_WINDOW:
            self._belief.learn(trials(rows))
        else:
            # Production's window slides by the row. Sliding by the tenth never shows more than it does.
            self._start_from(self._rows[-REPOSITORY_WINDOW * 9 // 10 :])

    def _start_from(self, rows: list[Outcome]) -> None:
        self._rows = rows
        self._belief = believe(self._arms, UNIT_TYPE, fold(rows, now=0))


class Fixed:
    def __init__(self, stages: Stages) -> None:
        self._stages = stages

    def choose(self, now: float) -> Stages:
        return self._stages

    def see(self, rows: list[Outcome]) -> None:
        pass


class ThresholdRule:
    """Race until one arm has won over 70% of 10 or more races, and then run it alone."""

    def __init__(self, arms: Sequence[str]) -> None:
        self._arms, self._races = list(arms), 0
        self._wins: Counter[str] = Counter()

    def choose(self, now: float) -> Stages:
        leaders = [arm for arm, wins in self._wins.items() if self._races >= 10 and wins / self._races > 0.7]
        return [leaders or self._arms]

    def see(self, rows: list[Outcome]) -> None:
        if len({row.arm for row in rows}) > 1:
            self._races += 1
            self._wins.update(row.arm for row in rows if row.kind == "shipped")


def play(policy: Policy, issues: Iterable[Issue], false_pass: float, rng: random.Random) -> Iterator[Played]:
    """The same `rng` gives every policy the same luck with the gates and the judge."""
    for number, issue in enumerate(issues):
        now = float(number * SECONDS_APART)
        passes = {arm: rng.random() < false_pass or result.right for arm, result in issue.items()}
        bracket = rng.sample(list(issue), len(issue))
        judged_well = {arm: rng.random() < JUDGE_ACCURACY for arm in issue}
        stages = policy.choose(now)
        facts: list[tuple[str, Kind]] = []
        passers: list[str] = []
        for stage in stages:
            facts += [(arm, "passed" if passes[arm] else "failed") for arm in stage]
            if passers := [arm for arm in bracket if arm in stage and passes[arm]]:
                break
        usd, resolved = sum(issue[arm].usd for arm, _ in facts), False
        if passers:
            winner = _knockout(passers, issue, judged_well)
            if len(passers) > 1:
                facts += [(arm, "preferred" if arm == winner else "passed_over") for arm in passers]
            resolved = issue[winner].right
            facts += [(winner, "shipped"), (winner, "merged" if resolved else "closed")]
        unit = ("replay", str(number), "1", UNIT_TYPE)
        policy.see([Outcome(*unit, arm, arm, "", kind, now, issue[arm].usd) for arm, kind in facts])
        yield Played(stages, resolved, usd)


def _knockout(passers: list[str], issue: Issue, judged_well: Mapping[str, bool]) -> str:
    """As in production, each candidate in turn meets the best so far. Equals leave the holder in place."""
    winner, *challengers = passers
    for arm in challengers:
        if issue[arm].right != issue[winner].right and issue[arm].right == judged_well[arm]:
            winner = arm
    return winner


def tally(
    policy_for: Callable[[int], Policy], issues: Sequence[Issue], false_pass: float, seeds: Iterable[int]
) -> Tally:
    """Plays one shuffle for each seed, each with a fresh policy."""
    count, resolved, raced, usd = 0, 0, 0, 0.0
    for seed in seeds:
        rng = random.Random(seed)
        for played in play(policy_for(seed), rng.sample(issues, len(issues)), false_pass, rng):
            count += 1
            resolved += played.resolved
            raced += len(played.stages[0]) > 1
            usd += played.usd
    return Tally(count, resolved, raced, usd)


def compare(
    issues: Sequence[Issue], false_pass: float, fix_value_usd: float, seeds: range
) -> dict[str, Tally]:
    arms, best = list(issues[0]), best_single(issues)
    policies: dict[str, Callable[[int], Policy]] = {
        "router": lambda seed: Router(arms, fix_value_usd, seed),
        "threshold_rule": lambda _: ThresholdRule(arms),
        "race_all": lambda _: Fixed([arms]),
        "best_single": lambda _: Fixed([[best]]),
    }
    return {name: tally(policy_for, issues, false_pass, seeds) for name, policy_for in policies.items()}


def best_single(issues: Sequence[Issue]) -> str:
    """The arm that resolves most; of equals, the cheapest."""
    return max(
        issues[0],
        key=lambda arm: (sum(issue[arm].right for issue in issues), -sum(issue[arm].usd for issue in issues)),
    )
