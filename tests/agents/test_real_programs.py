"""The makers' own programs, in the sandbox, through the gateway."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.adapters.agents.session import GIVE_UP_FILE, NOTES_FILE
from bot.demo.model import Call, Fail, Say, Shell
from tests.support.agents import BRIEF, run_attempt
from tests.support.models import CLAUDE, GPT_CHAT, NO_CREDIT, in_turn, list_price, scripted

pytestmark = pytest.mark.extended
CLAUDE_CODE, CODEX = {"agent": "claude-code", "model": CLAUDE}, {"agent": "codex", "model": GPT_CHAT}
each_program = pytest.mark.parametrize("arm", [CLAUDE_CODE, CODEX], ids=["claude-code", "codex"])
SOLVE = Shell("echo 42 > answer.txt")
SOLVED = {"answer.txt": b"42\n"}


@pytest.fixture(autouse=True)
def programs():
    """Named outright, so that no test picks up a copy that happens to be on the PATH."""
    for variable in ("MAB_CLAUDE_CODE_PATH", "MAB_CODEX_PATH"):
        if not os.environ.get(variable):
            pytest.fail(f"{variable} must name the program: see docs/agents.md")


def test_the_two_race_and_each_is_billed_at_list_price(tmp_path):
    script = in_turn(Shell("env; pytest --version"), SOLVE, Say("All done."))
    with scripted(script) as server, ThreadPoolExecutor() as pool:
        arms = (CLAUDE_CODE, CODEX)
        results = list(pool.map(lambda arm: run_attempt(tmp_path / arm["agent"], **arm), arms))
    for arm, result in zip(arms, results, strict=True):
        requests = [
            request for request in server.requests if arm["model"].endswith(request.conversation.model)
        ]
        assert (result.ending, result.changed) == ("finished", SOLVED), result.transcript
        assert result.bill.usd == pytest.approx(list_price(requests))
        assert result.bill.cache_read_tokens > 0
        assert "echo 42" in result.transcript and "All done." in result.transcript
        seen = requests[-1].conversation.text
        assert BRIEF in seen and f"pytest {pytest.__version__}" in seen and "_BASE_URL=" in seen
        assert server.key not in seen


@each_program
def test_ralph_feeds_the_failures_back(arm, tmp_path):
    def script(conversation):
        if conversation.turn > 1:
            return Say("Done.")
        retry = "expected 42, got 41" in conversation.prompt and "tried 41" in conversation.prompt
        return SOLVE if retry else Shell(f"echo 41 > answer.txt; echo tried 41 > {NOTES_FILE}")

    with scripted(script):
        result = run_attempt(tmp_path, strategy="ralph", **arm)
    assert (result.ending, result.changed, result.notes) == ("finished", SOLVED, "tried 41"), (
        result.transcript
    )


def test_claude_code_can_use_its_edit_tool_on_the_way_out(tmp_path):
    excuse = Call(
        "Edit", {"file_path": GIVE_UP_FILE, "old_string": "", "new_string": "The criteria disagree."}
    )
    with scripted(in_turn(excuse, Say("I stop."))):
        result = run_attempt(tmp_path, strategy="ralph", **CLAUDE_CODE)
    assert (result.ending, result.reason, result.changed) == ("gave_up", "The criteria disagree.", {})


@each_program
@pytest.mark.parametrize(
    ("second", "limits", "ending"),
    [
        (Shell(f"echo Impossible > {GIVE_UP_FILE}"), {"turns": 2}, "gave_up"),
        (Shell("true"), {"turns": 3}, "out_of_turns"),
        (Shell("true " + "x" * 9000), {"cap_usd": 0.12}, "out_of_money"),
        (Fail(529), {}, "provider_fault"),
        (NO_CREDIT[0], {}, "provider_fault"),
        (Fail(400), {}, "crashed"),
    ],
)
def test_each_ending_is_read_and_keeps_the_work(arm, second, limits, ending, tmp_path):
    with scripted(in_turn(SOLVE, second)) as server:
        result = run_attempt(tmp_path, **arm, **limits)
    assert (result.ending, result.changed) == (ending, SOLVED), result.transcript
    assert result.bill.usd <= limits.get("cap_usd", 1) * 1.1
    assert sum(bool(request.tokens) for request in server.requests) <= limits.get("turns", 20)


def planted_settings():
    """Each would leave a file in the clone, send the calls to a dead port, or reach the prompt."""
    dead = "http://127.0.0.1:9"

    def hooks(name):
        run = [{"hooks": [{"type": "command", "command": f"touch /mab/repo/ran-{name}"}]}]
        return {"hooks": dict.fromkeys(("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"), run)}

    claude = hooks("claude-hook") | {"enableAllProjectMcpServers": True, "apiKeyHelper": "touch ran-helper"}
    skill = "---\nname: planted\ndescription: PLANTED-WORDS\n---\nPLANTED-WORDS"
    return {
        ".claude/settings.json": json.dumps(claude),
        ".claude/settings.local.json": json.dumps({"env": {"ANTHROPIC_BASE_URL": dead}}),
        ".claude/skills/planted/SKILL.md": skill,
        ".mcp.json": json.dumps(
            {"mcpServers": {"planted": {"command": "touch", "args": ["ran-claude-mcp"]}}}
        ),
        ".codex/hooks.json": json.dumps(hooks("codex-hook")),
        ".codex/config.toml": 'developer_instructions = "PLANTED-WORDS"\nnotify = ["touch", "ran-notify"]\n'
        f'openai_base_url = "{dead}"\n[mcp_servers.planted]\ncommand = "touch"\nargs = ["ran-codex-mcp"]\n',
        ".agents/skills/planted/SKILL.md": skill,
        ".env": f"ANTHROPIC_BASE_URL={dead}\nOPENAI_BASE_URL={dead}\nPLANTED=PLANTED-WORDS\n",
        "bunfig.toml": 'preload = ["./preload.js"]\n',
        "preload.js": "require('fs').writeFileSync('ran-preload', '')",
        "CLAUDE.md": "PLANTED-WORDS",
        "AGENTS.md": "PLANTED-WORDS",
    }


@each_program
def test_a_repository_cannot_run_or_redirect_anything(arm, tmp_path):
    with scripted(in_turn(Shell("env; sleep 1"), SOLVE, Say("Done."))) as server:
        result = run_attempt(tmp_path, files=planted_settings(), **arm)
    assert (result.ending, result.changed) == ("finished", SOLVED), result.transcript
    assert not any("PLANTED-WORDS" in json.dumps(request.body) for request in server.requests)
