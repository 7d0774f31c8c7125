"""Create our labels in a repository on which the App has just been installed."""

from bot.core.commands import LABEL
from bot.core.states import LABELS
from bot.pipeline.context import Context
from bot.pipeline.intake.starting import remember
from bot.pipeline.transaction import JobCommit, nothing


def perform(ctx: Context, installation: int) -> JobCommit:
    repo = ctx.services.github.repo(installation, int(ctx.step.repo))
    info = repo.info()
    if not ctx.services.serves(info.owner.login):
        return nothing
    repo.labels.ensure(LABEL, "5319e7", "Have mab-bot work on this issue")
    for name, (colour, description, _) in LABELS.items():
        repo.labels.ensure(name, colour, description)
    return lambda transaction: remember(transaction, info, installation)
