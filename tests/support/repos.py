"""Small real repositories and the real `mab` program."""

import os
import subprocess
import sys
from pathlib import Path

MAB = str(Path(sys.executable).with_name("mab"))


def git(folder, *args):
    identity = ["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.test"]
    done = subprocess.run(["git", "-C", folder, *identity, *args], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def make_repo(folder, files, branch="main"):
    """Commit `files` in a new repository, and return the commit."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", branch)
    write_files(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "-m", "Start")
    return git(folder, "rev-parse", "HEAD")


def mab(*args, env=None, stdin=None):
    """Run `mab` with none of the caller's own settings or keys."""
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("MAB_", "ANTHROPIC_", "OPENAI_"))}
    return subprocess.run(
        [MAB, *map(str, args)], capture_output=True, text=True, input=stdin, env=clean | (env or {})
    )
