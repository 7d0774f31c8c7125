"""The few lessons that go into one task's prompts."""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import TypeVar

from bot.core.lessons.model import Lesson, Unreviewed
from bot.core.lessons.scope import applies, language_of

BUDGET_CHARACTERS = 4000
MAX_CHOSEN = 8
# Without places of their own, new lessons would never be tried beside a large library.
UNREVIEWED_PLACES = 3

_Any = TypeVar("_Any", Lesson, Unreviewed)
# A byte table splits words several times faster than a regex does.
_WORD_BYTES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()
_COMMON_WORDS = b"and are before but can for from has have into its not should that the this use when with"


def _words(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_WORD_BYTES).split()


def _relevance(lessons: Sequence[_Any], wanted: set[bytes]) -> list[float]:
    """Words shared with the task; the fewer lessons have a word, the more it counts."""
    shared = [tuple(wanted.intersection(_words(f"{lesson.title} {lesson.advice}"))) for lesson in lessons]
    counts = Counter(chain.from_iterable(shared))
    weight = {word: math.log(1 + len(lessons) / count) for word, count in counts.items()}.__getitem__
    # An exact sum does not depend on the order of a set, so every worker chooses alike.
    return [math.fsum(map(weight, words)) for words in shared]


def _best(lessons: Sequence[_Any], scores: Sequence[float] | Sequence[tuple[int, float]]) -> list[_Any]:
    """More than will be taken, because a long lesson may have to make way for shorter ones."""
    return [lessons[i] for i in heapq.nlargest(4 * MAX_CHOSEN, range(len(lessons)), key=scores.__getitem__)]


def _fitting(lessons: Iterable[Lesson], languages: set[str], tags: Collection[str]) -> list[Lesson]:
    verdicts: dict[tuple[tuple[str, ...], ...], bool] = {}
    fitting = []
    for lesson in lessons:
        key = lesson.languages, lesson.scope
        if key not in verdicts:
            verdicts[key] = applies(lesson, languages, tags)
        if verdicts[key]:
            fitting.append(lesson)
    return fitting


def choose(
    promoted: Iterable[Lesson],
    unreviewed: Iterable[Unreviewed] = (),
    *,
    text: str,
    files: Collection[str],
    tags: Collection[str] = (),
    budget: int = BUDGET_CHARACTERS,
) -> list[Lesson | Unreviewed]:
    """Promoted lessons first, best first. The budget counts their titles and advice.

    `files` are those the task is expected to touch; with none, no language is ruled out.
    """
    touched = set(files)
    languages = set(map(language_of, touched))
    wanted = {word for word in _words(" ".join([text, *touched])) if len(word) > 2}
    wanted -= set(_COMMON_WORDS.split())

    reviewed = _fitting(promoted, languages, tags)
    learned = [
        lesson
        for lesson in unreviewed
        if not (languages and lesson.files and languages.isdisjoint(map(language_of, lesson.files)))
    ]
    ranks = [2 if lesson.taught else int(not touched.isdisjoint(lesson.files)) for lesson in learned]
    groups: list[tuple[Sequence[Lesson | Unreviewed], int]] = [
        (_best(reviewed, _relevance(reviewed, wanted)), MAX_CHOSEN - min(len(learned), UNREVIEWED_PLACES)),
        (_best(learned, list(zip(ranks, _relevance(learned, wanted), strict=True))), MAX_CHOSEN),
    ]
    chosen: list[Lesson | Unreviewed] = []
    for lessons, limit in groups:
        for lesson in lessons:
            size = len(lesson.title) + len(lesson.advice)
            if len(chosen) < limit and size <= budget:
                chosen.append(lesson)
                budget -= size
    return chosen
