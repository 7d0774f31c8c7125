"""What a script sees and what it can reply, the same in every protocol."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from typing import Any, Literal, NamedTuple

from bot.adapters.model.asking import ANSWER_TOOL_PREFIX

Json = dict[str, Any]
SHELL_ARGUMENTS = {"shell": "command", "Bash": "command", "exec_command": "cmd", "shell_command": "command"}


class Block(NamedTuple):
    """One piece of a prompt. `role` is tools, system, user or assistant; a tool's result is the user's."""

    role: str
    text: str
    image: bool = False
    cache_mark: bool = False


@dataclass(frozen=True)
class Conversation:
    model: str
    blocks: Sequence[Block]
    tools: Sequence[str]
    schema_name: str | None = None

    @property
    def text(self) -> str:
        """Everything said so far, instructions included."""
        return "\n".join(block.text for block in self.blocks if block.role != "tools")

    @property
    def prompt(self) -> str:
        """What the user said before the first reply."""
        opening = takewhile(lambda block: block.role != "assistant", self.blocks)
        return "\n".join(block.text for block in opening if block.role == "user")

    @property
    def last(self) -> str:
        """What the user or the tools said since the latest reply."""
        latest = list(takewhile(lambda block: block.role != "assistant", reversed(self.blocks)))
        return "\n".join(block.text for block in reversed(latest) if block.role == "user")

    @property
    def turn(self) -> int:
        """1 for the first reply."""
        return 1 + sum(role == "assistant" for role, _ in groupby(block.role for block in self.blocks))

    @property
    def images(self) -> int:
        return sum(block.image for block in self.blocks)

    @property
    def output(self) -> str | None:
        """The name of the type that the answer must have."""
        forms = (tool for tool in self.tools if tool.startswith(ANSWER_TOOL_PREFIX))
        return self.schema_name or next(forms, "").removeprefix(ANSWER_TOOL_PREFIX) or None


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Call:
    tool: str
    args: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Shell:
    """A call of whichever shell tool the client offers."""

    command: str


@dataclass(frozen=True)
class Output:
    """The structured answer, in whichever form the client asks for it."""

    value: Mapping[str, Any]


@dataclass(frozen=True)
class Search:
    """A web search by the provider, before the rest of a reply. Left out if the client offers none."""

    query: str
    urls: Sequence[str]


@dataclass(frozen=True)
class Fail:
    status: int
    message: str = "The scripted model failed."
    retry_after: float | None = None


@dataclass(frozen=True)
class Stopped:
    """A reply that the provider ends early, after `parts`."""

    reason: Literal["length", "refusal"]
    parts: Sequence["Part | Shell | Output"] = ()


Part = Say | Call | Search
Reply = Fail | Stopped | Part | Shell | Output | list[Part | Shell | Output]
Script = Callable[[Conversation], Reply]


def parts_of(reply: Sequence[Part | Shell | Output], conversation: Conversation) -> Iterator[Part]:
    """A reply in the three kinds of part that the protocols have."""
    for part in reply:
        match part:
            case Shell(command):
                shell = next((tool for tool in SHELL_ARGUMENTS if tool in conversation.tools), None)
                if shell is None:
                    raise ValueError(f"none of the tools {conversation.tools} is a shell")
                yield Call(shell, {SHELL_ARGUMENTS[shell]: command})
            case Output(value) if conversation.output and not conversation.schema_name:
                yield Call(ANSWER_TOOL_PREFIX + conversation.output, value)
            case Output(value):
                yield Say(json.dumps(value))
            case Search() if "web_search" not in conversation.tools:
                continue
            case _:
                yield part


def content_blocks(role: str, content: str | list[Json] | None) -> list[Block]:
    """A message's content, which all three protocols give as a string or a list of typed pieces."""
    role = {"developer": "system", "tool": "user"}.get(role, role)
    if not isinstance(content, list):
        return [Block(role, content)] if content else []
    return [
        Block(role, _text(piece), "image" in piece.get("type", ""), "cache_control" in piece)
        for piece in content
    ]


def _text(piece: Json) -> str:
    if piece.get("type") == "tool_result":
        return "\n".join(block.text for block in content_blocks("user", piece.get("content")))
    if "image" in piece.get("type", ""):
        return "[image]"
    if "text" in piece:
        return str(piece["text"])
    return json.dumps({key: value for key, value in piece.items() if key != "cache_control"})
