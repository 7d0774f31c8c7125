import json
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from bot.adapters.git import Entry
from bot.adapters.store import tables
from bot.demo import story
from tests.support.app import AUTO, running_app, said, status_comments
from tests.support.candidates import BOTH_PASS, ONE_ARM, prefers


def meanwhile(app, event):
    """Something happens on GitHub while the agent works."""

    def work(_):
        event()
        return {"bills.py": story.RIGHT}

    app.script.work["superpowers"] = work


@pytest.mark.slow
def test_an_hour_passes_the_repository_is_renamed_and_its_branch_moves(app):
    repo = app.repo(AUTO + ONE_ARM, default_branch="trunk")
    meanwhile(
        app, lambda: (app.github.advance(3660), repo.rename("receipts"), repo.commit({"README.md": "New\n"}))
    )
    run = app.reach(app.label(repo), "in-review")
    app.github.advance(-3660)
    [pull] = repo.pulls
    assert pull.fork_point == repo.branches["trunk"] == run.proposal.parent != run.pinned.commit
    assert set(pull.changed) == {"bills.py"} and not pull.draft


@pytest.mark.slow
def test_a_conflict_with_the_moved_branch_is_reported(app):
    repo = app.repo(AUTO + ONE_ARM)
    meanwhile(app, lambda: repo.commit({"bills.py": story.PLAUSIBLE}))
    app.reach(app.label(repo), "in-review")
    assert repo.pulls[0].draft and "conflicts" in said(repo.pulls[0])[0]
    assert [each.conclusion for each in repo.check_runs] == ["neutral"]


@pytest.mark.slow
def test_a_502_after_each_kind_of_write_makes_no_duplicate(app):
    for path in ("/comments$", "/pulls$", "/git/refs$", "/check-runs$"):
        app.github.faults.fail("POST", path, after=True)
    issue, pull = app.pull_request(ONE_ARM)
    assert not app.github.faults.pending
    assert (
        len(issue.repo.pulls) == len(issue.comments) == len(pull.comments) == len(issue.repo.check_runs) == 1
    )


@pytest.mark.parametrize("retry_after", [None, 45])
@pytest.mark.slow
def test_a_secondary_limit_is_waited_out_without_holding_a_worker(app, retry_after):
    app.github.faults.limit("POST", "/pulls$", retry_after=retry_after)
    issue = app.label(app.repo(AUTO + ONE_ARM))
    waiting = (
        (tables.steps.c.kind == "publish")
        & (tables.steps.c.status == "ready")
        & tables.steps.c.error.is_not(None)
    )

    def postponed():
        with app.database.read() as connection:
            return connection.execute(tables.steps.select().where(waiting)).first()

    step = app.wait_for(postponed)
    assert (retry_after or 60) - 20 < step.due - time.time() <= (retry_after or 60) and step.lease is None
    with app.database.write() as connection:
        connection.execute(tables.steps.update().where(waiting).values(due=0))
    app.reach(issue, "in-review")


@pytest.mark.slow
def test_a_status_comment_on_page_two_is_edited_and_a_deleted_one_posted_again(app):
    repo = app.repo(ONE_ARM)
    issue = repo.open_issue(story.TITLE, story.BODY)
    for number in range(105):
        issue.comment(f"Me too, {number}")
    issue.label()
    app.reach(issue, "needs-approval")
    [status] = status_comments(issue)
    assert "waiting for approval" in status.body
    status.delete()
    issue.comment("/mab approve")
    app.reach(issue, "in-review")
    assert ["pull request is open" in each.body for each in status_comments(issue)] == [True]


@pytest.mark.slow
def test_a_refused_workflow_edit_is_named_and_its_patch_stays_available(app):
    app.script.work["superpowers"] = {"bills.py": story.RIGHT, ".github/workflows/ci.yml": "on: push\n"}
    app.script.work["ralph"], app.script.answers["Comparison"] = BOTH_PASS["ralph"], prefers("on: push")
    issue = app.label(app.repo(AUTO))
    app.reach(issue, "needs-push-approval")
    answer = app.say(issue, "/mab approve")
    app.reach(issue, "stuck")
    assert "`workflows` permission" in answer and ".patch)" in answer
    assert not issue.repo.pulls and ("superpowers", "shipped") not in app.outcomes(issue.repo)
    issue.comment("/mab pick ralph")
    app.reach(issue, "in-review")


@pytest.mark.slow
def test_the_pull_request_opens_where_drafts_are_refused_and_signatures_required(app):
    app.script.work, app.script.answers["Comparison"] = BOTH_PASS, prefers("shares[person]")
    repo = app.repo(AUTO)
    repo.drafts_allowed = False
    repo.protect("*", signatures=True)
    app.reach(app.label(repo), "in-review")
    assert not repo.pulls[0].draft and repo.is_verified(repo.branches["mab/records"])


@pytest.mark.slow
def test_commits_binary_files_modes_links_and_renames_are_carried_whole(app):
    app.script.work["superpowers"] = (
        "git mv old.txt new.txt && git commit -qm one && printf '\\0\\377' > logo.bin && git add . && git commit -qm two"
        " && chmod +x run.sh && git commit -qam three && ln -s bills.py link.py && "
        + story.writing({"bills.py": story.RIGHT})
    )
    issue, pull = app.pull_request(ONE_ARM, files={"old.txt": "text\r\n", "run.sh": "true\n"})
    git = issue.repo.git
    files = git.files(pull.head_sha)
    assert set(pull.changed) == {"old.txt", "new.txt", "logo.bin", "run.sh", "link.py", "bills.py"}
    assert (files["run.sh"].mode, files["link.py"].mode) == ("100755", "120000")
    assert (git.read(pull.head_sha, "logo.bin"), git.read(pull.head_sha, "new.txt")) == (
        b"\0\xff",
        b"text\r\n",
    )


@pytest.mark.slow
def test_submodules_and_lfs_files_are_carried_but_work_on_them_is_refused_by_name(app):
    files = {
        "vendor": Entry("160000", "1" * 40),
        ".gitattributes": "*.psd filter=lfs\n",
        "art.psd": "version 1\n",
    }
    issue, pull = app.pull_request(ONE_ARM, files=files)
    assert set(files) <= set(issue.repo.files(pull.head))

    app.reset()
    app.script.answers["Design"] = story.DESIGN | {"files": ["art.psd"]}
    issue = app.label(app.repo(AUTO, files=files))
    app.reach(issue, "failed")
    assert "art.psd" in said(issue)[0] and not app.prompts("CodeFindings")


@pytest.mark.parametrize("event", ["transferred", "uninstalled"])
@pytest.mark.slow
def test_a_run_whose_issue_goes_out_of_reach_stops_cleanly(app, event):
    issue = app.label(app.repo())
    app.reach(issue, "needs-approval")
    issue.transfer(app.repo(installed=False)) if event == "transferred" else issue.repo.uninstall()
    app.wait_for(lambda: app.run_of(issue).state == "cancelled")
    app.settle(issue.repo)
    assert f"of run {app.run_of(issue).id}:" not in app.mab("status").stdout


@pytest.mark.extended
def test_the_operator_is_notified_when_a_run_needs_a_person(tmp_path):
    received = []

    class Inbox(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    with (
        HTTPServer(("127.0.0.1", 0), Inbox) as inbox,
        running_app(tmp_path, MAB_NOTIFY=f"json://127.0.0.1:{inbox.server_port}") as app,
    ):
        issue = app.label(app.repo())
        inbox.handle_request()
        app.reach(issue, "needs-approval")
    assert [each["message"].splitlines()[0] for each in received] == [f"Waiting for approval: {story.TITLE}"]
