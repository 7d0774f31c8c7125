"""The worker's Python, Node, Go and Rust, wherever they are installed."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bot.core.errors import BadInput

SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin")
# A prefix such as ~/.local also holds its owner's data, so only these parts of one are shown.
_PREFIX_PARTS = ("bin", "lib", "lib64", "libexec", "include")


@dataclass
class Toolchains:
    folders: list[Path] = field(default_factory=list)
    path: list[Path] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)

    def add(self, root: Path, parts: Sequence[str] = (".",)) -> None:
        self.folders += [root / part for part in parts if (root / part).exists()]
        if (root / "bin").is_dir() and str(root / "bin") not in SYSTEM_PATH:
            self.path.append(root / "bin")

    def identity(self) -> str:
        search = os.pathsep.join([*map(str, self.path), *SYSTEM_PATH])
        found = [shutil.which(name, path=search) for name in ("python3", "node", "go", "rustc")]
        return repr([(os.path.realpath(name), Path(name).stat().st_mtime) for name in found if name])


def _locate(name: str, *question: str) -> Path | None:
    """The installation that `name` belongs to. A version manager's shim has to be asked."""
    found = shutil.which(name)
    if found is None:
        return None
    program = Path(found).resolve()
    if program.name == name and program.parent.name == "bin":
        return program.parent.parent
    answer = subprocess.run([found, *question], capture_output=True, text=True, cwd="/").stdout.strip()
    return Path(answer) if answer.startswith("/") else None


def discover(extra: Sequence[Path]) -> Toolchains:
    found = Toolchains()
    for folder in extra:
        if not folder.is_dir():
            raise BadInput(f"MAB_SANDBOX_TOOLCHAINS: {folder} is not a folder")
        found.add(folder.absolute())

    python = Path(sys.base_prefix)
    found.add(python, _PREFIX_PARTS)
    if node := _locate("node", "-p", "path.resolve(process.execPath, '../..')"):
        found.add(node, _PREFIX_PARTS)
    if go := _locate("go", "env", "GOROOT"):
        found.add(go, (".",) if (go / "src/runtime").is_dir() else (*_PREFIX_PARTS, "go"))

    rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
    cargo = shutil.which("cargo")
    if cargo and Path(cargo).with_name("rustup").exists() and rustup.is_dir():
        # Only `bin`: beside it, Cargo keeps its owner's registry tokens.
        found.add(Path(cargo).parent.parent, ("bin",))
        found.folders.append(rustup)
        found.env |= {"RUSTUP_HOME": str(rustup), "RUSTUP_AUTO_INSTALL": "0"}
    elif rust := _locate("rustc", "--print", "sysroot"):
        found.add(rust, _PREFIX_PARTS)

    if python.parent.name == "versions":  # pyenv's other Pythons, for projects that ask for one
        found.folders.append(python.parent)
        found.env["MAB_PYTHONS"] = str(python.parent)
    return found
