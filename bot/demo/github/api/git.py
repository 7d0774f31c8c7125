"""Blobs, trees, commits and references."""

import base64

from bot.adapters.git import Entry, GitError
from bot.demo.github import git_shapes
from bot.demo.github.repository import Repository
from bot.demo.github.request import NOT_ACCESSIBLE, Request
from bot.demo.github.routing import Routes
from bot.demo.github.world import ApiError, Json, found

route = Routes()
READ, WRITE = "contents:read", "contents:write"


def _existing(repo: Repository, sha: str, kind: str) -> str:
    # A commit is no tree, although git could make one of it.
    if repo.git.lookup(sha, kind) != sha:
        raise ApiError(422, f"{sha} is not a valid {kind}")
    return sha


def _store(repo: Repository, content: bytes) -> str:
    return repo.git.text("hash-object", "-w", "--stdin", stdin=content)


@route("POST /repos/{repo}/git/blobs", WRITE, "write", status=201)
def create_blob(r: Request) -> Json:
    text = r.body["content"]
    content = base64.b64decode(text) if r.body.get("encoding") == "base64" else text.encode()
    return git_shapes.pointer(r.repo, _store(r.repo, content), "blob")


@route("GET /repos/{repo}/git/blobs/{sha}", READ)
def get_blob(r: Request) -> Json:
    content = found(r.repo.git.blobs([r.args["sha"]])[0])
    about = {"size": len(content), "encoding": "base64", "content": base64.encodebytes(content).decode()}
    return git_shapes.pointer(r.repo, r.args["sha"], "blob") | about


def _tree(r: Request, sha: str) -> Json:
    rows = r.repo.git.text("ls-tree", "-z", *(("-r", "-t") if "recursive" in r.query else ()), sha)
    entries = []
    for row in rows.split("\0")[:-1]:
        head, path = row.split("\t", 1)
        entries.append(dict(zip(("mode", "type", "sha"), head.split(), strict=True), path=path))
    return git_shapes.pointer(r.repo, sha, "tree") | {"tree": entries, "truncated": False}


@route("GET /repos/{repo}/git/trees/{ref}", READ)
def get_tree(r: Request) -> Json:
    return _tree(r, found(r.repo.git.lookup(r.args["ref"], "tree")))


@route("POST /repos/{repo}/git/trees", WRITE, "write", status=201)
def create_tree(r: Request) -> Json:
    repo = r.repo
    base = _existing(repo, r.body["base_tree"], "tree") if "base_tree" in r.body else None
    files: dict[str, Entry | None] = {}
    for entry in r.body["tree"]:
        path, sha = entry["path"], entry.get("sha")
        if r.grant and path.startswith(".github/workflows/") and not r.grant.allows("workflows:write"):
            raise ApiError(403, NOT_ACCESSIBLE)
        if ("content" in entry) == ("sha" in entry):
            raise ApiError(422, "Must supply either tree.sha or tree.content.")
        if "content" in entry:
            sha = _store(repo, entry["content"].encode())
        elif sha and entry["type"] == "blob":
            _existing(repo, sha, "blob")
        elif not sha and not repo.git.text("ls-tree", str(base), "--", path, ok=(0, 128)):
            raise ApiError(422, "GitRPC::BadObjectState")
        files[path] = Entry(entry["mode"], sha) if sha else None
    if not files:
        raise ApiError(422, "Invalid tree info")
    start = repo.git.commit(base, []) if base else None
    return _tree(r, repo.git.tree(repo.git.edit(start, files)))


@route("POST /repos/{repo}/git/commits", WRITE, "write", status=201)
def create_commit(r: Request) -> Json:
    repo, body = r.repo, r.body
    parents = [_existing(repo, parent, "commit") for parent in body.get("parents", [])]
    sha = repo.sign(_existing(repo, body["tree"], "tree"), parents, body["message"], r.actor)
    if not r.grant or {"author", "committer", "signature"} & set(body):
        repo.verified.discard(sha)
    return git_shapes.git_commit(repo, repo.git.log("-1", sha)[0])


@route("GET /repos/{repo}/git/commits/{sha}", READ)
def get_commit(r: Request) -> Json:
    return git_shapes.git_commit(r.repo, r.repo.git.log("-1", found(r.repo.resolve(r.args["sha"])))[0])


@route("GET /repos/{repo}/git/ref/heads/{ref}", READ)
def get_ref(r: Request) -> Json:
    if not r.repo.branches:
        raise ApiError(409, "Git Repository is empty.")
    found(r.repo.branches.get(r.args["ref"]))
    return git_shapes.ref(r.repo, r.args["ref"])


def move(r: Request, repo: Repository, branch: str, sha: str | None) -> None:
    if reason := repo.objection(branch, sha and _existing(repo, sha, "commit"), r.grant):
        raise ApiError(422, reason)
    try:
        repo.move(branch, sha, r.actor)
    except GitError as error:  # a bad name, or one that is a folder of another branch
        raise ApiError(422, "Reference update failed") from error


def _head(r: Request) -> str:
    if r.args["ref"] not in r.repo.branches:
        raise ApiError(422, "Reference does not exist")
    return r.repo.branches[r.args["ref"]]


@route("POST /repos/{repo}/git/refs", WRITE, "write", status=201)
def create_ref(r: Request) -> Json:
    branch = r.body["ref"].removeprefix("refs/heads/")
    if branch in r.repo.branches:
        raise ApiError(422, "Reference already exists")
    move(r, r.repo, branch, r.body["sha"])
    return git_shapes.ref(r.repo, branch)


@route("PATCH /repos/{repo}/git/refs/heads/{ref}", WRITE, "write")
def update_ref(r: Request) -> Json:
    head, sha = _head(r), _existing(r.repo, r.body["sha"], "commit")
    if not r.body.get("force") and r.repo.git.merge_base(head, sha) != head:
        raise ApiError(422, "Update is not a fast forward")
    move(r, r.repo, r.args["ref"], sha)
    return git_shapes.ref(r.repo, r.args["ref"])


@route("DELETE /repos/{repo}/git/refs/heads/{ref}", WRITE, "write", status=204)
def delete_ref(r: Request) -> None:
    _head(r)
    move(r, r.repo, r.args["ref"], None)
