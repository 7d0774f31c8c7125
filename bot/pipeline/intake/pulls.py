"""What happens to our pull requests: failed checks, a merge, a close or a reopening, and a revert."""

import re

from bot.adapters.github.models import Pull
from bot.adapters.store import runs
from bot.core.commands import BRANCH_PREFIX
from bot.core.errors import RetryLater
from bot.core.run import Run
from bot.pipeline import flow
from bot.pipeline.intake.arrival import Arrival
from bot.pipeline.transaction import JobCommit, Transaction, nothing

_ISSUE_OF_BRANCH = re.compile(rf"{BRANCH_PREFIX}(\d{{1,9}})-")


def _run_of_branch(arrival: Arrival) -> Run | None:
    branch = arrival.command.branch
    match = _ISSUE_OF_BRANCH.match(branch)
    run = arrival.find_run(issue=int(match[1])) if match else None
    if run is None or run.branch != branch:
        return None
    if run.state == "publishing":
        raise RetryLater("GitHub knows of a push that its run has not stored yet", 3)
    return run


def closed(arrival: Arrival) -> JobCommit:
    run = arrival.run or _run_of_branch(arrival)
    if run is None or run.pull != arrival.command.number:
        return nothing
    pull = arrival.ctx.github.pulls.get(arrival.command.number)
    if pull.state == "open":
        return nothing
    return lambda transaction: flow.pull_closed(transaction.change(run.id), merged=pull.merged)


def reopened(arrival: Arrival) -> JobCommit:
    run = arrival.run
    if run is None or arrival.ctx.github.pulls.get(arrival.command.number).state != "open":
        return nothing

    def commit(transaction: Transaction) -> None:
        change, latest = (
            transaction.change(run.id),
            runs.find(transaction.connection, repo=run.repo, issue=run.issue),
        )
        if change.run.state == "closed" and latest and latest.id == run.id:
            change.enter("in-review")

    return commit


def checks_failed(arrival: Arrival) -> JobCommit:
    run = _run_of_branch(arrival)
    if run is None:
        return nothing
    return lambda transaction: transaction.change(run.id).aside("repair", head=arrival.command.commits[0])


def _undoes_the_fix(arrival: Arrival, run: Run, pull: Pull, commit: str) -> bool:
    """Taking back a later commit, such as the answer to a review, leaves the fix standing."""
    assert run.shipment
    # A rebase merge lands copies, which keep their messages.
    message = arrival.ctx.github.branches.message
    said = message(commit)
    if said == message(run.shipment.first or run.shipment.head):
        return True
    return commit == pull.merge_commit_sha and said != message(pull.head.sha)


def reverted(arrival: Arrival) -> JobCommit:
    command, pulls = arrival.command, arrival.ctx.github.pulls
    named = [(pulls.get(number), "") for number in command.pulls if arrival.find_run(pull=number)]
    named += [(pull, commit) for commit in command.commits for pull in pulls.of_commit(commit)]
    ours = sorted(
        {
            run.id
            for pull, commit in named
            if pull.merged
            and (run := arrival.find_run(pull=pull.number))
            and (not commit or _undoes_the_fix(arrival, run, pull, commit))
        }
    )

    def commit(transaction: Transaction) -> None:
        for change in map(transaction.change, ours):
            # The news of the merge may come after that of its revert.
            flow.pull_closed(change, merged=True)
            if change.run.state == "merged" and change.run.shipment:
                flow.record(change, change.run.shipment.attempts, "reverted")
                change.end("reverted")

    return commit
