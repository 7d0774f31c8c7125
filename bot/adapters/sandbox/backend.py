"""What bubblewrap and the container engines have in common."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from bot.adapters.sandbox.bridge import Bridge
from bot.adapters.sandbox.settings import GIB, SandboxSettings

SCRIPTS = Path(__file__).with_name("scripts")

# Paths inside every sandbox.
CLONE = "/mab/repo"
HOME = "/mab/home"
SCRATCH = "/mab/scratch"
CONTROL = "/mab/control"
OBJECTS = "/mab/objects"
TOOLS = "/mab/tools"

_USAGE = re.compile(rb"^(RssAnon|RssShmem|VmSwap|Threads):\s+(\d+)", re.MULTILINE)


class Mount(NamedTuple):
    source: Path
    target: str
    writable: bool = False
    # With `lower`, the sandbox sees that folder, and `source` takes only the changes.
    lower: Path | None = None


class Running(Protocol):
    """A started sandbox. It has no process left once `process` has exited."""

    process: subprocess.Popen[bytes]

    def connect(self, bridge: Bridge) -> None:
        """Open the bridge's ports on the sandbox's loopback address."""

    def kill(self) -> None: ...

    def exceeded(self) -> str | None:
        """`memory` or `processes`, if it is over that limit or was ended by it."""


class Backend(Protocol):
    @property
    def overlays(self) -> bool: ...

    @property
    def identity(self) -> str:
        """Changes whenever installed dependencies may no longer fit the toolchains."""

    @property
    def mounts(self) -> Sequence[Mount]: ...

    @property
    def env(self) -> Mapping[str, str]: ...

    def start(self, mounts: Sequence[Mount], errors: Path) -> AbstractContextManager[Running]:
        """Start a sandbox that writes one byte, waits for a line, and runs the script `launch` in CONTROL.

        The back end's complaints go to `errors`, a file in the workspace's folder.
        """


def spawn(command: Sequence[str], errors: Path, **options: Any) -> subprocess.Popen[bytes]:
    with errors.open("wb") as file:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": file}
        return subprocess.Popen(command, bufsize=0, cwd="/", start_new_session=True, **pipes, **options)


def overuse(pid: int, settings: SandboxSettings) -> str | None:
    """`memory` or `processes`, if the sandbox that this process is in has passed that limit."""
    kilobytes = threads = 0
    with suppress(OSError):
        for status in Path(f"/proc/{pid}/root/proc").glob("[0-9]*/status"):
            with suppress(OSError):
                usage = {name: int(value) for name, value in _USAGE.findall(status.read_bytes())}
                threads += usage.pop(b"Threads", 0)
                kilobytes += sum(usage.values())
    if threads > settings.sandbox_processes:
        return "processes"
    return "memory" if kilobytes * 1024 > settings.sandbox_memory_gb * GIB else None
