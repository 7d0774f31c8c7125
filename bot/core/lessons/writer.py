"""Writes the toolkit's shape. Its checker reads line by line, so each value stays on one line."""

import re
import sys
from collections.abc import Iterable

import yaml

from bot.core.lessons.model import Lesson

_WORD = re.compile(r"[a-z0-9][a-z0-9_.:-]*(?<!:)")


def _quoted(text: str) -> str:
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=sys.maxsize).rstrip("\n")


def _word(text: str) -> str:
    """The toolkit's checker would take quotes around an id, a language or a tag as part of it."""
    return text if _WORD.fullmatch(text) and text != "null" else _quoted(text)


def _list(words: Iterable[str]) -> str:
    return f"[{', '.join(map(_word, words))}]"


def _example(code: str) -> str:
    """A readable block where that keeps the code exactly, and a quoted string elsewhere."""
    lines = code.removesuffix("\n").split("\n")
    if not (lines[0].strip() and lines[-1].strip() and "".join(lines).replace("\t", "").isprintable()):
        return _quoted(code)
    header = "|" + ("2" if code[0].isspace() else "") + ("" if code.endswith("\n") else "-")
    return "\n".join([header, *(f"    {line}" if line else "" for line in lines)])


def _regex(regex: str) -> str:
    """The toolkit's checker strips a single quote from either end, even inside double quotes."""
    return _quoted(f"({regex})" if "'" in (regex[0], regex[-1]) else regex)


def write_lesson(lesson: Lesson) -> str:
    lines = [
        f"id: {_word(lesson.id)}",
        f"title: {_quoted(lesson.title)}",
        f"severity: {lesson.severity}",
        f"languages: {_list(lesson.languages)}",
        f"scope: {_list(lesson.scope)}",
        f"category: {_word(lesson.category)}",
        lesson.origin and f"origin: {_quoted(lesson.origin)}",
        not lesson.enabled and "enabled: false",
        "pattern:",
        f"  type: {lesson.type}",
        lesson.regex and f"  regex: {_regex(lesson.regex)}",
        f"  description: {_quoted(lesson.description)}",
        f"fix: {_quoted(lesson.fix)}",
        lesson.positive_alternative and f"positive_alternative: {_quoted(lesson.positive_alternative)}",
        (lesson.bad or lesson.good) and "example:",
        lesson.bad and f"  bad: {_example(lesson.bad)}",
        lesson.good and f"  good: {_example(lesson.good)}",
    ]
    front = "\n".join(line for line in lines if line)
    # The toolkit's checker reads whatever follows another `---` line as more front matter.
    body = re.sub("(?m)^---$", "----", lesson.body.strip())
    return f"---\n{front}\n---\n" + (f"\n{body}\n" if body else "")
