"""Opening workspaces. Each is a copy-on-write view of a snapshot: a tree in which set-up has run."""

import hashlib
import json
import os
import shutil
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from bot.adapters.git import Mirror
from bot.adapters.sandbox import clone, folders
from bot.adapters.sandbox.backend import CLONE, CONTROL, HOME, OBJECTS, SCRIPTS, TOOLS, Backend, Mount
from bot.adapters.sandbox.bubblewrap import Bubblewrap
from bot.adapters.sandbox.cache import Cache
from bot.adapters.sandbox.container import Engine, Image
from bot.adapters.sandbox.process import Execution
from bot.adapters.sandbox.settings import GIB, SandboxSettings
from bot.adapters.sandbox.workspace import Workspace
from bot.core.errors import BadInput, Fault, Refused
from bot.core.project import setup_reads

SETUP_SECONDS = 1800
# Part of every cache key: raise it when a snapshot's layout or the scripts in it change.
_LAYOUT = 3
_INSTALLED_ON_USE = ("python", "uv", "poetry", "pnpm", "yarn")
_VIEWS = {"repo": CLONE, "home": HOME}
_MOVE_TREE = f"""
xargs -0 -r rm -rf -- < {CONTROL}/gone
xargs -0 -r rmdir -p -- < {CONTROL}/emptied 2> /dev/null
git checkout-index --force -z --stdin < {CONTROL}/changed
"""
_OUR_GIT = f"git --git-dir={CONTROL}/git --work-tree={CLONE}"


class SetupFailed(Refused):
    """A set-up command failed. The message has the command, the end of its log and any refused hosts."""

    def __init__(self, command: str, execution: Execution) -> None:
        self.command = command
        self.log = execution.output[-4000:].strip()
        self.refused_hosts = execution.refused_hosts
        cause = (
            f"hit the {execution.limit} limit" if execution.limit else f"exited with {execution.exit_code}"
        )
        message = f"Set-up failed: `{command}` {cause}."
        if self.refused_hosts:
            message += f" Refused, as not in MAB_SANDBOX_HOSTS: {', '.join(self.refused_hosts)}."
        super().__init__(f"{message}\n{self.log}".strip())


@dataclass(frozen=True)
class _Request:
    mirror: Mirror
    base: str
    commit: str
    setup: Sequence[str]
    backend: Backend
    objects: Path
    stop: threading.Event


class _Notes(NamedTuple):
    """A snapshot's commit, and what set-up did: the paths that it made and its edits to tracked files."""

    commit: str
    made: Sequence[str] = ()
    edits: Sequence[str] = ()
    refused_hosts: Sequence[str] = ()


@lru_cache(256)
def _setup_inputs(mirror: Path, commit: str, setup: tuple[str, ...]) -> str:
    """A digest of the files that decide what set-up leaves behind."""
    files = Mirror(mirror).files(commit)
    inputs = [(path, files[path].blob) for path in filter(setup_reads(setup), files)]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()


