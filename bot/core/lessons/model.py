from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, Field

from bot.core.base import Frozen

FOLDER = "docs/lessons"

Severity = Literal["blocker", "should-fix", "nice-to-have"]
Line = Annotated[str, AfterValidator(lambda text: " ".join(text.split()))]


class Lesson(Frozen):
    """A lesson file. Its path is its identity; a new one gets its path and id from `numbered`."""

    id: str = ""
    path: str = ""
    title: Line = Field(pattern=r"\S")
    severity: Severity = "should-fix"
    languages: tuple[str, ...] = ("all",)
    scope: tuple[str, ...] = ("universal",)
    category: Line = "mab-learned"
    regex: str | None = None
    description: Line = ""
    fix: Line = ""
    positive_alternative: Line = ""
    bad: str = ""
    good: str = ""
    origin: str | None = None
    enabled: bool = True
    body: str = ""

    @property
    def type(self) -> Literal["syntactic", "semantic"]:
        return "syntactic" if self.regex else "semantic"

    @property
    def advice(self) -> str:
        return self.positive_alternative or self.fix or self.description

    @property
    def project_specific(self) -> bool:
        return any(tag.startswith("project:") for tag in self.scope)


class Unreviewed(Frozen):
    """A lesson that has been learned but not promoted. `files` are the ones it cites."""

    id: int
    title: str
    advice: str
    files: tuple[str, ...] = ()
    # A maintainer wrote it.
    taught: bool = False


class Library(NamedTuple):
    """A lessons folder. `problems` name the skipped files; `paths` has every page, skipped or not."""

    lessons: list[Lesson]
    problems: list[str]
    paths: list[str]
