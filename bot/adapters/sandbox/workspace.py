"""A private clone, and the commands run in it."""

import os
import re
import shlex
import stat
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath

from bot.adapters.git import PatchRejected
from bot.adapters.sandbox import backend as inside
from bot.adapters.sandbox import folders, proxy
from bot.adapters.sandbox.backend import Backend, Mount
from bot.adapters.sandbox.bridge import Bridge, Connect, to_unix_socket
from bot.adapters.sandbox.clone import sections
from bot.adapters.sandbox.process import KILLED, OUTPUT_KEPT, DiskQuota, Execution, Output, supervise
from bot.adapters.sandbox.settings import CERTIFICATE_VARIABLES, GIB, SandboxSettings
from bot.core.errors import Fault, Refused

READ_LIMIT = 16 * 2**20
PATCH_LIMIT = 16 * 2**20
_CHORE_SECONDS = 120
_VENV = f"{inside.HOME}/.venv"
_ENV = {
    "HOME": inside.HOME,
    "USER": "mab",
    "SHELL": "/bin/bash",
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "CI": "true",
    "CARGO_HOME": f"{inside.HOME}/.cargo",
    "GOPATH": f"{inside.HOME}/go",
    "UV_PROJECT_ENVIRONMENT": _VENV,
    "UV_LINK_MODE": "copy",
    "UV_PYTHON_DOWNLOADS": "never",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "npm_config_update_notifier": "false",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
}
_SEARCH_PATH = f"""
[ -d {_VENV} ] && export VIRTUAL_ENV={_VENV} UV_PYTHON={_VENV}/bin/python
PATH={_VENV}/bin:~/.local/bin:{inside.CLONE}/node_modules/.bin:$PATH:~/go/bin:~/.cargo/bin:{inside.TOOLS}/bin
"""
_LAUNCH = f"""
exec 2>&1
umask 022
cd {inside.CLONE} && "$BASH" --norc {inside.CONTROL}/command < {inside.CONTROL}/stdin
"""


def _exports(env: Mapping[str, str]) -> str:
    return "".join(f"export {shlex.quote(f'{name}={value}')}\n" for name, value in env.items())


