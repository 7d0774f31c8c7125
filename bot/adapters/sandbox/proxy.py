"""The one way out of a sandbox: an HTTP proxy that reaches only the operator's allowlist."""

import ipaddress
import re
import socket
from collections.abc import Sequence
from typing import Literal
from urllib.parse import urlsplit

from bot.adapters.sandbox.bridge import Connect

PORT = 47128
ENV = {
    **dict.fromkeys(
        ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"),
        f"http://127.0.0.1:{PORT}",
    ),
    **dict.fromkeys(("no_proxy", "NO_PROXY"), "localhost,127.0.0.1,::1"),
    "NODE_USE_ENV_PROXY": "1",
}
_WEB_PORTS = (80, 443)
_MAX_HEAD = 2**16
_MAX_REFUSED = 20
_CONNECT_SECONDS = 30
_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63}){0,10}|[0-9a-f:.]{2,45}")


def listed(allowlist: Sequence[str], host: str, port: int) -> Literal["by name", "by wildcard"] | None:
    entries = [urlsplit(f"//{entry}") for entry in allowlist]
    names = [
        entry.hostname or "" for entry in entries if port in ([entry.port] if entry.port else _WEB_PORTS)
    ]
    if host in names:
        return "by name"
    return "by wildcard" if any(name[0] == "*" and host.endswith(name[1:]) for name in names) else None


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip in ipaddress.ip_network("64:ff9b::/96"):
            ip = ipaddress.IPv4Address(ip.packed[-4:])
        else:
            ip = ip.ipv4_mapped or ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast


def _answer(client: socket.socket, status: str, text: str) -> None:
    client.sendall(f"HTTP/1.1 {status}\r\nConnection: close\r\n\r\n{text}\n".encode())


class Proxy:
    def __init__(self, allowlist: Sequence[str]) -> None:
        self._allowlist = allowlist
        self.refused: list[str] = []

    def ports(self) -> dict[int, Connect]:
        """The proxy, and each listed port of the host's loopback, for which clients use no proxy."""

        def direct(port: int) -> Connect:
            return lambda _: socket.create_connection(("127.0.0.1", port), _CONNECT_SECONDS)

        entries = [urlsplit(f"//{entry}") for entry in self._allowlist]
        local = [
            entry.port for entry in entries if entry.port and entry.hostname in ("localhost", "127.0.0.1")
        ]
        return {PORT: self._connect} | {port: direct(port) for port in local}

    def _dial(self, host: str, port: int) -> socket.socket | None:
        how = listed(self._allowlist, host, port)
        if how == "by name":
            return socket.create_connection((host, port), _CONNECT_SECONDS)
        if how == "by wildcard":
            # Anyone may own a name under a wildcard, so it is resolved once, and must lead outside.
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            addresses = [str(address[0]) for *_, address in found]
            if all(map(is_public, addresses)):
                return socket.create_connection((addresses[0], port), _CONNECT_SECONDS)
        return None

    def _connect(self, client: socket.socket) -> socket.socket | None:
        received = b""
        while b"\r\n\r\n" not in received and len(received) < _MAX_HEAD and (chunk := client.recv(_MAX_HEAD)):
            received += chunk
        try:
            head, rest = received.split(b"\r\n\r\n", 1)
            request, *headers = head.decode("latin-1").split("\r\n")
            method, target, version = request.split(" ")
            url = urlsplit(f"//{target}" if method == "CONNECT" else target)
            host, port = url.hostname or "", url.port or 80
            if not _NAME.fullmatch(host):
                raise ValueError(host)
        except ValueError:
            _answer(client, "400 Bad Request", "That is not a proxy request.")
            return None
        name = host if port in _WEB_PORTS else f"{host}:{port}"
        try:
            server = self._dial(host, port)
        except OSError as error:
            _answer(client, "502 Bad Gateway", f"{name} cannot be reached: {error}")
            return None
        if server is None:
            if name not in self.refused and len(self.refused) < _MAX_REFUSED:
                self.refused.append(name)
            _answer(client, "403 Forbidden", f"{name} is not on the operator's list (MAB_SANDBOX_HOSTS).")
            return None
        if method == "CONNECT":
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:
            # One request for each connection: the client's next may be for another host.
            kept = [
                line for line in headers if not line.lower().startswith(("proxy-", "connection:", "host:"))
            ]
            path = (url.path or "/") + (f"?{url.query}" if url.query else "")
            lines = [f"{method} {path} {version}", f"Host: {name}", *kept, "Connection: close", "", ""]
            rest = "\r\n".join(lines).encode("latin-1") + rest
        server.sendall(rest)
        return server
