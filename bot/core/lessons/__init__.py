"""Lessons as data: their files, their checks, and the decisions about them."""

from bot.core.lessons.check import Checker, Hit, Trial, advisory_reason, try_rule
from bot.core.lessons.choose import choose
from bot.core.lessons.effect import Effect, Tally, effect, withhold_unreviewed
from bot.core.lessons.log import LogRow, read_log, write_log
from bot.core.lessons.model import FOLDER, Lesson, Library, Unreviewed
from bot.core.lessons.names import next_number, numbered
from bot.core.lessons.reader import read_lesson, read_library
from bot.core.lessons.sync import new_from_upstream
from bot.core.lessons.writer import write_lesson

__all__ = [
    "FOLDER",
    "Checker",
    "Effect",
    "Hit",
    "Lesson",
    "Library",
    "LogRow",
    "Tally",
    "Trial",
    "Unreviewed",
    "advisory_reason",
    "choose",
    "effect",
    "new_from_upstream",
    "next_number",
    "numbered",
    "read_lesson",
    "read_library",
    "read_log",
    "try_rule",
    "withhold_unreviewed",
    "write_lesson",
    "write_log",
]
