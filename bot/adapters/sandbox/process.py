"""Watching one started sandbox: its output, its limits and the order to stop."""

import os
import selectors
import shutil
import threading
import time
from pathlib import Path
from typing import NamedTuple

from bot.adapters.sandbox import folders
from bot.adapters.sandbox.backend import Running
from bot.adapters.sandbox.bridge import Bridge
from bot.core.errors import Cancelled

OUTPUT_KEPT = 2**20
OUTPUT_LIMIT = 2**28
KILLED = 137
_LOOK_SECONDS = 0.1
# An engine may have to prepare an image's files first.
_START_SECONDS = 120


class Execution(NamedTuple):
    exit_code: int
    output: str
    seconds: float
    limit: str | None  # time, memory, processes, disk or output, when that ended it
    refused_hosts: list[str]


class Output:
    """The head and the tail of a stream."""

    def __init__(self, kept: int) -> None:
        self.total = 0
        self._kept = kept
        self._head = kept // 4
        self._data = bytearray()

    def add(self, chunk: bytes) -> None:
        self.total += len(chunk)
        self._data += chunk
        if len(self._data) > 2 * self._kept:
            del self._data[self._head : self._head - self._kept]

    def __bytes__(self) -> bytes:
        if self.total <= self._kept:
            return bytes(self._data)
        gap = f"\n[{self.total - self._kept} bytes left out]\n".encode()
        return bytes(self._data[: self._head] + gap + self._data[self._head - self._kept :])


class DiskQuota:
    """Walking a folder is slow, so it is done rarely, and when the disk has filled enough to matter."""

    def __init__(self, folder: Path, allowed: float) -> None:
        self._folder = folder
        self._allowed = allowed
        self._note(0, 0)

    def _note(self, used: int, took: float) -> None:
        self._used = used
        self._free = shutil.disk_usage(self._folder).free
        self._next = time.monotonic() + max(5, 20 * took)

    def exceeded(self, *, measure: bool = False) -> bool:
        now = time.monotonic()
        grown = max(0, self._free - shutil.disk_usage(self._folder).free)
        if measure or self._used + grown > self._allowed or now > self._next:
            self._note(folders.size(self._folder), time.monotonic() - now)
        return self._used > self._allowed


def supervise(
    running: Running,
    output: Output,
    seconds: float,
    stop: threading.Event,
    disk: DiskQuota | None,
    bridge: Bridge,
) -> tuple[bool, str | None]:
    """Wait for the end. Returns whether the sandbox came up, and the limit that ended it.

    A sandbox writes one byte when it is up, and waits for a line. So ports are bridged before
    the command starts, and no command starts if we have died meanwhile.
    """
    process = running.process
    assert process.stdin and process.stdout
    ready, limit = False, None
    deadline = time.monotonic() + _START_SECONDS
    look = time.monotonic() + _LOOK_SECONDS

    def exceeded(*, failed: bool = False) -> str | None:
        # Space that others free hides growth, and the cause of a failure must not hang on that.
        return running.exceeded() or ("disk" if disk and disk.exceeded(measure=failed) else None)

    try:
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ)
            while limit is None:
                if stop.is_set():
                    raise Cancelled("The sandbox was stopped")
                if selector.select(_LOOK_SECONDS):
                    chunk = os.read(process.stdout.fileno(), 2**16)
                    if not chunk:
                        return ready, exceeded(failed=process.wait() != 0)
                    if ready:
                        output.add(chunk)
                    else:
                        if bridge.ports:
                            running.connect(bridge)
                        process.stdin.write(b"\n")
                        ready, deadline = True, time.monotonic() + seconds
                now = time.monotonic()
                if now > deadline:
                    limit = "time"
                elif output.total > OUTPUT_LIMIT:
                    limit = "output"
                elif ready and now > look:
                    limit, look = exceeded(), now + _LOOK_SECONDS
        return ready, limit
    finally:
        process.stdout.close()
        running.kill()
        process.wait()
