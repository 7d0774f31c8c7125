"""Put the gated change on our branch as one Verified commit, and open the pull request."""

from bot.adapters.github import BranchMoved, changes_between
from bot.adapters.store import outcomes, spend
from bot.core import moves
from bot.core.routing import needs_confirmation
from bot.core.run import Shipment
from bot.pipeline import flow, paperwork
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Change, Commit
from bot.render import pull, setbacks, verdict


def perform(ctx: RunContext) -> Commit:
    run, proposal, before, github = ctx.run, ctx.run.proposal, ctx.run.shipment, ctx.github
    assert proposal
    is_fix = proposal.reason == "fix"
    opened = github.pulls.find(run.branch)
    if opened and opened.state == "closed":
        head = opened.head.sha
    else:
        tip = paperwork.proposed_commit(ctx)
        try:
            head = github.branches.commit(
                run.branch,
                proposal.parent,
                changes_between(ctx.mirror, proposal.parent, tip),
                ctx.services.redact(pull.commit_message(run)),
                replaces=before.head if before and not is_fix and not before.shared else None,
                tree=ctx.mirror.tree(tip),
            )
        except BranchMoved:
            return lambda change: change.fail(setbacks.branch_moved(change.run))

    work = run.work_of(proposal.attempts[-1])
    with ctx.database.read() as connection:
        earlier = [row for row in outcomes.recent(connection, run.repo) if row.run != str(run.id)]
    to_confirm = (
        proposal.reason == "verdict"
        and not work.picked_by
        and len(work.passers) > 1
        and needs_confirmation(earlier, tie=all(kind != "preferred" for _, kind in moves.outcomes(work)))
    )
    title, body = ctx.services.redact(pull.title(run)), ctx.services.redact(pull.body(run))
    if opened is None:
        draft = to_confirm or bool(proposal.warning)
        opened = github.pulls.open_once(run.branch, github.info().default_branch, title, body, draft=draft)
    elif before and opened.state == "open" and proposal.reason == "verdict":
        github.pulls.update(opened.number, title, body)
        if work.picked_by:
            github.pulls.mark_ready(opened.number)
    result = opened

    def commit(change: Change) -> None:
        run = change.run
        shipment = run.shipment = run.shipment or Shipment(parent=proposal.parent, head=head, attempts=[])
        shipment.pull, shipment.url = result.number, result.html_url
        if result.state == "closed":
            shipment.attempts = shipment.attempts or proposal.attempts
            flow.pull_closed(change, merged=result.merged)
            return
        if is_fix:
            shipment.shared |= proposal.parent != shipment.head
            shipment.attempts += proposal.attempts
            shipment.files += proposal.report.files
        else:
            # A pick keeps the unit and corrects its verdict; new attempts throw the old answer away.
            kept = [run.work_of(each) for each in proposal.attempts]
            flow.record(
                change, [each for each in shipment.attempts if run.work_of(each) not in kept], "closed"
            )
            shipment.parent, shipment.attempts = proposal.parent, proposal.attempts
            shipment.first, shipment.files = head, proposal.report.files
        shipment.head = head
        flow.record(change, proposal.attempts, "shipped")
        flow.record(change, [each for each in proposal.attempts if run.work_of(each).picked_by], "picked")
        change.enter("in-review")
        change.aside("report_gates")
        if proposal.reason == "verdict":
            change.say(verdict.comment(run, spend.bill(change.connection, run.id), to_confirm=to_confirm))
            change.notify()
        else:
            for thread, path in work.fix.threads.items() if is_fix and work.fix else []:
                change.say(pull.thread_answer(run, path), thread=thread)
            change.say(pull.update(run))

    return commit
