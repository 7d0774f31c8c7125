"""A unix socket of the host that serves one sandbox, for as long as one program runs."""

import selectors
import socket
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def serving(handle: Callable[[socket.socket], object]) -> Iterator[Path]:
    """Each connection gets a thread. Unlike socketserver's, this stops without waiting for a poll."""

    def serve(connection: socket.socket) -> None:
        with connection, suppress(OSError):
            handle(connection)

    def accept() -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(listener, selectors.EVENT_READ)
            selector.register(alarm, selectors.EVENT_READ)
            while all(key.fileobj is listener for key, _ in selector.select()):
                threading.Thread(target=serve, args=(listener.accept()[0],), daemon=True).start()

    alarm, trigger = socket.socketpair()
    # A socket's path must be short, and TMPDIR may not be.
    with (
        tempfile.TemporaryDirectory(prefix="mab-", dir="/tmp") as folder,
        socket.socket(socket.AF_UNIX) as listener,
    ):
        path = Path(folder, "socket")
        listener.bind(str(path))
        listener.listen()
        acceptor = threading.Thread(target=accept, daemon=True)
        acceptor.start()
        try:
            yield path
        finally:
            trigger.close()
            acceptor.join()
            alarm.close()
