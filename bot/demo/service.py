"""The real `mab` program as a child process, for the demo and the tests."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import httpx

from bot.core.errors import Fault

START_SECONDS = 60
_OF_THIS_MACHINE = ("MAB_SANDBOX", "MAB_CLAUDE_CODE_PATH", "MAB_CODEX_PATH")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def own_environment(settings: Mapping[str, str]) -> dict[str, str]:
    """The caller's environment, without their App, database or keys. Sandboxes and programs stay as set."""
    theirs = ("MAB_", "ANTHROPIC_", "OPENAI_")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(theirs) or k.startswith(_OF_THIS_MACHINE)}
    return kept | dict(settings)


class Service:
    def __init__(self, command: str, settings: Mapping[str, str], log: Path) -> None:
        """`command` is serve, web or worker."""
        self.settings, self.log = dict(settings), log
        self._port = None if command == "worker" else free_port()
        self._args = [command, *(["--port", str(self._port)] if self._port else [])]
        self.url = f"http://127.0.0.1:{self._port}"
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as output:
            # -P keeps the working directory, which may have a `bot` of its own, off the module path.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "bot", *self._args],
                env=own_environment(self.settings),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        with httpx.Client(trust_env=False, verify=False) as client:
            while self.process.poll() is None and time.monotonic() < deadline:
                with suppress(httpx.HTTPError):
                    client.get(f"{self.url}/healthz").raise_for_status()
                    return
                time.sleep(0.05)
        raise Fault(f"the service did not start:\n{self.log.read_text()[-3000:]}")

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(40)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
