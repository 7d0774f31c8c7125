"""The files of a checkout or a plain folder, as they are on disk."""

import os
import stat
import tempfile
from functools import cache
from pathlib import Path

from bot.adapters.git import GitError, git
from bot.core.archmap.model import folder_of
from bot.core.archmap.scan import MAX_SOURCE_BYTES

# Listing runs no filter, `git` turns off hooks and fsmonitor, and with no protocol nothing is fetched.
_LIST = (
    "-c",
    f"core.excludesFile={os.devnull}",
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
)
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}


def list_files(top: Path) -> list[str]:
    """What git would offer to commit. A folder outside git, or ignored by it, is listed by its own rules."""
    try:
        if paths := _paths(git(top, *_LIST, env=_OFFLINE)):
            return paths
    except GitError:
        pass
    with tempfile.TemporaryDirectory() as scratch:
        git(Path(scratch), "init", "--quiet", "--bare", "--template=")
        paths = _paths(git(top, f"--git-dir={scratch}", "--work-tree=.", *_LIST))
    checkouts = [path for path in paths if path.endswith("/")]
    return paths + [checkout + path for checkout in checkouts for path in list_files(top / checkout)]


def _paths(listing: bytes) -> list[str]:
    return [path for path in os.fsdecode(listing).split("\0") if path not in ("", "./")]


class Folder:
    def __init__(self, top: Path) -> None:
        self.top = str(top)
        self.is_real = cache(self._is_real)

    def _is_real(self, folder: str) -> bool:
        """The index may still list files under what is now a link."""
        if not folder:
            return True
        linked = folder.rpartition("/")[2] == ".." or Path(f"{self.top}/{folder}").is_symlink()
        return not linked and self.is_real(folder_of(folder))

    def read(self, path: str) -> bytes | None:
        """None for a link, or anything but a readable file; empty for a file too large to parse."""
        try:
            if not self.is_real(folder_of(path)):
                return None
            descriptor = os.open(f"{self.top}/{path}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except OSError:
            return None
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                return None
            return os.read(descriptor, status.st_size) if status.st_size <= MAX_SOURCE_BYTES else b""
        finally:
            os.close(descriptor)
