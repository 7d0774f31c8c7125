import re
import unicodedata


def slug(title: str, fallback: str, limit: int = 50) -> str:
    """A title as part of a file's or a branch's name; `fallback` if it has no Latin letter or digit."""
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", letters))[:limit].rstrip("-") or fallback
