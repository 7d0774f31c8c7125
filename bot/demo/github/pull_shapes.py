"""Pull requests and reviews as GitHub's JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bot.demo.github import shapes
from bot.demo.github.world import Json

if TYPE_CHECKING:
    from bot.demo.github.pulls import Pull, Review, ReviewComment
    from bot.demo.github.repository import Repository


def _side(repo: Repository, ref: str, sha: str) -> Json:
    about = shapes.repository(repo)
    return {
        "label": f"{repo.owner.login}:{ref}",
        "ref": ref,
        "sha": sha,
        "repo": about,
        "user": about["owner"],
    }


def _url(item: Pull) -> str:
    return f"{shapes.api_url(item.repo)}/pulls/{item.number}"


def _links(item: Pull, names: str) -> Json:
    return {"_links": {name: {"href": _url(item)} for name in names.split()}}


def pull(item: Pull) -> Json:
    issue = shapes.issue(item)
    shared = {k: v for k, v in issue.items() if k not in ("pull_request", "state_reason", "repository_url")}
    return {
        **shared,
        **issue["pull_request"],
        **shapes.links(_url(item), "commits review_comment review_comments statuses"),
        **_links(item, "comments commits statuses html issue review_comments review_comment self"),
        "issue_url": issue["url"],
        # GitHub's description gives a listed pull request's labels no null description.
        "labels": [label | {"description": label["description"] or ""} for label in issue["labels"]],
        "head": _side(item.source, item.head, item.head_sha),
        "base": _side(item.repo, item.base, item.base_sha),
        "draft": item.draft,
        "merged": item.merged,
        "merged_at": item.closed_at if item.merged else None,
        "merged_by": shapes.user(item.world, item.merged_by) if item.merged_by else None,
        "merge_commit_sha": item.merge_commit,
        "mergeable": None,
        "mergeable_state": "unknown",
        "auto_merge": None,
        "maintainer_can_modify": False,
        "requested_reviewers": [],
        "requested_teams": [],
        "additions": sum(added for added, _ in item.changed.values()),
        "deletions": sum(deleted for _, deleted in item.changed.values()),
        "changed_files": len(item.changed),
        "commits": len(item.commits),
        "review_comments": len(item.review_comments),
    }


def files(item: Pull) -> list[Json]:
    result = []
    for path, before, after in item.repo.git.changes(item.fork_point, item.head_sha):
        added, deleted = item.changed[path]
        entry = after or before
        result.append(
            dict.fromkeys(
                ("blob_url", "raw_url", "contents_url"), f"{shapes.api_url(item.repo)}/contents/{path}"
            )
            | {"filename": path, "sha": entry.blob if entry else None}
            | {"status": "modified" if before and after else "added" if after else "removed"}
            | {"additions": added, "deletions": deleted, "changes": added + deleted}
            | ({"patch": item.patch(path)} if added + deleted else {})
        )
    return result


def review(item: Review) -> Json:
    return {
        **shapes.post(item),
        **_links(item.pull, "html pull_request"),
        "state": item.state,
        "commit_id": item.commit,
        "submitted_at": item.created_at,
        "html_url": f"{shapes.page_url(item.pull)}#pullrequestreview-{item.id}",
        "pull_request_url": _url(item.pull),
    }


def review_comment(item: ReviewComment) -> Json:
    parent = item.review.pull
    return {
        **shapes.post(item),
        **_links(parent, "self html pull_request"),
        **({"in_reply_to_id": item.in_reply_to} if item.in_reply_to else {}),
        **dict.fromkeys(("line", "original_line"), item.line),
        **dict.fromkeys(("commit_id", "original_commit_id"), item.review.commit),
        **dict.fromkeys(("position", "original_position"), item.line),
        **dict.fromkeys(("start_line", "original_start_line", "start_side")),
        "path": item.path,
        "side": "RIGHT",
        "diff_hunk": item.hunk,
        "pull_request_review_id": item.review.id,
        "url": f"{shapes.api_url(item.repo)}/pulls/comments/{item.id}",
        "html_url": f"{shapes.page_url(parent)}#discussion_r{item.id}",
        "pull_request_url": _url(parent),
    }
