"""The repository of community lessons, as far as this one may see it."""

from typing import NamedTuple

from bot.adapters.git import GitError, Mirror
from bot.adapters.github import Gone, Repo
from bot.adapters.github.models import RepoInfo
from bot.adapters.lesson_files import library_at
from bot.core.errors import BadInput, Refused
from bot.core.lessons import Library
from bot.pipeline.lessons.desk import Desk


class Upstream(NamedTuple):
    info: RepoInfo
    # None where the App cannot open a pull request.
    repo: Repo | None
    mirror: Mirror
    commit: str
    library: Library


def upstream_name(desk: Desk) -> str:
    name = (desk.config.lessons.upstream or "").strip()
    if not name:
        raise BadInput("`lessons.upstream` is not set in `.github/mab.yml`")
    if name.lower() == desk.ctx.repository.name.lower():
        raise BadInput("this repository is its own `lessons.upstream`")
    return name


def read_upstream(desk: Desk) -> Upstream | None:
    """Anyone can name any repository in a setting, so another owner's private one counts as absent."""
    ctx, name = desk.ctx, upstream_name(desk)
    try:
        repo = ctx.services.github.find_repo(name)
        info = repo.info() if repo else ctx.github.public_files(name).info()
    except Gone:
        return None
    if info.private and not (repo and repo.installation_id == ctx.repository.installation):
        return None
    mirror, token = ctx.services.mirror(str(info.id)), (repo or ctx.github).git_token()
    try:
        commit = mirror.fetch(info.clone_url, f"refs/heads/{info.default_branch}", token)
    except GitError as error:
        raise Refused(f"{name} is empty, or cannot be fetched just now") from error
    served = repo if repo and ctx.services.serves(info.owner.login) else None
    return Upstream(info, served, mirror, commit, library_at(mirror, commit))
