"""HTTP in and out."""

import gzip
import json
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

from bot.demo.github.request import Request, Response
from bot.demo.github.world import World


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port: int, world: World, answer: Callable[[Request], Response]) -> None:
        super().__init__(("127.0.0.1", port), Exchange)
        self.world, self.answer = world, answer
        self.stopped = False


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        with suppress(ConnectionError):  # the client may have been killed
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """The stand-in keeps a log of its own."""

    def _read(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline().strip() or b"0", 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _exchange(self) -> None:
        content = self._read()
        if self.server.stopped or len(content) < int(self.headers.get("Content-Length", 0)):
            raise ConnectionError
        if self.headers.get("Content-Encoding") == "gzip":
            content = gzip.decompress(content)
        path, _, query = self.path.removeprefix("/api/v3").partition("?")
        request = Request(
            self.server.world, self.command, path, dict(parse_qsl(query)), self.headers, content
        )
        response = self.server.answer(request)
        body = response.content
        if not isinstance(body, bytes):
            body = b"" if body is None else json.dumps(body).encode()
        self.send_response(response.status)
        headers = {"Content-Type": response.media_type, "Content-Length": str(len(body))}
        for name, value in (headers | request.reply_headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _exchange
