"""What set-up and sign-in both need to know of a browser's request."""

import hmac

from starlette.requests import Request
from starlette.responses import Response

from bot.settings import Settings

SIGN_IN_CALLBACK = "/login/callback"


def origin(request: Request, settings: Settings) -> str:
    return (settings.public_url or str(request.base_url)).rstrip("/")


def same(given: object, expected: str) -> bool:
    return bool(expected) and hmac.compare_digest(str(given).encode(errors="replace"), expected.encode())


def set_cookie(response: Response, site: str, name: str, value: str, seconds: int | None = None) -> None:
    """Lax, since GitHub sends the browser back to us with a GET."""
    response.set_cookie(name, value, seconds, secure=site.startswith("https:"), httponly=True, samesite="lax")
