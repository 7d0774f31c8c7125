from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bot.demo.github import git_shapes
from bot.demo.github.world import ApiError, Json

if TYPE_CHECKING:
    from bot.demo.github.repository import Repository


@dataclass(eq=False)
class CheckRun:
    repo: Repository = field(repr=False)
    commit: str
    name: str
    app_slug: str
    log: str = ""
    id: int = 0
    conclusion: str | None = None
    output: Json = field(default_factory=dict)
    annotations: list[Json] = field(default_factory=list)

    def report(self, body: Json) -> None:
        output = dict(body.get("output", {}))
        annotations = output.pop("annotations", [])
        if len(annotations) > 50:
            raise ApiError(
                422, f"Invalid request. No more than 50 items are allowed; {len(annotations)} were supplied."
            )
        if len(output.get("summary", "").encode()) > 65_535:
            raise ApiError(422, "Invalid request. Only 65535 characters are allowed.")
        world = self.repo.world
        if not self.id:
            self.id = next(world.ids)
            self.repo.check_runs.append(self)
        self.output |= output
        self.annotations += annotations
        self.conclusion = body.get("conclusion", self.conclusion)
        if self.conclusion:
            bot = world.person(f"{self.app_slug}[bot]", "Bot")
            self.repo.emit("check_run", "completed", bot, check_run=git_shapes.check_run(self))
            self.repo.emit("check_suite", "completed", bot, check_suite=git_shapes.check_suite(self))
