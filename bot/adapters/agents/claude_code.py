"""Anthropic's Claude Code."""

import importlib.util
import json
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from bot.adapters.agents.program import AgentSettings, event_reader, run_program
from bot.adapters.agents.session import Ended, Session
from bot.adapters.sandbox import Workspace
from bot.core.errors import Refused

VENDOR = "anthropic"
MISSING = (
    f"Claude Code is not installed. Run `{sys.executable} -m pip install claude-agent-sdk`, "
    "or set MAB_CLAUDE_CODE_PATH to the program."
)
_TOOLS = "Bash,Read,Edit,Write"
_OPTIONS = (
    *("--print", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
    # Without these, a repository's hooks and MCP servers run, and its settings can move the base URL.
    *("--bare", "--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands"),
    *(
        "--permission-mode",
        "dontAsk",
        "--tools",
        _TOOLS,
        "--allowedTools",
        _TOOLS,
        "--add-dir",
        Workspace.SCRATCH,
    ),
)
_ENV = {
    "CLAUDE_CONFIG_DIR": f"{Workspace.SCRATCH}/claude",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "3",
}


def find() -> Path | None:
    if chosen := AgentSettings().claude_code_path:
        found = shutil.which(chosen)
    elif (package := importlib.util.find_spec("claude_agent_sdk")) and package.origin:
        found = shutil.which(Path(package.origin).with_name("_bundled") / "claude")
    else:
        found = shutil.which("claude")
    return Path(found).resolve() if found else None


def _described(block: dict[str, Any]) -> str:
    if block["type"] == "tool_use":
        return f"{block['name']}: {block['input'].get('command') or json.dumps(block['input'])}"
    return str(block.get("text") or block.get("content") or "")


def work(session: Session, prompt: str) -> None:
    program = find()
    if program is None:
        raise Refused(MISSING)
    name = session.required_model().partition(":")[2]
    result: dict[str, Any] = {}

    def handle(event: dict[str, Any]) -> None:
        if event["type"] == "result":
            result.update(event)
        elif event["type"] in ("assistant", "user"):
            for block in event["message"]["content"]:
                session.transcript.add(_described(block))

    # Its side errands would go to a smaller model, which the gateway refuses.
    env = _ENV | {"ANTHROPIC_DEFAULT_HAIKU_MODEL": name}
    command = shlex.join([str(program), *_OPTIONS, "--model", name])
    code = run_program(session, command, prompt, event_reader(session, handle), env, [program])
    # After an API error the subtype is still "success"; only `is_error` tells.
    if code or result.get("is_error", True):
        cause = result.get("result") or result.get("subtype") or "it gave no result"
        raise Ended("crashed", f"Claude Code exited with code {code}: {cause}")
