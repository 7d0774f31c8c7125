"""Who exists on the stand-in, and what they may do."""

from __future__ import annotations

import itertools
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.adapters.github.manifest import load_manifest
from bot.demo.github.webhooks import Webhooks

if TYPE_CHECKING:
    from bot.demo.github.repository import Repository

Json = dict[str, Any]
P = ParamSpec("P")
T = TypeVar("T")
ROLES = ("none", "read", "triage", "write", "maintain", "admin")
MAX_BODY = 65_536
# One change at a time, whether it comes over HTTP or from Python.
LOCK = threading.RLock()


def locked(action: Callable[P, T]) -> Callable[P, T]:
    @wraps(action)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        with LOCK:
            return action(*args, **kwargs)

    return run


class ApiError(Exception):
    def __init__(self, status: int, message: str, *errors: Json, headers: Json | None = None) -> None:
        super().__init__(message, *errors)
        self.status, self.headers = status, headers or {}
        self.reply: Json = {"message": message, "documentation_url": "https://docs.github.com/rest"}
        self.reply |= {"status": str(status)} | ({"errors": list(errors)} if errors else {})


def invalid(resource: str, message: str) -> ApiError:
    return ApiError(422, "Validation Failed", {"resource": resource, "code": "custom", "message": message})


def found(item: T | None) -> T:
    if item is None:
        raise ApiError(404, "Not Found")
    return item


def check_body(resource: str, body: str | None) -> None:
    if body and len(body) > MAX_BODY:
        raise invalid(resource, f"Body is too long (maximum is {MAX_BODY} characters)")


@cache
def signing_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@dataclass(eq=False)
class Account:
    id: int
    login: str
    type: str = "User"
    token: str = field(default_factory=lambda: f"ghp_{secrets.token_hex(18)}", repr=False)


@dataclass
class App:
    id: int
    slug: str
    bot: Account
    permissions: dict[str, str]
    events: list[str]
    # Where the manifest asked for browsers to be sent.
    setup_url: str = ""
    callback_urls: list[str] = field(default_factory=list)
    client_id: str = "Iv23liStandIn"
    client_secret: str = field(default_factory=lambda: secrets.token_hex(20))

    @property
    def private_key(self) -> str:
        form = (serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL)
        return signing_key().private_bytes(*form, serialization.NoEncryption()).decode()


@dataclass
class Grant:
    """What an installation token allows. No `repo_ids` means all of the installation's."""

    installation_id: int
    repo_ids: list[int] | None
    permissions: dict[str, str]
    expires: float

    def covers(self, repo: Repository) -> bool:
        return repo.installation_id == self.installation_id and repo.id in (self.repo_ids or [repo.id])

    def allows(self, need: str) -> bool:
        return allows(self.permissions, need)


def allows(permissions: dict[str, str], need: str) -> bool:
    name, level = need.split(":")
    return permissions.get(name) in ("write", level)


def stamp(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


class World:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.url = ""
        # Past 32 bits, as GitHub's are.
        self.ids = itertools.count(5_000_000_001)
        self._ahead = 0.0
        self.accounts: dict[str, Account] = {}
        self.repos: list[Repository] = []
        self.installations: dict[int, Account] = {}
        self.grants: dict[str, Grant] = {}
        # One-time codes, each with its time of issue.
        self.manifests: dict[str, tuple[Json, float]] = {}
        self.sign_ins: dict[str, Account] = {}
        self.user_tokens: dict[str, Account] = {}
        # Attachments and logs by path: their media type and content.
        self.downloads: dict[str, tuple[str, bytes]] = {}
        self.maintainer = self.person("maintainer")
        self.owner = self.maintainer
        manifest = load_manifest()
        bot = self.person(f"{manifest['name']}[bot]", "Bot")
        self.app = App(
            4242, manifest["name"], bot, manifest["default_permissions"], manifest["default_events"]
        )
        self.hooks = Webhooks(self)

    def time(self) -> float:
        return time.time() + self._ahead

    def now(self) -> str:
        return stamp(self.time())

    def advance(self, seconds: float) -> None:
        """Age tokens, codes and deliveries. The App's own clock stays, so its JWTs go by the real one."""
        self._ahead += seconds

    @locked
    def person(self, login: str, kind: str = "User") -> Account:
        if login not in self.accounts:
            self.accounts[login] = Account(next(self.ids), login, kind)
        return self.accounts[login]

    def installed(self, installation_id: int) -> list[Repository]:
        return [repo for repo in self.repos if repo.installation_id == installation_id]
