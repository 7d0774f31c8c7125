"""Folders that sandboxes write to. Their content is hostile, so nothing here follows a link.

The system's own programs do the walking: they cope with any depth, which Python's recursion does not.
"""

import fcntl
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.core.errors import Fault

NOBODY = 65534


def _tool(*args: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(args, capture_output=True, text=True, errors="replace")


def sandbox_user() -> tuple[int, int]:
    """Who a sandbox's processes are on the host: never root."""
    return (NOBODY, NOBODY) if os.geteuid() == 0 else (os.geteuid(), os.getegid())


def hand_over(*paths: Path) -> None:
    if os.geteuid() == 0:
        _tool("chown", "-R", "-h", f"{NOBODY}:{NOBODY}", *paths)


def size(path: Path) -> int:
    kilobytes = _tool("du", "-sk", path).stdout.partition("\t")[0]
    return int(kilobytes or 0) * 1024


def copy(source: Path, target: Path) -> None:
    done = _tool("cp", "-a", source, target)
    if done.returncode:
        raise Fault(f"A workspace could not be copied: {done.stderr[-500:]}")


def remove(path: Path) -> None:
    if _tool("rm", "-rf", path).returncode:
        _tool("chmod", "-R", "u+rwX", path)
        _tool("rm", "-rf", path)


def _lock(path: Path, kind: int) -> int | None:
    """A locked descriptor of the folder, unless it is busy or was removed while we waited."""
    with suppress(FileNotFoundError, NotADirectoryError):
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        with suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(descriptor, kind)
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return descriptor
        os.close(descriptor)
    return None


@contextmanager
def in_use(path: Path) -> Iterator[Path]:
    """Make the folder if need be, and keep sweeps away from it. A crash releases it."""
    descriptor = None
    while descriptor is None:
        path.mkdir(parents=True, exist_ok=True)
        descriptor = _lock(path, fcntl.LOCK_SH)
    try:
        os.utime(path)
        yield path
    finally:
        os.close(descriptor)


@contextmanager
def if_unused(path: Path) -> Iterator[bool]:
    descriptor = _lock(path, fcntl.LOCK_EX | fcntl.LOCK_NB)
    try:
        yield descriptor is not None
    finally:
        if descriptor is not None:
            os.close(descriptor)
