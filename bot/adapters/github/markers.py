"""A hidden first line by which we find again what we posted."""

from urllib.parse import quote

from bot.adapters.github.models import Post

MAX_TITLE = 256


def _line(marker: str) -> str:
    return f"<!-- mab:{quote(marker, safe=':/')} -->"


def marked(marker: str, body: str) -> str:
    return f"{_line(marker)}\n{body}"


def is_ours(post: Post, marker: str, bot_login: str) -> bool:
    """Anyone can type a marker, and our own text may quote one, so both author and place count."""
    return post.user.login == bot_login and post.body.startswith(_line(marker))


def is_ours_under(post: Post, prefix: str, bot_login: str) -> bool:
    return post.user.login == bot_login and post.body.startswith(_line(prefix).removesuffix(" -->"))
