"""Root and an ordinary user get their sandboxes in different ways, so root runs these tests as both."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

USER = 54321
PROJECT = Path(__file__).parents[2]


@pytest.mark.extended
@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests have just run as an ordinary user")
def test_everything_holds_for_an_ordinary_user():
    needed = sorted({PROJECT, Path(sys.prefix), Path(sys.base_prefix)})
    closed = {parent for path in needed for parent in path.parents if not parent.stat().st_mode & 1}
    command = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/"]
    for folder in sorted(closed):
        command += ["--tmpfs", folder]
    for path in needed:
        command += ["--dir", path.parent, "--ro-bind", path, path]
    command += ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups"]
    command += [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/sandbox"]
    command += ["-m", "", "-k", "(overlay or copy or cap or stays_hidden) and not podman"]
    env = {"PATH": "/usr/bin:/bin", "HOME": "/nonexistent", "USER": "ordinary"}
    env["HYPOTHESIS_STORAGE_DIRECTORY"] = "/tmp/hypothesis-of-ordinary"
    done = subprocess.run(command, cwd=PROJECT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
