"""Gate one candidate. The last one of a stage to finish decides what follows."""

from bot.pipeline import flow
from bot.pipeline.context import RunContext
from bot.pipeline.gating import gate
from bot.pipeline.transaction import Change, Commit


def perform(ctx: RunContext, attempt: int) -> Commit:
    work = ctx.run.work
    report = gate(ctx, ctx.base_of(work), ctx.run.exam(work), ctx.patch(attempt))

    def commit(change: Change) -> None:
        work = change.run.work
        candidate = work.attempt(attempt)
        candidate.report = report
        first = next((f"{each.name}: {each.detail}" for each in report.failures), "")
        change.log(
            f"{candidate.arm}: " + ("passed the gates" if report.passed else f"failed the gates ({first})")
        )
        work.pending -= 1
        if not work.pending:
            flow.after_gates(change)

    return commit
