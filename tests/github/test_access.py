"""Tokens, permissions, and repositories that change under us."""

import pytest

from bot.adapters.git import GitError, Mirror
from bot.adapters.github import GitHubApp, Rejected, Uninstalled
from bot.core.errors import BadInput, Refused, RetryLater


def minted(github):
    return [call for call in github.calls if call.path.endswith("/access_tokens")]


def test_after_61_minutes_a_fresh_token_does_the_write(github, repo, issue):
    repo.comments.upsert(issue.number, "status", "Working")
    before = len(minted(github))
    repo.issues.get(issue.number)
    assert len(minted(github)) == before
    github.advance(61 * 60)
    repo.labels.add(issue.number, "done")
    assert len(minted(github)) == before + 1
    assert issue.labels == ["done"]


def test_a_token_about_to_expire_is_replaced_before_it_is_refused(github, repo, issue):
    github.advance(-58 * 60)
    repo.issues.get(issue.number)
    github.advance(61 * 60)
    repo.issues.get(issue.number)
    assert 401 not in [call.status for call in github.calls]


def test_a_git_token_opens_one_repository_for_one_purpose_for_an_hour(github, repo, hosted, tmp_path):
    other = github.create_repo("acme/secrets", {"key": "1"}, private=True)
    mirror, url, reading = Mirror(tmp_path / "mirror"), repo.info().clone_url, repo.git_token()
    commit = mirror.edit(mirror.fetch(url, "trunk", reading), {"new.py": b""})
    with pytest.raises(GitError, match="not found"):
        mirror.fetch(f"{github.url}/{other.full_name}.git", "main", reading)
    with pytest.raises(GitError, match="403"):
        mirror.push(url, commit, "mab/1", expected=None, token=reading)
    github.advance(61 * 60)
    with pytest.raises(GitError):
        mirror.fetch(url, "trunk", reading)
    mirror.push(url, commit, "mab/1", expected=None, token=repo.git_token(write=True))
    assert hosted.branches["mab/1"] == commit


def test_a_comment_is_written_with_a_token_that_cannot_touch_code(github, repo, issue):
    repo.comments.post_once(issue.number, "status", "Working")
    [write] = github.content_creating()
    assert write.permissions == {"metadata": "read", "issues": "write", "pull_requests": "write"}


def test_a_permission_that_the_installation_lacks_is_named(github, repo, hosted):
    del github.app.permissions["checks"]
    with pytest.raises(Rejected, match=r"not granted.*needs checks:write"):
        repo.checks.publish(hosted.branches["trunk"], "gates", "success", "Passed", "All")


@pytest.mark.parametrize(
    ("role", "may"),
    [("read", False), ("triage", False), ("write", True), ("maintain", True), ("admin", True)],
)
def test_only_people_with_write_access_may_decide(repo, hosted, role, may):
    assert repo.permission(hosted.person("someone", role).login).can_write is may
    assert not repo.permission("nobody[bot]").can_write


@pytest.mark.parametrize("name_reused", [False, True])
def test_a_renamed_repository_is_followed(github, repo, hosted, issue, name_reused):
    repo.issues.get(issue.number)
    hosted.rename("gadgets")
    if name_reused:
        github.create_repo("acme/widgets", {"a": "a"}).open_issue("Unrelated")
    repo.labels.add(issue.number, "done")
    assert issue.labels == ["done"]
    assert repo.info().full_name == "acme/gadgets"


@pytest.mark.parametrize("installation_remains", [False, True])
def test_removing_the_app_stops_the_work_by_name(github, repo, hosted, issue, installation_remains):
    if installation_remains:
        github.create_repo("acme/other", {"a": "a"})
    repo.issues.get(issue.number)
    hosted.uninstall()
    with pytest.raises(Uninstalled):
        repo.comments.upsert(issue.number, "status", "Working")


def test_an_archived_repository_refuses_in_githubs_words(repo, hosted, issue):
    hosted.archived = True
    with pytest.raises(Rejected, match="archived"):
        repo.comments.post_once(issue.number, "status", "Working")


def test_the_pace_is_asked_before_writes_alone_and_can_hold_them_back(github, hosted, issue):
    def pace(installation_id):
        raise RetryLater(f"installation {installation_id} is busy", 3)

    app = GitHubApp(github.app.id, github.app.private_key, github.url, pace)
    repo = app.repo(hosted.installation_id, hosted.id)
    assert repo.issues.get(issue.number).title == issue.title
    with pytest.raises(RetryLater, match=str(hosted.installation_id)):
        repo.comments.post_once(issue.number, "status", "Working")
    assert github.content_creating() == []
    app.close()


def test_a_key_that_is_no_key_is_named(github):
    with pytest.raises(BadInput, match="MAB_PRIVATE_KEY"):
        GitHubApp(github.app.id, "key.pem", github.url).identity()


def test_installations_and_their_repositories_are_listed(github, app, hosted):
    github.create_repo("other/tools", {}, installed=False)
    [installation] = app.installations()
    assert installation.account.login == "acme"
    assert [each.full_name for each in app.repositories(installation.id)] == ["acme/widgets"]
    assert app.find_repo("ACME/Widgets").id == hosted.id
    assert app.find_repo("other/tools") is None


@pytest.mark.parametrize(
    ("private", "installed", "expected"),
    [(True, True, b"gate: []"), (False, False, b"gate: []"), (True, False, None)],
)
def test_organisation_defaults_are_read_where_the_app_may_see_them(
    github, app, repo, private, installed, expected
):
    assert app.organisation_file(repo, ".github/mab.yml") is None
    github.create_repo("acme/.github", {".github/mab.yml": "gate: []"}, private=private, installed=installed)
    assert app.organisation_file(repo, ".github/mab.yml") == expected


def test_files_are_read_from_the_default_branch(repo, hosted):
    hosted.commit({"docs/a b#?.md": "odd", "big.bin": b"x" * 1_100_000})
    hosted.commit({"draft.md": "later"}, branch="topic/one")
    assert repo.files.read("docs/a b#?.md") == b"odd"
    assert repo.files.read("draft.md") is repo.files.read("docs") is None
    with pytest.raises(Refused, match="larger than 1 MB"):
        repo.files.read("big.bin")
    with pytest.raises(BadInput):
        repo.files.read("../../other/contents/key")


def test_a_search_takes_words_alone_and_finds_only_what_is_public(github, repo, issue):
    public = github.create_repo("other/totals", {"a": "a"}, installed=False).open_issue("Totals are wrong")
    assert [found.id for found in repo.search.issues('"totals" WRONG! ' * 40)] == [public.id]
    assert [found.full_name for found in repo.search.repositories("totals")] == ["other/totals"]
    assert repo.search.issues("?!") == []
