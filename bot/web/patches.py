"""A stored patch as numbered lines for a page. Patches are stored as written, so they are redacted here."""

from collections.abc import Callable
from typing import NamedTuple

from markupsafe import Markup, escape

from bot.core.gates.diffs import parse_diff

MAX_BYTES = 200_000
MAX_LINES = 1500
_KINDS = {"+": "added", "-": "removed", "\\": "gap"}


class Line(NamedTuple):
    kind: Markup
    number: int | None
    html: Markup


class File(NamedTuple):
    path: str
    note: str
    lines: list[Line]


class Patch(NamedTuple):
    files: list[File]
    cut: bool


def readable(patch: bytes, shown: Callable[[str], str]) -> Patch:
    # Cut between lines, and redact whole hunks: half a key is no longer recognised.
    head = patch if len(patch) <= MAX_BYTES else patch[: patch.rfind(b"\n", 0, MAX_BYTES) + 1]
    files, room = [], MAX_LINES
    for file in parse_diff(head):
        lines: list[Line] = []
        for hunk in file.hunks:
            number = hunk.offset
            lines += [Line(Markup("gap"), None, Markup("⋯"))] if lines else []
            for text in shown(hunk.text).removesuffix("\n").split("\n"):
                kept = text[:1] in ("+", " ")
                number += kept
                html = escape(text.removesuffix("\r").replace("\r", "‹U+000D›"))
                lines.append(Line(Markup(_KINDS.get(text[:1], "same")), number if kept else None, html))
        note = "deleted" if file.is_gone else "link" if file.is_link else "new" if file.is_new else ""
        files.append(File(file.path, note, lines[:room]))
        room -= len(lines) + 1
        if room < 0:
            return Patch(files, cut=True)
    return Patch(files, cut=head != patch)
