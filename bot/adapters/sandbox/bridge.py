"""A sandbox has only a loopback network. The worker listens there itself, so nothing runs inside for it."""

import selectors
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from bot.core.errors import Fault

# Gives the connection to join a client to, or None if it has answered the client itself.
Connect = Callable[[socket.socket], socket.socket | None]
MAX_CONNECTIONS = 128
CHUNK = 2**16
_LISTEN = Path(__file__).with_name("scripts") / "listen.py"


def to_unix_socket(path: Path) -> Connect:
    def connect(_: socket.socket) -> socket.socket:
        server = socket.socket(socket.AF_UNIX)
        try:
            server.connect(str(path))
        except OSError:
            server.close()
            raise
        return server

    return connect


def _listen(pid: int, ports: list[int]) -> list[socket.socket]:
    ours, theirs = socket.socketpair()
    with ours, theirs:
        command = [sys.executable, "-I", "-S", *map(str, (_LISTEN, theirs.fileno(), pid, *ports))]
        done = subprocess.run(command, pass_fds=[theirs.fileno()], capture_output=True, text=True)
        if done.returncode:
            raise Fault(f"No port could be opened in the sandbox: {done.stderr.strip()[-200:]}")
        listeners = [socket.socket(fileno=fd) for fd in socket.recv_fds(ours, 1, len(ports))[1]]
    for listener in listeners:
        listener.set_inheritable(False)
    return listeners


def _pump(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(CHUNK):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


class Bridge:
    def __init__(self, ports: Mapping[int, Connect]) -> None:
        self.ports = ports
        self._closed = threading.Event()
        self._slots = threading.Semaphore(MAX_CONNECTIONS)
        self._open: set[socket.socket] = set()

    def listen_in(self, pid: int) -> None:
        """Open the ports in the network of that process."""
        threading.Thread(target=self._accept, args=(_listen(pid, list(self.ports)),), daemon=True).start()

    def serve(self, client: socket.socket, port: int) -> None:
        """Join a connection to what stands behind `port`. Waits while too many are open."""
        connect = self.ports[port]
        while not self._closed.is_set():
            if self._slots.acquire(timeout=0.2):
                threading.Thread(target=self._join, args=(client, connect), daemon=True).start()
                return
        client.close()

    def _accept(self, listeners: list[socket.socket]) -> None:
        with selectors.DefaultSelector() as selector:
            for listener in listeners:
                listener.setblocking(False)
                selector.register(listener, selectors.EVENT_READ, listener)
            while not self._closed.is_set():
                for key, _ in selector.select(0.2):
                    with suppress(OSError):
                        self.serve(key.data.accept()[0], key.data.getsockname()[1])
        for listener in listeners:
            listener.close()

    def _join(self, client: socket.socket, connect: Connect) -> None:
        with client, suppress(OSError):
            if server := connect(client):
                with server:
                    self._open.add(server)
                    if not self._closed.is_set():
                        server.settimeout(None)
                        upward = threading.Thread(target=_pump, args=(client, server), daemon=True)
                        upward.start()
                        _pump(server, client)
                        upward.join()
                    self._open.discard(server)
        self._slots.release()

    def close(self) -> None:
        self._closed.set()
        for server in self._open.copy():
            with suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)
