from bot.demo.github import git_shapes, pull_shapes
from bot.demo.github.api.issues import by_id, change, react
from bot.demo.github.pulls import Pull
from bot.demo.github.request import Request, Response
from bot.demo.github.routing import Routes
from bot.demo.github.world import ApiError, Json, found, invalid

route = Routes()
READ, WRITE = "pull_requests:read", "pull_requests:write"
_STATES = {"APPROVE": "approved", "REQUEST_CHANGES": "changes_requested", "COMMENT": "commented"}


def _pull(r: Request) -> Pull:
    return found(next((pull for pull in r.repo.pulls if pull.number == int(r.args["number"])), None))


@route("GET /repos/{repo}/pulls", READ)
def list_pulls(r: Request) -> list[Json]:
    head = r.query.get("head", "")
    pulls = [
        pull
        for pull in reversed(r.repo.pulls)
        if r.query.get("state", "open") in ("all", pull.state)
        and r.query.get("base") in (None, pull.base)
        # GitHub ignores a head that names no owner.
        and (":" not in head or head == f"{pull.source.owner.login}:{pull.head}")
    ]
    return [pull_shapes.pull(pull) for pull in r.page(pulls)]


@route("POST /repos/{repo}/pulls", WRITE, status=201)
def create_pull(r: Request) -> Json:
    if r.grant and not r.grant.allows("contents:read"):
        raise invalid("PullRequest", "not all refs are readable")
    body = r.body
    owner, _, head = body["head"].rpartition(":")
    fork = next((repo for repo in r.world.repos if repo.parent is r.repo and repo.owner.login == owner), None)
    pull = r.repo.open_pull(
        head,
        body["title"],
        body.get("body"),
        by=r.actor,
        base=body["base"],
        fork=fork,
        draft=body.get("draft", False),
    )
    return pull_shapes.pull(pull)


@route("GET /repos/{repo}/pulls/{number}", READ)
def get_pull(r: Request) -> Json | Response:
    pull = _pull(r)
    if r.accepts("diff") or r.accepts("patch"):
        return Response(pull.diff().encode(), media_type="application/vnd.github.diff; charset=utf-8")
    if pull.state != "open":
        return pull_shapes.pull(pull)
    clean = pull.merged_tree() is not None
    return pull_shapes.pull(pull) | {"mergeable": clean, "mergeable_state": "clean" if clean else "dirty"}


@route("PATCH /repos/{repo}/pulls/{number}", WRITE)
def update_pull(r: Request) -> Json:
    change(r, _pull(r))
    return pull_shapes.pull(_pull(r))


@route("PUT /repos/{repo}/pulls/{number}/merge", "contents:write", "write")
def merge(r: Request) -> Json:
    pull = _pull(r)
    if r.body.get("sha", pull.head_sha) != pull.head_sha:
        raise ApiError(409, "Head branch was modified. Review and try the merge again.")
    commit = pull.merge(r.body.get("merge_method", "merge"), by=r.actor)
    return {"sha": commit, "merged": True, "message": "Pull Request successfully merged"}


@route("GET /repos/{repo}/pulls/{number}/files", READ)
def files(r: Request) -> list[Json]:
    return r.page(pull_shapes.files(_pull(r)))


@route("GET /repos/{repo}/pulls/{number}/commits", READ)
def commits(r: Request) -> list[Json]:
    return [git_shapes.commit(r.repo, commit) for commit in r.page(_pull(r).commits[::-1])]


@route("GET /repos/{repo}/commits/{ref}/pulls", READ)
def pulls_of_commit(r: Request) -> list[Json]:
    sha = r.repo.resolve(r.args["ref"])
    pulls = [
        p
        for p in r.repo.pulls
        if sha and sha in (p.merge_commit, *p.rebased, *(commit.sha for commit in p.commits))
    ]
    return [pull_shapes.pull(pull) for pull in r.page(pulls) if pull.merged or pull.state == "open"]


@route("GET /repos/{repo}/pulls/{number}/reviews", READ)
def list_reviews(r: Request) -> list[Json]:
    return [pull_shapes.review(review) for review in r.page(_pull(r).reviews)]


@route("POST /repos/{repo}/pulls/{number}/reviews", WRITE)
def create_review(r: Request) -> Json:
    pull, state = _pull(r), _STATES[r.body["event"]]
    if state != "commented" and pull.user is r.actor:
        raise ApiError(422, "Can not approve or request changes on your own pull request")
    comments = [(c["path"], c.get("line") or c["position"], c["body"]) for c in r.body.get("comments", [])]
    return pull_shapes.review(pull.review(state, r.body.get("body", ""), by=r.actor, comments=comments))


@route("GET /repos/{repo}/pulls/{number}/comments", READ)
def list_review_comments(r: Request) -> list[Json]:
    return [pull_shapes.review_comment(comment) for comment in r.page(_pull(r).review_comments)]


@route("POST /repos/{repo}/pulls/{number}/comments", WRITE, status=201)
def create_review_comment(r: Request) -> Json:
    return pull_shapes.review_comment(
        _pull(r).review_comment(r.body["path"], r.body["line"], r.body["body"], by=r.actor)
    )


@route("POST /repos/{repo}/pulls/{number}/comments/{id}/replies", WRITE, status=201)
def reply(r: Request) -> Json:
    pull = _pull(r)
    return pull_shapes.review_comment(pull.reply(by_id(r, pull.review_comments), r.body["body"], by=r.actor))


@route("POST /repos/{repo}/pulls/comments/{id}/reactions", WRITE)
def react_to_review_comment(r: Request) -> Response:
    return react(r, by_id(r, (comment for pull in r.repo.pulls for comment in pull.review_comments)))
