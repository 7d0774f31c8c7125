"""A scripted stand-in for a hosted model, over real HTTP."""

from bot.demo.model.script import Call, Conversation, Fail, Output, Reply, Say, Script, Search, Shell, Stopped
from bot.demo.model.server import Recorded, ScriptedModel

__all__ = [
    "Call",
    "Conversation",
    "Fail",
    "Output",
    "Recorded",
    "Reply",
    "Say",
    "Script",
    "ScriptedModel",
    "Search",
    "Shell",
    "Stopped",
]
