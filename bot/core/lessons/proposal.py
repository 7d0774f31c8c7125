"""A pull request that adds lesson files, and when an approval may merge it."""

from collections.abc import Iterable
from typing import Literal

from bot.core.base import Frozen
from bot.core.commands import BRANCH_PREFIX
from bot.core.lessons.model import FOLDER, Lesson

LESSON_BRANCHES = f"{BRANCH_PREFIX}lessons/"
SHOWN_HITS = 10


class Tried(Frozen):
    """A lesson, and how its regex fared on the repository."""

    lesson: Lesson
    hits: int = 0
    # The first few, as path:line.
    places: list[str] = []
    reason: str | None = None


class LessonPull(Frozen):
    kind: Literal["promotion", "upstream", "sync"]
    repo: str
    # What it proposes. Nothing is proposed to one repository twice.
    subject: str
    branch: str
    state: Literal["open", "merged", "closed"] = "open"
    number: int | None = None
    url: str = ""
    # Our last commit on the branch.
    head: str = ""
    lessons: list[Tried]
    # The learned lesson that it promotes.
    learned: int | None = None
    # Lines of Markdown.
    evidence: list[str] = []


def only_lesson_files(paths: Iterable[str]) -> bool:
    return all(path.startswith(f"{FOLDER}/") and path.endswith(".md") for path in paths)
