"""An agent that is a program: it runs in the sandbox, with the gateway as its provider."""

import json
import secrets
import shlex
import socket
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from bot.adapters.agents.session import GIVE_UP_FILE, NOTES_FILE, Ended, Session
from bot.adapters.agents.sockets import serving
from bot.adapters.agents.transcript import TAIL_CHARACTERS
from bot.settings import Environment

GATEWAY_PORT = 18_101
OUTPUT_PORT = 18_102
GATEWAY_URL = f"http://127.0.0.1:{GATEWAY_PORT}"
MAX_OUTPUT_BYTES = 2**28
MAX_LINE_BYTES = 2**22
# The output comes to us as it is written. The shell waits until we have read up to the mark.
_RELAYED = """
exec 3<>/dev/tcp/127.0.0.1/{port} || exit
{{ "$BASH" --norc -c {command} 3>&-; code=$?; printf '\\n%s\\n' {mark}; }} > >(cat >&3) 2>&1
read -r <&3; exit $code
"""


class AgentSettings(Environment):
    claude_code_path: Path | None = None
    codex_path: Path | None = None


class _Output:
    """Hands a program's output to `read`, in whole lines."""

    def __init__(self, read: Callable[[str], None]) -> None:
        self.mark = secrets.token_hex(16)
        self.total = 0
        self._read = read

    def receive(self, connection: socket.socket) -> None:
        pending = b""
        while self.total <= MAX_OUTPUT_BYTES and (chunk := connection.recv(2**18)):
            self.total += len(chunk)
            pending, ended, _ = (pending + chunk).partition(f"{self.mark}\n".encode())
            cut = len(pending) if len(pending) > MAX_LINE_BYTES else pending.rfind(b"\n") + 1
            self._read(pending[:cut].decode(errors="replace"))
            pending = pending[cut:]
            if ended:
                connection.sendall(b"\n")
                return


def run_program(
    session: Session,
    command: str,
    prompt: str,
    read: Callable[[str], None],
    env: Mapping[str, str] = {},
    programs: Sequence[Path] = (),
) -> int:
    """Returns the exit code, unless a limit or the provider stopped the program."""
    output, gateway, turns_before = _Output(read), None, session.turns
    env = {"MAB_NOTES_FILE": NOTES_FILE, "MAB_GIVE_UP_FILE": GIVE_UP_FILE, **env}
    with ExitStack() as stack:
        services = {OUTPUT_PORT: stack.enter_context(serving(output.receive))}
        if session.model:
            from bot.adapters.agents.gateway import Gateway

            gateway = stack.enter_context(Gateway(session))
            services[GATEWAY_PORT] = stack.enter_context(serving(gateway.serve))
            env |= gateway.variables(GATEWAY_URL)
        try:
            done = session.run(
                _RELAYED.format(port=OUTPUT_PORT, command=shlex.quote(command), mark=output.mark),
                session.seconds_left,
                stdin=prompt.encode(errors="replace"),
                env=env,
                services=services,
                programs=programs,
            )
        except Ended as ended:
            if ended.ending == "out_of_time" and gateway and gateway.fault:  # The time went on an outage.
                raise gateway.fault from None
            raise
    session.turns = max(session.turns, turns_before + 1)
    if output.total > MAX_OUTPUT_BYTES:
        raise Ended("limit", "The attempt passed its limit on output.")
    if gateway and (stopped := gateway.cut_off or gateway.fault):
        raise stopped
    session.transcript.add(done.output)
    return done.exit_code


def run_command(session: Session, command: str, prompt: str) -> None:
    if code := run_program(
        session, command, prompt, lambda text: session.transcript.add(text, TAIL_CHARACTERS)
    ):
        raise Ended("crashed", f"The command exited with code {code}.")


def event_reader(session: Session, handle: Callable[[dict[str, Any]], None]) -> Callable[[str], None]:
    """For a program that prints a JSON event a line. Any other line goes to the transcript as it is."""

    def read(text: str) -> None:
        for line in text.split("\n"):
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                handle(json.loads(line))
                continue
            session.transcript.add(line)

    return read
