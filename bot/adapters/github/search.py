"""Prior art in public repositories."""

import re

from bot.adapters.github.http import Caller, M, parse
from bot.adapters.github.models import Issue, RepoInfo

MAX_QUERY = 256


def keywords(text: str) -> str:
    """Plain words in lower case, so that none is a qualifier or an operator."""
    words = " ".join(re.findall(r"\w[\w.+#-]*", text.lower()))
    return words if len(words) <= MAX_QUERY else words[: MAX_QUERY + 1].rpartition(" ")[0]


class Search:
    def __init__(self, api: Caller) -> None:
        self._api = api

    def issues(self, text: str, limit: int = 10) -> list[Issue]:
        return self._find(Issue, "issues", text, "is:issue is:public", limit)

    def repositories(self, text: str, limit: int = 10) -> list[RepoInfo]:
        return self._find(RepoInfo, "repositories", text, "is:public", limit)

    def _find(self, model: type[M], kind: str, text: str, qualifiers: str, limit: int) -> list[M]:
        if not (words := keywords(text)):
            return []
        reply = self._api.json(f"/search/{kind}", q=f"{words} {qualifiers}", per_page=limit)
        return [parse(model, item) for item in reply["items"]]
