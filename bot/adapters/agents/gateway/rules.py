"""Which requests a sandbox may make."""

import json
import re
from typing import Any, NamedTuple

from bot.adapters.model.providers import Endpoint


class Route(NamedTuple):
    """`path` follows the provider's base URL. `flavor` names the form of its usage, or None if it is free."""

    path: str
    flavor: str | None


ROUTES = {
    ("anthropic", "/v1/messages"): Route("/v1/messages", "default"),
    ("anthropic", "/v1/messages/count_tokens"): Route("/v1/messages/count_tokens", None),
    ("openai", "/v1/chat/completions"): Route("/chat/completions", "chat"),
    ("openai", "/v1/responses"): Route("/responses", "responses"),
}
# The provider's own tools would give a sandbox the internet, and run up a bill that no reply shows.
_CLIENT_TOOL = re.compile(
    r"custom|function|namespace|local_shell|apply_patch|tool_search|(bash|text_editor)_\d+"
)
_REFUSED_FIELDS = (
    "mcp_servers",
    "web_search_options",
    "plugins",
    "container",
    "background",
    "models",
    "fallbacks",
)
# These buy the same answer at a higher price than the list's.
_DROPPED_FIELDS = ("service_tier", "speed")


class Denied(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def route_for(where: Endpoint, path: str) -> Route:
    if route := ROUTES.get((where.vendor, path)):
        return route
    raise Denied(404, f"This attempt may not call {path}.")


def _check_tools(tools: object) -> None:
    for tool in tools if isinstance(tools, list) else [tools]:
        if not isinstance(tool, dict):
            raise Denied(403, "`tools` must be a list of objects.")
        kind = tool.get("type") or "custom"
        if not _CLIENT_TOOL.fullmatch(str(kind)):
            raise Denied(403, f"This attempt may not use the provider's tool {kind}.")
        _check_tools(tool.get("tools") or [])


def _without_address(piece: dict[str, Any]) -> dict[str, Any]:
    """The provider would fetch an image or a file that is given by its address."""
    if piece.get("type") in ("url", "image_url", "input_image", "input_file"):
        address = piece.get("url") or piece.get("image_url") or piece.get("file_url") or "data:"
        if not str(address.get("url") if isinstance(address, dict) else address).startswith("data:"):
            raise Denied(403, "This attempt may not have the provider fetch an address.")
    return piece


def allowed_body(where: Endpoint, route: Route, content: bytes) -> dict[str, Any]:
    """The request as it is passed on."""
    try:
        body = json.loads(content, object_hook=_without_address)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise Denied(400, "The request is not a JSON object.")
    if body.get("model") != where.name:
        raise Denied(403, f"This attempt may use only the model {where.name}.")
    if refused := [name for name in _REFUSED_FIELDS if body.get(name) not in (None, False, [])]:
        raise Denied(403, f"This attempt may not set {', '.join(refused)}.")
    _check_tools(body.get("tools") or [])
    # Tools can also be declared in the course of a conversation.
    for item in body["input"] if isinstance(body.get("input"), list) else []:
        if isinstance(item, dict):
            _check_tools(item.get("tools") or [])
    if route.flavor == "chat" and body.get("stream"):
        body["stream_options"] = {"include_usage": True}
    return {name: value for name, value in body.items() if name not in _DROPPED_FIELDS}
