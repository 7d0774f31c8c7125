"""The agents that make attempts: the built-in one, Claude Code, Codex and any command."""

from bot.adapters.agents.arms import agent_problems, fingerprint, warm
from bot.adapters.agents.session import Ending
from bot.adapters.agents.strategies import AttemptResult, attempt

__all__ = ["AttemptResult", "Ending", "agent_problems", "attempt", "fingerprint", "warm"]
