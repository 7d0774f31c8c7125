import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import pytest

from bot.adapters.model import ask, missing_settings, ping
from bot.core.base import Frozen
from bot.core.errors import Cancelled, Fault, OverBudget, Refused, RetryLater
from bot.demo.model import Call, Fail, Output, Say, Search, Stopped
from tests.support import store
from tests.support.models import (
    CLAUDE,
    EVERY_PROTOCOL,
    GPT_CHAT,
    GPT_RESPONSES,
    NO_CREDIT,
    in_turn,
    list_price,
    scripted,
)


class Verdict(Frozen):
    winner: Literal["A", "B"]
    why: str


ANSWER = Output({"winner": "B", "why": "It handles zero."})
VERDICT = Verdict(**ANSWER.value)


@pytest.fixture
def meter(tmp_path):
    return store.meter(tmp_path)


def peek(path: str) -> str:
    """Read a file."""
    return f"the content of {path}"


@pytest.mark.parametrize("model", EVERY_PROTOCOL)
def test_a_typed_answer_is_billed_at_list_price(model, meter):
    with scripted(in_turn(ANSWER)) as server:
        answer = ask(
            model, "Which?", Verdict, meter=meter, instructions="Be fair.", images=[(b"png", "image/png")]
        )
    [request] = server.requests
    assert answer.value == VERDICT
    assert (request.conversation.output, request.conversation.images) == ("Verdict", 1)
    assert "Be fair." in request.conversation.text
    assert store.billed(meter).usd == pytest.approx(list_price(server.requests))


@pytest.mark.parametrize("model", EVERY_PROTOCOL)
def test_the_model_reads_before_it_answers_and_rereads_from_the_cache(model, meter):
    with scripted(in_turn(Call("peek", {"path": "a.py"}), ANSWER)) as server:
        assert ask(model, "Which? " * 2000, Verdict, meter=meter, tools=[peek]).value == VERDICT
    assert server.requests[1].conversation.last == "the content of a.py"
    assert store.billed(meter).cache_read_tokens > 3000
    assert store.billed(meter).usd == pytest.approx(list_price(server.requests))


@pytest.mark.parametrize("model", EVERY_PROTOCOL)
@pytest.mark.parametrize("dawdling", [Call("peek", {"path": "a.py"}), Say("B looks better.")])
def test_a_model_that_reads_on_or_ends_in_prose_is_made_to_answer(model, dawdling, meter):
    with scripted(lambda conversation: dawdling if "peek" in conversation.tools else ANSWER) as server:
        assert ask(model, "Which?", Verdict, meter=meter, tools=[peek], max_turns=2).value == VERDICT
    assert len(server.requests) <= 3
    assert "Which?" in server.requests[-1].conversation.prompt


def test_a_compatible_server_is_held_to_the_schema_through_chat_completions(meter):
    with scripted(in_turn(ANSWER)) as server:
        ask("openai:my-local-model", "Which?", Verdict, meter=meter)
    [request] = server.requests
    assert (request.path, request.body["response_format"]["type"]) == ("/v1/chat/completions", "json_schema")
    assert store.billed(meter).usd is None


@pytest.mark.parametrize(("model", "searches"), [(CLAUDE, True), (GPT_RESPONSES, True), (GPT_CHAT, False)])
def test_only_searches_that_the_provider_made_are_reported(model, searches, meter):
    claim = Output({"winner": "A", "why": "See https://made.up/page"})
    with scripted(in_turn([Search("csv dialects", ["https://docs.test/csv"]), claim])) as server:
        answer = ask(model, "Look it up.", Verdict, meter=meter, web_search=True)
    assert (answer.queries, answer.urls) == (
        (["csv dialects"], ["https://docs.test/csv"]) if searches else ([], [])
    )
    assert store.billed(meter).usd == pytest.approx(list_price(server.requests) + 0.01 * searches)


def test_a_wrong_answer_is_corrected_and_a_hopeless_one_is_a_fault(meter):
    wrong = Output({"winner": "C"})
    with scripted(in_turn(wrong, ANSWER)):
        assert ask(CLAUDE, "Which?", Verdict, meter=meter).value == VERDICT
    for hopeless in (wrong, Say("")):
        with scripted(in_turn(hopeless)), pytest.raises(Fault):
            ask(CLAUDE, "Which?", Verdict, meter=meter)


@pytest.mark.parametrize("model", [CLAUDE, GPT_CHAT])
@pytest.mark.parametrize(("status", "error"), [(529, Fault), (429, RetryLater), (404, Refused)])
def test_failures_are_told_apart_and_cost_nothing(model, status, error, meter):
    with scripted(in_turn(Fail(status))), pytest.raises(error):
        ask(model, "Which?", Verdict, meter=meter)
    assert store.billed(meter).usd == 0


def test_a_long_rate_limit_gives_up_the_worker(meter):
    with scripted(in_turn(Fail(429, retry_after=300))), pytest.raises(RetryLater) as raised:
        ask(CLAUDE, "Which?", Verdict, meter=meter)
    assert raised.value.seconds == 300


def test_an_outage_that_names_its_end_is_waited_for(meter):
    with scripted(in_turn(Fail(503, retry_after=120))), pytest.raises(RetryLater) as raised:
        ask(CLAUDE, "Which?", Verdict, meter=meter)
    assert raised.value.seconds == 120


