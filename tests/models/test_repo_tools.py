import pytest

from bot.adapters.git import Mirror
from bot.adapters.model import repo_tools
from bot.adapters.model.repo_tools import MAX_CHARACTERS
from tests.support.repos import make_repo


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    files = {"src/a.py": "import os\r\nx = 1\r\n", "logo.png": b"\x89PNG\0", "long.txt": "a line\n" * 9000}
    make_repo(folder / "repo", files | {f"data/{n}.txt": "x" for n in range(400)})
    mirror = Mirror(folder / "mirror")
    return repo_tools(mirror, mirror.fetch(str(folder / "repo"), "main"))


def test_listing_folds_a_large_tree(tools):
    list_files = tools[0]
    assert list_files(".").split("\n") == ["data/ (400 files)", "logo.png", "long.txt", "src/ (1 files)"]
    assert list_files("./src/") == "src/a.py"
    assert "no folder" in list_files("nowhere")


def test_reading_pages_through_a_long_file(tools):
    read_file = tools[1]
    assert read_file("/src/a.py") == "1: import os\n2: x = 1"
    page = read_file("long.txt").split("\n")
    assert len("\n".join(page)) < MAX_CHARACTERS + 100
    assert f"first_line={len(page)}." in page[-1]
    assert read_file("long.txt", 9000) == "9000: a line"
    assert "binary" in read_file("logo.png")
    assert all("no file" in read_file(path) for path in ("../mirror/config", "src", "a\nb", ""))


def test_searching_is_bounded_and_explains_a_bad_pattern(tools):
    search = tools[2]
    assert search("^import|nothing", "*.py").strip() == "src/a.py:1:import os"
    assert search("a line").endswith("long.txt:20:a line\n[long.txt has more matches.]")
    assert search("--open-files-in-pager") == "No match."
    assert "Unmatched" in search("(")
