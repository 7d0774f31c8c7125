"""The HTTP side of the scripted model."""

import json
import secrets
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple, Self

from bot.demo.model import anthropic_messages, openai_chat, openai_responses
from bot.demo.model.script import Conversation, Fail, Json, Script, Stopped, parts_of
from bot.demo.model.tokens import PromptCache, Tokens

PROTOCOLS = {
    "/v1/messages": anthropic_messages,
    "/v1/chat/completions": openai_chat,
    "/v1/responses": openai_responses,
}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class Recorded(NamedTuple):
    """One request. `tokens` is what its reply reported, or None if it failed."""

    path: str
    headers: dict[str, str]
    body: Json
    conversation: Conversation
    tokens: Tokens | None


class ScriptedModel(ThreadingHTTPServer):
    """Serves `script` on loopback while it is entered. An error in the script is raised on leaving."""

    request_queue_size = 128

    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = f"scripted-{secrets.token_hex(12)}"
        self.env = {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": self.key,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": self.key,
        }
        self.requests: list[Recorded] = []
        self.cache = PromptCache()
        self.errors: list[Exception] = []

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
        if self.errors:
            raise self.errors[0]


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def log_message(self, format: str, *args: object) -> None:
        """Requests are recorded instead."""

    def do_POST(self) -> None:
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        key = self.headers.get("x-api-key") or self.headers.get("authorization", "").removeprefix("Bearer ")
        if key != self.server.key:
            return self._fail(Fail(401, "Invalid API key."))
        if path not in PROTOCOLS:
            return self._fail(Fail(404, f"There is no {path}."))
        try:
            return self._reply(path, json.loads(content))
        except Exception as error:
            self.server.errors.append(error)
            return self._fail(Fail(400, f"The script raised {error!r}"))

    def _reply(self, path: str, body: Json) -> None:
        protocol = PROTOCOLS[path]
        conversation = protocol.read(body)
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.script(conversation)
        if isinstance(reply, Fail):
            self.server.requests.append(Recorded(path, headers, body, conversation, None))
            return self._fail(reply)
        said = reply.parts if isinstance(reply, Stopped) else reply if isinstance(reply, list) else [reply]
        parts = list(parts_of(said, conversation))
        tokens = self.server.cache.count(conversation, parts, automatic=protocol is not anthropic_messages)
        self.server.requests.append(Recorded(path, headers, body, conversation, tokens))
        whole = protocol.whole(conversation.model, parts, tokens)
        if isinstance(reply, Stopped):
            protocol.stop(whole, reply.reason)
        if not body.get("stream"):
            return self._send(200, json.dumps(whole))
        stream = "".join(map(_server_sent, protocol.events(whole, body)))
        return self._send(200, stream, {"content-type": "text/event-stream"})

    def _fail(self, failure: Fail) -> None:
        error = {"type": ERROR_TYPES.get(failure.status, "api_error"), "message": failure.message}
        # Clients that would back off for seconds are told to retry at once.
        wait = {"retry-after": f"{failure.retry_after:g}"} if failure.retry_after else {"retry-after-ms": "1"}
        self._send(failure.status, json.dumps({"type": "error", "error": error}), wait)

    def _send(self, status: int, text: str, headers: dict[str, str] | None = None) -> None:
        content = text.encode()
        usual = {"content-type": "application/json", "content-length": str(len(content))}
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in (usual | (headers or {})).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)


def _server_sent(event: Json | str) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
