"""A route, explained in one sentence."""

from collections.abc import Sequence

from bot.core.base import UnitType

ASKED = "a race was asked for"
NEW = "this repository has too few results to choose between them"
SPOT_CHECK = "an occasional full race shows whether any arm has improved"
UNSETTLED = "it is still unclear which is best here, and finding out is worth the cost"

WEAK_GATES = 0.2
_MAX_NAMES = 6


def only_arm(name: str) -> str:
    return f"Running {name}, because it is the only arm."


def racing(names: Sequence[str], why: str) -> str:
    return f"Racing {_listed(names)}, because {why}."


def trying_out(stages: list[list[str]], untried: list[str]) -> str:
    verb = "is" if len(untried) == 1 else "are"
    return f"{_action(stages)}, because {_listed(untried)} {verb} new or changed and untried here."


def on_merit(
    stages: list[list[str]], unit_type: UnitType, rate: float, usd: float | None, false_pass: float
) -> str:
    """`rate` and `usd` are those of the first stage's strongest arm."""
    if false_pass < WEAK_GATES:
        gates = "the gates here stop most wrong patches"
    else:
        gates = f"the gates here may let through {_percent(false_pass)} of wrong patches"
    if len(stages[0]) == 1:
        price = "" if usd is None else f" at ${usd:,.2f} an attempt"
        why = (
            f"{stages[0][0]} is the best value, right about {_percent(rate)} of the time{price}, and {gates}"
        )
    elif false_pass < WEAK_GATES:
        why = (
            f"one arm alone fails about {_percent(1 - rate)} of {unit_type} work, "
            "and racing costs little beside waiting for a retry"
        )
    else:
        why = f"{gates}, so a choice of candidates is worth its cost"
    return f"{_action(stages)}, because {why}."


def _action(stages: list[list[str]]) -> str:
    first, *later = stages
    if len(first) > 1:
        return f"Racing {_listed(first)}"
    if not later:
        return f"Running {first[0]} alone"
    return f"Trying {first[0]} first, with {_listed([stage[0] for stage in later])} in reserve"


def _listed(names: Sequence[str]) -> str:
    if len(names) > _MAX_NAMES:
        return f"{len(names)} arms"
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def _percent(chance: float) -> str:
    """To the nearest five: the estimates are no finer than that."""
    return f"{min(max(5 * round(20 * chance), 5), 95)}%"
