"""Verified commits through the API."""

import pytest

from bot.adapters.git import Entry, GitError, Mirror
from bot.adapters.github import BranchMoved, FileChange, Rejected, changes_between
from bot.core.errors import Fault, Refused

FIX = [FileChange("app.py", b"print('fixed')\n")]
BETTER = [FileChange("app.py", b"print('better')\n")]


@pytest.fixture
def base(hosted):
    return hosted.branches["trunk"]


@pytest.fixture
def mirror(tmp_path, repo):
    mirror = Mirror(tmp_path / "mirror")
    mirror.fetch(repo.info().clone_url, "trunk", repo.git_token())
    return mirror


def test_every_kind_of_change_arrives_as_the_tree_that_was_tested(repo, hosted, mirror, base):
    def entry(mode, content):
        return Entry(mode, mirror.git("hash-object", "-w", "--stdin", stdin=content).decode().strip())

    tested = mirror.edit(
        base,
        {
            "logo.png": bytes(range(256)),
            "latin.txt": "café".encode("latin-1"),
            "windows.txt": b"\xef\xbb\xbfone\r\ntwo\r\n",
            "empty/__init__.py": b"",
            "naïve name.md": "✓".encode(),
            "run.sh": entry("100755", b"#!/bin/sh\n"),
            "latest": entry("120000", b"manual/guide.md"),
            "vendor/lib": Entry("160000", "1" * 40),
            "docs/guide.md": None,
            "manual/guide.md": b"# Guide\n",
            "app.py": None,
            "app.py/main.py": b"print('a folder now')\n",
        },
    )
    changes = changes_between(mirror, base, tested)
    commit = repo.branches.commit("mab/1", base, changes, "Fix", tree=mirror.tree(tested))
    assert hosted.branches["mab/1"] == commit
    assert hosted.git.tree(commit) == mirror.tree(tested)
    assert hosted.is_verified(commit)


def test_a_commit_of_many_text_files_takes_three_writes(github, repo, base):
    repo.branches.commit("mab/1", base, [FileChange(f"{n}.py", b"x = %d" % n) for n in range(25)], "Fix")
    assert len(github.content_creating()) == 3


def test_a_tree_other_than_the_tested_one_is_not_published(repo, hosted, base):
    with pytest.raises(Refused, match="was tested"):
        repo.branches.commit("mab/1", base, FIX, "Fix", tree="2" * 40)
    assert "mab/1" not in hosted.branches


def test_a_file_name_that_the_api_cannot_carry_is_refused_by_name(repo, base):
    with pytest.raises(Refused, match=r"caf.*not UTF-8"):
        repo.branches.commit("mab/1", base, [FileChange("caf\udce9.txt", b"x")], "Fix")


def test_where_signatures_are_required_a_push_fails_and_our_commits_land(repo, hosted, mirror, base):
    hosted.protect("*", signatures=True)
    unsigned, token = mirror.edit(base, {"a": b"a"}), repo.git_token(write=True)
    with pytest.raises(GitError, match="verified signatures"):
        mirror.push(repo.info().clone_url, unsigned, "mab/1", expected=None, token=token)
    repo.branches.commit("mab/1", base, FIX, "Fix")
    first = repo.branches.commit("lessons", None, [FileChange("1.md", b"one")], "Start")
    repo.branches.commit("lessons", first, [FileChange("2.md", b"two")], "Add")
    assert repo.pulls.open_once("mab/1", "trunk", "Fix", "").state == "open"
    assert hosted.files("lessons") == ["1.md", "2.md"]


def test_a_change_to_a_workflow_is_refused_with_its_cause(repo, hosted, base):
    with pytest.raises(Rejected, match=r"\.github/workflows/ci\.yml takes the `workflows` permission"):
        repo.branches.commit(
            "mab/1", base, [*FIX, FileChange(".github/workflows/ci.yml", b"on: push")], "Fix"
        )
    assert "mab/1" not in hosted.branches


