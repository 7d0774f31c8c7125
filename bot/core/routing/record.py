"""The append-only record of outcomes, and what it says about each work unit once corrected."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bot.core.base import UnitType

# How many of the newest rows routing and the statistics read. A run leaves about four.
REPOSITORY_WINDOW = 3000
POOL_WINDOW = 1000
# Starts the name of a unit that answers a review or repairs CI. It costs money, and is no contest.
FOLLOW_UP = "follow-up:"

Kind = Literal[
    # Provisional: what the gates and the judge said, and which candidate went into the pull request.
    "passed",
    "failed",
    "preferred",
    "passed_over",
    "rejected",
    "shipped",
    # Corrections: what people did.
    "picked",
    "confirmed",
    "merged",
    "closed",
    "reverted",
]


class Outcome(NamedTuple):
    """One fact about one attempt. `attempt` and `kind` are unique together.

    Every attempt has a `passed` or a `failed` row, and `usd` and `gate_strength` are read from that row
    alone. An attempt lost to a fault of ours has no rows at all.
    """

    repository: str
    run: str
    unit: str
    unit_type: UnitType
    attempt: str
    arm: str
    arm_version: str
    kind: Kind
    at: float  # seconds since 1970
    usd: float | None = None
    gate_strength: float | None = None


@dataclass(slots=True)
class Attempt:
    arm: str
    version: str
    usd: float | None
    gate_strength: float | None
    # When each kind was recorded.
    kinds: dict[Kind, float] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return "passed" in self.kinds

    @property
    def stands(self) -> bool:
        return self.passed and "rejected" not in self.kinds

    @property
    def right(self) -> bool | None:
        """People's last word on the patch. A revert outranks a merge, and a merge an earlier close."""
        if "reverted" in self.kinds:
            return False
        if "merged" in self.kinds:
            return True
        return False if "closed" in self.kinds else None


@dataclass(slots=True)
class Trial:
    """All the attempts at one work unit."""

    unit_type: UnitType
    at: float
    attempts: list[Attempt] = field(default_factory=list)

    @property
    def contested(self) -> bool:
        return sum(attempt.passed for attempt in self.attempts) > 1

    @property
    def judge_choice(self) -> Attempt | None:
        """The winner of a verdict, which takes a rival: a lone candidate wins nothing."""
        return self._latest("preferred") if self.contested else None

    @property
    def maintainer_choice(self) -> Attempt | None:
        """To confirm a tie is to prefer nobody."""
        if self._tied and not self._latest("picked"):
            return None
        return self._latest("picked", "confirmed")

    @property
    def final_choice(self) -> Attempt | None:
        """The candidate that people stood behind, by merging it or by saying so."""
        return self._latest("merged") or self.maintainer_choice

    def won(self, attempt: Attempt) -> bool | None:
        """Whether the attempt stands as this unit's answer. None while nothing has decided it."""
        if attempt.right is not None:
            return attempt.right
        if attempt.stands and self._tied and not self.maintainer_choice:
            return None
        if choice := self.final_choice:
            return attempt is choice
        if not attempt.stands:
            return False
        choice = self.judge_choice or self._latest("shipped")
        return None if choice is None else attempt is choice

    @property
    def _tied(self) -> bool:
        return sum(attempt.stands for attempt in self.attempts) > 1 and self.judge_choice is None

    def _latest(self, *kinds: Kind) -> Attempt | None:
        marked = [(a.kinds[kind], a) for a in self.attempts for kind in kinds if kind in a.kinds]
        return max(marked, key=lambda pair: pair[0])[1] if marked else None


def trials(outcomes: Iterable[Outcome], *, follow_ups: bool = False) -> list[Trial]:
    """Rows in any order become trials, oldest first. Repeated rows count once.

    A correction whose attempt is older than the window is left out with it. It gives either the contests
    or their follow-ups.
    """
    wanted = (row for row in outcomes if row.unit.startswith(FOLLOW_UP) == follow_ups)
    rows = sorted(wanted, key=lambda row: row.at)
    units: dict[tuple[str, str, str], Trial] = {}
    attempts: dict[tuple[str, str, str, str], Attempt] = {}
    for row in rows:
        unit = (row.repository, row.run, row.unit)
        if row.kind in ("passed", "failed") and (*unit, row.attempt) not in attempts:
            attempt = Attempt(row.arm, row.arm_version, row.usd, row.gate_strength)
            attempts[*unit, row.attempt] = attempt
            units.setdefault(unit, Trial(row.unit_type, row.at)).attempts.append(attempt)
    for row in rows:
        if known := attempts.get((row.repository, row.run, row.unit, row.attempt)):
            known.kinds.setdefault(row.kind, row.at)
    return list(units.values())
