"""The gates, run in sandboxes."""

from bot.adapters.gates.examiner import Examiner

__all__ = ["Examiner"]
