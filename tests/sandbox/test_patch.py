"""What an agent did in its clone leaves it whole, as a patch."""

import pytest

from bot.adapters.git import SUBMODULE_MODE, Entry, PatchRejected
from tests.sandbox.site import FILES, sh
from tests.support.repos import git

PLAIN, PROGRAM, LINK = "100644", "100755", "120000"


def after(site, command, *setup):
    with site.open(*setup) as workspace:
        sh(workspace, f"set -e; {command}")
        return site.changed(workspace.patch())


def test_commits_new_files_and_uncommitted_edits_are_all_the_candidate(site):
    commits = "for n in 1 2 3; do echo $n > c$n; git add c$n; git commit -qm $n; git checkout -qb b$n; done"
    assert after(site, f"{commits}; echo new > new; echo edit >> README") == {
        **{f"c{number}": (PLAIN, b"%d\n" % number) for number in (1, 2, 3)},
        "new": (PLAIN, b"new\n"),
        "README": (PLAIN, b"hello\nedit\n"),
    }


def test_binary_files_modes_symlinks_renames_and_odd_names_are_carried(site):
    command = r"""printf '\0\1\377' > logo.png; chmod +x README; ln -s README link; mv app lib
        printf 'a\r\ndiff --git b\377' > $'-é "x"\n*'; : > empty"""
    assert after(site, command) == {
        "logo.png": (PLAIN, b"\0\1\xff"),
        "README": (PROGRAM, b"hello\n"),
        "link": (LINK, b"README"),
        "app/main.py": None,
        "lib/main.py": (PLAIN, b"print(1)\n"),
        '-é "x"\n*': (PLAIN, b"a\r\ndiff --git b\xff"),
        "empty": (PLAIN, b""),
    }


def test_files_and_folders_can_swap_places_even_with_no_git_folder_left(site):
    command = (
        "rm -rf .git README app; mkdir README; echo a > README/a; echo b > app; git init -q in; echo c > in/c"
    )
    assert after(site, command) == {
        "README": None,
        "README/a": (PLAIN, b"a\n"),
        "app/main.py": None,
        "app": (PLAIN, b"b\n"),
        "in/c": (PLAIN, b"c\n"),
    }


def test_a_change_that_keeps_the_size_is_seen(new_site):
    site = new_site({"a": "1", "b": "2", "c": "3"})
    assert after(site, "mv a b; printf 4 > c") == {"a": None, "b": (PLAIN, b"1"), "c": (PLAIN, b"4")}


def test_caches_build_output_and_what_set_up_did_are_left_out(new_site):
    site = new_site(FILES | {".gitignore": "*.log\n", "build/tool.sh": "", "lock": "1\n"})
    litter = "app/__pycache__/a.pyc .pytest_cache/a node_modules/a/b.js target/debug/a dist/a a.o a.log"
    command = f"for f in {litter} build/new.sh made/later; do mkdir -p $(dirname $f); echo x > $f; done"
    setup = "mkdir made; echo x > made/a; echo 2 > lock"
    assert set(after(site, command, setup)) == {"build/new.sh"}


def test_an_untouched_clone_gives_no_patch_whatever_its_attributes(new_site):
    site = new_site(FILES | {".gitattributes": "* text eol=crlf\n*.bin filter=lfs\n", "a.bin": "pointer\n"})
    site.base = site.mirror.edit(site.base, {"module": Entry(SUBMODULE_MODE, "1" * 40)})
    assert after(site, "touch README a.bin; test -d module") == {}


def test_a_huge_patch_is_refused(site):
    with pytest.raises(PatchRejected, match="larger than 16 MB"):
        after(site, "yes $(printf %099d 0) | head -c 17000000 > huge")


def test_a_clone_holds_its_commit_and_no_other_branch(site):
    git(site.origin, "commit", "--allow-empty", "-m", "Records")
    records = site.mirror.fetch(str(site.origin), "main")
    held_back = site.mirror.files(site.edit({"held_back.py": "secret"}))["held_back.py"].blob
    commit = site.edit({"app/main.py": None, "app": "now a file", "new/b": "b"})
    with site.open(commit=commit) as workspace:
        assert sh(workspace, "git status --short; git log --all --format=%H") == commit
        assert sh(workspace, "cat app new/b") == "now a fileb"
        objects = sh(workspace, "git cat-file --batch-all-objects --batch-check")
        assert workspace.patch() == b""
    assert commit in objects and records not in objects and held_back not in objects
