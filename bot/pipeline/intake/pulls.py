"""What happens to our pull requests: failed checks, a merge, a close or a reopening, and a revert."""

import re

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


def reverted(arrival: Arrival) -> JobCommit:
    command, pulls = arrival.command, arrival.ctx.github.pulls
    numbers = {
        *command.pulls,
        *(pull.number for commit in command.commits for pull in pulls.of_commit(commit)),
    }

    def is_undone(run: Run, number: int) -> bool:
        """Taking back a later commit, such as the answer to a review, leaves the fix standing."""
        pull = pulls.get(number)
        whole = {pull.merge_commit_sha, run.shipment and run.shipment.first}
        return pull.merged and (number in command.pulls or not whole.isdisjoint(command.commits))

    found = {number: arrival.find_run(pull=number) for number in sorted(numbers)}
    ours = [run.id for number, run in found.items() if run and is_undone(run, number)]

    def commit(transaction: Transaction) -> None:
        for change in map(transaction.change, ours):
            # The news of the merge may come after that of its revert.
            flow.pull_closed(change, merged=True)
            if change.run.state == "merged" and change.run.shipment:
                flow.record(change, change.run.shipment.attempts, "reverted")
                change.end("reverted")

    return commit
