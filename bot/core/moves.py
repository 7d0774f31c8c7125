"""What follows once every attempt of a stage has been gated."""

from typing import Literal

from bot.core.gates import suspect_tests
from bot.core.routing import Kind
from bot.core.run import Attempt, Work

MAX_ROUNDS = 2

Move = Literal[
    "judge", "pass-over", "escalate", "ask-waiver", "pause", "stall", "ask-suspect", "another-round", "fail"
]


def waivable(work: Work) -> list[Attempt]:
    return [each for each in work.latest if each.report and each.report.waivers]


def suspects(work: Work) -> list[str]:
    finished = {each.arm: each.report for each in work.latest if each.report and not each.excused}
    return suspect_tests(finished)


def retriable(work: Work) -> list[Attempt]:
    """An agent that explained why it cannot be done is not told to try harder."""
    return [each for each in work.latest if each.ending != "gave_up"]


def next_move(work: Work) -> Move:
    endings = {each.ending for each in work.latest if each.excused}
    if work.passers:
        return "judge"
    if work.stages:
        return "escalate"
    if all(each.found_done for each in work.latest):
        return "pass-over"
    if waivable(work):
        return "ask-waiver"
    if "out_of_money" in endings:
        return "pause"
    if "provider_fault" in endings:
        return "stall"
    if suspects(work):
        return "ask-suspect"
    return "another-round" if work.round < MAX_ROUNDS and retriable(work) else "fail"


def outcomes(work: Work) -> list[tuple[Attempt, Kind]]:
    """What the gates and the judge established about each attempt."""
    facts: list[tuple[Attempt, Kind]] = []
    verdict = work.verdict
    for attempt in work.attempts:
        if attempt.passed:
            facts.append((attempt, "passed"))
        elif attempt.report and not attempt.excused:
            facts.append((attempt, "failed"))
        if attempt.rejection and not attempt.excused:
            facts.append((attempt, "rejected"))
    fair = not any(each.excused for each in work.passers)
    if verdict and verdict.result == "winner" and len(work.passers) > 1 and fair:
        facts += [
            (each, "preferred" if each.id == verdict.winner else "passed_over") for each in work.passers
        ]
    return facts
