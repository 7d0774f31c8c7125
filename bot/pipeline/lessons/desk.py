"""What a job about lessons works with. It belongs to no run, and its spend goes to the repository's month."""

import logging
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import prompts
from bot.adapters import model as models
from bot.adapters.lesson_files import library_at, tags_at
from bot.adapters.store import lessons as store
from bot.adapters.store import repositories
from bot.adapters.store.spend import Cap, Meter
from bot.core.base import Frozen
from bot.core.config import Config
from bot.core.errors import BadInput, Fault, OverBudget, Refused
from bot.core.lessons import Library
from bot.core.lessons.learned import Learned
from bot.core.run import Rules
from bot.pipeline.context import Context
from bot.pipeline.rules import config_on_github
from bot.pipeline.transaction import JobCommit, Transaction, nothing
from bot.render.text import inline

if TYPE_CHECKING:
    from bot.adapters.github.models import RepoInfo

TRIES = 3
T = TypeVar("T")
log = logging.getLogger(__name__)


class Asker(Frozen):
    """Whom to answer, and where."""

    repo: str
    number: int
    marker: str
    thread: int | None = None
    login: str = ""

    def tell(self, transaction: Transaction, text: str) -> None:
        transaction.say(self.repo, self.number, self.marker, text, self.thread)


def telling(asker: Asker | None, text: str) -> JobCommit:
    return (lambda transaction: asker.tell(transaction, text)) if asker else nothing


def answering(asker: Asker | None, failure: str, work: Callable[[], JobCommit]) -> JobCommit:
    """What cannot be done is said to whoever asked."""
    try:
        return work()
    except (BadInput, Refused, OverBudget) as error:
        log.warning("%s: %s", failure, error)
        return telling(asker, f"{failure}: {inline(str(error))}.")


def or_later(ctx: Context, work: Callable[[], JobCommit | None]) -> JobCommit | None:
    """Nobody waits for this work, and the next lesson or the daily job takes it up again."""
    try:
        return work()
    except (BadInput, Refused, OverBudget, Fault) as error:
        if isinstance(error, Fault) and ctx.step.tries < TRIES and ctx.step.lane != "local":
            raise
        log.warning("lessons are left for later: %s", error)
        return None


class Desk:
    def __init__(self, ctx: Context, rules: Rules | None = None) -> None:
        """Without a run's `rules`, it goes by the default branch as it is now."""
        self.ctx, self.repo, self._rules = ctx, ctx.step.repo, rules

    @cached_property
    def commit(self) -> str:
        return self.ctx.fetch(self._rules.commit) if self._rules else self.ctx.default_head()[1]

    @cached_property
    def config(self) -> Config:
        return self._rules.config if self._rules else config_on_github(self.ctx, self.commit)

    @cached_property
    def library(self) -> Library:
        return library_at(self.ctx.mirror, self.commit)

    @cached_property
    def tags(self) -> frozenset[str]:
        return tags_at(self.ctx.mirror, self.commit)

    @cached_property
    def learned(self) -> list[Learned]:
        with self.ctx.database.read() as connection:
            return store.find(connection, repo=self.repo)

    @cached_property
    def siblings(self) -> list[Learned]:
        """The lessons of the owner's other repositories. Only those of public ones may be shown or quoted."""
        installation = self.ctx.repository.installation
        if not (installation and self.config.lessons.upstream):
            return []
        with self.ctx.database.read() as connection:
            return store.of_siblings(connection, self.repo, installation)

    def kin(self, lesson: Learned) -> list[Learned]:
        return [each for each in self.siblings if each.family == lesson.family]

    def public(self, repo: str) -> "RepoInfo | None":
        """Asked afresh, since no event tells us that a repository has become private."""
        with self.ctx.database.read() as connection:
            [known] = repositories.find(connection, key=repo)
        try:
            info = self.ctx.services.github.repo(known.installation or 0, int(repo)).info()
        except Refused:
            return None
        return None if info.private else info

    def ask(self, template: str, output: type[T], **values: object) -> T:
        ctx, model = self.ctx, self.config.judge_model or self.ctx.settings.model
        if model is None:
            raise Refused("this needs a model, and MAB_MODEL is not set")
        caps = [ctx.operator_cap, Cap("month", self.repo, self.config.budget.month_usd)]
        return models.ask(
            model,
            ctx.services.redact(prompts.render(f"lessons/{template}", **values)),
            output,
            meter=Meter(ctx.database, caps, self.repo, ctx.step.kind),
            instructions=prompts.render("role"),
            stop=ctx.stop,
        ).value
