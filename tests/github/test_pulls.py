"""Pull requests, reviews and checks."""

import pytest

from bot.adapters.github import BranchMoved, Rejected
from bot.adapters.github.models import Annotation
from bot.core.errors import Fault


@pytest.fixture
def branch(hosted):
    hosted.commit({"app.py": "print('fixed')\n"}, branch="mab/1")
    return "mab/1"


def test_a_502_after_a_pull_request_was_opened_leaves_one(github, repo, hosted, branch):
    github.faults.fail("POST", "/pulls$", after=True)
    with pytest.raises(Fault):
        repo.pulls.open_once(branch, "trunk", "Fix", "Verdict")
    opened = repo.pulls.open_once(branch, "trunk", "Fix", "Verdict")
    assert [(each.number, each.base) for each in hosted.pulls] == [(opened.number, "trunk")]


def test_a_pull_request_that_another_worker_opens_first_is_taken_over(github, repo, hosted, branch):
    github.faults.after("GET", "/pulls$", lambda: hosted.open_pull(branch, "First", by=github.app.bot))
    assert repo.pulls.open_once(branch, "trunk", "Second", "").title == "First"


def test_a_closed_pull_request_is_not_opened_again(repo, hosted, pull):
    assert repo.pulls.update(pull.number, "Long " * 60, "New").body == "New"
    pull.close()
    assert repo.pulls.open_once(pull.head, "trunk", "Fix", "").state == "closed"
    assert len(hosted.pulls) == 1


def test_a_forks_branch_of_the_same_name_is_not_ours(github, repo, hosted, branch):
    stranger = hosted.person("stranger", "read")
    theirs = hosted.open_pull(branch, "Mine", by=stranger, fork=hosted.fork(stranger))
    assert repo.pulls.get(theirs.number).from_fork
    assert repo.pulls.find(branch) is None


@pytest.mark.parametrize("allowed", [True, False])
def test_the_pull_request_opens_whether_or_not_drafts_are_allowed(repo, hosted, branch, allowed):
    hosted.drafts_allowed = allowed
    opened = repo.pulls.open_once(branch, "trunk", "Fix " * 70, "Verdict", draft=True)
    assert opened.draft is allowed
    repo.pulls.mark_ready(opened.number)
    assert not hosted.pulls[0].draft


def test_a_merge_whose_reply_was_lost_is_found_again(github, repo, hosted, pull):
    github.faults.fail("PUT", "/merge$", after=True)
    with pytest.raises(Fault):
        repo.pulls.merge(pull.number, pull.head_sha)
    commit = repo.pulls.merge(pull.number, pull.head_sha)
    assert commit == hosted.branches["trunk"]
    assert [each.merged for each in repo.pulls.of_commit(commit)] == [True]


def test_a_merge_uses_a_method_that_the_repository_allows(repo, hosted, pull):
    hosted.merge_methods = {"merge"}
    commit = repo.pulls.merge(pull.number, pull.head_sha)
    assert pull.head_sha in hosted.git.log("-1", commit)[0].parents


def test_nothing_is_merged_past_a_rule_or_at_another_head(repo, hosted, pull):
    reviewed = pull.head_sha
    hosted.commit({"extra.py": ""}, branch=pull.head)
    with pytest.raises(BranchMoved):
        repo.pulls.merge(pull.number, reviewed)
    hosted.protect("trunk", reviews=1)
    with pytest.raises(Rejected, match="approving review"):
        repo.pulls.merge(pull.number, pull.head_sha)
    assert not pull.merged


def test_a_pull_request_shows_its_files_and_reviews(repo, hosted, pull):
    pull.review("changes_requested", "Not yet")
    hosted.commit({"app.py": "print('other')\n"})
    assert [(each.filename, each.status) for each in repo.pulls.files(pull.number)] == [
        ("app.py", "modified")
    ]
    assert [(each.state, each.body) for each in repo.pulls.reviews(pull.number)] == [
        ("CHANGES_REQUESTED", "Not yet")
    ]


def test_resolved_threads_are_known_past_the_first_page(github, repo, pull, monkeypatch):
    monkeypatch.setattr("bot.demo.github.api.graphql.THREADS_PER_PAGE", 2)
    pull.review("commented", comments=[("app.py", 1, f"Point {n}") for n in range(3)])
    pull.review_comments[2].resolved = True
    pull.reply(pull.review_comments[0], "Agreed")
    threads = repo.pulls.threads(pull.number)
    assert [(each.resolved, len(each.comments)) for each in threads] == [(False, 2), (False, 1), (True, 1)]
    assert "+print('fixed')" in threads[0].comments[0].diff_hunk


def test_a_command_deep_in_a_thread_is_answered_there_once(github, repo, pull):
    first = pull.review_comment("app.py", 1, "Why?")
    command = pull.reply(first, "/mab explain")
    repo.comments.react("review_comment", command.id)
    github.faults.fail("POST", "/replies$", after=True)
    with pytest.raises(Fault):
        repo.pulls.reply_once(pull.number, command.id, "answer", "Because")
    repo.pulls.reply_once(pull.number, command.id, "answer", "Because")
    assert [each.in_reply_to for each in pull.review_comments] == [None, first.id, first.id]
    assert command.reactions == ["eyes"]


def test_a_check_run_cut_short_ends_with_each_annotation_once(github, repo, hosted, pull):
    notes = [Annotation(path="app.py", start_line=n, end_line=n, message=f"Note {n}") for n in range(1, 121)]
    report = (pull.head_sha, "gates", "failure", "One gate failed", "✗" * 30_000, notes)
    github.faults.fail("PATCH", "/check-runs/", after=True)
    with pytest.raises(Fault):
        repo.checks.publish(*report)
    repo.checks.publish(*report)
    writes = len(github.content_creating())
    run = repo.checks.publish(*report)
    assert repo.checks.annotations(run) == notes
    assert len(hosted.check_runs) == 1
    assert len(github.content_creating()) == writes


def test_failed_ci_is_read_with_its_annotations_and_the_end_of_its_log(repo, hosted, pull):
    note = {"path": "app.py", "start_line": 1, "message": "Wrong"}
    hosted.check(pull.head_sha, "tests", "failure", log="noise\n" * 1000 + "1 failed", annotations=[note])
    hosted.check(pull.head_sha, "expired", "failure")
    hosted.status(pull.head_sha, "ci/other", "error", "Broke")
    tests, expired = repo.checks.runs(pull.head_sha)
    assert [each.message for each in repo.checks.annotations(tests)] == ["Wrong"]
    assert (repo.checks.log(tests, 14), repo.checks.log(expired)) == ("noise\n1 failed", "")
    assert [(each.context, each.state) for each in repo.checks.statuses(pull.head_sha)] == [
        ("ci/other", "error")
    ]
