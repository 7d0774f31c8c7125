"""The gateway's HTTP side: check a request, add the key, and stream the reply back."""

import hmac
import json
import re
import secrets
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any, Self

import httpx

from bot.adapters.agents.gateway.rules import Denied, Route, allowed_body, route_for
from bot.adapters.agents.gateway.tab import Tab
from bot.adapters.agents.session import Ended, Session
from bot.adapters.model.providers import endpoint
from bot.adapters.model.tls import tls_context
from bot.core.errors import Cancelled, Fault, OverBudget

MAX_REQUEST_BYTES = 32 * 2**20
MAX_CALLS_AT_ONCE = 8
TIMEOUT = httpx.Timeout(600, connect=30)
_REQUEST_HEADERS = ("accept", "user-agent", "anthropic-version", "anthropic-beta", "openai-beta")
_REPLY_HEADERS = ("content-type", "retry-after", "retry-after-ms", "x-should-retry", "request-id")
# Any other error is the provider's or the operator's doing, and no loss for the arm.
_OWN_MISTAKES = (400, 413, 422)
# Anthropic reports an empty account as a bad request, which only these words tell from any other.
_NO_CREDIT = re.compile("credit balance is too low|reached your specified .*usage limits")


class Gateway:
    """`cut_off` is the limit that refused a call. `fault` is why the provider failed the latest call."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.endpoint = endpoint(session.required_model())
        self.token = f"mab-{secrets.token_hex(24)}"
        self.cut_off: Exception | None = None
        self.fault: Fault | None = None
        self.client = httpx.Client(timeout=TIMEOUT, verify=tls_context())
        self.slots = threading.Semaphore(MAX_CALLS_AT_ONCE)
        self._lock = threading.Lock()
        self._tabs: set[Tab] = set()
        session.transcript.secrets.append(self.token)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Calls still under way are charged for what they have come to, so the attempt's bill is final."""
        with self._lock:
            self.client.close()
            for tab in self._tabs:
                tab.settle()

    def variables(self, url: str) -> dict[str, str]:
        """What points a program at the gateway, when the sandbox reaches it at `url`."""
        if self.endpoint.vendor == "anthropic":
            names = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": self.token}
        else:
            names = {
                "OPENAI_BASE_URL": f"{url}/v1",
                "OPENAI_API_BASE": f"{url}/v1",
                "OPENAI_API_KEY": self.token,
            }
        return names | {"MAB_MODEL_NAME": self.endpoint.name}

    def serve(self, connection: socket.socket) -> None:
        _Exchange(connection, self)

    def open_tab(self, flavor: str, request: bytes) -> Tab:
        with self._lock:
            if self.client.is_closed:
                raise Cancelled("The attempt is over.")
            self.session.check_limits()
            tab = Tab(self.endpoint, flavor, self.session.meter, request)
            self._tabs.add(tab)
            self.session.turns += 1
            return tab

    def close_tab(self, tab: Tab, billed: bool) -> None:
        with self._lock:
            tab.settle(billed)
            self._tabs.discard(tab)
            self.session.turns -= not billed


def _lines(reply: httpx.Response) -> Iterator[bytes]:
    """httpx's own splitting also breaks at U+2028, which JSON may hold."""
    pending = b""
    for chunk in reply.iter_bytes():
        *lines, pending = (pending + chunk).split(b"\n")
        yield from (line + b"\n" for line in lines)
    yield pending


