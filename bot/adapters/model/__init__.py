"""Language models, named `provider:name`. The libraries behind them load on the first call."""

from bot.adapters.model.asking import Answer, ask, ping
from bot.adapters.model.providers import missing_settings, model_keys
from bot.adapters.model.repo_tools import repo_tools

__all__ = ["Answer", "ask", "missing_settings", "model_keys", "ping", "repo_tools"]
