import json
import math
import os
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from bot.adapters.agents.gateway import Gateway
from bot.adapters.agents.session import Session
from bot.adapters.agents.sockets import serving
from bot.adapters.agents.transcript import Transcript
from bot.core.errors import OverBudget
from bot.demo.model import Fail, Say
from tests.support import store
from tests.support.models import CLAUDE, GPT_CHAT, NO_CREDIT, in_turn, list_price, scripted

MESSAGES = [{"role": "user", "content": [{"type": "text", "text": "word " * 2000}]}]
ASK_CLAUDE = {"model": "claude-sonnet-4-6", "messages": MESSAGES, "cache_control": {"type": "ephemeral"}}
ASK_GPT = {"model": "gpt-5.4", "messages": MESSAGES, "input": MESSAGES}
START = {"type": "message_start", "message": {"usage": {"input_tokens": 5000, "output_tokens": 1}}}
WORDS = {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "abc" * 100}}


@pytest.fixture
def meter(tmp_path):
    return store.meter(tmp_path, cap_usd=0.1)


@contextmanager
def gateway_to(model, meter):
    session = Session(None, model, meter, threading.Event(), Transcript(lambda line: None), math.inf, 20)
    with Gateway(session) as gateway, serving(gateway.serve) as path:
        transport = httpx.HTTPTransport(uds=str(path), verify=False)
        headers = {"authorization": f"Bearer {gateway.token}"}
        with httpx.Client(
            transport=transport, base_url="http://gateway", headers=headers, timeout=60
        ) as client:
            yield gateway, client


@contextmanager
def streaming(events):
    """A provider that sends `events` one by one, and then hangs up."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            with suppress(OSError):
                self.wfile.write(b"HTTP/1.0 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")
                for event in events:
                    self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    with scripted(None), ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        os.environ["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("model", "path", "body"),
    [
        (CLAUDE, "/v1/messages?beta=true", ASK_CLAUDE),
        (GPT_CHAT, "/v1/chat/completions", ASK_GPT),
        (GPT_CHAT, "/v1/responses", ASK_GPT),
    ],
)
def test_calls_get_the_real_key_and_are_billed_from_their_replies(model, path, body, stream, meter):
    with scripted(in_turn(Say("Hello"))) as server, gateway_to(model, meter) as (gateway, client):
        for _ in range(2):
            assert (
                "Hello" in client.post(path, json=body | {"stream": stream, "service_tier": "priority"}).text
            )
    assert store.billed(meter).usd == pytest.approx(list_price(server.requests))
    assert store.billed(meter).cache_read_tokens > 2000
    assert gateway.token not in str(server.requests) and "service_tier" not in server.requests[0].body


def test_nothing_else_reaches_the_provider(meter):
    with scripted(None) as server, gateway_to(CLAUDE, meter) as (_, client):

        def status(**changes):
            return client.post("/v1/messages", json=ASK_CLAUDE | changes).status_code

        assert status(model="claude-opus-4-6") == 403
        assert status(tools=[{"type": "web_fetch_20250910", "name": "web_fetch"}]) == 403
        assert status(tools=[{"type": "namespace", "tools": [{"type": "mcp"}]}]) == 403
        assert status(tools="all") == 403
        assert status(mcp_servers=[{"name": "mine"}]) == 403
        assert client.post("/v1/messages", json=ASK_CLAUDE, headers={"x-api-key": "other"}).status_code == 401
        assert client.post("/v1/messages", content=b"[" * 5000).status_code == 400
        for path in ("/v1/messages/batches", "/v1/files", "/v1/chat/completions"):
            assert client.post(path, json=ASK_CLAUDE).status_code == 404
        assert client.get("/v1/messages").status_code == 501
    assert (server.requests, store.billed(meter).usd) == ([], 0)


def test_an_error_that_quotes_the_key_does_not_pass_it_on(meter):
    with (
        scripted(lambda conversation: Fail(401, f"Wrong key {server.key}")) as server,
        gateway_to(CLAUDE, meter) as (gateway, client),
    ):
        assert (
            client.post("/v1/messages", json=ASK_CLAUDE).json()["error"]["message"] == "Wrong key [redacted]"
        )
    assert gateway.fault and store.billed(meter).usd == 0


@pytest.mark.parametrize("failure", [*NO_CREDIT, Fail(400, "max_tokens: Field required")])
def test_an_account_without_credit_is_no_mistake_of_the_arms(failure, meter):
    with scripted(in_turn(failure)), gateway_to(CLAUDE, meter) as (gateway, client):
        client.post("/v1/messages", json=ASK_CLAUDE)
    assert bool(gateway.fault) == (failure in NO_CREDIT)


@pytest.mark.parametrize(
    ("piece", "status"),
    [
        ({"type": "image", "source": {"type": "url", "url": "https://example.test/a.png"}}, 403),
        ({"type": "image_url", "image_url": {"url": "https://example.test/a.png"}}, 403),
        ({"type": "input_image", "image_url": "https://example.test/a.png"}, 403),
        ({"type": "input_file", "file_url": "https://example.test/a.pdf"}, 403),
        ({"type": "input_image", "image_url": "data:image/png;base64,iVBOR"}, 200),
        ({"type": "image", "source": {"type": "base64", "data": "iVBOR"}}, 200),
        ({"type": "text", "text": '{"type": "input_file", "file_url": "https://example.test"}'}, 200),
    ],
)
def test_the_provider_is_not_asked_to_fetch_an_address(piece, status, meter):
    messages = [{"role": "user", "content": [{"type": "tool_result", "content": [piece]}]}]
    with scripted(in_turn(Say("Hello"))), gateway_to(CLAUDE, meter) as (_, client):
        assert client.post("/v1/messages", json=ASK_CLAUDE | {"messages": messages}).status_code == status


def test_a_failure_that_a_retry_mends_is_no_fault_and_no_turn(meter):
    replies = iter([Fail(529), Say("Hello")])
    with scripted(lambda conversation: next(replies)), gateway_to(CLAUDE, meter) as (gateway, client):
        assert [client.post("/v1/messages", json=ASK_CLAUDE).status_code for _ in range(2)] == [529, 200]
    assert (gateway.fault, gateway.session.turns) == (None, 1)


def test_a_stream_is_relayed_as_it_comes_and_billed_when_the_attempt_ends_first(meter):
    over = threading.Event()

    def events():
        yield from (START, WORDS)
        over.wait(600)

    with (
        streaming(events()),
        gateway_to(CLAUDE, meter) as (_, client),
        client.stream("POST", "/v1/messages", json=ASK_CLAUDE) as reply,
    ):
        assert any("abcabc" in line for line in reply.iter_lines())
    bill = store.billed(meter)
    over.set()
    assert (bill.input_tokens, bill.output_tokens) == (5000, 100)


@pytest.mark.parametrize("last", [[], [{"type": "error", "error": {"type": "overloaded_error"}}]])
def test_a_stream_that_breaks_off_is_the_providers_fault(last, meter):
    with streaming([START, WORDS, *last]), gateway_to(CLAUDE, meter) as (gateway, client):
        client.post("/v1/messages", json=ASK_CLAUDE)
    assert gateway.fault and store.billed(meter).output_tokens == 100


def test_an_endless_stream_is_cut_off_at_the_budget(meter):
    with streaming([START, *[WORDS] * 2000]), gateway_to(CLAUDE, meter) as (gateway, client):
        client.post("/v1/messages", json=ASK_CLAUDE)
    assert isinstance(gateway.cut_off, OverBudget)
    assert 0.06 < store.billed(meter).usd < 0.105
