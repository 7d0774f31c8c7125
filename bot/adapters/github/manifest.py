from pathlib import Path
from typing import Any

import yaml

# GitHub refuses localhost, and logs nothing for an inactive webhook. No name under .invalid ever resolves
# (RFC 6761), so each delivery fails before a byte is sent, and waits in GitHub's log for us to fetch it.
UNREACHABLE_WEBHOOK = "https://mab-bot.invalid/webhook"


def webhook_url(public_url: str | None) -> str:
    return f"{public_url.rstrip('/')}/webhook" if public_url else UNREACHABLE_WEBHOOK


def load_manifest() -> dict[str, Any]:
    """`app.yml`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[2]
    folder = package if (package / "app.yml").exists() else package.parent
    return dict(yaml.safe_load((folder / "app.yml").read_bytes()))
