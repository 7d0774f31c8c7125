"""Set-up runs once for each lockfile, and every workspace has a private view of the result."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.adapters.git import Mirror
from bot.adapters.sandbox import SetupFailed
from bot.core.project import detect
from tests.sandbox.site import FILES, Site, sh

LOCKED = FILES | {"requirements.txt": "one\n"}
INSTALL = "cat requirements.txt /proc/sys/kernel/random/uuid > ~/installed; cp ~/installed made"


def installed(site, *setup, **options):
    with site.open(*setup or [INSTALL], **options) as workspace:
        return sh(workspace, "cat ~/installed").split()


def test_workspaces_that_open_together_and_later_commits_share_one_set_up(new_site):
    site = new_site(LOCKED)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(installed, [site, site])
    site.base = site.edit({"README": "moved on", "app/main.py": None})
    assert first == second == installed(site)
    with site.open(INSTALL) as workspace:
        assert sh(workspace, "cat README; git status --short; test ! -e app") == "moved on"


def test_no_candidate_can_alter_what_another_is_tested_with(new_site):
    site = new_site(LOCKED)
    look = "cat ~/installed made README; ls ~/.venv/bin"
    with site.open(INSTALL) as vandal, site.open(INSTALL) as rival:
        before = sh(rival, look)
        sh(vandal, "echo x | tee -a ~/installed made README; rm -r ~/.venv")
        with site.open(INSTALL) as later:
            assert sh(rival, look) == sh(later, look) == before


def test_a_candidate_that_changes_dependencies_is_set_up_alone(new_site):
    site = new_site(LOCKED)
    base = installed(site)
    one, other = (site.edit({"requirements.txt": "two\n", "app/main.py": text}) for text in "ab")
    assert installed(site, commit=site.edit({"README": "code only"})) == base
    own = installed(site, commit=one)
    assert own[0] == "two"
    assert installed(site, commit=one) == own != installed(site, commit=other)
    site.base = one
    assert installed(site) != own


def test_a_failed_set_up_shows_its_log_and_is_not_kept(site):
    logs = set()
    for _ in range(2):
        with pytest.raises(SetupFailed, match="exited with 3") as caught:
            installed(site, "cat /proc/sys/kernel/random/uuid; exit 3")
        logs.add(caught.value.log)
    assert len(logs) == 2
    assert site.workspaces() == []


def test_the_size_cap_evicts_the_least_recently_used_but_never_one_in_use(tmp_path):
    site = Site(tmp_path, LOCKED, cache_gb=0.0055)
    held, old, recent = (f"{INSTALL}; head -c 2000000 /dev/zero > ~/{name}" for name in "abc")
    with site.open(held) as workspace:
        first = {setup: installed(site, setup) for setup in (old, recent)}
        site.sandboxes.sweep()
        assert sh(workspace, "wc -c < ~/a; git show HEAD:README").split() == ["2000000", "hello"]
    assert installed(site, recent) == first[recent]
    assert installed(site, old) != first[old]


def test_the_size_cap_evicts_only_idle_mirrors(tmp_path):
    site = Site(tmp_path, cache_gb=1e-9)
    idle, fresh = (Mirror(site.data / "mirrors" / name) for name in ("idle", "fresh"))
    with site.open():
        for path in (idle.path, site.mirror.path):
            for part in (path / "mab.lock", path):
                os.utime(part, (time.time() - 86400,) * 2)
        site.sandboxes.sweep()
    assert {path.name for path in idle.path.parent.iterdir()} == {fresh.path.name, site.mirror.path.name}


def test_a_candidates_additions_to_the_lists_in_pyproject_reach_pip(new_site):
    pyproject = (
        '[project]\ndependencies = ["a"]\noptional-dependencies = {test = ["b<2"], docs = ["x"]}\n'
        '[dependency-groups]\ntest = ["c", {include-group = "more"}]\nmore = ["d", {include-group = "test"}]\n'
    )
    files = {"pyproject.toml": pyproject}
    site, install = new_site(files), detect(files, lambda path: files[path].encode()).setup[0]
    recording_pip = "echo 'echo $@ > ~/installed' | sed '1i #!/bin/sh' > ~/.venv/bin/pip"
    assert installed(site, recording_pip, install) == ["install", "a", "b<2", "c", "d"]
    more = site.edit({"pyproject.toml": pyproject.replace('"a"', '"a", "new"').replace('"d"', '"e"')})
    assert installed(site, recording_pip, install, commit=more) == ["install", "a", "new", "b<2", "c", "e"]