def test_our_tokens_cannot_change_workflows_even_if_the_app_was_granted_that(github, repo, mirror, base):
    github.app.permissions["workflows"] = "write"
    commit, token = mirror.edit(base, {".github/workflows/ci.yml": b"on: push"}), repo.git_token(write=True)
    with pytest.raises(GitError, match="without `workflows` permission"):
        mirror.push(repo.info().clone_url, commit, "mab/1", expected=None, token=token)


@pytest.mark.parametrize("path", ["/git/blobs", "/git/trees", "/git/commits", "/git/refs"])
def test_a_502_after_any_write_leaves_one_commit(github, repo, hosted, base, path):
    changes = [FileChange("logo.png", b"\0\1")]
    github.faults.fail("POST", path, after=True)
    with pytest.raises(Fault):
        repo.branches.commit("mab/1", base, changes, "Fix")
    commit = repo.branches.commit("mab/1", base, changes, "Fix")
    assert [each.sha for each in hosted.git.log(f"{base}..mab/1")] == [commit]
    assert [call.path.endswith("/blobs") for call in github.content_creating()].count(True) == 1


def test_our_own_commit_is_replaced_after_the_default_branch_moved(github, repo, hosted, base):
    old = repo.branches.commit("mab/1", base, FIX, "Fix")
    moved = hosted.commit({"other.py": ""})
    github.faults.fail("POST", "/graphql", after=True)
    with pytest.raises(Fault):
        repo.branches.commit("mab/1", moved, FIX, "Fix", replaces=old)
    new = repo.branches.commit("mab/1", moved, FIX, "Fix", replaces=old)
    assert [(each.sha, each.parents) for each in hosted.git.log("-1", "mab/1")] == [(new, [moved])]


@pytest.mark.parametrize("meanwhile", [False, True], ids=["before we look", "after we looked"])
@pytest.mark.parametrize("write", ["create", "add", "replace"])
def test_a_persons_push_is_never_overwritten(github, repo, hosted, base, write, meanwhile):
    old = None if write == "create" else repo.branches.commit("mab/1", base, FIX, "Fix")
    parent, replaces = (old, None) if write == "add" else (base, old)

    def push():
        hosted.commit({"mine.py": "by hand"}, branch="mab/1")

    github.faults.after("POST", "/git/commits", push) if meanwhile else push()
    with pytest.raises(BranchMoved):
        repo.branches.commit("mab/1", parent, BETTER, "Again", replaces=replaces)
    assert hosted.read("mine.py", "mab/1") == "by hand"


@pytest.mark.parametrize("meanwhile", [False, True], ids=["before we look", "after we looked"])
def test_a_branch_that_a_person_pushed_to_is_not_deleted(github, repo, hosted, base, meanwhile):
    old = repo.branches.commit("mab/1", base, FIX, "Fix")

    def push():
        hosted.commit({"mine.py": "by hand"}, branch="mab/1")

    github.faults.after("GET", "/git/ref/", push) if meanwhile else push()
    assert not repo.branches.delete("mab/1", old)
    assert hosted.read("mine.py", "mab/1") == "by hand"


def test_our_branch_is_deleted_and_deleting_it_again_is_harmless(repo, hosted, base):
    commit = repo.branches.commit("mab/1", base, FIX, "Fix")
    assert repo.branches.delete("mab/1", commit)
    assert repo.branches.delete("mab/1", commit)
    assert list(hosted.branches) == ["trunk"]


def test_the_default_branch_is_never_written(github, repo, base):
    with pytest.raises(Refused, match="default branch"):
        repo.branches.commit("trunk", base, FIX, "Fix")
    with pytest.raises(Refused, match="default branch"):
        repo.branches.delete("trunk", base)
    assert github.content_creating() == []


def test_an_empty_repository_has_no_head(github, app):
    empty = github.create_repo("acme/empty", {})
    assert app.repo(empty.installation_id, empty.id).branches.head("main") is None
