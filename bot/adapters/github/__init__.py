"""GitHub, as the App uses it. Every call is synchronous, thread-safe and safe to repeat.

    app = GitHubApp(app_id, private_key, url, pace)
    repo = app.repo(installation_id, repo_id)
    repo.comments.post_once(7, "verdict:42", "...")

A `Repo` has `issues`, `comments`, `labels`, `pulls`, `branches`, `checks`, `files` and `search`.
A rate limit raises `RetryLater`, an outage `Fault`, and every other failure a `Refused`.
"""

from bot.adapters.github.app import GitHubApp
from bot.adapters.github.branches import FileChange, changes_between
from bot.adapters.github.errors import BranchMoved, Gone, NotFound, Rejected, Transferred, Uninstalled
from bot.adapters.github.manifest import load_manifest
from bot.adapters.github.repo import Repo
from bot.adapters.github.site import GitHubSite

__all__ = [
    "BranchMoved",
    "FileChange",
    "GitHubApp",
    "GitHubSite",
    "Gone",
    "NotFound",
    "Rejected",
    "Repo",
    "Transferred",
    "Uninstalled",
    "changes_between",
    "load_manifest",
]