class _Exchange(BaseHTTPRequestHandler):
    """One request. The reply ends with the connection, so a stream needs no framing."""

    def __init__(self, connection: socket.socket, gateway: Gateway) -> None:
        self.gateway = gateway
        self.answered = False
        server: Any = None
        super().__init__(connection, ("sandbox", 0), server)

    def log_message(self, format: str, *args: object) -> None:
        """Refusals go to the transcript instead."""

    def do_POST(self) -> None:
        gateway = self.gateway
        try:
            with gateway.slots:
                self._call()
        except Denied as denial:
            self._refuse(denial.status, str(denial))
        except (OverBudget, Ended, Cancelled) as limit:
            gateway.cut_off = limit
            self._refuse(402, str(limit))
        except httpx.HTTPError as error:
            self._blame_provider(repr(error))
            self._refuse(502, "The provider did not answer in full.")

    def _call(self) -> None:
        gateway = self.gateway
        length = self.headers.get("content-length", "")
        if not length.isdecimal() or int(length[:20]) > MAX_REQUEST_BYTES:
            raise Denied(413, f"A request needs a Content-Length of at most {MAX_REQUEST_BYTES}.")
        content = self.rfile.read(int(length))
        token = self.headers.get("x-api-key") or self.headers.get("authorization", "").removeprefix("Bearer ")
        if not hmac.compare_digest(token.encode(), gateway.token.encode()):
            raise Denied(401, "That is not this attempt's token.")
        route = route_for(gateway.endpoint, self.path.partition("?")[0])
        request = self._upstream(route, json.dumps(allowed_body(gateway.endpoint, route, content)).encode())
        if route.flavor is None:
            return self._send_whole(gateway.client.send(request))
        tab, billed = gateway.open_tab(route.flavor, request.content), True
        try:
            reply = gateway.client.send(request, stream=True)
            billed = reply.is_success
            self._relay(reply, tab)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            billed = False
            raise
        finally:
            gateway.close_tab(tab, billed)
        return None

    def _upstream(self, route: Route, content: bytes) -> httpx.Request:
        where = self.gateway.endpoint
        headers = {name: self.headers[name] for name in _REQUEST_HEADERS if name in self.headers}
        headers = {name: value for name, value in headers.items() if value.isascii() and value.isprintable()}
        key = (
            {"x-api-key": where.key}
            if where.vendor == "anthropic"
            else {"authorization": f"Bearer {where.key}"}
        )
        url = where.url + route.path + ("?beta=true" if self.path.endswith("?beta=true") else "")
        headers |= key | {"content-type": "application/json"}
        return self.gateway.client.build_request("POST", url, headers=headers, content=content)

    def _relay(self, reply: httpx.Response, tab: Tab) -> None:
        try:
            self.gateway.fault = None
            if reply.is_success and "event-stream" in reply.headers.get("content-type", ""):
                return self._stream(reply, tab)
            tab.read(reply.read())
            if not reply.is_success and (
                reply.status_code not in _OWN_MISTAKES or _NO_CREDIT.search(reply.text)
            ):
                self._blame_provider(f"status {reply.status_code}: {reply.text[:500]}")
            return self._send_whole(reply)
        finally:
            reply.close()

    def _stream(self, reply: httpx.Response, tab: Tab) -> None:
        self._begin(reply.status_code, reply.headers)
        for line in _lines(reply):
            if line.startswith(b"data:"):
                tab.read(line.removeprefix(b"data:"))
                tab.keep_ahead()
            if tab.failure:
                self._blame_provider(tab.failure[:500])
            self.wfile.write(self._without_key(line) if tab.failure else line)
        if not (tab.ended or tab.failure):
            self._blame_provider("the stream broke off")

    def _blame_provider(self, cause: str) -> None:
        self.gateway.fault = Fault(f"{self.gateway.endpoint.model}: {cause}")

    def _without_key(self, content: bytes) -> bytes:
        """An error may quote the key that was sent."""
        return self.gateway.session.transcript.redacted(
            content.decode(errors="replace"), len(content)
        ).encode()

    def _send_whole(self, reply: httpx.Response) -> None:
        self._begin(reply.status_code, reply.headers)
        self.wfile.write(reply.content if reply.is_success else self._without_key(reply.content))

    def _begin(self, status: int, headers: Mapping[str, str]) -> None:
        self.answered = True
        self.send_response(status)
        for name in _REPLY_HEADERS:
            if name in headers:
                self.send_header(name, headers[name])
        self.end_headers()

    def _refuse(self, status: int, message: str) -> None:
        self.gateway.session.transcript.add(f"Gateway: {message}")
        if not self.answered:
            with suppress(OSError):
                self._begin(status, {"content-type": "application/json"})
                error = {"type": "error", "error": {"type": "gateway_error", "message": message}}
                self.wfile.write(json.dumps(error).encode())
