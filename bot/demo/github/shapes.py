"""Accounts, repositories and issues as GitHub's JSON."""

from __future__ import annotations

import html
import re
from typing import TYPE_CHECKING
from urllib.parse import quote

from bot.demo.github.world import Account, Json, World

if TYPE_CHECKING:
    from bot.demo.github.issues import Comment, Issue, Post
    from bot.demo.github.repository import Repository

_FOUNDED = {"created_at": "2024-01-01T00:00:00Z", "updated_at": "2024-01-01T00:00:00Z"}
_USER_LINKS = (
    "avatar events followers following gists organizations received_events repos starred subscriptions"
)
_REPO_LINKS = (
    "archive assignees blobs branches collaborators comments commits compare contents contributors "
    "deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events "
    "issues keys labels languages merges milestones notifications pulls releases stargazers statuses "
    "subscribers subscription tags teams trees"
)
_REPO_COUNTS = (
    "forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count "
    "watchers watchers_count"
)
_REPO_OFF = "disabled has_discussions has_downloads has_pages has_projects has_wiki"
REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")
_IMAGE = re.compile(r"!\[[^\]]*\]\(([^)\s]+)\)|<img [^>]*src=\"([^\"]+)\"")


def node(number: int) -> Json:
    return {"id": number, "node_id": f"N_{number}"}


def links(url: str, names: str) -> Json:
    return {"url": url} | {f"{name}_url": f"{url}/{name}" for name in names.split()}


def api_url(repo: Repository) -> str:
    return f"{repo.world.url}/repos/{repo.full_name}"


def web_url(repo: Repository) -> str:
    return f"{repo.world.url}/{repo.full_name}"


def user(world: World, account: Account) -> Json:
    return {
        **node(account.id),
        **links(f"{world.url}/users/{quote(account.login)}", _USER_LINKS),
        "login": account.login,
        "type": account.type,
        "html_url": f"{world.url}/{quote(account.login)}",
        "gravatar_id": "",
        "site_admin": False,
    }


def profile(world: World, account: Account) -> Json:
    blank = dict.fromkeys(("bio", "blog", "company", "email", "hireable", "location", "name"))
    counts = dict.fromkeys(("followers", "following", "public_gists", "public_repos"), 0)
    return user(world, account) | blank | counts | _FOUNDED


def app(world: World, slug: str) -> Json:
    ours = slug == world.app.slug
    return {
        **node(world.app.id if ours else 15368),
        **_FOUNDED,
        "slug": slug,
        "name": slug,
        "description": None,
        "owner": user(world, world.owner),
        "external_url": world.url,
        "html_url": f"{world.url}/apps/{slug}",
        "permissions": world.app.permissions if ours else {},
        "events": world.app.events if ours else [],
    }


def installation(world: World, installation_id: int) -> Json:
    owner = world.installations[installation_id]
    return {
        **dict.fromkeys(("single_file_name", "suspended_by", "suspended_at")),
        **_FOUNDED,
        "id": installation_id,
        # GitHub's description asks for an enterprise's fields too.
        "account": user(world, owner) | _FOUNDED | dict.fromkeys(("name", "slug"), owner.login),
        "app_id": world.app.id,
        "app_slug": world.app.slug,
        "target_id": owner.id,
        "target_type": owner.type,
        "repository_selection": "selected",
        "access_tokens_url": f"{world.url}/app/installations/{installation_id}/access_tokens",
        "repositories_url": f"{world.url}/installation/repositories",
        "html_url": f"{world.url}/settings/installations/{installation_id}",
        "permissions": world.app.permissions,
        "events": world.app.events,
    }


