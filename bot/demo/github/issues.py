from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from bot.demo.github import shapes
from bot.demo.github.world import Account, Json, check_body, invalid, locked

if TYPE_CHECKING:
    from bot.demo.github.repository import Repository


class Post:
    """Text that someone wrote. Setting `user` to None deletes their account."""

    def __init__(self, repo: Repository, body: str | None, by: Account) -> None:
        self.repo, self.world = repo, repo.world
        self.id = next(repo.world.ids)
        self.body = body or ""
        self.user: Account | None = by
        self.created_at = self.updated_at = repo.world.now()
        self.reacted: dict[tuple[str, str], Json] = {}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} by {self.user and self.user.login}: {self.body!r}>"

    @property
    def reactions(self) -> list[str]:
        return [content for _, content in self.reacted]


class Comment(Post):
    def __init__(self, issue: Issue, body: str, by: Account) -> None:
        super().__init__(issue.repo, body, by)
        self.issue = issue

    def emit(self, action: str, by: Account | None, **fields: Any) -> None:
        self.issue.updated_at = self.world.now()
        fields |= {"issue": shapes.issue(self.issue), "comment": shapes.comment(self)}
        self.repo.emit("issue_comment", action, by, **fields)

    @locked
    def edit(self, body: str, *, by: Account | None = None) -> None:
        check_body("IssueComment", body)
        before, self.body, self.updated_at = self.body, body, self.world.now()
        self.emit("edited", by or self.user, changes={"body": {"from": before}})

    @locked
    def delete(self, *, by: Account | None = None) -> None:
        self.issue.comments.remove(self)
        self.emit("deleted", by)


class Issue(Post):
    is_pull = False

    def __init__(self, repo: Repository, title: str, body: str | None, by: Account) -> None:
        if not 0 < len(title) <= 256:
            raise invalid("Issue", "title is missing or too long (maximum is 256 characters)")
        super().__init__(repo, body, by)
        self.title = title
        self.number = len(repo.numbered) + 1
        self.state = "open"
        self.state_reason: str | None = None
        self.closed_at: str | None = None
        self.labels: list[str] = []
        self.comments: list[Comment] = []
        self.events: list[Json] = []
        self.deleted = False
        self.moved_to: Issue | None = None

    @property
    def present(self) -> bool:
        return not self.deleted and self.moved_to is None

    def emit(self, action: str, by: Account | None, **fields: Any) -> None:
        self.repo.emit("issues", action, by, issue=shapes.issue(self), **fields)

    def record(self, action: str, by: Account | None, **fields: Any) -> None:
        self.updated_at = self.world.now()
        self.events.append(shapes.event(self, action, by or self.world.maintainer) | fields)
        self.emit(action, by, **fields)

    def open(self, labels: Sequence[str] = ()) -> None:
        self.labels = [self.repo.label_named(name)["name"] for name in labels]
        self.repo.numbered.append(self)
        self.emit("opened", self.user)
        for name in self.labels:
            self.record("labeled", self.user, label=shapes.label(self.repo, name))

    @locked
    def label(self, name: str = "mab-run", *, by: Account | None = None) -> None:
        name = self.repo.label_named(name)["name"]
        if name not in self.labels:
            self.labels.append(name)
            self.record("labeled", by, label=shapes.label(self.repo, name))

    @locked
    def unlabel(self, name: str = "mab-run", *, by: Account | None = None) -> None:
        self.labels.remove(name)
        self.record("unlabeled", by, label=shapes.label(self.repo, name))

    @locked
    def comment(self, body: str, *, by: Account | None = None) -> Comment:
        check_body("IssueComment", body)
        if not body.strip():
            raise invalid("IssueComment", "Body cannot be blank")
        comment = Comment(self, body, by or self.world.maintainer)
        self.comments.append(comment)
        comment.emit("created", by)
        return comment

    @locked
    def edit(self, *, title: str | None = None, body: str | None = None, by: Account | None = None) -> None:
        check_body("Issue", body)
        changes = {}
        for name, text in (("title", title), ("body", body)):
            if text is not None and text != getattr(self, name):
                changes[name] = {"from": getattr(self, name)}
                setattr(self, name, text)
        if changes:
            self.updated_at = self.world.now()
            self.emit("edited", by, changes=changes)

    @locked
    def close(self, reason: str = "completed", *, by: Account | None = None) -> None:
        if self.state == "open":
            self.state, self.state_reason, self.closed_at = "closed", reason, self.world.now()
            self.record("closed", by)

    @locked
    def reopen(self, *, by: Account | None = None) -> None:
        if self.state == "closed":
            self.state, self.state_reason, self.closed_at = "open", "reopened", None
            self.record("reopened", by)

    @locked
    def transfer(self, repo: Repository, *, by: Account | None = None) -> Issue:
        moved = self.moved_to = Issue(repo, self.title, self.body, self.user or self.world.maintainer)
        moved.comments = [Comment(moved, c.body, c.user or self.world.maintainer) for c in self.comments]
        changes = {"new_issue": shapes.issue(moved), "new_repository": shapes.repository(repo)}
        self.emit("transferred", by, changes=changes)
        moved.open([name for name in self.labels if name in repo.labels])
        return moved

    @locked
    def delete(self, *, by: Account | None = None) -> None:
        self.deleted = True
        self.emit("deleted", by)