class Workspace:
    """`refused_hosts` are those that its set-up and its commands were denied."""

    CLONE = inside.CLONE
    HOME = inside.HOME
    SCRATCH = inside.SCRATCH

    def __init__(
        self,
        settings: SandboxSettings,
        backend: Backend,
        folder: Path,
        mounts: Sequence[Mount],
        stop: threading.Event,
        *,
        copied: int = 0,
        setup_edits: Sequence[str] = (),
    ) -> None:
        """`folder` has `copied` bytes that count against no limit. `setup_edits` name parts of a patch."""
        self.refused_hosts: set[str] = set()
        self._settings = settings
        self._backend = backend
        self._folder = folder
        self._stop = stop
        self._setup_edits = set(setup_edits)
        self._turn = threading.Lock()
        self._disk = DiskQuota(folder, copied + settings.sandbox_disk_gb * GIB)
        writable = {"scratch": self.SCRATCH, "tmp": "/tmp", "shm": "/dev/shm"}
        for name in writable:
            (folder / name).mkdir()
        self._mounts = [Mount(folder / name, target, True) for name, target in writable.items()]
        self._mounts += [Mount(folder / "control", inside.CONTROL), *mounts, *backend.mounts]
        folders.hand_over(folder)
        names = (*CERTIFICATE_VARIABLES, *settings.sandbox_env)
        self._passed = {name: os.environ[name] for name in names if name in os.environ}
        certificates = {Path(self._passed.get(name, "")) for name in CERTIFICATE_VARIABLES}
        self._mounts += self._read_only(
            [path for path in certificates if path.is_absolute() and path.exists()]
        )

    def run(
        self,
        command: str,
        *,
        stdin: bytes = b"",
        seconds: float,
        env: Mapping[str, str] = {},
        registries: bool = False,
        services: Mapping[int, Path] = {},
        programs: Sequence[Path] = (),
    ) -> Execution:
        """Run a bash line at the clone's root. One workspace runs one command at a time.

        `registries` opens the way to the allowlist. `services` maps a port of the sandbox's 127.0.0.1 to a
        unix socket of the host. `programs` appear read-only, at the same absolute paths as on the host.
        """
        gate = proxy.Proxy(self._settings.allowlist)
        ports = {port: to_unix_socket(path) for port, path in services.items()}
        variables = _ENV | self._passed | (proxy.ENV if registries else {})
        prelude = _exports(variables) + _SEARCH_PATH + _exports(env)
        if registries:
            ports = gate.ports() | ports
        output, began = Output(OUTPUT_KEPT), time.monotonic()
        code, limit = self._launch(prelude, command, stdin, output, seconds, self._disk, ports, programs)
        self.refused_hosts.update(gate.refused)
        text = bytes(output).decode(errors="replace")
        return Execution(code, text, time.monotonic() - began, limit, list(gate.refused))

    def chore(self, command: str, stdin: bytes = b"", kept: int = OUTPUT_KEPT) -> tuple[int, bytes]:
        """Run a command of our own, with nothing from the clone or HOME on PATH. The output is exact."""
        output = Output(kept)
        code, _ = self._launch("export HOME=/nonexistent LC_ALL=C\n", command, stdin, output, _CHORE_SECONDS)
        return code, bytes(output)

    def read(self, path: str, limit: int = READ_LIMIT) -> bytes | None:
        """The first `limit` bytes of a file, or None if it is no regular file."""
        with self._turn, suppress(OSError):
            if file := self._plain_scratch_file(path):
                if not file.exists():
                    return None
                with file.open("rb") as opened:
                    return opened.read(limit)
        if "\0" in path:
            return None
        name = shlex.quote(str(PurePosixPath(self.CLONE, path)))
        code, content = self.chore(f"[ -f {name} ] && head -c {limit} {name}", kept=limit)
        return None if code else content

    def write(self, path: str, content: bytes | str) -> None:
        """Write a file and its folders. A link or FIFO in its place is replaced. Raises Refused."""
        data = content.encode() if isinstance(content, str) else content
        with self._turn, suppress(OSError):
            if file := self._plain_scratch_file(path):
                missing = [parent for parent in file.parents if not parent.exists()]
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
                for made in (file, *missing):
                    os.chown(made, *folders.sandbox_user())
                return
        if "\0" in path:
            raise Refused(f"{path!r} is not a file name")
        script = 'mkdir -p "${f%/*}" && { [ -f "$f" ] && [ ! -L "$f" ] || rm -f "$f"; } && cat > "$f"'
        code, complaint = self.chore(f"f={shlex.quote(str(PurePosixPath(self.CLONE, path)))}; {script}", data)
        if code:
            raise Refused(f"{path} cannot be written: {complaint.decode(errors='replace').strip()}")

    def patch(self) -> bytes:
        """Everything that changed since the workspace was opened. Raises PatchRejected."""
        code, patch = self.chore(f". {inside.TOOLS}/patch.sh", kept=PATCH_LIMIT)
        if len(patch) > PATCH_LIMIT:
            raise PatchRejected(f"The patch is larger than {PATCH_LIMIT >> 20} MB")
        if code:
            cause = patch.decode(errors="replace").strip()[-1000:] or "git did not finish"
            raise PatchRejected(f"No patch can be made of the clone: {cause}")
        return b"".join(text for name, text in sections(patch).items() if name not in self._setup_edits)

    def _plain_scratch_file(self, path: str) -> Path | None:
        """Where the host may open `path` itself. No process of the sandbox is alive to swap it meanwhile."""
        if not re.fullmatch(rf"{self.SCRATCH}(/\w[\w.-]*)+", path):
            return None
        file = self._folder / "scratch" / PurePosixPath(path).relative_to(self.SCRATCH)
        if any(parent.is_symlink() for parent in reversed(file.parents)):
            return None
        return file if not os.path.lexists(file) or stat.S_ISREG(file.lstat().st_mode) else None

    def _read_only(self, paths: Sequence[Path]) -> list[Mount]:
        shown = [mount.source for mount in self._mounts if str(mount.source) == mount.target]
        paths = [path.absolute() for path in paths]
        return [Mount(path, str(path)) for path in paths if not any(map(path.is_relative_to, shown))]

    def _clear_mount_points(self, mounts: Sequence[Mount]) -> None:
        """A mount under /tmp lands in a folder that earlier commands could fill with links."""
        for name, root in (("tmp", "/tmp"), ("shm", "/dev/shm")):
            (self._folder / name).chmod(0o755)
            for mount in mounts:
                if mount.target.startswith(f"{root}/"):
                    point = self._folder / name
                    for part in PurePosixPath(mount.target).relative_to(root).parts:
                        point /= part
                        if os.path.lexists(point) and not stat.S_ISDIR(point.lstat().st_mode):
                            point.unlink()

    def _launch(
        self,
        prelude: str,
        command: str,
        stdin: bytes,
        output: Output,
        seconds: float,
        disk: DiskQuota | None = None,
        ports: Mapping[int, Connect] = {},
        programs: Sequence[Path] = (),
    ) -> tuple[int, str | None]:
        launch = _exports(self._backend.env) + prelude + _LAUNCH
        files = {"launch": os.fsencode(launch), "command": command.encode(errors="replace"), "stdin": stdin}
        mounts = [*self._mounts, *self._read_only(programs)]
        errors, bridge = self._folder / "errors", Bridge(ports)
        with self._turn:
            for name, content in files.items():
                (self._folder / "control" / name).write_bytes(content)
                (self._folder / "control" / name).chmod(0o644)
            self._clear_mount_points(mounts)
            with self._backend.start(mounts, errors) as running, closing(bridge):
                ready, limit = supervise(running, output, seconds, self._stop, disk, bridge)
            if not ready:
                raise Fault(
                    f"The sandbox did not start: {errors.read_text(errors='replace').strip()[-2000:]}"
                )
        return KILLED if limit else running.process.returncode, limit
