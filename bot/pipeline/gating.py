"""The examiner's gates, together with those that need the run's rules."""

import re

from bot.core.gates import Exam, GateResult, Report
from bot.pipeline import lessons
from bot.pipeline.briefing import pointers_among
from bot.pipeline.context import RunContext

_CHANGED_PATH = re.compile(r'^diff --git "?a/(.+?)"? "?b/\1"?$', re.MULTILINE)


def gate(ctx: RunContext, base: str, exam: Exam, patch: bytes) -> Report:
    extra = lessons.gate_results(ctx, patch)
    if pointers := pointers_among(ctx.run.pinned, _CHANGED_PATH.findall(patch.decode(errors="replace"))):
        detail = f"It changes {', '.join(pointers[:5])}. Submodules and LFS files cannot be changed."
        extra.append(GateResult(name="Submodules and LFS", kind="patch", passed=False, detail=detail))
    return ctx.examiner(base, exam).gate(patch, ctx.baseline(base), extra)
