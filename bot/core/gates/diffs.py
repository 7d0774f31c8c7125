"""A diff from git, split into files and hunks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HEADER = re.compile(rb"@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@")
_COMMENT = re.compile(rb"\s*(#(?![\[!]|\s*(include|define|if|endif))|//|/\*|\* |\*/|$)")


class DiffHunk(NamedTuple):
    # Where the hunk lies in the changed file: lines before it, and its own.
    offset: int
    length: int
    lines: list[bytes]

    def added(self) -> Iterator[tuple[int, str]]:
        """Each added line, with its number."""
        kept = (line for line in self.lines if line[:1] in (b"+", b" "))
        for number, line in enumerate(kept, self.offset + 1):
            if line.startswith(b"+"):
                yield number, line[1:].decode(errors="replace").rstrip("\r\n")

    @property
    def first_change(self) -> int:
        return self.offset + 1 + next(i for i, line in enumerate(self.lines) if not line.startswith(b" "))

    @property
    def only_comments(self) -> bool:
        return all(_COMMENT.match(line[1:]) for line in self.lines if line[:1] in (b"+", b"-"))

    @property
    def text(self) -> str:
        return b"".join(self.lines).decode(errors="replace")

    def undo(self, content: bytes) -> bytes:
        """`content` without this hunk's change."""
        old = [
            line[1:-1] if following.startswith(b"\\") else line[1:]
            for line, following in zip(self.lines, [*self.lines[1:], b""], strict=True)
            if line[:1] in (b"-", b" ")
        ]
        lines = _lines(content)
        return b"".join([*lines[: self.offset], *old, *lines[self.offset + self.length :]])


class FileDiff(NamedTuple):
    path: str
    is_new: bool
    is_gone: bool
    is_link: bool
    hunks: list[DiffHunk]

    def count(self, sign: bytes) -> int:
        return sum(line.startswith(sign) for hunk in self.hunks for line in hunk.lines)

    @property
    def text(self) -> str:
        return "".join(f"@@ line {hunk.offset + 1} @@\n{hunk.text}" for hunk in self.hunks)


def _lines(content: bytes) -> list[bytes]:
    """Git ends a line at a line feed only."""
    return re.findall(rb"[^\n]*\n|[^\n]+", content)


def _path(header: bytes) -> str:
    """Without renames, a header names one path twice, in C quotes if it is unusual."""
    names = header.removeprefix(b"diff --git ").removesuffix(b"\n")
    name = names[: len(names) // 2]
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return name[2:].decode(errors="surrogateescape")


def parse_diff(diff: bytes) -> list[FileDiff]:
    """`diff` comes from our own git, made with `--no-renames`."""
    files: dict[str, FileDiff] = {}
    for section in re.split(rb"(?m)^(?=diff --git )", diff)[1:]:
        head, *bodies = re.split(rb"(?m)^(?=@@ -)", section)
        hunks = []
        for body in bodies:
            header, *lines = _lines(body)
            if match := _HEADER.match(header):
                start, length = int(match[1]), int(match[2] or 1)
                hunks.append(DiffHunk(start - 1 if length else start, length, lines))
        path = _path(_lines(head)[0])
        is_link = bool(re.search(rb"(?m)^(new file mode|index \S+) 1[26]0000$", head))
        # A file that becomes a link is shown as deleted and then as added.
        is_new = b"\nnew file mode" in head and path not in files
        files[path] = FileDiff(path, is_new, b"\ndeleted file mode" in head, is_link, hunks)
    return list(files.values())
