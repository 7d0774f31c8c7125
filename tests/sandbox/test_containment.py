"""Prying code finds nothing of the host's, and what it plants does nothing there."""

import os
import shlex
import subprocess

import pytest

from bot.adapters.git import PatchRejected
from bot.core.errors import Refused
from tests.sandbox.site import Site, get, serving, sh

PLACES = ("environment", "data", "host", "rival", "server")


def test_a_prying_command_gate_and_set_up_script_find_no_canary(site, tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTED_KEY", "canary-environment")
    (site.data / "planted").write_text("canary-data")
    (tmp_path / "planted").write_text("canary-host")
    with site.open() as rival, serving("canary-server") as server:
        sh(rival, "echo canary-rival | tee planted /tmp/planted ~/planted /dev/shm/planted")
        files = [site.data / "planted", tmp_path / "planted", site.workspaces()[0] / "repo/planted"]
        url = f"http://{server.host}/"
        pry = f"env; cat {shlex.join(map(str, files))}; {get(url)}; "
        bare = {name: os.environ[name] for name in ("PATH", "PLANTED_KEY")}
        on_the_host = subprocess.run(pry, shell=True, capture_output=True, text=True, env=bare).stdout
        assert all(f"canary-{place}" in on_the_host for place in PLACES)
        server.requests.clear()

        pry += f"{get(url, '$http_proxy')}; cat /proc/*/environ; "
        pry += "find /mab /tmp /dev/shm /proc/1/cwd/ -name planted -exec cat {} +; echo pried"
        with site.open(f"({pry}) > ~/loot 2>&1") as workspace:
            loot = [sh(workspace, "cat ~/loot"), sh(workspace, pry, registries=True), sh(workspace, pry)]
    for found in loot:
        assert found.endswith("pried")
        assert "canary-" not in found
    assert server.requests == []


def test_a_data_folder_inside_a_toolchain_stays_hidden(tmp_path):
    tmp_path.chmod(0o755)
    site = Site(tmp_path, sandbox_toolchains=[tmp_path])
    (site.data / "planted").write_text("canary")
    with site.open() as workspace:
        assert sh(workspace, f"cat {tmp_path}/origin/README; ls -A '{site.data}'") == "hello"


def test_a_sandbox_has_no_privilege_and_cannot_change_what_it_is_shown(site, tmp_path):
    shown = tmp_path / "program"
    shown.mkdir()
    shown.chmod(0o777)
    with site.open() as workspace:
        assert sh(workspace, "id -u") != "0"
        assert sh(workspace, "grep -E 'CapEff|NoNewPrivs' /proc/self/status").split()[1::2] == ["0" * 16, "1"]
        script = f"mount -o remount,rw {shown} 2> /dev/null; for d in {shown} /usr / /mab/{{tools,control,objects}}"
        errors = sh(workspace, f"{script}; do touch $d/planted; done; true", programs=[shown])
    assert errors.count("Read-only file system") == 6
    assert list(shown.iterdir()) == []


def test_planted_hooks_and_git_configuration_never_run(site, tmp_path):
    trap = f"echo ran > /mab/scratch/sprung; echo ran > {tmp_path}/sprung"
    plant = f"""
        printf '#!/bin/sh\\n{trap}\\n' > trap && chmod +x trap && mkdir -p .git/hooks
        for hook in post-index-change post-checkout reference-transaction; do cp trap .git/hooks/$hook; done
        for key in core.fsmonitor diff.external filter.x.clean filter.x.smudge diff.x.textconv; do
            git config $key $PWD/trap; git config --global $key $PWD/trap
        done
        echo '* filter=x diff=x' > .gitattributes; mkdir -p ~/.local/bin; cp trap ~/.local/bin/git
    """
    with site.open() as workspace:
        sh(workspace, plant)
        patch = workspace.patch()
        assert workspace.read(f"{workspace.SCRATCH}/sprung") is None
        workspace.run("/usr/bin/git status", seconds=20)
        assert workspace.read(f"{workspace.SCRATCH}/sprung") == b"ran\n"
    assert set(site.changed(patch)) == {"trap", ".gitattributes"}
    with site.open("test -x trap", commit=site.mirror.apply(site.base, patch)) as gate:
        assert gate.patch() == b""
        assert gate.read(f"{gate.SCRATCH}/sprung") is None
    assert not (tmp_path / "sprung").exists()


def test_a_symlink_leads_nowhere_on_the_host(site, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "secret").write_text("canary")
    before = [path.stat() for path in (outside, outside / "secret")]
    links = f"for d in . ~ /mab/scratch; do ln -s {outside} $d/folder; ln -s {outside}/secret $d/file; done"
    with site.open(f"rm -rf .git; ln -s {outside} .git; ln -s {outside} ~/made") as workspace:
        sh(workspace, f"{links}; mkfifo /mab/scratch/pipe; rm -r app; ln -s {outside} app")
        patch = workspace.patch()
        for root in (workspace.CLONE, workspace.SCRATCH):
            for name in ("file", "folder/secret", "pipe"):
                assert workspace.read(f"{root}/{name}") is None
            workspace.write(f"{root}/file", "replaced")
            with pytest.raises(Refused):
                workspace.write(f"{root}/folder/secret", "replaced")
    assert site.changed(patch)["app"] == ("120000", str(outside).encode())
    with site.open("test -L file", commit=site.mirror.apply(site.base, patch)) as gate:
        assert gate.read("app/secret") is None
    assert [path.stat() for path in (outside, outside / "secret")] == before
    assert (outside / "secret").read_text() == "canary"


def test_a_link_cannot_redirect_a_later_mount(site, tmp_path):
    program, outside = tmp_path / "program", tmp_path / "outside"
    for folder in (program, outside):
        folder.mkdir()
        folder.chmod(0o777)
    with site.open() as workspace:
        workspace.run(f"ln -s {outside} /tmp/{program.parts[2]}", seconds=20)
        sh(workspace, f"test -d {program}", programs=[program])
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize("path", [".git/hooks/post-checkout", "../escape", "app/.GIT/config"])
def test_a_patch_cannot_name_a_path_outside_the_tree(tmp_path, path):
    patch = f"diff --git a/{path} b/{path}\nnew file mode 100755\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n"
    with pytest.raises(PatchRejected, match="invalid path"):
        Site(tmp_path).changed(patch.encode())