def repository(repo: Repository) -> Json:
    return {
        **node(repo.id),
        **links(api_url(repo), _REPO_LINKS),
        **dict.fromkeys(_REPO_COUNTS.split(), 0),
        **dict.fromkeys(_REPO_OFF.split(), False),
        **dict.fromkeys(("description", "homepage", "language", "license", "mirror_url")),
        **dict.fromkeys(("created_at", "updated_at", "pushed_at"), repo.created_at),
        **dict.fromkeys(("clone_url", "git_url", "ssh_url", "svn_url"), f"{web_url(repo)}.git"),
        "name": repo.name,
        "full_name": repo.full_name,
        "owner": user(repo.world, repo.owner),
        "private": repo.private,
        "visibility": "private" if repo.private else "public",
        "archived": repo.archived,
        "fork": repo.parent is not None,
        "default_branch": repo.default_branch,
        "html_url": web_url(repo),
        "has_issues": True,
        "topics": [],
    }


def abilities(repo: Repository, person: Account) -> Json:
    roles = {"admin": "admin", "maintain": "maintain", "push": "write", "triage": "triage", "pull": "read"}
    return {name: repo.has_role(person, role) for name, role in roles.items()}


def label(repo: Repository, name: str) -> Json:
    stored = repo.labels[name]
    fixed = {"url": f"{api_url(repo)}/labels/{quote(name)}", "default": False}
    return stored | node(stored["id"]) | fixed | {"archived_at": None, "archived_by": None}


def post(item: Post) -> Json:
    counts = {name: item.reactions.count(name) for name in REACTIONS}
    return {
        **node(item.id),
        "user": user(item.world, item.user) if item.user else None,
        "body": item.body,
        "created_at": item.created_at,
        "updated_at": item.updated_at,
        "author_association": "COLLABORATOR" if item.user in item.repo.roles else "NONE",
        "performed_via_github_app": None,
        "reactions": counts | {"total_count": len(item.reacted), "url": api_url(item.repo)},
    }


def rendered(item: Post) -> Json:
    """Only the images of the rendered text; attachments get the signature that opens them."""
    sources = (markdown or tag for markdown, tag in _IMAGE.findall(item.body))
    signed = (f"{url}?jwt=signed&v=4" if url.startswith(item.world.url) else url for url in sources)
    return {"body_html": "".join(f'<p><img src="{html.escape(url)}" alt=""></p>' for url in signed)}


def page_url(item: Issue) -> str:
    return f"{web_url(item.repo)}/{'pull' if item.is_pull else 'issues'}/{item.number}"


def issue(item: Issue) -> Json:
    page, repo = page_url(item), item.repo
    pull = {"url": f"{api_url(repo)}/pulls/{item.number}", "html_url": page}
    return {
        **post(item),
        **links(f"{api_url(repo)}/issues/{item.number}", "comments events labels"),
        **(
            {"pull_request": pull | {"diff_url": f"{page}.diff", "patch_url": f"{page}.patch"}}
            if item.is_pull
            else {}
        ),
        **dict.fromkeys(("assignee", "milestone", "active_lock_reason")),
        "number": item.number,
        "title": item.title,
        "body": item.body or None,
        "state": item.state,
        "state_reason": item.state_reason,
        "closed_at": item.closed_at,
        "labels": [label(repo, name) for name in item.labels],
        "comments": len(item.comments),
        "assignees": [],
        "locked": False,
        "html_url": page,
        "repository_url": api_url(repo),
    }


def comment(item: Comment) -> Json:
    return post(item) | {
        "url": f"{api_url(item.repo)}/issues/comments/{item.id}",
        "html_url": f"{page_url(item.issue)}#issuecomment-{item.id}",
        "issue_url": f"{api_url(item.repo)}/issues/{item.issue.number}",
    }


def event(item: Issue, action: str, by: Account) -> Json:
    number = next(item.world.ids)
    return {
        **node(number),
        **dict.fromkeys(("commit_id", "commit_url", "performed_via_github_app")),
        "url": f"{api_url(item.repo)}/issues/events/{number}",
        "event": action,
        "actor": user(item.world, by),
        "created_at": item.world.now(),
    }
