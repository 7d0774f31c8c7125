"""Real sandboxes for tests, with a real pytest inside and no network.

The operator's MAB_SANDBOX_TOOLCHAINS names a small virtual environment, copied from the tests' own.
With `setup: []`, both `pytest` and `python -m pytest` then work.
"""

import compileall
import functools
import importlib.util
import os
import shutil
import sys
import tempfile
import venv
from pathlib import Path

import pytest

from bot.adapters.sandbox import Sandboxes, SandboxSettings

MODULES = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")


@functools.cache
def pytest_toolchain():
    python = f"python{sys.version_info.major}.{sys.version_info.minor}"
    folder = Path(sys.prefix, f"sandbox-pytest-{pytest.__version__}")
    if not os.access(sys.prefix, os.W_OK) and not folder.exists():
        folder = Path(tempfile.mkdtemp(), "pytest")
    if folder.exists():
        return folder
    draft = Path(tempfile.mkdtemp(dir=folder.parent))
    venv.create(draft, symlinks=True)
    packages = draft / "lib" / python / "site-packages"
    for name in MODULES:
        source = Path(importlib.util.find_spec(name).origin)
        if source.name == "__init__.py":
            shutil.copytree(source.parent, packages / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(source, packages)
        for metadata in source.parent.parent.glob(f"{name}-*.dist-info"):  # Where a version is read from.
            shutil.copytree(metadata, packages / metadata.name)
    compileall.compile_dir(packages, quiet=2)
    (draft / "bin/pytest").write_text(
        f"#!{folder}/bin/python\nimport runpy\nrunpy.run_module('pytest', run_name='__main__')\n"
    )
    for path in (draft, draft / "bin/pytest"):
        path.chmod(0o755)
    try:
        draft.rename(folder)
    except OSError:  # another test process was quicker
        shutil.rmtree(draft)
    return folder


def sandbox_env():
    """Variables for a `mab` process whose sandboxes need pytest."""
    return {"MAB_SANDBOX_TOOLCHAINS": str(pytest_toolchain())}


def make_sandboxes(data_dir, **settings):
    settings.setdefault("sandbox_toolchains", [pytest_toolchain()])
    return Sandboxes(SandboxSettings(data_dir=data_dir, **settings))
