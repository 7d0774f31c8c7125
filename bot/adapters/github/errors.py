"""What GitHub's failures mean to the engine."""

import time

import httpx

from bot.core.errors import Fault, Refused, RetryLater

DEFAULT_WAIT_SECONDS = 60


class Rejected(Refused):
    """GitHub said no. The message holds its own words."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Gone(Rejected):
    """It is not there for us any more. Raised as itself for a deleted issue."""


class NotFound(Gone):
    """It does not exist, or we may not see it: GitHub does not say which."""


class Transferred(Gone):
    """It moved to another repository."""


class Uninstalled(Gone):
    """The App was removed or suspended, or lost this repository."""


class BranchMoved(Refused):
    """A branch is not at the commit that we expected: someone else pushed."""


class OpenEndedLimit(RetryLater):
    """A secondary rate limit that does not say when it ends."""


def _message(response: httpx.Response) -> str:
    try:
        reply = response.json()
        details = [
            str(item.get("message") or f"{item.get('field')} {item.get('code')}")
            if isinstance(item, dict)
            else str(item)
            for item in reply.get("errors") or []
        ]
        return "; ".join([reply["message"], *details])[:1000]
    except (ValueError, KeyError, AttributeError, TypeError):
        return response.reason_phrase


def names_a_limit(message: str) -> bool:
    return "rate limit" in message.lower() or "submitted too quickly" in message


def wait_for(message: str, headers: httpx.Headers) -> RetryLater:
    if headers.get("retry-after", "").isdigit():
        return RetryLater(message, int(headers["retry-after"]))
    # Every reply names a reset time; it is only ours to wait for when nothing remains.
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdigit():
        return RetryLater(message, max(1, int(headers["x-ratelimit-reset"]) - time.time()))
    return OpenEndedLimit(message, DEFAULT_WAIT_SECONDS)


def error_for(response: httpx.Response) -> Exception:
    status, headers = response.status_code, response.headers
    message = f"GitHub answered {status}: {_message(response)}"
    spent = status == 403 and headers.get("x-ratelimit-remaining") == "0"
    if (
        status == 429
        or spent
        or "retry-after" in headers
        or (status in (403, 422) and names_a_limit(message))
    ):
        return wait_for(message, headers)
    if status >= 500 or status == 408:
        return Fault(message)
    kinds = {301: Transferred, 307: Transferred, 404: NotFound, 410: Gone}
    return kinds.get(status, Rejected)(message, status)
