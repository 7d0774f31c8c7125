"""Folders that are built once, shared read-only, and evicted when least recently used."""

import fcntl
import hashlib
import json
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.adapters.sandbox import folders
from bot.core.errors import Cancelled

# Between two workspaces, a step uses its mirror without holding it.
MIRROR_GRACE_SECONDS = 6 * 3600


def _last_use(mirror: Path) -> float:
    times = [0.0]
    for path in (mirror, mirror / "mab.lock"):
        with suppress(OSError):
            times.append(path.stat().st_mtime)
    return max(times)


class Cache:
    def __init__(self, root: Path) -> None:
        self._root = root

    @contextmanager
    def entry(self, key: object, build: Callable[[Path], None], stop: threading.Event) -> Iterator[Path]:
        """The folder for `key`. The first to ask builds it, while the others wait."""
        name = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]
        with folders.in_use(self._root / name) as entry:
            content, size = entry / "content", entry / "size"
            with (entry / "lock").open("w") as lock:
                while not size.exists():
                    try:
                        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    except BlockingIOError:
                        if stop.wait(0.02):
                            raise Cancelled("Stopped while waiting for set-up") from None
                        continue
                    if not size.exists():
                        folders.remove(content)
                        content.mkdir()
                        build(content)
                        (entry / "measured").write_text(str(folders.size(content)))
                        (entry / "measured").rename(size)
            yield content

    @staticmethod
    def size(content: Path) -> int:
        return int(content.with_name("size").read_text())

    def evict(self, mirrors: Path, allowed: float, trash: Path) -> None:
        """Drop unfinished entries, then the least recently used entries and mirrors until the rest fit."""

        def drop(path: Path) -> bool:
            with folders.if_unused(path) as unused:
                if not unused:
                    return False
                # Moved first, so that a crash leaves nothing half removed under its old name.
                folders.remove(path.rename(trash / uuid.uuid4().hex))
                return True

        held = [(_last_use(path), folders.size(path), path) for path in mirrors.glob("*")]
        for path in list(self._root.glob("*")):
            try:
                held.append((path.stat().st_mtime, self.size(path / "content"), path))
            except FileNotFoundError:
                drop(path)
        total = sum(size for _, size, _ in held)
        for _, size, path in sorted(held):
            recent = path.parent == mirrors and time.time() - _last_use(path) < MIRROR_GRACE_SECONDS
            if total > allowed and not recent and drop(path):
                total -= size
