"""Commits, branches and checks as GitHub's JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bot.demo.github import shapes
from bot.demo.github.history import ZERO, GitCommit
from bot.demo.github.world import Account, Json, stamp

if TYPE_CHECKING:
    from bot.demo.github.checks import CheckRun
    from bot.demo.github.repository import Repository


def pointer(repo: Repository, sha: str, kind: str = "commit") -> Json:
    url = f"{shapes.api_url(repo)}/git/{kind}s/{sha}"
    return {"sha": sha, "node_id": f"N_{sha}", "url": url, "html_url": f"{shapes.web_url(repo)}/{kind}/{sha}"}


def ref(repo: Repository, name: str) -> Json:
    target = pointer(repo, repo.branches[name]) | {"type": "commit"}
    url = f"{shapes.api_url(repo)}/git/refs/heads/{name}"
    return {"ref": f"refs/heads/{name}", "node_id": f"N_{name}", "url": url, "object": target}


def branch(repo: Repository, name: str) -> Json:
    return {
        "name": name,
        "commit": pointer(repo, repo.branches[name]),
        "protected": bool(repo.rules_for(name)),
    }


def git_commit(repo: Repository, item: GitCommit) -> Json:
    verified = repo.is_verified(item.sha)
    verification: Json = {"verified": verified, "reason": "valid" if verified else "unsigned"}
    return {
        **pointer(repo, item.sha),
        **dict.fromkeys(("author", "committer"), _author(item) | {"date": stamp(item.time)}),
        "message": item.message,
        "tree": pointer(repo, item.tree, "tree"),
        "parents": [pointer(repo, parent) for parent in item.parents],
        "verification": verification | dict.fromkeys(("signature", "payload", "verified_at")),
    }


def commit(repo: Repository, item: GitCommit) -> Json:
    inner, account = git_commit(repo, item), repo.world.accounts.get(item.author)
    return {
        **pointer(repo, item.sha),
        **dict.fromkeys(("author", "committer"), shapes.user(repo.world, account) if account else None),
        "commit": inner | {"comment_count": 0},
        "parents": inner["parents"],
        "comments_url": f"{shapes.api_url(repo)}/commits/{item.sha}/comments",
    }


def _author(item: GitCommit) -> Json:
    return {"name": item.author, "email": item.email}


def _pushed(repo: Repository, item: GitCommit) -> Json:
    changes = repo.git.changes(item.parents[0], item.sha) if item.parents else []
    return {
        **dict.fromkeys(("author", "committer"), _author(item)),
        "id": item.sha,
        "tree_id": item.tree,
        "message": item.message,
        "timestamp": stamp(item.time),
        "distinct": True,
        "url": pointer(repo, item.sha)["html_url"],
        "added": [change.path for change in changes if not change.before],
        "removed": [change.path for change in changes if not change.after],
        "modified": [change.path for change in changes if change.before and change.after],
    }


def push(repo: Repository, name: str, before: str, after: str, by: Account) -> Json:
    since = before if before != ZERO else repo.branches.get(repo.default_branch, after)
    log = repo.git.log("-20", "--reverse", f"{since}..{after}") if after != ZERO else []
    commits = [_pushed(repo, item) for item in log]
    return {
        "ref": name,
        "before": before,
        "after": after,
        "created": before == ZERO,
        "deleted": after == ZERO,
        "forced": ZERO not in (before, after) and repo.git.merge_base(before, after) != before,
        "base_ref": None,
        "compare": f"{shapes.web_url(repo)}/compare/{before}...{after}",
        "commits": commits,
        "head_commit": commits[-1] if commits else None,
        "pusher": {"name": by.login, "email": None},
    }


def _pulls_at(repo: Repository, sha: str) -> list[Json]:
    """GitHub leaves out pull requests from forks."""
    home = {"id": repo.id, "url": shapes.api_url(repo), "name": repo.name}
    return [
        {"id": pull.id, "number": pull.number, "url": f"{home['url']}/pulls/{pull.number}"}
        | {"head": {"ref": pull.head, "sha": sha, "repo": home}}
        | {"base": {"ref": pull.base, "sha": pull.base_sha, "repo": home}}
        for pull in repo.pulls
        if (pull.source, pull.head_sha, pull.state) == (repo, sha, "open")
    ]


def _check(run: CheckRun) -> Json:
    return {
        "head_sha": run.commit,
        "status": "completed" if run.conclusion else "queued",
        "conclusion": run.conclusion,
        "app": shapes.app(run.repo.world, run.app_slug),
        "pull_requests": _pulls_at(run.repo, run.commit),
    }


def _suite(run: CheckRun) -> list[CheckRun]:
    return [
        other for other in run.repo.check_runs if (other.commit, other.app_slug) == (run.commit, run.app_slug)
    ]


def check_run(run: CheckRun) -> Json:
    url = f"{shapes.api_url(run.repo)}/check-runs/{run.id}"
    notes = {"annotations_count": len(run.annotations), "annotations_url": f"{url}/annotations"}
    return {
        **shapes.node(run.id),
        **_check(run),
        **dict.fromkeys(("html_url", "details_url"), f"{shapes.web_url(run.repo)}/runs/{run.id}"),
        **dict.fromkeys(("started_at", "completed_at"), run.repo.world.now()),
        "name": run.name,
        "url": url,
        "external_id": "",
        "check_suite": {"id": _suite(run)[0].id},
        "output": dict.fromkeys(("title", "summary", "text")) | run.output | notes,
    }


def check_suite(run: CheckRun) -> Json:
    repo, runs = run.repo, _suite(run)
    latest = {other.name: other.conclusion for other in runs}
    return {
        **shapes.node(runs[0].id),
        **shapes.links(f"{shapes.api_url(repo)}/check-suites/{runs[0].id}", "check_runs"),
        **_check(run),
        **dict.fromkeys(("before", "after")),
        **dict.fromkeys(("created_at", "updated_at"), repo.world.now()),
        "conclusion": "failure" if "failure" in latest.values() else run.conclusion,
        "head_branch": next((name for name, head in repo.branches.items() if head == run.commit), None),
        "head_commit": _pushed(repo, repo.git.log("-1", run.commit)[0]),
        "latest_check_runs_count": len(latest),
    }


def annotation(run: CheckRun, note: Json) -> Json:
    blank = dict.fromkeys(("start_column", "end_column", "title", "raw_details"))
    return blank | note | {"blob_href": f"{shapes.web_url(run.repo)}/blob/{run.commit}/{note['path']}"}
