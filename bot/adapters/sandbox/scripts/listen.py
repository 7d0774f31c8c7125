"""Open loopback ports in a sandbox's network, and hand the sockets to the worker.

Usage: listen.py CHANNEL_FD PID PORT...
This is a process of its own because one with threads cannot enter a user namespace.
"""

import ctypes
import fcntl
import os
import socket
import sys

NS_GET_USERNS = 0xB701


def enter(namespace: int) -> None:
    if ctypes.CDLL(None, use_errno=True).setns(namespace, 0):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


if __name__ == "__main__":
    channel, pid, *ports = map(int, sys.argv[1:])
    network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    try:
        enter(network)
    except PermissionError:
        enter(fcntl.ioctl(network, NS_GET_USERNS))
        enter(network)
    listeners = [socket.create_server(("127.0.0.1", port), backlog=256) for port in ports]
    socket.send_fds(socket.socket(fileno=channel), [b"."], [listener.fileno() for listener in listeners])
