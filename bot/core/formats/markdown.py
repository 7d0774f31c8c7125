"""Tells a Markdown file's own lines from those that it only quotes.

CommonMark ends a fence at the first bare fence inside it. People nest fences of the same length all
the time, so a library would read the rest of their example as part of the document.
"""

import re
from typing import NamedTuple

from bot.core.errors import BadInput
from bot.core.formats.pasted import as_seen
from bot.core.formats.place import complaint

_FENCE = re.compile(r"(\s*(?:[-*+] +|\d+\. +)?)(`{3,}(?=[^`]*$)|~{3,})\s*([\w+-]*)(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})\s*([^#\s].*)")


class Line(NamedTuple):
    number: int
    text: str
    quoted: bool
    """Part of a code fence, its markers included, or of an HTML comment."""

    @property
    def heading(self) -> tuple[int, str] | None:
        match = None if self.quoted else _HEADING.match(self.text)
        return (len(match[1]), re.sub(r"\s#+$", "", match[2].rstrip()).strip()) if match else None

    @property
    def is_fence(self) -> bool:
        return self.quoted and _FENCE.match(self.text) is not None


def lines_of(text: str, name: str) -> list[Line]:
    texts = [line.rstrip() for line in re.split(r"\r\n|\r|\n", as_seen(text))]
    lines: list[Line] = []
    while (start := len(lines)) < len(texts):
        if _FENCE.match(texts[start]):
            end = _fence_end(texts, start)
        elif texts[start].lstrip().startswith("<!--"):
            end = next((i for i in range(start, len(texts)) if "-->" in texts[i]), None)
        else:
            lines.append(Line(start + 1, texts[start], quoted=False))
            continue
        if end is None:
            cause = "this code fence or comment is never closed; around other fences, use a longer one"
            raise BadInput(complaint(name, start + 1, (), cause))
        lines += [Line(i + 1, texts[i], quoted=True) for i in range(start, end + 1)]
    return lines


def _fence_end(texts: list[str], start: int) -> int | None:
    opened: list[re.Match[str]] = []
    for index in range(start, len(texts)):
        if not (fence := _FENCE.match(texts[index])):
            continue
        if not opened:
            opened.append(fence)
            continue
        outer = opened[-1]
        if not fence[2].startswith(outer[2]) or len(fence[1]) > len(outer[1]) + 3:
            continue
        if fence[3] or _opens_bare_example(texts, index, outer):
            # A long fence or one of tildes was chosen to hold others, so it needs no guessing.
            if outer[2] == "```":
                opened.append(fence)
        elif not fence[4].strip():
            opened.pop()
            if not opened:
                return index
    return None


def _opens_bare_example(texts: list[str], index: int, outer: re.Match[str]) -> bool:
    """In quoted Markdown, a bare fence opens if it follows a lead-in and its content comes at once."""
    if outer[2] != "```" or outer[3].lower() not in ("markdown", "md") or index + 1 == len(texts):
        return False
    before, after = texts[index - 1].strip(), texts[index + 1].strip()
    led_in = not before or before.startswith("#") or before.rstrip("*").endswith(":")
    if not led_in or not after:
        return False
    following = (fence for i in range(index + 1, len(texts)) if (fence := _FENCE.match(texts[i])))
    closer = next(following, None)
    return closer is not None and not closer[3] and next(following, None) is not None
