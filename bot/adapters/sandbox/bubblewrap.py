"""Sandboxes made of Linux namespaces, with the worker's own toolchains."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO

from bot.adapters.sandbox import folders, toolchains
from bot.adapters.sandbox.backend import CONTROL, HOME, Mount, overuse, spawn
from bot.adapters.sandbox.bridge import Bridge
from bot.adapters.sandbox.settings import GIB, SandboxSettings
from bot.core.errors import BadInput

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# The rest of /etc may hold the operator's secrets.
_ETC = (
    "alternatives",
    "ca-certificates/extracted",
    "fonts",
    "java*",
    "ld.so.cache",
    "mime.types",
    "os-release",
    "pki/ca-trust",
    "pki/tls/cert*",
    "protocols",
    "services",
    "ssl/cert*",
    "ssl/openssl.cnf",
)
_INSTALL = (
    "Install bubblewrap and util-linux with the system's package manager "
    "(`sudo apt-get install bubblewrap`), or set MAB_SANDBOX to `podman` or `docker`."
)
_ALLOW_NAMESPACES = """bubblewrap needs unprivileged user namespaces.
- Ubuntu 23.10 and later restrict them through AppArmor. Put this in /etc/apparmor.d/bwrap and run
  `sudo systemctl reload apparmor`:
    abi <abi/4.0>,
    profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }
- Elsewhere, `sysctl user.max_user_namespaces` and `kernel.unprivileged_userns_clone` must not be 0.
- In a container, run as an ordinary user with `--security-opt seccomp=unconfined
  --security-opt apparmor=unconfined --security-opt systempaths=unconfined`.
