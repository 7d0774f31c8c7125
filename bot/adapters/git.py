"""A bare repository of our own. Git handles its content as data: no checkout, hook or filter runs here."""

import base64
import fcntl
import hashlib
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from bot.core.errors import Fault, Refused

TIMEOUT_SECONDS = 1800
# Enough to learn a repository's commit conventions.
HISTORY_DEPTH = 15
FILE_MODE = "100644"
SUBMODULE_MODE = "160000"
_SAFE_OPTIONS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "core.protectHFS=true",
    "gc.auto=0",
    "maintenance.auto=false",
    "safe.directory=*",
)
_PASSED_ON = (
    "PATH",
    "GIT_SSL_CAINFO",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "https_proxy",
    "HTTPS_PROXY",
    "no_proxy",
)
# A fixed author and date give every worker the same id for the same base and patch.
_FIXED_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "mab-bot"), ("EMAIL", "mab-bot@localhost"), ("DATE", "946684800 +0000"))
}


class GitError(Fault):
    """Git exited with an error; the message is its own."""


class PatchRejected(Refused):
    """A patch does not apply, or names a path that git refuses."""


class Entry(NamedTuple):
    mode: str
    blob: str


class Change(NamedTuple):
    """One path that differs. A rename is a deletion and an addition."""

    path: str
    before: Entry | None
    after: Entry | None


