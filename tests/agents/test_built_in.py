import threading

import pytest

from bot.adapters.agents.session import NOTES_FILE
from bot.adapters.agents.tools import LONG_OUTPUT_FILE, MAX_OUTPUT
from bot.core.errors import Cancelled
from bot.demo.model import Call, Fail, Say, Shell, Stopped
from tests.support.agents import BRIEF, run_attempt
from tests.support.models import CLAUDE, EVERY_PROTOCOL, in_turn, list_price, scripted

SOLVE = Shell("echo 42 > answer.txt")
SOLVED = {"answer.txt": b"42\n"}
DONE = Say("Done.")


@pytest.mark.parametrize("model", EVERY_PROTOCOL)
def test_it_plans_edits_and_finishes(model, tmp_path):
    plan = Call("write", {"path": NOTES_FILE, "content": "Plan: edit."})
    edit = Call("edit", {"path": "answer.txt", "old": "0", "new": "42"})
    lines = []
    with scripted(in_turn([Say("First a plan."), plan, edit], Shell("cat answer.txt; env"), DONE)) as server:
        result = run_attempt(tmp_path, model=model, progress=lines.append)
    assert (result.ending, result.changed, result.notes) == ("finished", SOLVED, "Plan: edit.")
    last = server.requests[-1].conversation
    assert last.prompt.startswith(BRIEF) and "plan first" in last.prompt
    assert last.last.startswith("42\n") and server.key not in last.text
    assert "\n".join(lines) == result.transcript and "shell: cat answer.txt; env" in lines
    assert result.bill.usd == pytest.approx(list_price(server.requests))


def test_ralph_goes_round_with_the_failures_and_its_notes(tmp_path):
    def script(conversation):
        if conversation.turn > 1:
            return DONE
        retry = "expected 42, got 41" in conversation.prompt and "tried 41" in conversation.prompt
        return SOLVE if retry else Shell(f"echo 41 > answer.txt; echo tried 41 > {NOTES_FILE}")

    with scripted(script) as server:
        result = run_attempt(tmp_path, strategy="ralph", model=CLAUDE)
    assert (result.ending, result.changed, len(server.requests)) == ("finished", SOLVED, 4)


def test_mistakes_are_answered_in_words_and_line_ends_are_kept(tmp_path):
    mistakes = [
        Call("browse"),
        Call("shell", {"cmd": "ls"}),
        Call("edit", {"path": "missing.txt", "old": "a", "new": "b"}),
        Call("edit", {"path": "dos.txt", "old": "a", "new": "b"}),
        Call("write", {"path": "/usr/file", "content": ""}),
        Call("shell", {"command": "sleep 60", "seconds": 1}),
        Call("edit", {"path": "dos.txt", "old": "a\nb", "new": "c\nd"}),
    ]
    with scripted(in_turn(mistakes, DONE)) as server:
        result = run_attempt(tmp_path, model=CLAUDE, files={"dos.txt": "a\r\nb\r\na\r\n"})
    told = server.requests[-1].conversation.last
    for words in (
        "no tool browse",
        "Wrong arguments",
        "no file",
        "occurs 2",
        "cannot be written",
        "Killed after",
    ):
        assert words in told
    assert (result.ending, result.changed) == ("finished", {"dos.txt": b"c\r\nd\r\na\r\n"})


def test_a_long_output_is_shortened_and_can_be_searched(tmp_path):
    with scripted(in_turn(Shell("seq 50000"), Shell(f"grep -x 25000 {LONG_OUTPUT_FILE}"), DONE)) as server:
        run_attempt(tmp_path, model=CLAUDE)
    shortened, found = (request.conversation.last for request in server.requests[1:])
    assert len(shortened) < MAX_OUTPUT + 200 and shortened.startswith("1\n") and "\n50000\n" in shortened
    assert found.startswith("25000")


def test_a_context_that_the_provider_calls_full_goes_on_from_a_recap(tmp_path):
    def script(conversation):
        if len(conversation.text) > 20_000:
            return Fail(400, "prompt is too long: 210000 tokens > 200000 maximum")
        if "remember this" in conversation.prompt:
            return in_turn(SOLVE, DONE)(conversation)
        return Shell(f"echo remember this > {NOTES_FILE}; seq 9000")

    with scripted(script):
        assert run_attempt(tmp_path / "a", model=CLAUDE).changed == SOLVED
        assert run_attempt(tmp_path / "b", model=CLAUDE, brief="long " * 5000).ending == "limit"