class Sandboxes:
    def __init__(self, settings: SandboxSettings) -> None:
        self._settings = settings
        self._root = settings.data_dir.resolve() / "sandbox"
        self._workspaces = self._root / "workspaces"
        self._cache = Cache(self._root / "cache")
        self._engine = None if settings.sandbox == "bubblewrap" else Engine(settings)
        self._backends: dict[str | None, Backend] = {}
        self._starting: dict[str | None, threading.Lock] = {}

    def check(self) -> None:
        """Raise BadInput, saying how to get a working sandbox, unless there is one."""
        if self._engine:
            self._engine.check()
        if not self._engine or self._settings.sandbox_image:
            self._backend(None)

    def sweep(self) -> None:
        """Remove what crashed processes left, and hold caches and mirrors to their size cap."""
        self._make_root()
        for folder in list(self._workspaces.iterdir()):
            with folders.if_unused(folder) as unused:
                if unused:
                    if self._engine:
                        self._engine.remove_containers(folder)
                    folders.remove(folder)
        self._cache.evict(
            self._settings.data_dir / "mirrors", self._settings.cache_gb * GIB, self._workspaces
        )

    @contextmanager
    def open(
        self,
        mirror: Mirror,
        base: str,
        setup: Sequence[str],
        *,
        commit: str | None = None,
        image: str | None = None,
        stop: threading.Event | None = None,
    ) -> Iterator[Workspace]:
        """A throwaway clone of `commit` (or `base`), with dependencies installed. Raises SetupFailed.

        `base` must be trusted, as a commit of the default branch is: its set-up serves other workspaces.
        """
        backend, stop = self._backend(image), stop or threading.Event()
        with ExitStack() as stack:
            stack.enter_context(folders.in_use(mirror.path))
            base, commit = mirror.git("rev-parse", base, commit or base).decode().split()

            def pack(folder: Path) -> None:
                clone.pack(mirror, base, folder)
                folders.hand_over(folder)

            objects = stack.enter_context(self._cache.entry([_LAYOUT, "objects", base], pack, stop))
            request = _Request(mirror, base, commit, setup, backend, objects, stop)
            snapshot = stack.enter_context(self._snapshot(request))
            yield self._view(request, snapshot, stack.enter_context(self._folder()))

    def _make_root(self) -> None:
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._workspaces.mkdir(exist_ok=True)

    def _backend(self, image: str | None) -> Backend:
        self._make_root()
        # One lock for each image, since pulling one can take minutes.
        with self._starting.setdefault(image, threading.Lock()):
            if image not in self._backends:
                self._backends[image] = self._new_backend(image)
            return self._backends[image]

    def _new_backend(self, image: str | None) -> Backend:
        if self._engine is None:
            if image:
                raise BadInput("image: this needs MAB_SANDBOX set to `podman` or `docker` by the operator")
            return Bubblewrap(self._settings, self._root)
        image = image or self._settings.sandbox_image
        if image is None:
            raise BadInput("Set `image` in .github/mab.yml, or MAB_SANDBOX_IMAGE: containers need an image")
        self._engine.check()
        return Image(self._engine, image)

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        with folders.in_use(self._workspaces / uuid.uuid4().hex) as folder:
            try:
                yield folder
            finally:
                folders.remove(folder)

    @contextmanager
    def _snapshot(self, request: _Request) -> Iterator[Path]:
        mirror, setup, source = request.mirror, request.setup, request.base
        inputs: object = source
        if setup:
            inputs = _setup_inputs(mirror.path, source, tuple(setup))
            changes = mirror.changes(source, request.commit) if request.commit != source else []
            if any(map(setup_reads(setup), (change.path for change in changes))):
                # A candidate's set-up can run any file of its tree, so only that very tree shares the result.
                source = request.commit
                inputs = mirror.tree(source)
        passed = [os.environ.get(name) for name in self._settings.sandbox_env]
        key = [_LAYOUT, str(mirror.path.resolve()), list(setup), inputs, request.backend.identity, passed]

        def build(snapshot: Path) -> None:
            self._build(request, source, snapshot)

        with self._cache.entry(key, build, request.stop) as snapshot:
            yield snapshot

    def _build(self, request: _Request, source: str, snapshot: Path) -> None:
        clone.check_out(request.mirror, source, snapshot / "repo", snapshot / "index")
        (snapshot / "home").mkdir()
        (snapshot / "tools/bin").mkdir(parents=True)
        for script in ("patch.sh", "tool.sh", "venv.sh"):
            shutil.copyfile(SCRIPTS / script, snapshot / "tools" / script)
        (snapshot / "tools/tool.sh").chmod(0o755)
        Path(shutil.copyfile(SCRIPTS / "pip_declared.py", snapshot / "tools/bin/pip-declared")).chmod(0o755)
        for name in _INSTALLED_ON_USE:
            (snapshot / "tools/bin" / name).symlink_to("../tool.sh")
        folders.hand_over(snapshot)
        tracked = list(request.mirror.files(source))
        (snapshot / "ignored").write_bytes(clone.ignore_rules(tracked, []))
        notes = self._set_up(request, source, snapshot) if request.setup else _Notes(source)
        (snapshot / "ignored").write_bytes(clone.ignore_rules(tracked, notes.made))
        (snapshot / "notes").write_text(json.dumps(notes))

    def _set_up(self, request: _Request, source: str, snapshot: Path) -> _Notes:
        with self._folder() as folder:
            # For the time of set-up they are in the workspace's folder, where the disk limit sees them.
            for name in _VIEWS:
                (snapshot / name).rename(folder / name)
            self._add_git(request, source, snapshot, folder, source)
            mounts = [Mount(folder / name, target, True) for name, target in _VIEWS.items()]
            mounts += [Mount(request.objects, OBJECTS), Mount(snapshot / "tools", TOOLS)]
            workspace = Workspace(self._settings, request.backend, folder, mounts, request.stop)
            for command in (f". {TOOLS}/venv.sh", *request.setup):
                done = workspace.run(command, seconds=SETUP_SECONDS, registries=True)
                if done.exit_code:
                    raise SetupFailed(command, done)
            listing = "ls-files -z --others --exclude-standard --directory --no-empty-directory"
            _, made = workspace.chore(f"{_OUR_GIT} {listing} 2> /dev/null")
            diff = "diff-files --patch --binary --full-index --no-renames"
            _, edits = workspace.chore(f"{_OUR_GIT} {diff} 2> /dev/null", kept=2**26)
            for name in _VIEWS:
                (folder / name).chmod(0o755)
                (folder / name).rename(snapshot / name)
            folders.remove(snapshot / "repo/.git")
        paths = os.fsdecode(made).split("\0")[:-1]
        return _Notes(source, paths, list(clone.sections(edits)), list(workspace.refused_hosts))

    def _add_git(self, request: _Request, commit: str, snapshot: Path, folder: Path, held: str) -> bool:
        """Give the clone a `.git` at `commit`, and keep a copy out of its reach.

        Returns whether the snapshot's files, which are those of `held`, still have to follow.
        """
        control = folder / "control"
        ours = control / "git"
        clone.write_git_folder(
            ours, (request.base, commit), commit, snapshot / "index", (snapshot / "ignored").read_bytes()
        )
        if commit == request.base:
            (control / "objects").mkdir()
        else:
            clone.pack(request.mirror, commit, control / "objects", beside=request.base)
        behind = commit != held and clone.move_index(request.mirror, ours / "index", commit, control)
        shutil.copytree(ours, folder / "repo/.git")
        return behind

    def _view(self, request: _Request, snapshot: Path, folder: Path) -> Workspace:
        overlays = request.backend.overlays
        mounts = [Mount(request.objects, OBJECTS), Mount(snapshot / "tools", TOOLS)]
        for name, target in _VIEWS.items():
            if overlays:
                (folder / name).mkdir()
            else:
                folders.copy(snapshot / name, folder / name)
            mounts.append(Mount(folder / name, target, True, snapshot / name if overlays else None))
        notes = _Notes(*json.loads((snapshot / "notes").read_text()))
        behind = self._add_git(request, request.commit, snapshot, folder, notes.commit)
        copied = 0 if overlays else self._cache.size(snapshot)
        workspace = Workspace(
            self._settings,
            request.backend,
            folder,
            mounts,
            request.stop,
            copied=copied,
            setup_edits=notes.edits,
        )
        workspace.refused_hosts.update(notes.refused_hosts)
        if behind:
            code, complaint = workspace.chore(_MOVE_TREE)
            if code:
                raise Fault(
                    f"The tree could not be checked out: {complaint.decode(errors='replace')[-1000:]}"
                )
        return workspace
