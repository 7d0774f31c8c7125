"""The App gains or loses repositories."""

from bot.adapters.github import Uninstalled
from bot.adapters.store import repositories, runs, tables
from bot.adapters.store.repositories import Repository
from bot.core.commands import Command
from bot.pipeline.context import Context
from bot.pipeline.transaction import JobCommit, Transaction


def installed(command: Command) -> JobCommit:
    def commit(transaction: Transaction) -> None:
        for repo in command.repos:
            transaction.job("welcome", str(repo), installation=command.installation)

    return commit


def uninstalled(ctx: Context, command: Command) -> JobCommit:
    with ctx.database.read() as connection:
        known = repositories.find(connection, installation=command.installation)
    lost = [
        each
        for each in known
        if (not command.repos or int(each.key) in command.repos) and _is_lost(ctx, each)
    ]

    def commit(transaction: Transaction) -> None:
        for repository in lost:
            repositories.remember(transaction.connection, repository._replace(installation=None))
            for run_id in runs.ids(
                transaction.connection, tables.runs.c.repo == repository.key, tables.runs.c.live
            ):
                change = transaction.change(run_id)
                change.log("The App was removed from the repository")
                change.end("cancelled")

    return commit


def _is_lost(ctx: Context, repository: Repository) -> bool:
    assert repository.installation
    try:
        ctx.services.github.repo(repository.installation, int(repository.key)).info()
    except Uninstalled:
        return True
    return False
