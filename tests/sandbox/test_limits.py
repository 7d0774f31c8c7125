"""A command that passes a limit ends with the cause named, and nothing outlives its run."""

import os
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.core.errors import Cancelled
from tests.sandbox.site import is_running, sh, wait_until

SMALL = {"sandbox_memory_gb": 0.1, "sandbox_processes": 32, "sandbox_disk_gb": 0.01}
OWNER = """
import sys
from pathlib import Path
from bot.adapters.git import Mirror
from bot.adapters.sandbox import Sandboxes, SandboxSettings
with Sandboxes(SandboxSettings()).open(Mirror(Path(sys.argv[1])), sys.argv[2], sys.argv[4:]) as workspace:
    workspace.run(sys.argv[3], seconds=60)
"""


@pytest.fixture
def sleeper():
    return f"sleeper-{uuid.uuid4().hex}"


def detached(name):
    return f"setsid bash -c 'trap \"\" TERM HUP; exec -a {name} sleep 60' > /dev/null 2>&1 &"


@pytest.mark.parametrize(
    ("limit", "command"),
    [
        ("time", "sleep 60"),
        (
            "memory",
            "for n in 1 2 3; do python3 -ISc 'import time; a = b\"x\" * 50000000; time.sleep(60)' & done; wait",
        ),
        ("processes", "for n in {1..100}; do sleep 60 & done; wait"),
        ("disk", "for d in . ~ /tmp /dev/shm; do head -c 3000000 /dev/zero > $d/big; done; sleep 60"),
        ("disk", "head -c 100000000 /dev/zero > big"),
        ("output", "yes"),
    ],
)
def test_a_limit_ends_the_command_and_its_neighbour_carries_on(new_site, sleeper, limit, command):
    site = new_site(**SMALL)
    with site.open() as greedy, site.open() as neighbour, ThreadPoolExecutor() as pool:
        waits = f"(exec -a {sleeper} bash -c 'until [ -e /mab/scratch/go ]; do sleep 0.05; done'); echo fine"
        beside = pool.submit(sh, neighbour, waits)
        wait_until(lambda: is_running(sleeper), 30)
        done = greedy.run(command, seconds=0.3 if limit == "time" else 40)
        for folder in site.workspaces():
            (folder / "scratch/go").touch()
        assert (done.limit, done.exit_code, beside.result()) == (limit, 137, "fine")
        assert len(done.output) < 2**21
    assert site.workspaces() == []


def test_the_disk_limit_is_named_although_others_freed_space_meanwhile(new_site, tmp_path):
    ballast = tmp_path / "ballast"
    ballast.write_bytes(bytes(60_000_000))
    with new_site(**SMALL).open() as workspace:
        ballast.unlink()
        done = workspace.run("head -c 100000000 /dev/zero > big", seconds=40)
    assert (done.limit, done.exit_code) == ("disk", 137)


def test_long_output_keeps_its_start_and_its_end(site):
    with site.open() as workspace:
        done = workspace.run("seq 1000000; cat > /dev/stderr; exit 3", stdin=b"last\xff", seconds=30)
    assert (done.exit_code, done.limit) == (3, None)
    assert done.output.startswith("1\n2\n") and done.output.endswith("1000000\nlast\ufffd")
    assert "bytes left out" in done.output


def test_cancel_ends_a_sleeping_child_within_five_seconds(site, sleeper):
    stop = threading.Event()
    with site.open(stop=stop) as workspace, ThreadPoolExecutor() as pool:
        running = pool.submit(sh, workspace, f"{detached(sleeper)} sleep 60")
        wait_until(lambda: is_running(sleeper), 30)
        stop.set()
        wait_until(lambda: not is_running(sleeper), 5)
        assert isinstance(running.exception(), Cancelled)


def test_a_background_process_ends_with_its_command(site, sleeper):
    with site.open() as workspace:
        sh(workspace, f"{detached(sleeper)} until grep -qs ^{sleeper} /proc/*/cmdline; do sleep 0.01; done")
        assert not is_running(sleeper)


@pytest.mark.parametrize("in_set_up", [False, True])
def test_nothing_outlives_a_killed_worker(site, back_end, sleeper, in_set_up):
    command = f"mkdir -p a/b; chmod 0 a/b a; {detached(sleeper)} sleep 60"
    env = {f"MAB_{name.upper()}": str(value) for name, value in (back_end | {"data_dir": site.data}).items()}
    arguments = [site.mirror.path, site.base, command, *[command] * in_set_up]
    with subprocess.Popen([sys.executable, "-c", OWNER, *arguments], env=os.environ | env) as owner:
        try:
            wait_until(lambda: is_running(sleeper), 30)
            site.sandboxes.sweep()
            assert len(site.workspaces()) == 1
        finally:
            owner.kill()
    wait_until(lambda: not is_running(sleeper), 5)
    site.sandboxes.sweep()
    assert site.workspaces() == []
    assert all((entry / "size").exists() for entry in (site.data / "sandbox/cache").iterdir())
