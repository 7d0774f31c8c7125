"""GitHub's replies, with only the fields that we use, so that older Enterprise Servers fit too."""

from datetime import datetime
from typing import Any, Literal

from pydantic import AliasChoices, AliasPath, ConfigDict, Field, model_validator

from bot.core.base import Frozen


class Reply(Frozen):
    model_config = ConfigDict(populate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _null_means_default(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


def _at(*path: str, default: Any = ...) -> Any:
    return Field(default, validation_alias=AliasPath(*path))


class User(Reply):
    """The defaults are GitHub's stand-in for a deleted account. An enterprise has a slug for a login."""

    id: int = 0
    login: str = Field("ghost", validation_alias=AliasChoices("login", "slug"))
    type: str = "User"


class Identity(Reply):
    id: int
    slug: str
    name: str
    owner: User = User()
    html_url: str
    permissions: dict[str, str] = {}
    events: list[str] = []

    @property
    def bot_login(self) -> str:
        return f"{self.slug}[bot]"


class NewApp(Identity):
    pem: str = Field(repr=False)
    webhook_secret: str = Field("", repr=False)
    client_id: str
    client_secret: str = Field(repr=False)


class Installation(Reply):
    id: int
    account: User = User()
    permissions: dict[str, str] = {}
    suspended_at: datetime | None = None


class Token(Reply):
    token: str = Field(repr=False)
    expires_at: datetime


class HookConfig(Reply):
    url: str = ""


class Delivery(Reply):
    """One try. A redelivery has a new id and the same guid; only `GitHubApp.delivery` has the payload."""

    id: int
    guid: str
    event: str
    action: str = ""
    delivered_at: datetime
    status_code: int
    installation_id: int | None = None
    payload: dict[str, Any] | None = _at("request", "payload", default=None)


class RepoInfo(Reply):
    id: int
    node_id: str
    full_name: str
    owner: User = User()
    description: str = ""
    default_branch: str
    private: bool
    clone_url: str
    html_url: str
    # The signed-in user's, in `GitHubSite.user_repositories` alone.
    can_write: bool = _at("permissions", "push", default=False)


class Permission(Reply):
    """GitHub reports the maintain role as write, and triage as read."""

    permission: str

    @property
    def can_write(self) -> bool:
        return self.permission in ("admin", "write")


class Label(Reply):
    name: str


class Post(Reply):
    id: int
    user: User = User()
    body: str = ""
    html_url: str


class Comment(Post):
    updated_at: datetime


class Issue(Post):
    number: int
    title: str
    state: Literal["open", "closed"]
    state_reason: str = ""
    labels: list[Label] = []
    updated_at: datetime
    comments: int = 0


class Side(Reply):
    """The head or base of a pull request. A deleted fork has no `repo_id`."""

    ref: str
    sha: str
    repo_id: int | None = _at("repo", "id", default=None)


class Pull(Post):
    node_id: str
    number: int
    title: str
    state: Literal["open", "closed"]
    draft: bool = False
    head: Side
    base: Side
    merged_at: datetime | None = None
    merge_commit_sha: str | None = None

    @property
    def merged(self) -> bool:
        return self.merged_at is not None

    @property
    def from_fork(self) -> bool:
        return self.head.repo_id != self.base.repo_id


class PullFile(Reply):
    filename: str
    previous_filename: str | None = None
    status: str
    patch: str = ""


class Review(Post):
    state: str
    commit_id: str = ""


class ReviewComment(Comment):
    path: str
    line: int | None = None
    original_line: int | None = None
    diff_hunk: str = ""
    in_reply_to_id: int | None = None
    pull_request_review_id: int | None = None


class Thread(Frozen):
    resolved: bool
    comments: list[ReviewComment]


class Commit(Reply):
    sha: str
    tree: str = _at("tree", "sha")
    message: str
    parents: list[dict[str, Any]]


class Annotation(Reply):
    path: str
    start_line: int
    end_line: int
    annotation_level: Literal["notice", "warning", "failure"] = "notice"
    message: str = ""
    title: str = ""


class CheckRun(Reply):
    id: int
    name: str
    status: str
    conclusion: str | None = None
    html_url: str = ""
    app_id: int | None = _at("app", "id", default=None)
    app_slug: str | None = _at("app", "slug", default=None)
    title: str | None = _at("output", "title", default=None)
    summary: str | None = _at("output", "summary", default=None)
    text: str | None = _at("output", "text", default=None)
    annotations_count: int = _at("output", "annotations_count", default=0)


class Status(Reply):
    context: str
    state: str
    description: str = ""


class Rendered(Reply):
    body_html: str = ""


class Image(Frozen):
    media_type: str
    content: bytes = Field(repr=False)
