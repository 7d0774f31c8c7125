"""The rules of an examination and its results. Every log here is already bounded and redacted."""

from collections.abc import Mapping
from typing import Literal, Self

from bot.core.base import Frozen
from bot.core.prd import AcceptanceTest, Task

Status = Literal["passed", "failed", "skipped"]
GateKind = Literal[
    "patch", "setup", "secrets", "criterion", "acceptance", "existing", "own", "integrity", "lessons"
]
Waiver = Literal["secrets", "test-edits"]
FEEDBACK_LOG_CHARACTERS = 2000


class Exam(Frozen):
    """The frozen rules for one work unit."""

    setup: list[str] = []
    gate: list[str] = []
    image: str | None = None
    tasks: list[Task] = []
    tests: list[AcceptanceTest] = []
    interfaces: list[str] = []
    changed_tests: list[str] = []
    seconds: float = 900


class Tally(Frozen):
    passed: int = 0
    total: int = 0

    def __str__(self) -> str:
        return f"{self.passed}/{self.total}"


class Counts(Frozen):
    """A test runner's closing line."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0


class Outcome(Frozen):
    """What one command did. `tests` is empty unless its runner named each test."""

    command: str
    exit_code: int
    timed_out: bool = False
    tests: dict[str, Status] = {}
    # None when nothing shows that a test runner ran.
    counts: Counts | None = None
    log: str = ""

    def named(self, status: Status) -> list[str]:
        return [name for name, its_status in self.tests.items() if its_status == status]

    @property
    def ran_no_test(self) -> bool:
        return self.counts is not None and not self.counts.passed and not self.counts.failed

    @property
    def has_failures(self) -> bool:
        return bool(self.counts and self.counts.failed)


class Baseline(Frozen):
    """The gate commands on the base."""

    outcomes: list[Outcome] = []
    # Test files that the base's own commands write to, which is then no sign of tampering.
    rewritten: list[str] = []
    # Why no candidate could pass these gate commands. Tell a maintainer before any attempt.
    problems: list[str] = []

    @property
    def tests(self) -> int:
        return sum(each.counts.passed + each.counts.failed for each in self.outcomes if each.counts)

    @property
    def failing(self) -> list[str]:
        """Tests that fail already, or the whole command where it names none."""
        return [
            name
            for each in self.outcomes
            for name in each.named("failed") or ([each.command] if _broke(each) else [])
        ]

    def summary(self) -> str:
        if not self.tests and not self.failing:
            return (
                "The gate commands pass on the base, and report no tests." if self.outcomes else "No tests."
            )
        if not self.failing:
            return f"{self.tests:,} tests on the base; none fails."
        shown = ", ".join(self.failing[:5]) + (", …" if len(self.failing) > 5 else "")
        return f"{self.tests:,} tests on the base. Already failing ({len(self.failing):,}): {shown}"


def _broke(outcome: Outcome) -> bool:
    return outcome.has_failures or (outcome.exit_code != 0 and not outcome.ran_no_test)


class GateResult(Frozen):
    name: str
    kind: GateKind
    passed: bool
    detail: str = ""
    log: str = ""
    # The log may quote a held-back test, so no agent may see it.
    held_back: bool = False
    # What a maintainer can waive to turn this failure into a pass; kept once waived.
    waiver: Waiver | None = None


class SecretHit(Frozen):
    path: str
    line: int
    kind: str


class TestEdit(Frozen):
    """A change to an existing test, or to how tests are run."""

    path: str
    change: Literal["added", "edited", "deleted"]
    diff: str
    # The PRD names it as meant to change.
    approved: bool = False


class Report(Frozen):
    """One candidate's gates."""

    results: list[GateResult]
    criteria: Tally = Tally()
    acceptance: Tally = Tally()
    existing: Tally = Tally()
    own: Tally = Tally()
    files: list[str] = []
    lines_added: int = 0
    lines_removed: int = 0
    flaky: list[str] = []
    # Paths of acceptance tests.
    failed_held_back: list[str] = []
    secrets: list[SecretHit] = []
    test_edits: list[TestEdit] = []
    # Why a pass proves less than usual; empty when the evidence is whole.
    weak: list[str] = []
    # Added lines that look at the test runner or equal anything, for the judge and the reviewer.
    suspicious: list[str] = []
    ci_files: list[str] = []
    install_hooks: list[str] = []

    @property
    def failures(self) -> list[GateResult]:
        return [result for result in self.results if not result.passed]

    @property
    def passed(self) -> bool:
        return bool(self.results) and not self.failures

    @property
    def waivers(self) -> set[Waiver]:
        """What a maintainer must waive for a pass. Empty if it passed, or if no waiver would do."""
        needed = {result.waiver for result in self.failures}
        return set() if None in needed else {waiver for waiver in needed if waiver}

    def waive(self, *waivers: Waiver) -> Self:
        results = [
            result.model_copy(update={"passed": True, "detail": f"Waived by a maintainer: {result.detail}"})
            if not result.passed and result.waiver in waivers
            else result
            for result in self.results
        ]
        return self.model_copy(update={"results": results})

    def feedback(self) -> str:
        """The failures, for an agent's next round."""
        parts = [
            f"{result.name}: {result.detail}\n{result.log[-FEEDBACK_LOG_CHARACTERS:]}".strip()
            for result in self.failures
            if not result.held_back
        ]
        if hidden := sum(result.held_back for result in self.failures):
            parts.append(
                f"Held-back checks that failed: {hidden}. They test the same tasks with other inputs, "
                "so read the tasks again and cover every case that they describe."
            )
        return "\n\n".join(parts)


def suspect_tests(reports: Mapping[str, Report]) -> list[str]:
    """The held-back tests that every arm failed, given at least two. `reports` is by arm.

    An arm that left nothing to test says nothing about a test.
    """
    tested = [set(report.failed_held_back) for report in reports.values() if report.acceptance.total]
    return sorted(set.intersection(*tested)) if len(tested) > 1 else []


class Hunk(Frozen):
    path: str
    line: int
    diff: str


class Strength(Frozen):
    """What happened when a candidate's hunks were undone, one at a time."""

    hunks: int = 0
    tried: int = 0
    unnoticed: list[Hunk] = []

    @property
    def share(self) -> float | None:
        """The share of the tried hunks that some check noticed."""
        return 1 - len(self.unnoticed) / self.tried if self.tried else None


class CrossExamination(Frozen):
    # matrix[author][subject]: how the author's new tests fare against the subject. A pair is
    # absent if the author wrote no test, or if the time ran out.
    matrix: dict[str, dict[str, Tally]] = {}
    # failed[author][subject]: the first few of those tests that did not pass.
    failed: dict[str, dict[str, list[str]]] = {}
    strength: dict[str, Strength] = {}

    @property
    def share(self) -> float | None:
        """The share noticed over all candidates: this run's measure of gate strength."""
        tried = sum(each.tried for each in self.strength.values())
        return 1 - sum(len(each.unnoticed) for each in self.strength.values()) / tried if tried else None
