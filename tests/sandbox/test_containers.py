"""What is particular to images. The other tests here run in Podman too."""

import os
import shutil

import pytest

from bot.adapters.sandbox import SandboxSettings
from bot.adapters.sandbox.container import Engine
from bot.core.errors import BadInput
from tests.sandbox.site import Site, get, serving, sh


@pytest.mark.parametrize("sandbox", ["bubblewrap", "podman", "docker"])
def test_with_no_working_sandbox_the_operator_is_told_how_to_get_one(tmp_path, monkeypatch, sandbox):
    site = Site(tmp_path, sandbox=sandbox)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadInput, match=r"no working sandbox: .* was not found\. Install"):
        site.sandboxes.check()


def test_an_image_needs_an_engine(tmp_path):
    with pytest.raises(BadInput, match="MAB_SANDBOX"), Site(tmp_path).open(image="python:3.12"):
        pass


@pytest.mark.parametrize("name", ["dir:/etc", "oci-archive:image.tar", "--privileged", "a b", ""])
def test_an_image_is_a_name_in_a_registry(tmp_path, monkeypatch, name):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadInput, match="not the name of an image"):
        Engine(SandboxSettings(sandbox="podman")).image_id(name)


@pytest.mark.extended
def test_a_repository_gets_the_packages_of_its_own_image(tmp_path, image):
    with Site(tmp_path, sandbox="podman").open("pip --version", image=image) as workspace:
        assert sh(workspace, "python -c 'import six; print(six.__file__)'").startswith("/usr/lib/python3/")
        assert workspace.run("command -v node || command -v gcc", seconds=30).exit_code == 1


@pytest.mark.extended
def test_an_engine_in_a_virtual_machine_reaches_the_registry_through_a_relay(tmp_path, monkeypatch, image):
    engine = tmp_path / "bin/podman"
    engine.parent.mkdir()
    hides_processes = f'[ "$1" = inspect ] && echo 0 && exit\necho "$1" >> {tmp_path}/calls'
    engine.write_text(f'#!/bin/sh\n{hides_processes}\nexec {shutil.which("podman")} "$@"\n')
    engine.chmod(0o755)
    monkeypatch.setenv("PATH", f"{engine.parent}:{os.environ['PATH']}")
    with serving("x" * 3_000_000) as registry, serving("private") as other:
        site = Site(tmp_path, sandbox="podman", sandbox_image=image, sandbox_hosts=[registry.host])
        fetch, pry = (get(f"http://{server.host}/", "$http_proxy") for server in (registry, other))
        with site.open() as workspace:
            command = f"{pry} > /dev/null; for n in 1 2 3 4; do {fetch} | wc -c & done; wait"
            done = workspace.run(command, seconds=60, registries=True)
    assert (done.output.split(), done.refused_hosts) == (["3000001"] * 4, [other.host])
    assert "exec" in (tmp_path / "calls").read_text()
