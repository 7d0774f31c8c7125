"""Publish the gates of our latest commit as a check run."""

from bot.adapters.github.models import Annotation
from bot.pipeline import lessons
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Commit, nothing
from bot.render import gates

CHECK_NAME = "mab-bot gates"


def perform(ctx: RunContext) -> Commit:
    run, proposal = ctx.run, ctx.run.proposal
    assert proposal and run.shipment
    notes = [
        Annotation(
            path=hunk.path,
            start_line=hunk.line,
            end_line=hunk.line,
            message="No test notices if this is undone.",
        )
        for strength in [run.work_of(proposal.attempts[-1]).cross.strength.get(str(proposal.attempts[-1]))]
        for hunk in (strength.unnoticed if strength and proposal.reason != "rebase" else [])
        if hunk.line > 0
    ]
    notes += [
        Annotation(path=path, start_line=line, end_line=line, annotation_level="warning", message=message)
        for path, line, message in lessons.annotations(ctx, ctx.artifact("proposal.patch"))
    ]
    whole = not proposal.warning and not proposal.report.weak
    ctx.github.checks.publish(
        run.shipment.head,
        CHECK_NAME,
        "success" if whole else "neutral",
        gates.headline(proposal.report),
        ctx.services.redact(gates.summary(proposal.report, proposal.warning)),
        notes,
    )
    return nothing