def test_a_conversation_starts_over_before_it_fills_the_context(tmp_path):
    def script(conversation):
        return DONE if "Where you are" in conversation.prompt else [Say("hmm " * 50_000), Shell("true")]

    with scripted(script) as server:
        assert run_attempt(tmp_path, model=CLAUDE).ending == "finished"
    assert 100_000 < max(request.tokens.input for request in server.requests) < 150_000


@pytest.mark.parametrize(
    ("second", "limits", "ending", "reason"),
    [
        (Call("give_up", {"reason": "The criteria disagree."}), {}, "gave_up", "The criteria disagree."),
        (Shell("true"), {"turns": 3}, "out_of_turns", "3 turns"),
        (Shell("true " + "x" * 4000), {"cap_usd": 0.06}, "out_of_money", "attempt budget"),
        (Stopped("refusal"), {}, "provider_fault", "declined"),
        (Fail(429, retry_after=3000), {}, "provider_fault", "429"),
        pytest.param(Fail(429), {"turns": 50}, "provider_fault", "429", marks=pytest.mark.extended),
        (Fail(529), {}, "provider_fault", "529"),
        (Fail(401), {}, "provider_fault", "401"),
    ],
)
def test_each_ending_keeps_the_work(second, limits, ending, reason, tmp_path):
    with scripted(in_turn(SOLVE, second)) as server:
        result = run_attempt(tmp_path, strategy="ralph", model=CLAUDE, **limits)
    assert (result.ending, result.changed) == (ending, SOLVED)
    assert reason in result.reason
    assert result.bill.usd <= limits.get("cap_usd", 1) and len(server.requests) <= limits.get("turns", 20)


@pytest.mark.parametrize("model", EVERY_PROTOCOL)
def test_a_call_that_was_cut_short_is_not_run_and_an_empty_reply_is_not_the_end(model, tmp_path):
    replies = iter([Stopped("length", [Shell("touch whole"), Shell("touch half")]), [], SOLVE, DONE])
    with scripted(lambda conversation: next(replies)) as server:
        result = run_attempt(tmp_path, model=model)
    sent = server.requests[-1].body.get("messages", [])
    assert all(message.get("content") or message.get("tool_calls") for message in sent)
    assert (result.ending, result.changed) == ("finished", SOLVED | {"whole": b""})


def test_a_model_that_stays_silent_has_finished(tmp_path):
    with scripted(in_turn(SOLVE, [])) as server:
        assert run_attempt(tmp_path, model=CLAUDE).ending == "finished"
    assert len(server.requests) == 3


def test_a_rate_limit_is_waited_out_and_the_conversation_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr("bot.adapters.model.connection.LONGEST_PAUSE_SECONDS", 0)
    replies = iter([Shell("echo remember"), Fail(429, retry_after=1), SOLVE, DONE])
    with scripted(lambda conversation: next(replies)) as server:
        result = run_attempt(tmp_path, model=CLAUDE)
    assert (result.ending, result.changed) == ("finished", SOLVED)
    assert "remember" in server.requests[-1].conversation.text


def test_cancelling_stops_a_running_command(tmp_path):
    stop = threading.Event()

    def progress(line):
        if "sleep" in line:
            threading.Timer(0.2, stop.set).start()

    with scripted(in_turn(Shell("sleep 600"))), pytest.raises(Cancelled):
        run_attempt(tmp_path, model=CLAUDE, stop=stop, progress=progress)


def test_time_runs_out_while_the_model_thinks(tmp_path):
    over = threading.Event()
    with scripted(lambda conversation: over.wait(600) and DONE):
        result = run_attempt(tmp_path, model=CLAUDE, seconds=0.5)
        over.set()
    assert result.ending == "out_of_time"


@pytest.mark.slow
def test_time_that_runs_out_during_an_outage_is_the_providers_fault(tmp_path):
    with scripted(in_turn(Fail(529, retry_after=20))):
        assert run_attempt(tmp_path, model=CLAUDE, seconds=8).ending == "provider_fault"
