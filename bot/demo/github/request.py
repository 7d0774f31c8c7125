"""One request: who sent it, and whether they may."""

import base64
import json
import time
from dataclasses import dataclass, field
from email.message import Message
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlencode

import jwt

from bot.demo.github.repository import Repository
from bot.demo.github.world import Account, ApiError, Grant, Json, World, found, signing_key

T = TypeVar("T")
NOT_ACCESSIBLE = "Resource not accessible by integration"


@dataclass
class Response:
    """Bytes go out as they are, None as no body, and anything else as JSON."""

    content: Any = None
    status: int = 200
    media_type: str = "application/json; charset=utf-8"


@dataclass
class Request:
    world: World
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    content: bytes
    args: dict[str, str] = field(default_factory=dict)
    reply_headers: dict[str, str] = field(default_factory=dict)

    @cached_property
    def body(self) -> Any:
        try:
            return json.loads(self.content or b"{}")
        except ValueError:
            raise ApiError(400, "Problems parsing JSON") from None

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.content.decode()))

    def accepts(self, form: str) -> bool:
        return f".{form}" in self.headers.get("Accept", "")

    @cached_property
    def token(self) -> str:
        scheme, _, value = self.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "basic":
            return value
        name, _, password = base64.b64decode(value).decode().partition(":")
        return password or name

    @property
    def by_app(self) -> bool:
        return self.token.startswith(("ghs_", "eyJ"))

    @property
    def grant(self) -> Grant | None:
        return self.world.grants.get(self.token)

    @cached_property
    def caller(self) -> Account | None:
        if not self.token:
            return None
        world, grant = self.world, self.grant
        if grant and grant.expires > world.time() and grant.installation_id in world.installations:
            return world.app.bot
        for account in world.accounts.values():
            if account.token == self.token or world.user_tokens.get(self.token) is account:
                return account
        raise ApiError(401, "Bad credentials")

    @property
    def actor(self) -> Account:
        if self.caller is None:
            raise ApiError(401, "Requires authentication")
        return self.caller

    def require_jwt(self) -> None:
        try:
            required: Any = {"require": ["exp", "iat", "iss"]}
            claims = jwt.decode(self.token, signing_key().public_key(), ["RS256"], required)
        except jwt.PyJWTError:
            raise ApiError(401, "A JSON web token could not be decoded") from None
        if str(claims["iss"]) not in (str(self.world.app.id), self.world.app.client_id):
            raise ApiError(404, "Integration not found")
        if claims["exp"] > time.time() + 600:
            raise ApiError(401, "'Expiration time' claim ('exp') is too far in the future")

    @cached_property
    def repo(self) -> Repository:
        name, repos = self.args["repo"].lower(), self.world.repos
        if repo := next((r for r in repos if name in (r.full_name.lower(), str(r.id))), None):
            return repo
        repo = found(next((r for r in repos if name in map(str.lower, r.former_names)), None))
        if not self.path.startswith("/repos/"):
            return repo  # git follows a rename without a redirect
        rest = self.path[len(f"/repos/{name}") :]
        raise self.moved(f"/repositories/{repo.id}{rest}")

    def moved(self, path: str) -> ApiError:
        status = 301 if self.method == "GET" else 307
        return ApiError(status, "Moved Permanently", headers={"Location": self.world.url + path})

    def sees(self, repo: Repository) -> bool:
        caller = self.caller
        return bool(self.grant and self.grant.covers(repo)) or repo.has_role(caller, "read")

    def require(self, repo: Repository, need: str, role: str) -> None:
        """The App needs the permission `need`, and a person the `role`. Anyone may read what is public."""
        if not self.sees(repo):
            raise ApiError(404, "Not Found")
        writes = need.endswith(":write")
        if self.grant:
            if not (self.grant.allows(need) if self.grant.covers(repo) else role == "read" and not writes):
                raise ApiError(
                    403, NOT_ACCESSIBLE, headers={"X-Accepted-GitHub-Permissions": need.replace(":", "=")}
                )
        elif (writes or role != "read") and not repo.has_role(self.actor, role):
            raise ApiError(403, f"Must have {role} access to the repository")
        if writes and repo.archived:
            raise ApiError(403, "Repository was archived so is read-only.")

    @property
    def page_size(self) -> int:
        return max(1, min(int(self.query.get("per_page", 30)), 100))

    def link(self, **pages: Json) -> None:
        urls = {
            rel: f"{self.world.url}{self.path}?{urlencode(self.query | query)}"
            for rel, query in pages.items()
        }
        self.reply_headers["Link"] = ", ".join(f'<{url}>; rel="{rel}"' for rel, url in urls.items())

    def page(self, items: list[T]) -> list[T]:
        size, number = self.page_size, max(1, int(self.query.get("page", 1)))
        if number * size < len(items):
            self.link(next={"page": number + 1}, last={"page": -(-len(items) // size)})
        return items[(number - 1) * size : number * size]
