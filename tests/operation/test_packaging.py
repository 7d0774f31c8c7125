import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bot.demo.service import own_environment
from tests.support.repos import git

pytestmark = [pytest.mark.extended, pytest.mark.timeout(900)]
ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_the_demo_runs_from_an_installation_outside_the_checkout(source, tmp_path):
    clone, environment = tmp_path / "clone", tmp_path / "environment"
    git(ROOT, "clone", "-q", ".", clone)
    package = f"git+{clone.as_uri()}"
    if source == "wheel":
        run(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, clone)
        [package] = tmp_path.glob("*.whl")
    run(UV, "venv", "--python", sys.executable, environment)
    run(UV, "pip", "install", "--python", environment, package, cwd=tmp_path)
    shutil.rmtree(clone)

    # The user's own project may have a package named as ours is.
    (tmp_path / "bot").mkdir()
    (tmp_path / "bot/__init__.py").write_text("raise SystemExit('the wrong bot')")
    output = run(environment / "bin/mab", "demo", cwd=tmp_path, env=own_environment({"PYTHONPATH": ""}))
    assert "Pull request #2 is open" in output and "superpowers" in output


def test_systemd_accepts_the_unit(tmp_path):
    unit = (ROOT / "deploy/mab.service").read_text()
    (tmp_path / "mab.service").write_text(unit.replace("/opt/mab/bin", os.fspath(UV.parent)))
    assert run("systemd-analyze", "verify", tmp_path / "mab.service") == ""
