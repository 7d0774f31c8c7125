"""Which lesson a maintainer means: `U3` is a learned one, and `0007` or a path is a file."""

import re
from collections.abc import Sequence

from bot.core.errors import BadInput
from bot.core.lessons.learned import Learned
from bot.core.lessons.model import Lesson

_NUMBER = re.compile(r"(?:lesson-)?#?(u?)(\d{1,9})", re.IGNORECASE | re.ASCII)


def first_word(argument: str) -> tuple[str, str]:
    """The name of a lesson, and what follows it."""
    word, rest = [*argument.split(maxsplit=1), "", ""][:2]
    return word.replace("\\", "").strip("`*.,:;"), rest


def named(name: str, learned: Sequence[Learned] = (), files: Sequence[Lesson] = ()) -> Learned | Lesson:
    """A bare number will do for either kind, where only one lesson has it."""
    found: list[Learned | Lesson] = [each for each in files if each.path == name]
    if match := _NUMBER.fullmatch(name):
        prefix, digits = match.groups()
        number = str(int(digits))
        if not prefix:
            found += [each for each in files if each.id.lstrip("0") == number]
        if prefix or not digits.startswith("0"):
            found += [each for each in learned if str(each.number) == number]
    if not found:
        raise BadInput(f"there is no lesson {name[:80]!r} that this applies to; `/mab lessons` lists them")
    if len(found) > 1:
        choices = [each.label if isinstance(each, Learned) else each.path for each in found]
        raise BadInput(f"several lessons have that number, so write {' or '.join(f'`{c}`' for c in choices)}")
    return found[0]
