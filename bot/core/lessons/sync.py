"""Which upstream lessons are new here."""

from collections.abc import Iterable

from bot.core.lessons.model import Lesson, Library
from bot.core.lessons.names import NO_SLUG, number_in, numbered, numbers_in, slug_in


def _marks(lesson: Lesson) -> set[object]:
    """Two lessons that share any of these are one lesson."""
    marks: set[object] = {("title", lesson.title.casefold().rstrip("."))}
    if lesson.origin:
        marks.add(("origin", lesson.origin.casefold()))
    if lesson.regex:
        marks.add(("regex", lesson.regex, frozenset(lesson.languages)))
    return marks


def new_from_upstream(
    here: Library,
    upstream: Iterable[Lesson],
    repo: str,
    *,
    taken: Iterable[int] = (),
) -> list[Lesson]:
    """The files to add, each with its origin and not enabled. No existing file is ever among them.

    `taken` are the numbers that open pull requests hold.
    """
    known = {mark for lesson in here.lessons for mark in _marks(lesson)}
    # A copy with no readable origin (made by hand, sent upstream from here, or broken) is known by name.
    synced = {lesson.path for lesson in here.lessons if lesson.origin}
    slugs = {slug_in(path) for path in here.paths if path not in synced} - {NO_SLUG}
    new = []
    # A lesson at the top of the folder keeps its number before one in a subfolder does.
    for lesson in sorted(upstream, key=lambda lesson: (lesson.path.count("/"), lesson.path)):
        copy = lesson.model_copy(update={"origin": f"{repo}:{lesson.path}", "enabled": False})
        if (
            not lesson.project_specific
            and slug_in(lesson.path) not in slugs
            and known.isdisjoint(_marks(copy))
        ):
            known |= _marks(copy)
            new.append(copy)
    return _with_free_numbers(new, {*numbers_in(here.paths), *taken})


def _with_free_numbers(lessons: list[Lesson], used: set[int]) -> list[Lesson]:
    highest = max((0, *used, *numbers_in(lesson.path for lesson in lessons)))
    placed = []
    for lesson in lessons:
        number = int(number_in(lesson.path) or 0)
        if not number or number in used:
            number = highest = highest + 1
        used.add(number)
        placed.append(numbered(lesson, number))
    return placed
