import json
import os
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.archmap import grimp_edges
from bot.adapters.archmap import build, map_commit, map_folder
from bot.adapters.git import Mirror
from bot.core.archmap import ArchMap, slice_for
from tests.support.repos import git, mab, make_repo, write_files

FILES = {
    "main.py": "import shop.cart\nopen('ran', 'w')\n",
    "shop/__init__.py": "",
    "shop/cart.py": "from . import tax\n",
    "shop/tax.py": "RATE = 1\n",
    "README.md": "import shop\n",
}
IMPORTS = {
    "main.py": ["shop/cart.py"],
    "shop/__init__.py": [],
    "shop/cart.py": ["shop/tax.py"],
    "shop/tax.py": [],
}


@pytest.fixture
def repo(tmp_path):
    make_repo(tmp_path / "my shop", FILES)
    return tmp_path / "my shop"


def test_the_command_prints_the_map_and_leaves_the_folder_alone(repo, tmp_path, monkeypatch):
    git(repo, "config", "core.fsmonitor", "touch ran")
    monkeypatch.chdir(repo)
    before = sorted(repo.rglob("*"))
    done = mab("map", ".", env={"MAB_DATA_DIR": str(tmp_path / "data")})
    record = json.loads(done.stdout)
    assert datetime.fromisoformat(record.pop("generated_at")).tzinfo
    assert record == {
        "modules": [
            {"name": ".", "files": ["main.py"], "depends_on": ["shop"]},
            {"name": "shop", "files": ["shop/__init__.py", "shop/cart.py", "shop/tax.py"], "depends_on": []},
        ],
        "imports": IMPORTS,
    }
    assert any((tmp_path / "data/maps").iterdir())
    assert (done.returncode, sorted(repo.rglob("*"))) == (0, before)


def test_a_missing_folder_is_bad_input(tmp_path):
    done = mab("map", tmp_path / "nowhere")
    assert (done.returncode, done.stdout) == (2, "")
    assert "nowhere: not a folder" in done.stderr


@pytest.mark.parametrize("in_git", [True, False])
def test_ignored_and_installed_files_are_left_out(tmp_path, in_git):
    folder = tmp_path / "project"
    make_repo(folder, FILES) if in_git else write_files(folder, FILES)
    write_files(folder, {".gitignore": "build/\n", "shop/.gitignore": "gen_*\n!gen_kept.py\n"})
    extra = ["build/a.py", "shop/gen_a.py", "shop/gen_kept.py", "node_modules/a/index.js", ".venv/a.py"]
    write_files(folder, dict.fromkeys(extra, ""))
    assert map_folder(folder, tmp_path / "cache").imports == IMPORTS | {"shop/gen_kept.py": []}


def test_links_pipes_deleted_and_huge_files_do_no_harm(repo, tmp_path):
    write_files(tmp_path, {"outside/a.py": "import shop"})
    (repo / "link.py").symlink_to(tmp_path / "outside/a.py")
    (repo / "linked").symlink_to(tmp_path / "outside")
    (repo / "main.py").unlink()
    (repo / "shop/tax.py").unlink()
    os.mkfifo(repo / "shop/tax.py")
    write_files(repo, {"huge.py": "import shop\n" + "#" * 3_000_000})
    found = map_folder(repo, tmp_path / "cache").imports
    assert found == {"huge.py": [], "shop/__init__.py": [], "shop/cart.py": ["shop/__init__.py"]}


def test_only_changed_content_is_parsed_again(repo, tmp_path, monkeypatch):
    map_folder(repo, tmp_path / "cache")
    parsed, scan = [], build.scan
    monkeypatch.setattr(build, "scan", lambda language, text: parsed.append(text) or scan(language, text))
    write_files(repo, {"shop/tax.py": "import main\n"})
    (repo / "shop/cart.py").rename(repo / "shop/basket.py")
    found = map_folder(repo, tmp_path / "cache").imports
    assert parsed == [b"import main\n"]
    assert (found["shop/tax.py"], found["shop/basket.py"]) == (["main.py"], ["shop/tax.py"])


def test_a_damaged_or_unwritable_cache_changes_nothing(repo, tmp_path):
    map_folder(repo, tmp_path / "cache")
    [file] = (tmp_path / "cache").iterdir()
    file.write_bytes(b"damaged" * 100)
    assert map_folder(repo, tmp_path / "cache").imports == map_folder(repo, file / "below").imports == IMPORTS


def test_a_run_maps_its_pinned_commit_and_not_what_came_later(repo, tmp_path):
    mirror = Mirror(tmp_path / "mirror")
    pinned = mirror.fetch(str(repo), "main")
    write_files(repo, {"shop/cart.py": ""})
    git(repo, "commit", "-qam", "Drop the tax")
    later = mirror.fetch(str(repo), "main")
    maps = [map_commit(mirror, commit, tmp_path / "cache").imports for commit in (pinned, later, pinned)]
    assert maps == [IMPORTS, IMPORTS | {"shop/cart.py": []}, IMPORTS]


def test_the_edges_of_a_real_package_are_those_that_grimp_finds(tmp_path, monkeypatch):
    import celery

    package = Path(celery.__file__).parent
    monkeypatch.syspath_prepend(package.parent)
    _, expected = grimp_edges(package)
    found = {
        (path, used) for path, targets in map_folder(package, tmp_path).imports.items() for used in targets
    }
    assert len(found & expected) >= 0.99 * max(len(found), len(expected), 500)


LARGE = ArchMap(
    IMPORTS | {f"other/part{n}.py": ["other/base.py"] for n in range(200)} | {"other/base.py": []}
)


@pytest.mark.parametrize(
    ("files", "text"),
    [
        (["./shop/cart.py"], ""),
        ([], 'File "/srv/app/shop/cart.py", line 3'),
        ([], "shop.cart.total is wrong"),
        ([], "Carts lose their items"),
    ],
)
def test_a_prompt_gets_the_files_of_its_task_with_their_neighbours(files, text):
    part = slice_for(LARGE, files, text, 2000)
    assert part.splitlines()[1:4] == ["shop/cart.py", "  imports shop/tax.py", "  imported by main.py"]
    assert "other/part" not in part


def test_with_nothing_to_go_on_a_prompt_gets_the_most_imported_files():
    assert slice_for(LARGE, [], "", 2000).splitlines()[1] == "other/base.py"


@given(st.integers(0, 3000), st.text(max_size=20), st.lists(st.sampled_from(["other", "main.py", "no.py"])))
def test_a_slice_keeps_to_its_budget(budget, text, files):
    assert len(slice_for(LARGE, files, text, budget)) <= budget
