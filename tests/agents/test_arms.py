import pytest

from bot.adapters.agents import agent_problems, codex, fingerprint, warm
from bot.core.config import Arm
from bot.demo.model import Fail, Say
from tests.support import store
from tests.support.agents import run_attempt
from tests.support.models import CLAUDE, GPT_CHAT, in_turn, scripted

PLANNER, LOOPER = Arm(name="a", strategy="superpowers"), Arm(name="b", strategy="ralph")
CLAUDE_CODE = Arm(name="c", strategy="ralph", agent="claude-code")
CODEX = Arm(name="d", strategy="ralph", agent="codex")
LONG_BRIEF = "A line of the brief.\n" * 1000


def test_a_fingerprint_follows_everything_but_the_name():
    commands = [
        Arm(name="e", command="x"),
        Arm(name="e", command="y"),
        Arm(name="e", command="y", strategy="ralph"),
    ]
    arms = [PLANNER, LOOPER, CLAUDE_CODE, CODEX, *commands]
    assert len({fingerprint(arm, model) for arm in arms for model in (CLAUDE, GPT_CHAT)}) == 2 * len(arms)
    assert fingerprint(LOOPER, CLAUDE) == fingerprint(Arm(name="renamed", strategy="ralph"), CLAUDE)


def test_missing_programs_and_mismatched_models_are_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("MAB_CLAUDE_CODE_PATH", str(tmp_path / "claude"))
    monkeypatch.setenv("MAB_CODEX_PATH", str(tmp_path / "codex"))
    assert agent_problems([PLANNER, Arm(name="e", command="x")], CLAUDE) == []
    first, second, third = agent_problems([CLAUDE_CODE, CLAUDE_CODE, CODEX], CLAUDE)
    assert "pip install claude-agent-sdk" in first and "npm install -g @openai/codex" in second
    assert "openai:NAME" in third


def test_codex_is_found_behind_the_launcher_of_a_global_npm_install(tmp_path, monkeypatch):
    package = tmp_path / "lib/node_modules/@openai/codex"
    native = package / "node_modules/@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex"
    for program in (package / "bin/codex.js", native):
        program.parent.mkdir(parents=True)
        program.touch(0o755)
    (tmp_path / "codex").symlink_to(package / "bin/codex.js")
    monkeypatch.delenv("MAB_CODEX_PATH", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert codex.find() == native


@pytest.mark.slow
def test_after_warming_every_arm_reads_the_brief_from_the_cache(tmp_path):
    with scripted(in_turn(Say("OK"))) as server:
        warm([(PLANNER, CLAUDE), (LOOPER, CLAUDE)], LONG_BRIEF, store.meter(tmp_path))
        assert len(server.requests) == 1
        for strategy in ("superpowers", "ralph"):
            run_attempt(tmp_path / strategy, strategy=strategy, model=CLAUDE, brief=LONG_BRIEF, turns=1)
            assert server.requests[-1].tokens.cache_read > len(LONG_BRIEF) / 4


@pytest.mark.slow
def test_nothing_is_warmed_where_it_would_not_pay_and_a_failure_is_harmless(tmp_path):
    meter = store.meter(tmp_path)
    with scripted(in_turn(Fail(401))) as server:
        warm([(PLANNER, CLAUDE), (LOOPER, GPT_CHAT), (CLAUDE_CODE, CLAUDE)], LONG_BRIEF, meter)
        warm([(PLANNER, CLAUDE), (LOOPER, CLAUDE)], "Too short to cache.", meter)
        warm([(PLANNER, "openai:unpriced"), (LOOPER, "openai:unpriced")], LONG_BRIEF, meter)
        assert server.requests == []
        warm([(PLANNER, CLAUDE), (LOOPER, CLAUDE)], LONG_BRIEF, meter)
        assert len(server.requests) == 1
