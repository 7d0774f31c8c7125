"""One module for each webhook event: a `Payload` model and a pure `handle`."""

from pydantic_core import from_json

from bot.core.commands import Command
from handlers import (
    check_suite,
    installation,
    installation_repositories,
    issue_comment,
    issues,
    pull_request,
    pull_request_review,
    pull_request_review_comment,
    push,
    status,
)

HANDLERS = {
    module.__name__.removeprefix("handlers."): module
    for module in (
        check_suite,
        installation,
        installation_repositories,
        issue_comment,
        issues,
        pull_request,
        pull_request_review,
        pull_request_review_comment,
        push,
        status,
    )
}


def command_for(event: str, body: bytes) -> Command | None:
    """Raises ValueError if the body is not JSON, or not the shape of its event."""
    handler = HANDLERS.get(event)
    if handler is None:
        from_json(body)
        return None
    command: Command | None = handler.handle(handler.Payload.model_validate_json(body))
    return command
