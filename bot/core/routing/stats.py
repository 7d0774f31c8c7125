"""What `/mab stats` and the dashboard show, and whether a verdict needs a person's confirmation."""

from collections.abc import Iterable
from typing import NamedTuple

from bot.core.intervals import wilson
from bot.core.routing.record import Attempt, Outcome, Trial, trials

CALIBRATION_VERDICTS = 10
MIN_AGREEMENT = 0.8


class Spend(NamedTuple):
    usd: float
    unpriced: int  # attempts whose price is unknown
    merged: int  # and not reverted

    @property
    def usd_per_merged_fix(self) -> float | None:
        """None until something is merged, or if any price is unknown: a part of the bill would mislead."""
        return self.usd / self.merged if self.merged and not self.unpriced else None


class ArmStats(NamedTuple):
    arm: str
    attempts: int
    passed: int
    wins: int
    losses: int
    interval: tuple[float, float]  # 95%, for the share of wins
    reverted: int
    spend: Spend


class Agreement(NamedTuple):
    verdicts: int
    answered: int
    agreed: int

    @property
    def share(self) -> float | None:
        return self.agreed / self.answered if self.answered else None

    @property
    def keep_asking(self) -> bool:
        return self.verdicts < CALIBRATION_VERDICTS or (self.share or 0) < MIN_AGREEMENT


class Stats(NamedTuple):
    units: int
    arms: list[ArmStats]
    spend: Spend
    agreement: Agreement


def summarise(outcomes: Iterable[Outcome]) -> Stats:
    rows = list(outcomes)
    history = trials(rows)
    follow_ups = [attempt for trial in trials(rows, follow_ups=True) for attempt in trial.attempts]
    by_arm: dict[str, list[tuple[Attempt, bool | None]]] = {}
    for trial in history:
        for attempt in trial.attempts:
            by_arm.setdefault(attempt.arm, []).append((attempt, trial.won(attempt)))
    return Stats(
        units=len(history),
        arms=[_arm_stats(arm, results, follow_ups) for arm, results in sorted(by_arm.items())],
        spend=_spend([attempt for trial in history for attempt in trial.attempts] + follow_ups),
        agreement=_agreement(history),
    )


def needs_confirmation(outcomes: Iterable[Outcome], *, tie: bool = False) -> bool:
    """Whether the next verdict opens as a draft. Pass the repository's rows from before that verdict."""
    history = trials(outcomes)
    if tie:
        # Its answer says nothing about the judge, so it cannot wait for agreement to rise.
        return sum(trial.contested for trial in history) < CALIBRATION_VERDICTS
    return _agreement(history).keep_asking


def _agreement(history: list[Trial]) -> Agreement:
    verdicts = [trial for trial in history if trial.judge_choice]
    answers = [trial.final_choice is trial.judge_choice for trial in verdicts if trial.final_choice]
    return Agreement(len(verdicts), len(answers), sum(answers))


def _arm_stats(arm: str, results: list[tuple[Attempt, bool | None]], follow_ups: list[Attempt]) -> ArmStats:
    attempts = [attempt for attempt, _ in results]
    wins = sum(won is True for _, won in results)
    losses = sum(won is False for _, won in results)
    return ArmStats(
        arm=arm,
        attempts=len(attempts),
        passed=sum(attempt.passed for attempt in attempts),
        wins=wins,
        losses=losses,
        interval=wilson(wins, wins + losses),
        reverted=sum("reverted" in attempt.kinds for attempt in attempts),
        spend=_spend(attempts + [each for each in follow_ups if each.arm == arm]),
    )


def _spend(attempts: list[Attempt]) -> Spend:
    return Spend(
        usd=sum(attempt.usd or 0.0 for attempt in attempts),
        unpriced=sum(attempt.usd is None for attempt in attempts),
        merged=sum(attempt.right is True for attempt in attempts),
    )
