"""Where each model is served and with which key, from the providers' usual variables."""

import os
from typing import NamedTuple
from urllib.parse import urlsplit

from bot.core.errors import Refused

_VENDORS = {"anthropic": "anthropic", "openai": "openai", "openai-responses": "openai"}
_OWN_URLS = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}


class Endpoint(NamedTuple):
    model: str
    vendor: str
    name: str
    url: str
    key: str

    @property
    def hosted(self) -> bool:
        """Whether this is the vendor's own service."""
        return urlsplit(self.url).hostname == urlsplit(_OWN_URLS[self.vendor]).hostname

    @property
    def chat_only(self) -> bool:
        """Compatible servers all have chat completions, and few have more."""
        return self.model.startswith("openai:") and not self.hosted


def vendor_of(model: str) -> str | None:
    provider, _, name = model.partition(":")
    return _VENDORS.get(provider) if name.strip() else None


def _variable(vendor: str, suffix: str) -> str:
    return os.environ.get(f"{vendor.upper()}_{suffix}", "").strip()


def model_keys() -> list[str]:
    """The keys in use, for redaction."""
    return [key for vendor in _OWN_URLS if (key := _variable(vendor, "API_KEY"))]


def missing_settings(model: str) -> list[str]:
    """What the operator must set before `model` can be called."""
    vendor = vendor_of(model)
    if vendor is None:
        return [f"a model named anthropic:NAME, openai:NAME or openai-responses:NAME (not {model!r})"]
    url = _variable(vendor, "BASE_URL")
    if url and not url.startswith(("http://", "https://")):
        return [f"{vendor.upper()}_BASE_URL that starts with http:// or https:// (for {model})"]
    # A server of one's own may need no key.
    if _variable(vendor, "API_KEY") or (url and not url.startswith(_OWN_URLS[vendor])):
        return []
    return [f"{vendor.upper()}_API_KEY (for {model})"]


def endpoint(model: str) -> Endpoint:
    vendor, missing = vendor_of(model), missing_settings(model)
    if vendor is None or missing:
        raise Refused(f"Missing: {', '.join(missing)}")
    url = _variable(vendor, "BASE_URL") or _OWN_URLS[vendor]
    return Endpoint(
        model, vendor, model.partition(":")[2], url.rstrip("/"), _variable(vendor, "API_KEY") or "none"
    )
