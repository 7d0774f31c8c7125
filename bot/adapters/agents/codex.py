"""OpenAI's Codex."""

import shlex
import shutil
from pathlib import Path
from typing import Any

from bot.adapters.agents.program import GATEWAY_URL, AgentSettings, event_reader, run_program
from bot.adapters.agents.session import Ended, Session
from bot.adapters.sandbox import Workspace
from bot.core.errors import Refused

VENDOR = "openai"
MISSING = "Codex is not installed. Run `npm install -g @openai/codex`, or set MAB_CODEX_PATH to the program."
_HOME = f"{Workspace.SCRATCH}/codex"
_OPTIONS = (
    *("exec", "--json", "--ephemeral", "--strict-config", "--ignore-rules", "--skip-git-repo-check"),
    # It is already in our sandbox, where its own cannot start.
    "--dangerously-bypass-approvals-and-sandbox",
)
_CONFIG = f"""
model_provider = "gateway"
check_for_update_on_startup = false
web_search = "disabled"
project_doc_max_bytes = 0
allow_login_shell = false  # a login shell would lose the sandbox's PATH
analytics.enabled = false
skills.include_instructions = false

[features]
apps = false
hooks = false
plugins = false
multi_agent = false
image_generation = false
shell_snapshot = false
unbounded_connection_retries = false

[model_providers.gateway]
name = "gateway"
base_url = "{GATEWAY_URL}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 2
stream_max_retries = 1

# So the repository's own .codex folder is not read.
[projects."{Workspace.CLONE}"]
trust_level = "untrusted"
"""


def find() -> Path | None:
    """The native program. npm's `codex` is only a launcher for it, and would need Node in the sandbox."""
    found = shutil.which(AgentSettings().codex_path or "codex")
    if found is None:
        return None
    program = Path(found).resolve()
    if program.suffix != ".js":
        return program
    package = program.parents[1]
    scopes = (package / "node_modules/@openai", package.parent)
    return next((path for scope in scopes for path in scope.glob("codex-linux-*/vendor/*/bin/codex")), None)


def _described(item: dict[str, Any]) -> list[str]:
    if item["type"] == "command_execution":
        return [f"shell: {item['command']}", item["aggregated_output"]]
    if item["type"] == "file_change":
        return [f"{change['kind']}: {change['path']}" for change in item["changes"]]
    return [item.get("text") or item.get("message") or ""]


def work(session: Session, prompt: str) -> None:
    program = find()
    if program is None:
        raise Refused(MISSING)
    result: dict[str, Any] = {}

    def handle(event: dict[str, Any]) -> None:
        if event["type"] in ("turn.completed", "turn.failed"):
            result.update(event)
        elif event["type"] == "item.completed":
            for text in _described(event["item"]):
                session.transcript.add(text)

    session.workspace.write(f"{_HOME}/config.toml", _CONFIG)
    command = shlex.join(
        [str(program), *_OPTIONS, "--model", session.required_model().partition(":")[2], "-"]
    )
    # The makers' package keeps helper programs beside `bin`.
    files = program.parents[1] if (program.parents[1] / "codex-path").is_dir() else program
    code = run_program(
        session, command, prompt, event_reader(session, handle), {"CODEX_HOME": _HOME}, [files]
    )
    if code or result.get("type") != "turn.completed":
        raise Ended("crashed", f"Codex exited with code {code}: {result.get('error', 'it gave no result')}")
