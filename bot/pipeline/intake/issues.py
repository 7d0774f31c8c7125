"""The label starts a run. Removing it, or closing the issue, stops one."""

from bot.adapters.store import runs, tables
from bot.core.run import Request
from bot.pipeline.intake.arrival import Arrival, is_labelled
from bot.pipeline.intake.starting import start_run
from bot.pipeline.transaction import JobCommit, Transaction, nothing


def labelled(arrival: Arrival) -> JobCommit:
    command, latest = arrival.command, arrival.run
    # A run that was cancelled may be labelled again within the same second.
    seen = latest and (latest.live or (latest.state != "cancelled" and command.at <= latest.request.at))
    if seen or not is_labelled(arrival.open_issue(command.number)):
        return nothing
    if not arrival.may_write:
        return arrival.refuse_sender()
    arrival.react("issue", command.number)
    request = Request(title=command.title, asked_by=command.sender, at=command.at, comments=command.comments)

    def commit(transaction: Transaction) -> None:
        start_run(transaction, arrival.info, command.number, request, command.issue_text or "")

    return commit


def unlabelled(arrival: Arrival) -> JobCommit:
    run = arrival.run
    if run is None or not run.live or is_labelled(arrival.open_issue(arrival.command.number)):
        return nothing
    return lambda transaction: _stop(transaction, run.id, "The label was removed")


def closed(arrival: Arrival) -> JobCommit:
    if arrival.open_issue(arrival.command.number):
        return nothing
    run = arrival.run

    def commit(transaction: Transaction) -> None:
        if run:
            _stop(transaction, run.id, "The issue was closed or moved")
        follow_roadmaps(transaction, arrival.repo)

    return commit


def follow_roadmaps(transaction: Transaction, repo: str) -> None:
    for run_id in runs.ids(
        transaction.connection, tables.runs.c.state == "tracking", tables.runs.c.repo == repo
    ):
        transaction.change(run_id).aside("track")


def _stop(transaction: Transaction, run_id: int, why: str) -> None:
    """An open pull request has a life of its own: merging it closes the issue."""
    change = transaction.change(run_id)
    if change.run.live and not change.run.pull:
        change.log(why)
        change.end("cancelled")
