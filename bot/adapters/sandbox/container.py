"""Sandboxes that are containers of a repository's own image, through Podman or Docker."""

import os
import re
import resource
import shutil
import subprocess
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from bot.adapters.sandbox import folders
from bot.adapters.sandbox.backend import CONTROL, SCRIPTS, Mount, overuse, spawn
from bot.adapters.sandbox.bridge import Bridge
from bot.adapters.sandbox.relay import Relay
from bot.adapters.sandbox.settings import GIB, SandboxSettings
from bot.core.errors import BadInput, Fault

# Only a registry's names: Podman would also take `dir:/path` and the like, and read the host's files.
_IMAGE = re.compile(
    r"(?!(dir|oci|sif|tarball|ostree|containers-storage|docker-daemon|\w+-archive):)"
    r"(\w[\w.-]*(:\d+)?/)?\w[\w./-]*(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?",
    re.ASCII,
)
_LABEL = "mab.workspace"
_ENGINE_SECONDS = 1800
_MOST = 2**15


class Engine:
    def __init__(self, settings: SandboxSettings) -> None:
        self.settings = settings
        self.name = settings.sandbox

    def __call__(self, *args: str) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [self.name, *args],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_ENGINE_SECONDS,
            )
        except subprocess.TimeoutExpired as error:
            raise Fault(f"`{self.name} {args[0]}` took more than {_ENGINE_SECONDS} s") from error

    def check(self) -> None:
        advice = f"Install and start {self.name}, or unset MAB_SANDBOX to use bubblewrap on Linux."
        if shutil.which(self.name) is None:
            raise BadInput(f"There is no working sandbox: `{self.name}` was not found. {advice}")
        if (info := self("info")).returncode:
            raise BadInput(f"There is no working sandbox: {info.stderr.strip()[-500:]}\n{advice}")

    def remove_containers(self, workspace: Path) -> None:
        ours = f"--filter=label={_LABEL}={workspace.name}"
        if names := self("ps", "--all", "--quiet", ours).stdout.split():
            self("kill", *names)
            self("rm", "--force", "--volumes", *names)

    def image_id(self, image: str) -> str:
        if not _IMAGE.fullmatch(image):
            raise BadInput(f"image: {image!r} is not the name of an image")
        inspect = ("image", "inspect", "--format={{.Id}}", image)
        if not (found := self(*inspect).stdout.strip()) and (pull := self("pull", image)).returncode:
            raise BadInput(f"image: {image} cannot be pulled: {pull.stderr.strip()[-500:]}")
        return found or self(*inspect).stdout.strip()

    def run_options(self) -> list[str]:
        uid, gid = folders.sandbox_user()
        memory = int(self.settings.sandbox_memory_gb * GIB)
        options = ["run", "--rm", "--network=none", "--read-only", "--log-driver=none", "--hostname=sandbox"]
        options += [f"--user={uid}:{gid}", "--cap-drop=ALL", "--security-opt=no-new-privileges"]
        options += ["--security-opt=label=disable", "--entrypoint=bash", "--workdir=/", "--no-healthcheck"]
        options += [f"--memory={memory}", f"--memory-swap={memory}"]
        options += [f"--pids-limit={self.settings.sandbox_processes}", "--ulimit=core=0"]
        options.append(f"--ulimit=fsize={int(2 * self.settings.sandbox_disk_gb * GIB)}")
        if self.name == "podman":
            options += ["--http-proxy=false", *(["--userns=keep-id"] if os.geteuid() else [])]
            # Podman's defaults may be more than the worker may grant, or than Podman leaves itself.
            # Only a rootless container has its processes counted apart from its neighbours'.
            processes = 2 * self.settings.sandbox_processes if os.geteuid() else _MOST
            for name, most in (("nofile", _MOST), ("nproc", processes)):
                hard = resource.getrlimit(getattr(resource, f"RLIMIT_{name.upper()}"))[1]
                options.append(
                    f"--ulimit={name}={most if hard == resource.RLIM_INFINITY else min(hard, most)}"
                )
        return options


class Container:
    def __init__(self, process: subprocess.Popen[bytes], engine: Engine, name: str, errors: Path) -> None:
        self.process = process
        self._engine = engine
        self._name = name
        self._errors = errors

    @cached_property
    def _first(self) -> int | None:
        """Its first process, unless that is out of our reach, as in a virtual machine."""
        pid = self._engine("inspect", "--format={{.State.Pid}}", self._name).stdout.strip()
        with suppress(OSError):
            if Path(f"/proc/{pid}/root{CONTROL}").samefile(self._errors.with_name("control")):
                return int(pid)
        return None

    def connect(self, bridge: Bridge) -> None:
        if self._first:
            bridge.listen_in(self._first)
        else:
            Relay([self._engine.name, "exec", "--interactive", self._name], bridge)

    def kill(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        try:
            self.process.wait(2)
        except subprocess.TimeoutExpired:
            self.process.kill()
        if self.process.wait() < 0:
            self._engine.remove_containers(self._errors.parent)

    def exceeded(self) -> str | None:
        with self._errors.open("rb") as errors:
            found = re.search(rb"(?m)^limit: (memory|processes)$", errors.read(2**16))
        if found:
            return found[1].decode()
        # A rootless engine ignores the limits unless it has cgroups v2.
        if os.geteuid() and self.process.poll() is None and self._first:
            return overuse(self._first, self._engine.settings)
        return None


class Image:
    overlays = False
    mounts: Sequence[Mount] = ()
    env = {"MAB_KEEP_PACKAGES": "1"}

    def __init__(self, engine: Engine, image: str) -> None:
        """Raises BadInput unless a trial container of the image starts."""
        self._engine = engine
        self.identity = engine.image_id(image)
        trial = engine(*engine.run_options(), self.identity, "-c", "git --version")
        if trial.returncode:
            cause = trial.stderr.strip()[-500:]
            raise BadInput(f"image: {image} does not start, or lacks `bash` or `git`: {cause}")

    @contextmanager
    def start(self, mounts: Sequence[Mount], errors: Path) -> Iterator[Container]:
        name = f"mab-{uuid.uuid4().hex}"
        command = [self._engine.name, *self._engine.run_options(), "--interactive", f"--name={name}"]
        command.append(f"--label={_LABEL}={errors.parent.name}")
        command += [f"--volume={m.source}:{m.target}:{'rw' if m.writable else 'ro'}" for m in mounts]
        command += [self.identity, "--norc", "-c", (SCRIPTS / "contain.sh").read_text()]
        with spawn(command, errors) as process:
            yield Container(process, self._engine, name, errors)
