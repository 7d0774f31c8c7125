"""HTML pages. Every value that a template prints is redacted, then escaped."""

import re
import unicodedata
from typing import Any

import jinja2
from markupsafe import Markup
from starlette.responses import HTMLResponse
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from bot.core.redact import redact
from bot.settings import secrets
from bot.web.filters import FILTERS

STATIC = Mount("/static", StaticFiles(packages=[("bot.web", "static")]))
_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_UNUSUAL = re.compile(r"[^\t\n\r -~]")


def _named_if_invisible(match: re.Match[str]) -> str:
    invisible = unicodedata.category(match[0]) in ("Cc", "Cf") and match[0] not in "\u200c\u200d"
    return f"‹U+{ord(match[0]):04X}›" if invisible else match[0]


class Pages:
    def __init__(self) -> None:
        self._secrets = secrets()
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader("bot.web"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            finalize=self._printed,
        )
        self._templates.filters |= FILTERS | {"shown": self.shown}

    def shown(self, text: str) -> str:
        """Without secrets, and with a name for each character that could hide or reorder code."""
        return _UNUSUAL.sub(_named_if_invisible, redact(_COLOUR.sub("", text), self._secrets))

    def _printed(self, value: object) -> object:
        return value if isinstance(value, Markup | int | float) else self.shown(str(value))

    def render(self, name: str, status: int = 200, *, posts_to: str = "", **values: Any) -> HTMLResponse:
        """`posts_to` is the one other site to which the page's forms may go."""
        html = self._templates.get_template(f"{name}.html").render(values)
        return HTMLResponse(
            html, status, _HEADERS | {"Content-Security-Policy": f"{_POLICY} {posts_to}".strip()}
        )

    def notice(self, status: int, heading: str, text: str) -> HTMLResponse:
        return self.render("notice", status, heading=heading, text=text)
