"""The three GraphQL operations that REST lacks, recognised by name rather than parsed."""

from bot.demo.github.api.git import move
from bot.demo.github.history import ZERO
from bot.demo.github.pulls import Pull
from bot.demo.github.request import Request
from bot.demo.github.routing import Routes
from bot.demo.github.world import ApiError, Json, found

route = Routes()
THREADS_PER_PAGE = 100


def _pull(r: Request, node_id: str) -> Pull:
    return found(next((p for repo in r.world.repos for p in repo.pulls if f"N_{p.id}" == node_id), None))


def _mark_ready(r: Request, variables: Json) -> Json:
    pull = _pull(r, variables["id"])
    for need in ("pull_requests:write", "contents:write"):
        r.require(pull.repo, need, "write")
    pull.mark_ready(by=r.actor)
    return {"markPullRequestReadyForReview": {"pullRequest": {"isDraft": False}}}


def _threads(r: Request, variables: Json) -> Json:
    pull = _pull(r, variables["id"])
    r.require(pull.repo, "pull_requests:read", "read")
    threads = [
        {"isResolved": first.resolved, "comments": {"nodes": [{"fullDatabaseId": str(first.id)}]}}
        for first in pull.review_comments
        if not first.in_reply_to
    ]
    start = int(variables.get("after") or 0)
    end = start + THREADS_PER_PAGE
    page = {"hasNextPage": end < len(threads), "endCursor": str(end)}
    return {"node": {"reviewThreads": {"pageInfo": page, "nodes": threads[start:end]}}}


def _update_refs(r: Request, variables: Json) -> Json:
    repo = found(next((repo for repo in r.world.repos if f"N_{repo.id}" == variables["repository"]), None))
    r.require(repo, "contents:write", "write")
    update = variables["update"]
    branch = update["name"].removeprefix("refs/heads/")
    if repo.branches.get(branch) != update["beforeOid"]:
        raise ApiError(422, f"{update['name']} is not at {update['beforeOid']}")
    move(r, repo, branch, None if update["afterOid"] == ZERO else update["afterOid"])
    return {"updateRefs": {"clientMutationId": None}}


_OPERATIONS = {
    "markPullRequestReadyForReview": _mark_ready,
    "reviewThreads": _threads,
    "updateRefs": _update_refs,
}


@route("POST (?:/api)?/graphql")
def graphql(r: Request) -> Json:
    if r.caller is None:
        raise ApiError(401, "Requires authentication")
    try:
        operation = found(next((run for name, run in _OPERATIONS.items() if name in r.body["query"]), None))
        return {"data": operation(r, r.body["variables"])}
    except ApiError as error:  # GraphQL reports failures with status 200
        return {"data": None, "errors": [{"message": error.reply["message"]}]}