@pytest.mark.parametrize("model", EVERY_PROTOCOL)
@pytest.mark.parametrize("tools", [[], [peek]])
def test_a_refusal_is_paid_for_once(model, tools, meter):
    with scripted(in_turn(Stopped("refusal"))) as server, pytest.raises(Refused):
        ask(model, "Which?", Verdict, meter=meter, tools=tools)
    assert len(server.requests) == 1


@pytest.mark.parametrize("model", EVERY_PROTOCOL)
def test_a_reply_spent_on_thinking_is_no_answer_but_proves_the_key(model, meter):
    with scripted(in_turn(Stopped("length"))):
        ping(model, meter)
        with pytest.raises(Fault):
            ask(model, "Which?", Verdict, meter=meter)


@pytest.mark.parametrize("model", EVERY_PROTOCOL)
def test_an_empty_reply_after_reading_is_asked_again(model, meter):
    replies = iter([Call("peek", {"path": "a.py"}), [], ANSWER])
    with scripted(lambda conversation: next(replies)):
        assert ask(model, "Which?", Verdict, meter=meter, tools=[peek]).value == VERDICT


def test_a_screenshot_that_the_model_cannot_take_does_not_stop_the_question(meter):
    too_tall = Fail(400, "At least one of the image dimensions exceed max allowed size: 8000 pixels")
    with scripted(lambda conversation: too_tall if conversation.images else ANSWER) as server:
        assert ask(CLAUDE, "Which?", Verdict, meter=meter, images=[(b"png", "image/png")]).value == VERDICT
    assert "could not be shown" in server.requests[-1].conversation.prompt


@pytest.mark.parametrize("failure", NO_CREDIT)
def test_an_account_without_credit_is_not_tried_again(failure, meter):
    with scripted(in_turn(failure)) as server, pytest.raises(Refused):
        ask(CLAUDE, "Which?", Verdict, meter=meter)
    assert len(server.requests) == 1


def test_ping_tells_a_good_key_from_a_bad_one(meter):
    with scripted(in_turn(Say("OK"))):
        ping(CLAUDE, meter)
        os.environ["ANTHROPIC_API_KEY"] = "not-the-right-key"
        with pytest.raises(Refused, match="Invalid API key"):
            ping(CLAUDE, meter)


def test_a_small_budget_buys_a_small_question_but_no_large_one(tmp_path):
    meter = store.meter(tmp_path, cap_usd=0.03)
    with scripted(in_turn(ANSWER)) as server:
        ask(CLAUDE, "Which?", Verdict, meter=meter)
        with pytest.raises(OverBudget):
            ask(CLAUDE, "Which? " * 10_000, Verdict, meter=meter)
    assert len(server.requests) == 1


def test_cancelling_does_not_wait_for_the_reply(meter):
    stop, gone = threading.Event(), threading.Event()

    def hang(conversation):
        stop.set()
        gone.wait(60)
        return ANSWER

    with scripted(hang), pytest.raises(Cancelled):
        ask(CLAUDE, "Which?", Verdict, meter=meter, stop=stop)
    gone.set()
    assert store.billed(meter).input_tokens > 0


def test_many_threads_ask_at_once(meter):
    together = threading.Barrier(4, timeout=60)

    def echo(conversation):
        together.wait()
        return Output({"winner": "A", "why": conversation.prompt})

    with scripted(echo), ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda word: ask(CLAUDE, word, Verdict, meter=meter).value.why, "abcd")
        assert list(answers) == list("abcd")


def test_missing_settings_are_named():
    with scripted(None):
        del os.environ["ANTHROPIC_API_KEY"], os.environ["ANTHROPIC_BASE_URL"], os.environ["OPENAI_API_KEY"]
        assert missing_settings(CLAUDE) == [f"ANTHROPIC_API_KEY (for {CLAUDE})"]
        assert missing_settings("openai:local") == []
        assert "anthropic:NAME" in missing_settings("claude")[0]


def test_importing_loads_no_model_library():
    code = "import sys, bot.adapters.agents, bot.demo.model; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pydantic_ai", "anthropic", "openai", "genai_prices"} & set(loaded.split())


@pytest.mark.parametrize("model", EVERY_PROTOCOL)
def test_a_question_that_was_interrupted_goes_on_from_its_last_reply(model, meter):
    kept, replies = [], iter([Call("peek", {"path": "a.py"}), Fail(429, retry_after=300), ANSWER])
    with scripted(lambda _: next(replies)) as server:
        with pytest.raises(RetryLater):
            ask(model, "Which?", Verdict, meter=meter, tools=[peek], keep_journal=kept.append)
        assert ask(model, "Which?", Verdict, meter=meter, tools=[peek], journal=kept[-1]).value == VERDICT
    assert [each.conversation.turn for each in server.requests] == [1, 2, 2]
    assert "the content of a.py" in server.requests[-1].conversation.last


def test_replies_that_led_to_no_answer_are_not_given_again(meter):
    kept = []
    with scripted(in_turn(Output({"winner": "C"}))), pytest.raises(Fault):
        ask(CLAUDE, "Which?", Verdict, meter=meter, keep_journal=kept.append)
    with scripted(in_turn(ANSWER)):
        assert ask(CLAUDE, "Which?", Verdict, meter=meter, journal=kept[-1]).value == VERDICT
