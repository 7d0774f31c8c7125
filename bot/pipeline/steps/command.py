"""Act on one stored delivery."""

import logging
from collections.abc import Callable

from bot.core.commands import Command
from bot.pipeline.context import Context
from bot.pipeline.intake import comments, installations, issues, lessons, pulls
from bot.pipeline.intake.arrival import Arrival
from bot.pipeline.intake.starting import remember
from bot.pipeline.transaction import JobCommit, Transaction, nothing

log = logging.getLogger(__name__)

_IN_A_REPOSITORY: dict[str, Callable[[Arrival], JobCommit]] = {
    "label": issues.labelled,
    "unlabel": issues.unlabelled,
    "issue-closed": issues.closed,
    "comment": comments.commented,
    "review": comments.commented,
    "pull-closed": pulls.closed,
    "pull-reopened": pulls.reopened,
    "checks-failed": pulls.checks_failed,
    "revert": pulls.reverted,
}


def perform(ctx: Context, **facts: object) -> JobCommit:
    command, app = Command.model_validate(facts), ctx.services.github
    installation = command.installation
    if installation is None:
        return nothing
    if command.kind == "installed":
        return installations.installed(command)
    if command.kind == "uninstalled":
        return installations.uninstalled(ctx, command)
    if command.kind == "label" and command.sender == app.identity().bot_login:
        return nothing
    ctx.github = app.repo(installation, command.repo)
    info = ctx.github.info()
    if not ctx.services.serves(info.owner.login):
        log.warning("ignored %s: its account is not in MAB_ACCOUNTS", info.full_name)
        return nothing
    arrival = Arrival(ctx, command, info)
    act = _IN_A_REPOSITORY[command.kind](arrival)

    def commit(transaction: Transaction) -> None:
        # A run can wait for days, and what it may publish depends on who reads the repository now.
        if arrival.run and arrival.run.private != info.private:
            transaction.change(arrival.run.id).run.private = info.private
        act(transaction)
        lessons.follow(transaction, arrival)
        remember(transaction, info, installation)

    return commit
