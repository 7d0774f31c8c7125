"""Where everything from a repository or a model runs."""

from bot.adapters.sandbox.process import Execution
from bot.adapters.sandbox.sandboxes import Sandboxes, SetupFailed
from bot.adapters.sandbox.settings import SandboxSettings
from bot.adapters.sandbox.workspace import Workspace

__all__ = ["Execution", "SandboxSettings", "Sandboxes", "SetupFailed", "Workspace"]
