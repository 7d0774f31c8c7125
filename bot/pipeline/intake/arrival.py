"""One delivery in a repository that we serve, and what its handlers need to know."""

import logging

from bot.adapters.github import Gone
from bot.adapters.github.comments import Subject
from bot.adapters.github.models import Issue, RepoInfo
from bot.adapters.store import runs
from bot.core.commands import LABEL, Command
from bot.core.errors import Fault, Refused
from bot.core.run import Run
from bot.pipeline.context import Context
from bot.pipeline.transaction import JobCommit
from bot.render import help

log = logging.getLogger(__name__)


class Arrival:
    def __init__(self, ctx: Context, command: Command, info: RepoInfo) -> None:
        self.ctx, self.command, self.info, self.repo = ctx, command, info, ctx.step.repo
        # The latest run of this issue, or the run that opened this pull request.
        self.run = self.find_run(**{"pull" if command.on_pull else "issue": command.number})
        self._may_write: bool | None = None

    @property
    def may_write(self) -> bool:
        """A label or a review proves nothing: templates apply labels, and readers review."""
        if self._may_write is None:
            self._may_write = self.ctx.github.permission(self.command.sender).can_write
        return self._may_write

    def find_run(self, **columns: int) -> Run | None:
        with self.ctx.database.read() as connection:
            return runs.find(connection, repo=self.repo, **columns)

    def open_issue(self, number: int) -> Issue | None:
        try:
            issue = self.ctx.github.issues.get(number)
        except Gone:
            return None
        return issue if issue.state == "open" else None

    def react(self, subject: Subject, subject_id: int) -> None:
        try:
            self.ctx.github.comments.react(subject, subject_id)
        except (Fault, Refused) as error:
            log.info("no reaction: %s", error)

    def refuse_sender(self) -> JobCommit:
        """The marker makes it one note for each person and issue, however often they try."""
        marker = f"no-access:{self.command.sender}"
        return lambda transaction: transaction.say(self.repo, self.command.number, marker, help.NO_ACCESS)


def is_labelled(issue: Issue | None) -> bool:
    return issue is not None and any(label.name.lower() == LABEL for label in issue.labels)
