"""Lessons, and the code to check against them, from a folder or from a commit."""

import os
from collections.abc import Iterator
from pathlib import Path

from bot.adapters.git import Mirror
from bot.core.errors import BadInput
from bot.core.lessons import FOLDER, Library, read_library
from bot.core.lessons.reader import MAX_BYTES
from bot.core.lessons.scope import declared_tags

MAX_CODE_BYTES = 16 * 1024**2
TAGS_FILE = "CLAUDE.md"
_BATCH_BYTES = 32 * 1024**2
_NOT_OURS = {".git", ".hg", "node_modules", "__pycache__"}


def _is_page(path: str) -> bool:
    return path.lower().endswith(".md")


def walk(folder: str) -> Iterator[str]:
    """A folder's regular files, in order. Links, installed packages and git's own files are left out."""
    pending = [folder]
    while pending:
        current = pending.pop()
        try:
            entries = sorted(os.scandir(current), key=lambda entry: entry.name)
        except OSError as error:
            raise BadInput(f"{current}: {error.strerror}") from error
        if current != folder and any(entry.name == "pyvenv.cfg" for entry in entries):
            continue
        yield from (
            entry.path.removeprefix("./") for entry in entries if entry.is_file(follow_symlinks=False)
        )
        pending += [
            entry.path
            for entry in reversed(entries)
            if entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_OURS
        ]


def read_up_to(path: str, limit: int) -> bytes:
    """A file's content, cut one byte past the limit."""
    try:
        with open(path, "rb") as file:  # noqa: PTH123 (a Path for each file costs as much as the read)
            return file.read(min(os.fstat(file.fileno()).st_size, limit + 1))
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error


def library_in(folder: Path) -> Library:
    return read_library({path: read_up_to(path, MAX_BYTES) for path in walk(str(folder)) if _is_page(path)})


def _listing(mirror: Mirror, commit: str, *under: str) -> Iterator[tuple[str, str, int]]:
    """The path, blob and size of each regular file."""
    rows = mirror.git("ls-tree", "-r", "-z", "--long", commit, "--", *under).decode(errors="replace")
    for row in rows.split("\0")[:-1]:
        head, path = row.split("\t", 1)
        mode, _, blob, size = head.split()
        if mode.startswith("100"):
            yield path, blob, int(size)


def _contents(mirror: Mirror, blobs: dict[str, str]) -> dict[str, bytes]:
    contents = mirror.blobs(blobs.values()) if blobs else []
    return {path: content or b"" for path, content in zip(blobs, contents, strict=True)}


def library_at(mirror: Mirror, commit: str) -> Library:
    pages = [row for row in _listing(mirror, commit, f"{FOLDER}/") if _is_page(row[0])]
    # A page past the limit is not read; a stand-in of that size gets it refused by name.
    files = dict.fromkeys((path for path, _, _ in pages), bytes(MAX_BYTES + 1))
    files |= _contents(mirror, {path: blob for path, blob, size in pages if size <= MAX_BYTES})
    return read_library(files)


def tags_at(mirror: Mirror, commit: str) -> frozenset[str]:
    return declared_tags((mirror.read(commit, TAGS_FILE) or b"").decode("utf-8-sig", errors="replace"))


def files_at(mirror: Mirror, commit: str) -> Iterator[tuple[str, bytes]]:
    """Each file of a commit, for a trial. Only one batch is in memory at a time."""
    batch: dict[str, str] = {}
    total = 0
    for path, blob, size in _listing(mirror, commit):
        if size <= MAX_CODE_BYTES:
            batch[path] = blob
            total += size
        if total >= _BATCH_BYTES:
            yield from _contents(mirror, batch).items()
            batch, total = {}, 0
    yield from _contents(mirror, batch).items()
