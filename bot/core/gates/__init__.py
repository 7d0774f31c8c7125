"""What the gates examine, and how their results are decided. `bot.adapters.gates` runs them."""

from bot.core.gates.models import (
    Baseline,
    CrossExamination,
    Exam,
    GateResult,
    Hunk,
    Outcome,
    Report,
    SecretHit,
    Strength,
    Tally,
    TestEdit,
    suspect_tests,
)

__all__ = [
    "Baseline",
    "CrossExamination",
    "Exam",
    "GateResult",
    "Hunk",
    "Outcome",
    "Report",
    "SecretHit",
    "Strength",
    "Tally",
    "TestEdit",
    "suspect_tests",
]
