"""Reading and searching repositories."""

import base64
from pathlib import PurePosixPath

from bot.demo.github import git_shapes, shapes
from bot.demo.github.request import Request, Response
from bot.demo.github.routing import Routes
from bot.demo.github.world import Json, found, invalid

route = Routes()
READ = "contents:read"
MAX_INLINE_BYTES = 1024 * 1024


@route("GET /repos/{repo}", "metadata:read")
def repository(r: Request) -> Json:
    """Only those who may write are told how to merge."""
    told = r.grant.allows("contents:write") if r.grant else r.repo.has_role(r.caller, "write")
    names = {"squash": "allow_squash_merge", "merge": "allow_merge_commit", "rebase": "allow_rebase_merge"}
    settings = {name: method in r.repo.merge_methods for method, name in names.items()}
    return shapes.repository(r.repo) | (settings if told else {})


@route("GET /repos/{repo}/branches", READ)
def branches(r: Request) -> list[Json]:
    return [git_shapes.branch(r.repo, name) for name in r.page(sorted(r.repo.branches))]


@route("GET /repos/{repo}/branches/{ref}", READ)
def branch(r: Request) -> Json:
    name, url = r.args["ref"], r.world.url + r.path
    found(r.repo.branches.get(name))
    links = {"_links": {"self": url, "html": url}, "protection": {}, "protection_url": f"{url}/protection"}
    return git_shapes.branch(r.repo, name) | links | {"commit": commit(r)}


@route("GET /repos/{repo}/commits", READ)
def commits(r: Request) -> list[Json]:
    log = r.repo.git.log(found(r.repo.resolve(r.query.get("sha"))))
    return [git_shapes.commit(r.repo, item) for item in r.page(log)]


@route("GET /repos/{repo}/commits/{ref}", READ)
def commit(r: Request) -> Json:
    return git_shapes.commit(r.repo, r.repo.git.log("-1", found(r.repo.resolve(r.args["ref"])))[0])


def _entry(r: Request, row: str) -> Json:
    head, path = row.split("\t", 1)
    _, kind, sha, size = head.split()
    url = f"{shapes.api_url(r.repo)}/contents/{path}"
    return {
        **dict.fromkeys(("url", "git_url", "html_url", "download_url"), url),
        "_links": dict.fromkeys(("self", "git", "html"), url),
        "type": "dir" if kind == "tree" else "file",
        "name": PurePosixPath(path).name,
        "path": path,
        "sha": sha,
        "size": int(size.replace("-", "0")),
    }


@route("GET /repos/{repo}/contents/?{path}", READ)
def contents(r: Request) -> Json | list[Json] | Response:
    sha, path = found(r.repo.resolve(r.query.get("ref"))), r.args["path"].strip("/")
    content = r.repo.git.read(sha, path)
    wanted = path if content is not None else f"{path or '.'}/"
    rows = r.repo.git.text("ls-tree", "-z", "--long", sha, "--", wanted, ok=(0, 128)).split("\0")[:-1]
    entries = [_entry(r, row) for row in found(rows or None)]
    if content is None:
        return entries[:1000]
    if r.accepts("raw"):
        return Response(content, media_type="application/vnd.github.raw")
    if len(content) > MAX_INLINE_BYTES:
        return entries[0] | {"encoding": "none", "content": ""}
    return entries[0] | {"encoding": "base64", "content": base64.encodebytes(content).decode()}


def _search(r: Request, items: list[tuple[str, Json]]) -> Json:
    words = [word.lower() for word in r.query["q"].split() if ":" not in word]
    if len(" ".join(words)) > 256:
        raise invalid("Search", "The search is longer than 256 characters.")
    hits = [shape | {"score": 1.0} for text, shape in items if all(word in text.lower() for word in words)]
    return {"total_count": len(hits), "incomplete_results": False, "items": r.page(hits)}


@route("GET /search/issues")
def search_issues(r: Request) -> Json:
    issues = [issue for repo in r.world.repos if r.sees(repo) and not repo.private for issue in repo.issues]
    items = [(f"{issue.title} {issue.body}", shapes.issue(issue) | {"body": issue.body}) for issue in issues]
    return _search(r, items) | {"search_type": "lexical"}


@route("GET /search/repositories")
def search_repositories(r: Request) -> Json:
    repos = [repo for repo in r.world.repos if r.sees(repo) and not repo.private]
    return _search(r, [(repo.full_name, shapes.repository(repo)) for repo in repos])
