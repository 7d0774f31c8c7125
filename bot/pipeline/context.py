"""What a step works with, outside any transaction."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import TypeAdapter

import prompts
from bot.adapters import model as models
from bot.adapters.gates import Examiner
from bot.adapters.git import Mirror
from bot.adapters.store import repositories, runs
from bot.adapters.store.queue import Step
from bot.adapters.store.repositories import Repository
from bot.adapters.store.spend import Cap, Meter
from bot.core.errors import Refused
from bot.core.gates import Baseline, Exam
from bot.core.run import Run, Work
from bot.pipeline.services import Services

if TYPE_CHECKING:
    from bot.adapters.github import Repo

T = TypeVar("T")


class Context:
    def __init__(self, services: Services, step: Step, stop: threading.Event) -> None:
        self.services = services
        self.settings = services.settings
        self.database = services.database
        self.step = step
        self.stop = stop
        self._fetched: set[str] = set()

    @cached_property
    def repository(self) -> Repository:
        with self.database.read() as connection:
            return repositories.find(connection, key=self.step.repo)[0]

    @cached_property
    def github(self) -> "Repo":
        if self.repository.installation is None:
            raise Refused(f"the App is no longer installed on {self.repository.name}")
        return self.services.github.repo(self.repository.installation, int(self.repository.key))

    @cached_property
    def mirror(self) -> Mirror:
        return self.services.mirror(self.step.repo)

    def fetch(self, commit: str) -> str:
        """Workers share no disk, so any of them may have to bring in any commit."""
        if commit not in self._fetched and not self.mirror.has(commit):
            if self.step.repo.isdigit():
                self.mirror.fetch(self.github.info().clone_url, commit, self.github.git_token())
            else:
                self.mirror.fetch(self.step.repo, commit)
        self._fetched.add(commit)
        return commit

    def default_head(self) -> tuple[str, str]:
        """The default branch as it is now, and its commit."""
        branch = self.github.info().default_branch
        commit = self.github.branches.head(branch)
        if commit is None:
            raise Refused(f"the default branch, {branch}, has no commit yet")
        return branch, self.fetch(commit)

    @property
    def operator_cap(self) -> Cap:
        return Cap("operator", "", self.settings.month_usd)


class RunContext(Context):
    """`run` is the run as it stood when the step was claimed."""

    def __init__(self, services: Services, step: Step, stop: threading.Event, run: Run) -> None:
        super().__init__(services, step, stop)
        self.run = run

    def artifact(self, name: str) -> bytes:
        with self.database.read() as connection:
            return runs.artifact(connection, self.run.id, name) or b""

    def keep(self, name: str, content: bytes) -> None:
        self.database.persist(lambda connection: runs.put_artifact(connection, self.run.id, name, content))

    def remembered(self, name: str, kind: type[T], work_out: Callable[[], T]) -> T:
        """What was paid for once is not paid for again when the step is retried."""
        adapter = TypeAdapter(kind)
        if stored := self.artifact(f"memo/{name}"):
            return adapter.validate_json(stored)
        value = work_out()
        self.keep(f"memo/{name}", adapter.dump_json(value))
        return value

    def meter(self, *more: Cap, arm: str | None = None) -> Meter:
        run, step = self.run, self.step
        month = Cap("month", run.repo, run.pinned.config.budget.month_usd)
        caps = [self.operator_cap, month, Cap("run", str(run.id), run.cap_usd), *more]
        return Meter(self.database, caps, run.repo, step.kind, run.id, step.id if arm else None, arm)

    @property
    def tools(self) -> Sequence[Callable[..., str]]:
        return models.repo_tools(self.mirror, self.fetch(self.run.pinned.commit))

    def ask(
        self,
        template: str,
        output: type[T],
        values: dict[str, Any],
        *,
        model: str | None = None,
        **options: Any,
    ) -> models.Answer[T]:
        """`options` are those of `bot.adapters.model.ask`."""
        name = model or self.run.pinned.model
        if name is None:
            raise Refused("this step needs a model, and MAB_MODEL is not set")
        prompt = self.services.redact_keys(prompts.render(template, run=self.run, **values))
        digest = hashlib.sha256(prompt.encode(errors="replace")).hexdigest()[:16]
        memo = f"{self.step.id}-{digest}"
        journal = f"memo/{memo}-journal"
        return self.remembered(
            memo,
            models.Answer[output],  # type: ignore[valid-type]
            lambda: models.ask(
                name,
                prompt,
                output,
                meter=self.meter(),
                instructions=prompts.render("role"),
                stop=self.stop,
                journal=self.artifact(journal),
                keep_journal=partial(self.keep, journal),
                **options,
            ),
        )

    def patch(self, attempt_id: int) -> bytes:
        return self.artifact(f"patch/{attempt_id}")

    def stack(self, commit: str, attempts: Iterable[int]) -> str:
        """The commit that these attempts' patches make, one on top of the other."""
        commit = self.fetch(commit)
        for attempt_id in attempts:
            commit = self.mirror.apply(commit, self.patch(attempt_id))
        return commit

    def base_of(self, work: Work) -> str:
        return self.stack(work.anchor, work.builds_on)

    def examiner(self, base: str, exam: Exam) -> Examiner:
        pinned = self.run.pinned.commit
        pinned = base if base == pinned else self.fetch(pinned)
        return Examiner(self.services.sandboxes, self.mirror, base, exam, pinned=pinned, stop=self.stop)

    def baseline(self, base: str) -> Baseline:
        return self.remembered(
            f"baseline-{base}", Baseline, lambda: self.examiner(base, self.run.exam()).baseline()
        )
