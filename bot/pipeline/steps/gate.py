"""Gate one candidate. The last one of a stage to finish decides what follows."""

import re

from bot.core.gates import Exam
from bot.pipeline import flow
from bot.pipeline.context import RunContext
from bot.pipeline.gating import gate
from bot.pipeline.transaction import Change, Commit

_ONLY_CHECKS = re.compile(r"(?i)(final |full )?(verify|verification|run)\b")


def perform(ctx: RunContext, attempt: int) -> Commit:
    work = ctx.run.work
    base, exam, patch = ctx.base_of(work), ctx.run.exam(work), ctx.patch(attempt)
    report = gate(ctx, base, exam, patch)
    saw_no_work = not patch and work.attempt(attempt).ending in ("finished", "gave_up")
    found_done = saw_no_work and bool(work.builds_on) and _done_by_earlier_units(ctx, base, exam)

    def commit(change: Change) -> None:
        work = change.run.work
        candidate = work.attempt(attempt)
        candidate.report, candidate.found_done = report, found_done
        first = next((f"{each.name}: {each.detail}" for each in report.failures), "")
        result = "passed the gates" if report.passed else f"failed the gates ({first})"
        change.log(f"{candidate.arm}: {'found nothing left to do' if found_done else result}")
        work.pending -= 1
        if not work.pending:
            flow.after_gates(change)

    return commit


def _done_by_earlier_units(ctx: RunContext, base: str, exam: Exam) -> bool:
    """Checks that passed from the start, as a refactoring's do, prove no work."""
    checked = [
        task for task in exam.tasks if task.criteria or any(test.task == task.id for test in exam.tests)
    ]
    if not {task.id for task in checked} <= ctx.examiner(base, exam).tasks_met_on_base():
        return False
    always_met = ctx.examiner(ctx.stack(ctx.run.work.anchor, []), exam).tasks_met_on_base()
    return all(task.id not in always_met or _ONLY_CHECKS.match(task.title) for task in checked)
