from collections.abc import Iterable
from typing import TypeVar

from bot.demo.github import shapes
from bot.demo.github.issues import Comment, Issue, Post
from bot.demo.github.request import Request, Response
from bot.demo.github.routing import Routes
from bot.demo.github.world import ApiError, Json, found

route = Routes()
PostT = TypeVar("PostT", bound=Post)


def by_id(r: Request, posts: Iterable[PostT]) -> PostT:
    return found(next((post for post in posts if post.id == int(r.args["id"])), None))


def _require(r: Request, issue: Issue, role: str) -> None:
    """These endpoints serve pull requests too, under the other permission."""
    name, level = "pull_requests" if issue.is_pull else "issues", "read" if r.method == "GET" else "write"
    r.require(r.repo, f"{name}:{level}", role)


def _issue(r: Request, role: str = "read") -> Issue:
    issue = found(next((item for item in r.repo.numbered if item.number == int(r.args["number"])), None))
    _require(r, issue, role)
    if issue.deleted:
        raise ApiError(410, "This issue was deleted")
    if moved := issue.moved_to:
        if not r.sees(moved.repo):
            raise ApiError(404, "Not Found")
        raise r.moved(f"/repos/{moved.repo.full_name}/issues/{moved.number}")
    return issue


def _comment(r: Request, role: str = "read") -> Comment:
    comment = by_id(r, (comment for issue in r.repo.numbered if issue.present for comment in issue.comments))
    _require(r, comment.issue, "read" if comment.user is r.caller else role)
    return comment


def _with_html(r: Request, post: Post, shape: Json) -> Json:
    return shape | shapes.rendered(post) if r.accepts("html") or r.accepts("full") else shape


def change(r: Request, issue: Issue) -> None:
    if issue.user is not r.actor:
        _require(r, issue, "triage")
    issue.edit(title=r.body.get("title"), body=r.body.get("body"), by=r.actor)
    if r.body.get("state") == "closed":
        issue.close(r.body.get("state_reason") or "completed", by=r.actor)
    elif r.body.get("state") == "open":
        issue.reopen(by=r.actor)


@route("GET /repos/{repo}/issues", "issues:read")
def list_issues(r: Request) -> list[Json]:
    labels = {name.lower() for name in r.query.get("labels", "").split(",") if name}
    issues = [
        issue
        for issue in reversed(r.repo.numbered)
        if issue.present
        and r.query.get("state", "open") in ("all", issue.state)
        and r.query.get("creator") in (None, issue.user and issue.user.login)
        and r.query.get("since", "") <= issue.updated_at
        and labels <= {name.lower() for name in issue.labels}
    ]
    return [shapes.issue(issue) for issue in r.page(issues)]


@route("POST /repos/{repo}/issues", "issues:write", status=201)
def create_issue(r: Request) -> Json:
    labels = r.body.get("labels", []) if r.grant or r.repo.has_role(r.actor, "triage") else []
    return shapes.issue(r.repo.open_issue(r.body["title"], r.body.get("body"), by=r.actor, labels=labels))


@route("GET /repos/{repo}/issues/{number}")
def get_issue(r: Request) -> Json:
    issue = _issue(r)
    return _with_html(r, issue, shapes.issue(issue))


@route("PATCH /repos/{repo}/issues/{number}")
def update_issue(r: Request) -> Json:
    issue = _issue(r)
    change(r, issue)
    return shapes.issue(issue)


@route("GET /repos/{repo}/issues/{number}/events")
def events(r: Request) -> list[Json]:
    return r.page(_issue(r).events)


@route("GET /repos/{repo}/issues/{number}/comments")
def list_comments(r: Request) -> list[Json]:
    return [_with_html(r, comment, shapes.comment(comment)) for comment in r.page(_issue(r).comments)]


@route("POST /repos/{repo}/issues/{number}/comments", status=201)
def create_comment(r: Request) -> Json:
    return shapes.comment(_issue(r).comment(r.body["body"], by=r.actor))


@route("GET /repos/{repo}/issues/comments/{id}")
def get_comment(r: Request) -> Json:
    return shapes.comment(_comment(r))


@route("PATCH /repos/{repo}/issues/comments/{id}")
def update_comment(r: Request) -> Json:
    comment = _comment(r, "write")
    comment.edit(r.body["body"], by=r.actor)
    return shapes.comment(comment)


@route("DELETE /repos/{repo}/issues/comments/{id}", status=204)
def delete_comment(r: Request) -> None:
    _comment(r, "write").delete(by=r.actor)


def react(r: Request, post: Post) -> Response:
    key = (r.actor.login, r.body["content"])
    if key[1] not in shapes.REACTIONS:
        raise ApiError(422, "Validation Failed")
    status = 200 if key in post.reacted else 201
    new = {"user": shapes.user(r.world, r.actor), "content": key[1], "created_at": r.world.now()}
    return Response(post.reacted.setdefault(key, shapes.node(next(r.world.ids)) | new), status)


@route("POST /repos/{repo}/issues/{number}/reactions")
def react_to_issue(r: Request) -> Response:
    return react(r, _issue(r))


@route("POST /repos/{repo}/issues/comments/{id}/reactions")
def react_to_comment(r: Request) -> Response:
    return react(r, _comment(r))


@route("GET /repos/{repo}/issues/{number}/reactions")
def issue_reactions(r: Request) -> list[Json]:
    return r.page(list(_issue(r).reacted.values()))


@route("GET /repos/{repo}/issues/comments/{id}/reactions")
def comment_reactions(r: Request) -> list[Json]:
    return r.page(list(_comment(r).reacted.values()))


def _named(names: Iterable[str], wanted: str) -> str | None:
    return next((name for name in names if name.lower() == wanted.lower()), None)


@route("GET /repos/{repo}/labels", "issues:read")
def list_labels(r: Request) -> list[Json]:
    return [shapes.label(r.repo, name) for name in r.page(list(r.repo.labels))]


@route("GET /repos/{repo}/labels/{name}", "issues:read")
def get_label(r: Request) -> Json:
    return shapes.label(r.repo, found(_named(r.repo.labels, r.args["name"])))


@route("POST /repos/{repo}/labels", "issues:write", "write", status=201)
def create_label(r: Request) -> Json:
    name = r.body["name"]
    if _named(r.repo.labels, name):
        raise ApiError(
            422, "Validation Failed", {"resource": "Label", "code": "already_exists", "field": "name"}
        )
    if len(r.body.get("description", "")) > 100:
        raise ApiError(
            422, "Validation Failed", {"resource": "Label", "code": "custom", "field": "description"}
        )
    r.repo.label_named(name).update({key: r.body[key] for key in ("color", "description") if key in r.body})
    return shapes.label(r.repo, name)


@route("GET /repos/{repo}/issues/{number}/labels")
def labels_of(r: Request) -> list[Json]:
    return [shapes.label(r.repo, name) for name in _issue(r).labels]


@route("POST /repos/{repo}/issues/{number}/labels")
def add_labels(r: Request) -> list[Json]:
    issue = _issue(r, "triage")
    for label in r.body if isinstance(r.body, list) else r.body["labels"]:
        issue.label(label if isinstance(label, str) else label["name"], by=r.actor)
    return labels_of(r)


@route("DELETE /repos/{repo}/issues/{number}/labels/{name}")
def remove_label(r: Request) -> list[Json]:
    issue = _issue(r, "triage")
    issue.unlabel(found(_named(issue.labels, r.args["name"])), by=r.actor)
    return labels_of(r)
