"""Make one gated change out of the winning patches, on the base that it will be merged into."""

from contextlib import suppress
from typing import Literal

from pydantic import Field

from bot.adapters.git import PatchRejected
from bot.core.base import Frozen
from bot.core.errors import Fault, OverBudget, Refused
from bot.core.gates import Report
from bot.core.markdown import visible_text
from bot.core.run import Proposal
from bot.pipeline import paperwork
from bot.pipeline.context import RunContext
from bot.pipeline.gating import gate
from bot.pipeline.transaction import Change, Commit
from bot.render import setbacks


class PullDescription(Frozen):
    markdown: str = Field(description="The template, filled in.")


def perform(ctx: RunContext, winner: int | None = None, may_push: bool = False) -> Commit:
    """Without `winner`, it is the open pull request that is moved onto the default branch."""
    run = ctx.run
    reason: Literal["verdict", "fix", "rebase"]
    if winner is None:
        assert run.shipment
        reason, parent, attempts, report = "rebase", run.shipment.parent, run.shipment.attempts, None
        patch = ctx.mirror.diff(ctx.fetch(parent), ctx.fetch(run.shipment.head))
    else:
        work = run.work_of(winner)
        reason, parent, attempts = "fix" if work.fix else "verdict", work.anchor, [*work.builds_on, winner]
        patch, report = ctx.patch(winner), work.attempt(winner).report
        if len(run.plan) > 1 and not work.fix:
            patch, report = ctx.mirror.diff(parent, ctx.stack(parent, attempts)), None

    warning = ""
    branch, head = ctx.default_head() if run.issue and reason != "fix" else ("", parent)
    if head != parent:
        moved, moved_report, warning = _moved_onto(ctx, branch, head, parent, patch)
        if moved_report:
            parent, patch, report = head, moved, moved_report
    if reason == "rebase" and report is None:
        return lambda change: change.give_up("failed", setbacks.not_rebased(branch, warning))
    report = report or _gate_whole(ctx, parent, patch)
    description = _description(ctx, report) if reason == "verdict" and report.passed else ""
    proposal = Proposal(
        parent=parent,
        attempts=attempts,
        report=report,
        reason=reason,
        warning=warning,
        description=description,
    )

    def commit(change: Change) -> None:
        run = change.run
        run.proposal = proposal
        change.keep("proposal.patch", patch)
        change.file_records(paperwork.verification(run))
        if not report.passed:
            change.fail(setbacks.whole_failed(run))
        elif not run.issue:
            change.then("deliver")
        elif (report.ci_files or report.install_hooks) and reason != "rebase" and not may_push:
            change.ask("needs-push-approval", setbacks.push(run))
        else:
            change.then("publish")

    return commit


def _gate_whole(ctx: RunContext, base: str, patch: bytes) -> Report:
    return gate(ctx, base, ctx.run.exam(), patch).waive(*ctx.run.waived)


def _moved_onto(
    ctx: RunContext, branch: str, head: str, parent: str, patch: bytes
) -> tuple[bytes, Report | None, str]:
    """The patch and its report on `head`, or why it cannot go there."""
    # A three-way merge needs the files as they were.
    ctx.fetch(parent)
    try:
        moved = ctx.mirror.diff(head, ctx.mirror.apply(head, patch, "--3way"))
    except PatchRejected:
        return patch, None, f"{branch} has moved, and this change conflicts with it."
    report = _gate_whole(ctx, head, moved)
    if report.passed:
        return moved, report, ""
    failure = report.failures[0]
    return (
        patch,
        None,
        f"{branch} has moved, and there this change fails a gate. {failure.name}: {failure.detail}",
    )


def _description(ctx: RunContext, report: Report) -> str:
    if ctx.run.issue and ctx.run.pinned.pull_template:
        # Finished work does not wait for its cover note.
        with suppress(Fault, Refused, OverBudget):
            return ctx.ask("pull_description", PullDescription, {"report": report}).value.markdown
    return visible_text(ctx.run.pinned.pull_template)
