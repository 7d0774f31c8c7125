import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.adapters.agents.transcript import HEAD_CHARACTERS, TAIL_CHARACTERS, shortened
from bot.core.errors import Cancelled
from bot.demo.model import Fail, Say
from tests.support.agents import BRIEF, run_attempt
from tests.support.models import CLAUDE, GPT_CHAT, in_turn, list_price, scripted

SOLVE = "echo 42 > answer.txt"
SOLVED = {"answer.txt": b"42\n"}
CLIENT = """
import json, os, urllib.request as web
env = os.environ
if "OPENAI_BASE_URL" in env:
    url, key = env["OPENAI_BASE_URL"] + "/chat/completions", env["OPENAI_API_KEY"]
else:
    url, key = env["ANTHROPIC_BASE_URL"] + "/v1/messages", env["ANTHROPIC_API_KEY"]
body = {"model": env["MAB_MODEL_NAME"], "messages": [{"role": "user", "content": "Hello"}]}
print(key, web.urlopen(web.Request(url, json.dumps(body).encode(), {"authorization": "Bearer " + key})).read())
"""


def test_a_bare_command_runs_once_with_exactly_the_brief_and_needs_no_model(tmp_path):
    result = run_attempt(tmp_path, command="cat >> seen; echo out > /dev/stdout; printf err >&2; sleep 600 &")
    assert (result.ending, result.changed) == ("finished", {"seen": BRIEF.encode()})
    assert result.transcript.startswith("out\nerr\n")


def test_ralph_runs_a_command_until_the_criteria_pass(tmp_path):
    command = f"if grep -q 'got 41'; then {SOLVE}; else echo 41 > answer.txt; fi"
    result = run_attempt(tmp_path, strategy="ralph", command=command)
    assert (result.ending, result.changed) == ("finished", SOLVED)
    assert "Round 2" in result.transcript and "Round 3" not in result.transcript


@pytest.mark.parametrize(
    ("then", "limits", "ending", "reason"),
    [
        ("echo It needs a GPU. > $MAB_GIVE_UP_FILE; exit 1", {}, "gave_up", "It needs a GPU."),
        ("exit 3", {}, "crashed", "code 3"),
        ("sleep 600", {"seconds": 1}, "out_of_time", "time"),
        ("true", {"turns": 2}, "out_of_turns", "2 turns"),
        ("true", {}, "out_of_turns", "changed nothing"),
    ],
)
def test_each_ending_keeps_the_work_and_the_notes_apart(then, limits, ending, reason, tmp_path):
    command = f"echo 7 > answer.txt; echo halfway > $MAB_NOTES_FILE; {then}"
    result = run_attempt(tmp_path, strategy="ralph", command=command, **limits)
    assert (result.ending, result.changed, result.notes) == (ending, {"answer.txt": b"7\n"}, "halfway")
    assert reason in result.reason


def test_output_arrives_while_the_command_runs(tmp_path):
    stop = threading.Event()
    with pytest.raises(Cancelled):
        run_attempt(tmp_path, command="echo hello; sleep 600", stop=stop, progress=lambda line: stop.set())


def test_a_transcript_is_redacted_and_bounded(tmp_path):
    token = "ghp_" + "aB3d" * 9
    result = run_attempt(tmp_path, command=f"echo {token} | tee $MAB_NOTES_FILE; seq 200000")
    assert result.transcript.startswith("[redacted]\n1\n") and "\n200000\n" in result.transcript
    assert len(result.transcript) < HEAD_CHARACTERS + TAIL_CHARACTERS + 100
    assert result.notes == "[redacted]"


def test_a_refused_host_is_named(tmp_path):
    fetch = "import urllib.request as web; web.urlopen('https://unlisted.test')"
    result = run_attempt(tmp_path, command=f"python3 -c {json.dumps(fetch)}")
    assert "not on the allowlist: unlisted.test" in result.transcript


@pytest.mark.parametrize("model", [CLAUDE, GPT_CHAT])
def test_a_command_reaches_its_model_through_the_usual_variables(model, tmp_path):
    with scripted(in_turn(Say("Hello back"))) as server:
        result = run_attempt(
            tmp_path, model=model, command="python3 client.py; env > env", files={"client.py": CLIENT}
        )
    assert result.transcript.startswith("[redacted] ") and "Hello back" in result.transcript
    assert server.key.encode() not in result.changed["env"]
    assert result.bill.usd == pytest.approx(list_price(server.requests))


@pytest.mark.parametrize(
    ("reply", "cap_usd", "ending"), [(Fail(503), 1, "provider_fault"), (Say("Hi"), 0.001, "out_of_money")]
)
def test_a_command_is_not_blamed_for_its_provider_or_budget(reply, cap_usd, ending, tmp_path):
    with scripted(in_turn(reply)):
        options = {"command": f"{SOLVE}; python3 client.py", "files": {"client.py": CLIENT}}
        result = run_attempt(tmp_path, model=CLAUDE, cap_usd=cap_usd, **options)
    assert (result.ending, result.changed, result.bill.usd) == (ending, SOLVED, 0)


@given(st.text(), st.integers(3, 50))
def test_shortening_keeps_both_ends(text, limit):
    short = shortened(text, limit)
    assert short == text if len(text) <= limit else len(short) < limit + 40
    assert (short[:1], short[-1:]) == (text[:1], text[-1:])


@pytest.mark.slow
def test_time_that_runs_out_during_an_outage_is_the_providers_fault(tmp_path):
    options = {"files": {"client.py": CLIENT}, "command": "python3 client.py; sleep 600", "seconds": 8}
    with scripted(in_turn(Fail(529))):
        assert run_attempt(tmp_path, model=CLAUDE, **options).ending == "provider_fault"
