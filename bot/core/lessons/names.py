"""File names: `NNNN-slug.md`."""

import re
from collections.abc import Iterable

from bot.core.lessons.model import FOLDER, Lesson
from bot.core.slug import slug

NO_SLUG = "lesson"
_NAME = re.compile(r"(?:(?:19|20)\d\d-\d\d-\d\d\b|(?P<number>\d{1,9})(?![^\W_]))?(?P<words>.*)", re.A | re.S)


def stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def _part(path: str, name: str) -> str:
    match = _NAME.match(stem(path))
    return (match and match[name]) or ""


def number_in(path: str) -> str:
    """The number that opens a file's name, as written. A date is no number."""
    return _part(path, "number")


def slug_in(path: str) -> str:
    return slug(_part(path, "words"), NO_SLUG)


def numbers_in(paths: Iterable[str]) -> set[int]:
    return {int(number) for number in map(number_in, paths) if number}


def next_number(paths: Iterable[str], taken: Iterable[int] = ()) -> int:
    """One more than the highest among the lesson files and the numbers that open pull requests hold."""
    return max((0, *numbers_in(paths), *taken)) + 1


def numbered(lesson: Lesson, number: int) -> Lesson:
    """The lesson with its id and path here. One that has a file already keeps its slug."""
    words = slug_in(lesson.path) if lesson.path else slug(lesson.title, NO_SLUG)
    # The id has no leading zeros, which YAML 1.1 readers would take for octal.
    return lesson.model_copy(update={"id": str(number), "path": f"{FOLDER}/{number:04}-{words}.md"})
