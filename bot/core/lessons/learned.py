"""What a repository has learned but not written down, and the decisions about it."""

import hashlib
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from bot.core.base import Frozen
from bot.core.lessons.model import Lesson, Unreviewed

MAX_TITLE = 200
MAX_ADVICE = 600
# How much of a citation a commit holds.
NOTHING, FILE, LINE = range(3)

Source = Literal["verdict", "gate", "review", "maintainer", "import"]
State = Literal["unreviewed", "proposed", "promoted", "rejected", "forgotten"]
IN_USE: tuple[State, ...] = ("unreviewed", "proposed")


def wording(text: str) -> str:
    """The same for two texts that differ only in letter case, spacing and a closing full stop."""
    plain = " ".join(text.casefold().split()).rstrip(".!")
    return hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:24]


class Sighting(Frozen):
    """One time that a lesson was taught. With no title, it is a `note` that a model has yet to word."""

    id: int = 0
    source: Source
    # Tells issues apart. A local run has no issue, so it goes by its request.
    unit: str
    issue: int | None = None
    run: int | None = None
    attempt: int | None = None
    at: float
    title: str = ""
    advice: str = ""
    note: str = ""
    file: str = ""
    line: int = 0
    code: str = ""
    # The most of the citation that the default branch is known to have held.
    seen: int = NOTHING

    def found_in(self, content: bytes | None) -> int:
        if content is None:
            return NOTHING
        return LINE if self.code and self.code.encode() in content else FILE


class Learned(Frozen):
    id: int
    repo: str
    number: int
    title: str
    advice: str
    state: State
    # Whether it has been compared with the other lessons.
    grouped: bool
    # Whether the code that it cites is gone.
    gone: bool
    # Shared by the same lesson in the owner's other repositories.
    family: str
    # The label of a learned lesson, or the path of a file, that says the opposite.
    contradicts: str | None
    path: str | None
    pull: int | None
    draft: Lesson | None
    evidence: list[Sighting]

    @property
    def label(self) -> str:
        """Lesson files have the bare numbers."""
        return f"U{self.number}"

    @property
    def issues(self) -> int:
        return len({each.unit for each in self.evidence if each.source != "import"})

    @property
    def taught(self) -> bool:
        """A maintainer wrote it."""
        return any(each.source == "maintainer" for each in self.evidence)

    def for_prompt(self) -> Unreviewed:
        files = () if self.taught else tuple(sorted({each.file for each in self.evidence if each.file}))
        return Unreviewed(
            id=self.number, title=self.title, advice=self.advice, files=files, taught=self.taught
        )


def contested(lessons: Sequence[Learned], paths: Collection[str]) -> dict[str, str]:
    """For each lesson that is held back, its opposite. A lesson file prevails, and then a maintainer's word."""
    standing = {each.label: each for each in lessons if each.state in IN_USE and not each.gone}
    promoted = {each.label: each.path for each in lessons if each.state == "promoted"}
    held: dict[str, str] = {}
    for lesson in standing.values():
        if rival := standing.get(lesson.contradicts or ""):
            pairs = [(lesson, rival), (rival, lesson)]
            held |= {one.label: other.label for one, other in pairs if other.taught or not one.taught}
        elif (path := promoted.get(lesson.contradicts or "", lesson.contradicts)) and path in paths:
            held[lesson.label] = path
    return held


def usable(lessons: Sequence[Learned], paths: Collection[str]) -> list[Learned]:
    held = contested(lessons, paths)
    return [each for each in lessons if each.state in IN_USE and not each.gone and each.label not in held]


def is_gone(found: Iterable[tuple[Sighting, int]]) -> bool:
    """Code that never reached the default branch, such as a losing candidate's, cannot be gone from it."""
    return all(level < sighting.seen for sighting, level in found)


def title_and_advice(text: str) -> tuple[str, str]:
    """A maintainer's first sentence is the title, unless it is too long for one."""
    first, *rest = re.split(r"\n|(?<=\w{3}[.!])\s+(?=[A-Z])", text.strip(), maxsplit=1)
    return first, "".join(rest) if len(first) <= MAX_TITLE else text


class Ruling(Frozen):
    """A maintainer's word on a lesson file: it is either suspended or enabled."""

    suspended: bool
    by: str
    why: str = ""


def in_force(lessons: Iterable[Lesson], rulings: dict[str, Ruling]) -> list[Lesson]:
    return [
        each.model_copy(update={"enabled": True}) if each.path in rulings else each
        for each in lessons
        if not (each.path in rulings and rulings[each.path].suspended)
    ]
