"""How every reader says where a mistake is."""

import difflib
from collections.abc import Iterable

KeyPath = tuple[str | int, ...]


def complaint(name: str, line: int, path: KeyPath, cause: str) -> str:
    """Such as `mab.yml, line 4: arms[1].name: is missing`."""
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in path).lstrip(".")
    return f"{name}, line {line}: {key + ': ' if key else ''}{cause}"


def nearest(word: str, known: Iterable[str], cutoff: float) -> str | None:
    return next(iter(difflib.get_close_matches(word[:60], list(known), 1, cutoff)), None)
