"""What `mab import` and `mab export` share."""

from pathlib import Path

import sqlalchemy as sa

from bot.adapters.git import git
from bot.adapters.store import repositories
from bot.core.errors import BadInput

PERF_FILE = "strategy-perf.json"
LESSONS_FILE = "mab-lessons.json"
REPO_HELP = "owner/name of a repository that the App serves, or the folder of one that `mab run` uses."


def checkout_of(folder: Path) -> str:
    """The key of the git repository that holds this folder; empty if none does."""
    return git(folder, "rev-parse", "--show-toplevel", ok=(0, 128)).decode().rstrip("\n")


def repo_key(connection: sa.Connection, name: str) -> str:
    for known in repositories.find(connection):
        if known.installation and known.name.lower() == name.lower():
            return known.key
    if Path(name).is_dir() and (key := checkout_of(Path(name))):
        return key
    raise BadInput(
        f"--repo {name}: neither a repository that the App has served nor a git repository's folder"
    )
