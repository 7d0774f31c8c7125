"""Commands that start, resume and stop a run."""

import re

from bot.core.errors import BadInput
from bot.core.run import Request
from bot.pipeline.intake.arrival import is_labelled
from bot.pipeline.intake.order import Order
from bot.pipeline.intake.starting import start_run


def _start(order: Order, *, race: bool = False, research_only: bool = False) -> None:
    issue = order.issue
    if issue is None:
        raise BadInput(
            "a run starts from an open issue, and this is a closed issue or someone else's pull request"
        )
    # The issue as it stood at the command, since its author can edit it. A pull request's comment lacks it.
    command = order.arrival.command
    title, text, at, comments = (
        (issue.title, issue.body, f"{issue.updated_at:%Y-%m-%dT%H:%M:%SZ}", issue.comments)
        if command.issue_text is None
        else (command.title, command.issue_text, command.at, command.comments)
    )
    request = Request(
        title=title,
        asked_by=order.sender,
        at=at,
        comments=comments,
        race=race,
        research_only=research_only,
        roadmap_run=order.current.run.request.roadmap_run if order.current else None,
    )
    started = start_run(order.transaction, order.arrival.info, issue.number, request, text)
    if started is None:
        raise BadInput("its issue has a live run already")
    order.current = started
    if not is_labelled(issue):
        started.aside("mark_issue")


def race(order: Order, _: str) -> None:
    if order.current and order.current.run.live:
        order.change.run.request.race = True
        order.reply("Every arm will compete in this run.")
    else:
        _start(order, race=True)


def research(order: Order, _: str) -> None:
    _start(order, research_only=True)


def retry(order: Order, _: str) -> None:
    if order.current and order.current.run.state == "stuck":
        order.change.resume()
    else:
        _start(order)


def go_on(order: Order, argument: str) -> None:
    change, run = order.change, order.change.run
    word = next(iter(argument.split()), "")
    amount = re.fullmatch(r"\$?(\d{1,6}(?:\.\d+)?)(?:\$|usd)?\.?", word, re.IGNORECASE)
    if amount is None and re.search(r"\d", word):
        raise BadInput("write the amount in dollars, such as 5 or 2.50")
    limit = order.transaction.services.settings.max_run_usd
    wanted = float(amount[1]) if amount else run.pinned.config.budget.run_usd
    granted = min(wanted, max(limit - run.cap_usd, 0))
    if granted < wanted:
        order.reply(f"The operator allows a run ${limit:,.2f} at most, so I have added ${granted:,.2f}.")
    run.granted_usd += granted
    change.log(f"{order.sender} grants ${granted:,.2f} more")
    change.resume()


def cancel(order: Order, _: str) -> None:
    change = order.change
    change.log(f"Cancelled by {order.sender}")
    if change.run.shipment:
        change.run.shipment.requested = []
    after = "The pull request is as it was." if change.run.pull else "`/mab retry` starts afresh."
    change.give_up("cancelled", f"Cancelled. {after}")
