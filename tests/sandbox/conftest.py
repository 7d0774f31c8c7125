import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.sandbox.site import Site

IMAGE = "localhost/mab-test:1"


@pytest.fixture(scope="session")
def image():
    """Building it takes root, once."""
    if subprocess.run(["podman", "image", "exists", IMAGE]).returncode:
        with tempfile.TemporaryDirectory() as root:
            Path(root).chmod(0o755)
            packages = "--include=git,python3-venv,python3-six"
            subprocess.run(["debootstrap", "--variant=minbase", packages, "bookworm", root], check=True)
            subprocess.run(f"tar -C {root} -c . | podman import - {IMAGE}", shell=True, check=True)
    return IMAGE


@pytest.fixture
def old_bubblewrap(tmp_path, monkeypatch):
    """As before version 0.11, which has no overlays."""
    program = tmp_path / "old/bwrap"
    program.parent.mkdir()
    program.write_text(
        f'#!/bin/sh\ncase "$*" in *--overlay*) exit 1; esac\nexec {shutil.which("bwrap")} "$@"\n'
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")


@pytest.fixture(
    params=["overlay", *(pytest.param(name, marks=pytest.mark.extended) for name in ("copy", "podman"))]
)
def back_end(request):
    """The operator's settings for each kind of sandbox."""
    if request.param == "podman":
        return {"sandbox": "podman", "sandbox_image": request.getfixturevalue("image")}
    if request.param == "copy":
        request.getfixturevalue("old_bubblewrap")
    return {}


@pytest.fixture
def new_site(tmp_path, back_end):
    return functools.partial(Site, tmp_path, **back_end)


@pytest.fixture
def site(new_site):
    return new_site()
