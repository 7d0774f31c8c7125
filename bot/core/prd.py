"""The PRD: what has to be true for the work to count as done."""

import re
from typing import Literal

from pydantic import Field

from bot.core.base import Frozen, UnitType


class Task(Frozen):
    id: str = Field(description="Short and unique, such as 1.")
    title: str
    description: str = Field("", description="What to build, and how it behaves.")
    criteria: list[str] = Field(description="Shell lines, run at the repository root, that exit 0 when done.")
    blocked_by: list[str] = Field([], description="The ids of the tasks that must be done first.")
    files: list[str] = Field([], description="Files that the task creates or changes.")
    kind: Literal["behaviour", "refactoring", "test-only"] = Field(
        "behaviour", description="New behaviour needs a criterion or test that fails before the change."
    )
    guards: str = Field("", description="What a refactoring preserves, or what a test-only task catches.")


class AcceptanceTest(Frozen):
    task: str = Field(description="The id of the task that this test proves.")
    path: str = Field(description="A new file, placed where the repository keeps its tests.")
    content: str = Field(description="The whole file.")
    command: str = Field(description="A shell line that runs this file alone.")
    held_back: bool = Field(False, description="Agents never see a held-back test.")


class Prd(Frozen):
    tasks: list[Task]
    tests: list[AcceptanceTest] = []
    interfaces: list[str] = Field([], description="Every new name or signature that the tests rely on.")
    changed_tests: list[str] = Field([], description="Existing tests or test files that are meant to change.")


class Unit(Frozen):
    """A piece of the work that is attempted, gated and judged on its own."""

    title: str
    type: UnitType
    tasks: list[Task]
    text: str = ""


def is_safe_test_path(path: str) -> bool:
    """A plain path inside the repository, outside `.git` and the workflows."""
    parts = path.lower().split("/")
    return not (
        re.search(r"[\x00-\x1f\x7f\\]|^[-~]|^\w:", path)
        or any(part.rstrip(". ") in ("", ".git", "git~1") for part in parts)
        or parts[:2] == [".github", "workflows"]
    )