def git(
    directory: Path,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    ok: Sequence[int] = (0,),
) -> bytes:
    """Run git in `directory`, with none of the host's configuration."""
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"}
    environment |= {"LC_ALL": "C", **_FIXED_IDENTITY, **(env or {})}
    options = [part for option in _SAFE_OPTIONS for part in ("-c", option)]
    try:
        done = subprocess.run(
            ["git", "-C", str(directory), *options, *args],
            input=stdin,
            capture_output=True,
            env=environment,
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise GitError(f"git {args[0]} took more than {TIMEOUT_SECONDS} s") from error
    if done.returncode not in ok:
        raise GitError(
            f"git {args[0]}: {(done.stderr + done.stdout).decode(errors='replace').strip()[:2000]}"
        )
    return done.stdout


def _credentials(token: str | None) -> dict[str, str]:
    """The token travels in the environment, so it shows in no process list and no file."""
    if token is None:
        return {}
    basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    header = f"Authorization: Basic {basic}"
    return {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "http.extraHeader", "GIT_CONFIG_VALUE_0": header}


def _entry(mode: str, blob: str) -> Entry | None:
    return None if mode == "000000" else Entry(mode, blob)


class Mirror:
    def __init__(self, path: Path) -> None:
        self.path = path
        if not (path / "config").exists():
            path.mkdir(parents=True, exist_ok=True)
            with self._lock():
                self.git("init", "--quiet", "--bare", "--template=")

    def git(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Sequence[int] = (0,)
    ) -> bytes:
        return git(self.path, *args, stdin=stdin, env=env, ok=ok)

    def _line(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.git(*args, stdin=stdin, env=env).decode().strip()

    @contextmanager
    def _lock(self) -> Iterator[None]:
        with (self.path / "mab.lock").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def has(self, commit: str) -> bool:
        return bool(self.git("rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}", ok=(0, 1)))

    def fetch(self, url: str, ref: str, token: str | None = None) -> str:
        """Bring in a ref or a commit, and return the commit."""
        with self._lock():
            options = ("--quiet", "--no-tags", "--no-recurse-submodules", f"--depth={HISTORY_DEPTH}")
            self.git("fetch", *options, "--", url, ref, env=_credentials(token))
            commit = self._line("rev-parse", "FETCH_HEAD^{commit}")
            # A ref tells the next fetch what we hold already.
            self.git("update-ref", f"refs/fetched/{commit}", commit)
        return commit

    def push(
        self, url: str, commit: str, branch: str, *, expected: str | None, token: str | None = None
    ) -> None:
        """Move `branch` only if it is still at `expected` (None: only if it does not exist)."""
        ref = f"refs/heads/{branch}"
        lease = f"--force-with-lease={ref}:{expected or ''}"
        self.git("push", "--quiet", lease, "--", url, f"{commit}:{ref}", env=_credentials(token))

    def tree(self, commit: str) -> str:
        return self._line("rev-parse", f"{commit}^{{tree}}")

    def files(self, commit: str) -> dict[str, Entry]:
        files = {}
        for row in os.fsdecode(self.git("ls-tree", "-r", "-z", commit)).split("\0")[:-1]:
            head, path = row.split("\t", 1)
            mode, _, blob = head.split()
            files[path] = Entry(mode, blob)
        return files

    def blobs(self, names: Iterable[str]) -> list[bytes | None]:
        """The content of each blob id or `commit:path`; None where it is no file."""
        names = list(names)
        # A name with a line break would be read as two, and would shift every later answer.
        request = b"".join(os.fsencode(name if "\n" not in name else "0" * 40) + b"\n" for name in names)
        reply = self.git("cat-file", "--batch", stdin=request)
        contents: list[bytes | None] = []
        position = 0
        for _ in names:
            end = reply.index(b"\n", position)
            header = reply[position:end].split()
            position = end + 1
            if not header[-1].isdigit():
                contents.append(None)
                continue
            size = int(header[-1])
            contents.append(reply[position : position + size] if header[1] == b"blob" else None)
            position += size + 1
        return contents

    def read(self, commit: str, path: str) -> bytes | None:
        if path.startswith(("./", "../")):
            return None
        return self.blobs([f"{commit}:{path}"])[0]

    def diff(self, before: str, after: str, *options: str) -> bytes:
        """A patch that `apply` takes, unless `options` ask for another form."""
        form = options or ("--binary", "--full-index", "--no-renames")
        return self.git("diff", "--no-ext-diff", "--no-textconv", *form, before, after)

    def changes(self, before: str, after: str) -> list[Change]:
        fields = os.fsdecode(self.diff(before, after, "--raw", "-z", "--no-abbrev", "--no-renames")).split(
            "\0"
        )
        changes = []
        for head, path in zip(fields[:-1:2], fields[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = head.lstrip(":").split()
            changes.append(Change(path, _entry(old_mode, old_blob), _entry(new_mode, new_blob)))
        return changes

    @contextmanager
    def _index(self, commit: str | None) -> Iterator[dict[str, str]]:
        with tempfile.TemporaryDirectory(dir=self.path, prefix="index-") as folder:
            env = {"GIT_INDEX_FILE": f"{Path(folder).absolute()}/index"}
            self.git("read-tree", commit or "--empty", env=env)
            yield env

    def apply(self, commit: str, patch: bytes, *options: str) -> str:
        """A commit of `patch` on top of the id `commit`. `options` go to `git apply`, such as --3way or -R."""
        if not patch:
            return commit
        # Several steps apply the same patch, and each would read and write a whole index.
        note = self.path / "applied" / hashlib.sha256(repr((commit, options)).encode() + patch).hexdigest()
        if note.is_symlink() and self.has(str(note.readlink())):
            return str(note.readlink())
        with self._index(commit) as env:
            try:
                self.git("apply", "--cached", "--whitespace=nowarn", *options, stdin=patch, env=env)
            except GitError as error:
                raise PatchRejected(str(error)) from error
            applied = self.commit(self._line("write-tree", env=env), [commit])
        note.parent.mkdir(exist_ok=True)
        with suppress(FileExistsError):
            note.symlink_to(applied)  # A link appears whole or not at all.
        return applied

    def edit(self, commit: str | None, files: Mapping[str, bytes | Entry | None]) -> str:
        """A commit on top of `commit` in which each path has this content or entry, or is gone."""
        if commit and not files:
            return commit
        rows = b""
        for path, content in files.items():
            if isinstance(content, bytes):
                content = Entry(FILE_MODE, self._line("hash-object", "-w", "--stdin", stdin=content))
            mode, blob = content or ("0", "0" * 40)
            rows += f"{mode} {blob}\t".encode() + os.fsencode(path) + b"\0"
        with self._index(commit) as env:
            self.git("update-index", "-z", "--index-info", stdin=rows, env=env)
            return self.commit(self._line("write-tree", env=env), [commit] if commit else [])

    def commit(
        self, tree: str, parents: Sequence[str], message: str = "base", when: float | None = None
    ) -> str:
        dates = {f"GIT_{role}_DATE": f"{int(when)} +0000" for role in ("AUTHOR", "COMMITTER")} if when else {}
        links = [part for parent in parents for part in ("-p", parent)]
        return self._line("commit-tree", *links, tree, stdin=message.encode(), env=dates)
