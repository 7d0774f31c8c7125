"""What a model is asked about lessons."""

from collections.abc import Collection
from typing import Literal

from pydantic import Field

from bot.core.base import Frozen
from bot.core.lessons.learned import MAX_ADVICE, MAX_TITLE
from bot.core.lessons.model import Lesson, Severity
from bot.core.lessons.names import NO_SLUG
from bot.core.markdown import without_invisible
from bot.core.slug import slug

MAX_EXAMPLE = 2000


def tidy(text: str, limit: int) -> str:
    return " ".join(without_invisible(text).replace("\0", "").split())[:limit]


class Moral(Frozen):
    note: int = Field(description="The number of the note that teaches it.")
    title: str = Field(description="One general rule, in the imperative.")
    advice: str = Field(description="When it applies, and what to do.")


class Morals(Frozen):
    lessons: list[Moral] = Field([], description="At most one for each note. Most notes teach none.")


class Relation(Frozen):
    """It holds no free text, so nothing of another repository's lessons can come back in it."""

    relation: Literal["same", "contradicts", "new"]
    known: int = Field(0, description="The number of the known lesson that it repeats or contradicts.")


class LessonDraft(Frozen):
    title: str = Field(pattern=r"\w", description="The rule in one line.")
    description: str = Field(description="The mistake, in one sentence.")
    advice: str = Field(description="What to do instead.")
    severity: Severity = "should-fix"
    languages: list[str] = Field(["all"], description="Such as python, typescript or shell; or all.")
    project_specific: bool = Field(
        description="Whether it holds only for this project's own code or customs."
    )
    regex: str = Field("", description="Empty unless one line of code shows the mistake.")
    bad: str = Field("", description="A few lines with the mistake.")
    good: str = Field("", description="The same lines, put right.")

    def lesson(self, project: str, tags: Collection[str]) -> Lesson:
        # With the repository's own tags beside it, the project's tag cannot keep it from applying there.
        own = tuple(sorted({f"project:{slug(project, NO_SLUG)}", *tags}))
        return Lesson(
            title=tidy(self.title, MAX_TITLE),
            severity=self.severity,
            languages=tuple(filter(None, (tidy(name, 20).lower() for name in self.languages[:8])))
            or ("all",),
            scope=own if self.project_specific else ("universal",),
            regex=self.regex if self.regex.strip() else None,
            description=tidy(self.description, MAX_ADVICE),
            fix=tidy(self.advice, MAX_ADVICE),
            bad=without_invisible(self.bad)[:MAX_EXAMPLE],
            good=without_invisible(self.good)[:MAX_EXAMPLE],
        )
