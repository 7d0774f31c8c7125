"""Ports of a container whose network the worker cannot enter, as on macOS or under Docker's daemon."""

import socket
import struct
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress

from bot.adapters.sandbox.backend import SCRIPTS
from bot.adapters.sandbox.bridge import CHUNK, Bridge
from bot.core.errors import BadInput

_HEADER = struct.Struct("!II")


class Relay:
    def __init__(self, enter: Sequence[str], bridge: Bridge) -> None:
        """`enter` starts a program in the container. The relay ends with the container."""
        command = [*enter, "perl", "-e", (SCRIPTS / "relay.pl").read_text(), *map(str, bridge.ports)]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert self._process.stdin and self._process.stdout
        self._inward, self._outward = self._process.stdin, self._process.stdout
        self._writing = threading.Lock()
        self._bridge = bridge
        if self._outward.read(1) != b".":
            self._process.communicate()
            raise BadInput("With this engine, the image needs `perl` to reach registries and models")
        threading.Thread(target=self._receive, daemon=True).start()

    def _receive(self) -> None:
        clients: dict[int, socket.socket] = {}
        # The frames come from inside the sandbox: anything malformed just ends the relay.
        with suppress(OSError, ValueError, KeyError, struct.error), self._process:
            while True:
                number, length = _HEADER.unpack(self._outward.read(_HEADER.size))
                chunk = self._outward.read(min(length, CHUNK))
                if number not in clients:
                    clients[number], far_end = socket.socketpair()
                    self._bridge.serve(far_end, int(chunk))
                    threading.Thread(target=self._send, args=(number, clients[number]), daemon=True).start()
                    continue
                with suppress(OSError):
                    if chunk:
                        clients[number].sendall(chunk)
                    else:
                        clients.pop(number).shutdown(socket.SHUT_WR)
        for client in clients.values():
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def _send(self, number: int, client: socket.socket) -> None:
        with client, suppress(OSError, ValueError):
            chunk = b"."
            while chunk:
                chunk = b""
                with suppress(ConnectionError):
                    chunk = client.recv(CHUNK)
                with self._writing:
                    self._inward.write(_HEADER.pack(number, len(chunk)) + chunk)
                    self._inward.flush()
