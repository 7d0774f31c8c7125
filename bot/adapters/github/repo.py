from urllib.parse import quote

from bot.adapters.github.access import METADATA, Access
from bot.adapters.github.branches import Branches
from bot.adapters.github.checks import Checks
from bot.adapters.github.comments import Comments
from bot.adapters.github.errors import NotFound
from bot.adapters.github.files import Files, repo_path
from bot.adapters.github.issues import Issues, Labels
from bot.adapters.github.models import Permission, RepoInfo
from bot.adapters.github.pulls import Pulls
from bot.adapters.github.search import Search


class Repo:
    """One repository, by id, so that it follows renames."""

    def __init__(self, installation_id: int, repo_id: int, access: Access) -> None:
        self.installation_id = installation_id
        self.id = repo_id
        self._access = access
        self.issues = Issues(access)
        self.labels = Labels(access)
        self.comments = Comments(access)
        self.pulls = Pulls(access)
        self.branches = Branches(access)
        self.checks = Checks(access)
        self.files = Files(access.needing("contents:read"))
        self.search = Search(access.outside(METADATA))

    def info(self) -> RepoInfo:
        """As it is now."""
        return self._access.refresh()

    def git_token(self, *, write: bool = False) -> str:
        """A new token for one fetch or push, since git cannot renew one."""
        return self._access.mint("contents:write" if write else "contents:read").token

    def permission(self, login: str) -> Permission:
        path = f"/collaborators/{quote(login, safe='')}/permission"
        try:
            return self._access.needing(METADATA).get(Permission, path)
        except NotFound:
            return Permission(permission="none")

    def public_files(self, full_name: str) -> Files:
        return Files(self._access.outside("contents:read", repo_path(full_name)))
