"""Single files. To read many, fetch `info().clone_url` into a mirror."""

import base64
import re
from urllib.parse import quote

from bot.adapters.github.errors import NotFound
from bot.adapters.github.http import Caller
from bot.adapters.github.models import RepoInfo
from bot.core.errors import BadInput, Refused


def repo_path(full_name: str) -> str:
    if not re.fullmatch(r"[\w-]+/[\w.-]+", full_name, re.ASCII):
        raise BadInput(f"{full_name!r} is not a repository's name, such as owner/repo")
    return f"/repos/{url_path(full_name)}"


def url_path(name: str) -> str:
    """A file's or a branch's name as part of a URL, out of which it cannot climb."""
    if {".", ".."} & set(name.split("/")):
        raise BadInput(f"{name!r} may not contain . or .. as a part")
    return quote(name.strip("/"))


class Files:
    """The files of the default branch."""

    def __init__(self, api: Caller) -> None:
        self._api = api

    def info(self) -> RepoInfo:
        return self._api.get(RepoInfo, "")

    def read(self, path: str) -> bytes | None:
        """None where there is no such file."""
        try:
            reply = self._api.json(f"/contents/{url_path(path)}")
        except NotFound:
            return None
        if not isinstance(reply, dict) or reply["type"] != "file":
            return None
        if reply.get("encoding") != "base64":
            raise Refused(f"{path} is larger than 1 MB")
        return base64.b64decode(reply["content"])
