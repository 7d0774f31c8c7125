"""The git side of a workspace. Git runs on the host only in folders that no sandbox has written to."""

import hashlib
import os
import re
import shutil
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from bot.adapters.git import Mirror, git
from bot.adapters.sandbox.backend import CONTROL, OBJECTS

# A copy or an overlay changes a file's inode and ctime, which would make git read every file again.
_CONFIG = """[core]
\trepositoryformatversion = 0
\tcheckStat = minimal
\ttrustctime = false
[gc]
\tauto = 0
[user]
\tname = mab-bot
\temail = mab-bot@localhost
"""
_LITTER = (
    "__pycache__/ *.py[co] *.egg-info/ .eggs/ .venv/ .tox/ .nox/ .pytest_cache/ .mypy_cache/ .ruff_cache/ "
    ".hypothesis/ .coverage .coverage.* node_modules/ .nyc_output/ .eslintcache *.tsbuildinfo .pnpm-store/ "
    "*.o .DS_Store"
)
# Output, unless the repository keeps files of its own there.
_BUILD_FOLDERS = ("build", "dist", "target", "coverage", "htmlcov", "venv")


def sections(patch: bytes) -> dict[str, bytes]:
    """Each file's part of a patch, by its digest."""
    parts = re.split(rb"^(?=diff --git )", patch, flags=re.MULTILINE)
    return {hashlib.sha256(part).hexdigest(): part for part in parts if part}


def ignore_rules(tracked: Iterable[str], made_by_setup: Iterable[str]) -> bytes:
    folders = {path.partition("/")[0] for path in tracked}
    rules = [*_LITTER.split(), *(f"/{name}/" for name in _BUILD_FOLDERS if name not in folders)]
    rules += ["/" + re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?") for path in made_by_setup]
    return os.fsencode("\n".join(rules) + "\n")


def pack(mirror: Mirror, commit: str, objects: Path, beside: str | None = None) -> None:
    """Copy one commit and its tree, without history, and without what the tree of `beside` holds."""
    trees = [f"{commit}^{{tree}}", *([f"^{beside}^{{tree}}"] if beside else [])]
    listing = mirror.git("rev-list", "--objects", "--no-object-names", *trees)
    (objects / "pack").mkdir(parents=True)
    options = ("--quiet", "--window=0", "--compression=1")
    # Git writes a pack in its own object folder first, and the mirror may be on another disk.
    env = {
        "GIT_OBJECT_DIRECTORY": str(objects),
        "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{mirror.path.absolute()}/objects"',
    }
    mirror.git(
        "pack-objects", *options, f"{objects}/pack/pack", stdin=f"{commit}\n".encode() + listing, env=env
    )


def check_out(mirror: Mirror, commit: str, folder: Path, index: Path) -> None:
    """Write a tree into a new folder. With no configuration, git has no filter or hook to run."""
    folder.mkdir()
    env = {"GIT_DIR": str(mirror.path.absolute()), "GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(index)}
    git(folder, "read-tree", "--reset", "-u", commit, env=env)
    # Git and Python's byte code go by size and whole seconds. So a file must share its second neither with
    # a later edit, nor with a file of the same size that may be moved over it.
    past = time.time() - 60
    sizes: Counter[int] = Counter()
    for name in git(folder, "ls-files", "-z", env=env).split(b"\0")[:-1]:
        path = folder / os.fsdecode(name)
        size = path.lstat().st_size
        os.utime(path, (time.time(), past - sizes[size]), follow_symlinks=False)
        sizes[size] += 1
    git(folder, "update-index", "-q", "--refresh", env=env)


def move_index(mirror: Mirror, index: Path, commit: str, control: Path) -> bool:
    """Make `index` describe `commit`, and list in `control` the files to remove and to write, if any."""
    env = {"GIT_INDEX_FILE": str(index)}
    fields = mirror.git("diff-index", "--cached", "--name-status", "-z", commit, env=env).split(b"\0")
    changes = list(zip(fields[:-1:2], fields[1::2], strict=True))
    if changes:
        mirror.git("read-tree", "--reset", "-i", commit, env=env)
        # The diff leads from the commit to the index, so `A` is a file that the commit lacks.
        gone = [path for kind, path in changes if kind == b"A"]
        (control / "gone").write_bytes(b"\0".join(gone))
        (control / "emptied").write_bytes(b"\0".join({path.rpartition(b"/")[0] for path in gone}))
        (control / "changed").write_bytes(b"".join(path + b"\0" for kind, path in changes if kind != b"A"))
    return bool(changes)


def write_git_folder(folder: Path, commits: Iterable[str], head: str, index: Path, ignored: bytes) -> None:
    """A `.git` with one branch and no history, whose objects are in the sandbox's read-only folders."""
    files = {
        "HEAD": b"ref: refs/heads/main\n",
        "config": _CONFIG.encode(),
        "refs/heads/main": f"{head}\n".encode(),
        "shallow": "".join(f"{commit}\n" for commit in set(commits)).encode(),
        "objects/info/alternates": f"{OBJECTS}\n{CONTROL}/objects\n".encode(),
        "info/exclude": ignored,
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    shutil.copyfile(index, folder / "index")