- Or set MAB_SANDBOX to `podman` or `docker`."""
# The shell stays as the first process: when it exits, the kernel ends whatever the command left running.
_FIRST_PROCESS = ("bash", "--norc", "-c", f"printf .; read -r && . {CONTROL}/launch; exit")
_BARE_ENV = {"PATH": os.pathsep.join(toolchains.SYSTEM_PATH)}


def _program(name: str) -> str:
    found = shutil.which(name)
    if found is None:
        raise BadInput(f"There is no working sandbox: `{name}` was not found. {_INSTALL}")
    return found


def _outermost(paths: Iterable[Path]) -> list[Path]:
    kept: list[Path] = []
    for path in sorted(paths):
        if not (kept and path.is_relative_to(kept[-1])):
            kept.append(path)
    return kept


def _work_folder(mount: Mount) -> Path:
    work = mount.source.with_suffix(".work")
    if not work.exists():
        work.mkdir()
        os.chown(work, *folders.sandbox_user())
    return work


class Namespaces:
    def __init__(self, process: subprocess.Popen[bytes], info: IO[bytes], settings: SandboxSettings) -> None:
        self.process = process
        self._settings = settings
        self._info = info

    @cached_property
    def _first(self) -> int:
        # The shell in between keeps the pipe open, so its end never comes.
        found = (re.search(rb'"child-pid": (\d+)', line) for line in self._info)
        return next((int(match[1]) for match in found if match), self.process.pid)

    def connect(self, bridge: Bridge) -> None:
        bridge.listen_in(self._first)

    def kill(self) -> None:
        # The kernel ends a namespace's other processes before it reports the death of the first.
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self._first, signal.SIGKILL)

    def exceeded(self) -> str | None:
        return overuse(self._first, self._settings) if self.process.poll() is None else None


class Bubblewrap:
    def __init__(self, settings: SandboxSettings, root: Path) -> None:
        """Raises BadInput unless a trial sandbox starts. `root` is a private folder for its files."""
        self._settings = settings
        self._bwrap = _program("bwrap")
        found = toolchains.discover(settings.sandbox_toolchains)
        self.identity = found.identity()
        self.env = {"PATH": os.pathsep.join([*map(str, found.path), *toolchains.SYSTEM_PATH]), **found.env}
        system = [Path(name) for name in _SYSTEM if Path(name).exists()]
        etc = [path for pattern in _ETC for path in Path("/etc").glob(pattern) if path.exists()]
        self._links = {path: path.readlink() for path in system if path.is_symlink()}
        shown = _outermost([*system, *etc, *found.folders])
        self.mounts = [Mount(path, str(path)) for path in shown if path not in self._links]
        self.mounts += self._accounts(root)
        self._options = ["--disable-userns"]
        self.overlays = self._trial(root, overlay=True) is None
        if not self.overlays:
            self._options = ["--disable-userns"] if "--disable-userns" in self._help() else []
            if complaint := self._trial(root, overlay=False):
                raise BadInput(f"There is no working sandbox: {complaint}\n{_ALLOW_NAMESPACES}")

    def _help(self) -> str:
        return subprocess.run([self._bwrap, "--help"], capture_output=True, text=True).stdout

    @staticmethod
    def _accounts(root: Path) -> list[Mount]:
        uid, gid = folders.sandbox_user()
        files = {
            "passwd": f"mab:x:{uid}:{gid}::{HOME}:/bin/bash\n",
            "group": f"mab:x:{gid}:\n",
            "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
        }
        for name, text in files.items():
            # Without truncation, another worker's sandbox never sees the file empty.
            with os.fdopen(os.open(root / f"{name}-{uid}", os.O_WRONLY | os.O_CREAT), "w") as file:
                os.fchmod(file.fileno(), 0o644)
                file.write(text)
        return [Mount(root / f"{name}-{uid}", f"/etc/{name}") for name in files]

    def _trial(self, root: Path, *, overlay: bool) -> str | None:
        """What bubblewrap says if it cannot start."""
        folder = Path(tempfile.mkdtemp(dir=root, prefix="trial-"))
        try:
            for name in ("lower/folder", "upper"):
                (folder / name).mkdir(parents=True)
            folders.hand_over(folder)
            view = Mount(folder / "upper", "/trial", True, folder / "lower" if overlay else None)
            # Replacing a folder takes extended attributes, which some file systems lack.
            script = "rm -rf /trial/folder && mkdir /trial/folder"
            command = self._command([*self.mounts, view], [], ["sh", "-c", script])
            done = subprocess.run(command, capture_output=True, text=True, env=_BARE_ENV)
            return (done.stderr.strip() or f"exit code {done.returncode}") if done.returncode else None
        finally:
            folders.remove(folder)

    def _command(self, mounts: Sequence[Mount], options: Sequence[str], program: Sequence[str]) -> list[str]:
        links = [part for link, to in self._links.items() for part in ("--symlink", str(to), str(link))]
        command = [self._bwrap, "--unshare-all", "--unshare-user", *self._options, *options, *links]
        command += ["--die-with-parent", "--new-session", "--as-pid-1", "--cap-drop", "ALL"]
        command += ["--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
        data = self._settings.data_dir.resolve()
        sources = []
        for mount in mounts:
            sources.append(mount.source)
            if mount.lower:
                work = _work_folder(mount)
                # The kernel wants the changes and the work folder under one mount.
                sources += [mount.lower, work.parent]
                command += ["--overlay-src", str(mount.lower), "--overlay", str(mount.source), str(work)]
                command.append(mount.target)
                continue
            command += ["--bind" if mount.writable else "--ro-bind", str(mount.source), mount.target]
            if not mount.writable and data.is_relative_to(real := mount.source.resolve()):
                hidden = str(mount.target / data.relative_to(real))
                command += ["--tmpfs", hidden, "--remount-ro", hidden]
        # The hard limits only hold a runaway until the next look, which ends it and names the cause.
        limits = [f"--nproc={2 * self._settings.sandbox_processes}", "--core=0"]
        limits.append(f"--fsize={int(2 * self._settings.sandbox_disk_gb * GIB)}")
        command += ["--remount-ro", "/dev", "--remount-ro", "/", "--", "prlimit", *limits, *program]
        return [*self._leave_root(sources, links), *command] if os.geteuid() == 0 else command

    def _leave_root(self, sources: Sequence[Path], links: Sequence[str]) -> list[str]:
        """Started by root, bubblewrap could undo its read-only mounts, so it is started by `nobody`.

        That user cannot enter root's home or the data folder. An outer mount namespace therefore
        holds just the needed folders, under parents that anyone may enter.
        """
        command = [self._bwrap, "--die-with-parent", *links, "--dir", "/tmp"]
        command += ["--dev-bind", "/dev", "/dev", "--bind", "/proc", "/proc"]
        programs = [Path(self._bwrap), Path(_program("setpriv"))]
        data = self._settings.data_dir.resolve()
        ours = {source for source in sources if source.is_relative_to(data)}
        for source in [*_outermost({*sources, *programs} - ours), *_outermost(ours)]:
            if not any(source.is_relative_to(link) for link in self._links):
                command += ["--dir", str(source.parent), "--bind", str(source), str(source)]
            if data.is_relative_to(source):
                command += ["--tmpfs", str(data)]
        user = [f"--reuid={folders.NOBODY}", f"--regid={folders.NOBODY}", "--clear-groups"]
        # A shell stays between the two: bubblewrap gives up the right to signal another user's process,
        # and --die-with-parent then does nothing.
        return [*command, "--", "sh", "-c", '"$@"; exit', "sh", str(programs[1]), *user, "--"]

    @contextmanager
    def start(self, mounts: Sequence[Mount], errors: Path) -> Iterator[Namespaces]:
        reader, writer = os.pipe()
        with os.fdopen(reader, "rb") as info:
            try:
                command = self._command(mounts, ["--info-fd", str(writer)], _FIRST_PROCESS)
                process = spawn(command, errors, pass_fds=[writer], env=_BARE_ENV)
            finally:
                os.close(writer)
            # --die-with-parent follows the thread that started it, which stays in this block.
            with process:
                assert process.stdout
                os.fchmod(process.stdout.fileno(), 0o666)  # so that `> /dev/stderr` works for `nobody`
                yield Namespaces(process, info, self._settings)
