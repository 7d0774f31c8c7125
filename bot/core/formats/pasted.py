"""Text as its author saw it."""

import re

_UNSEEN = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufeff]")


def as_seen(text: str) -> str:
    """Pasting leaves no-break spaces, colour codes and control characters, which would break a command."""
    return _UNSEEN.sub("", text).replace("\xa0", " ")
