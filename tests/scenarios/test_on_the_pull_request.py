import pytest

from bot.adapters.store import outcomes
from bot.core.routing import summarise
from bot.demo import story
from tests.support.app import said
from tests.support.candidates import LOOP, ONE_ARM


@pytest.mark.slow
def test_requested_changes_become_a_gated_commit_and_each_thread_is_answered(app):
    issue, pull = app.pull_request()
    reader = issue.repo.person("reader", "read")
    pull.review("changes_requested", "CANARY", by=reader, comments=[("bills.py", 5, "CANARY")])
    app.reach(issue, "in-review")
    assert len(pull.commits) == 1

    app.script.work["superpowers"] = {"bills.py": LOOP}
    pull.review("changes_requested", "Too terse.", comments=[("bills.py", 6, "Write this as a loop.")])
    app.reach(issue, "in-review")
    brief = app.prompts(None)[-1]
    assert (
        all(text in brief for text in ("Too terse.", "bills.py:6", "Write this as a loop."))
        and "CANARY" not in brief
    )
    assert issue.repo.read("bills.py", pull.head) == LOOP and len(pull.commits) == 2
    assert pull.review_comments[-1].in_reply_to == pull.review_comments[1].id
    assert pull.head_sha in pull.review_comments[-1].body


@pytest.mark.slow
def test_a_fix_that_breaks_the_criteria_is_not_pushed(app):
    issue, pull = app.pull_request(ONE_ARM)
    head, app.script.work["superpowers"] = pull.head_sha, {"bills.py": story.PLAUSIBLE}
    assert "no open review thread" in app.say(pull, "/mab fix")
    assert "No candidate passed" in app.say(pull, "/mab fix make it shorter")
    run = app.reach(issue, "in-review")
    assert pull.head_sha == head

    with app.database.read() as connection:
        stats = summarise(outcomes.recent(connection, run.repo))
    [arm] = stats.arms
    assert (stats.units, arm.attempts, arm.wins, arm.losses) == (1, 1, 1, 0)
    assert arm.spend.usd == pytest.approx(sum(each.usage.usd for work in run.works for each in work.attempts))


@pytest.mark.slow
def test_a_command_in_a_review_thread_is_answered_there_from_the_records(app):
    _, pull = app.pull_request()
    app.script.answers["Explanation"] = {"answer": "Because of the held-back test."}
    question = pull.review_comment("bills.py", 6, "/mab explain why did the other arm lose?")
    app.settle(pull.repo)
    assert question.reactions == ["eyes"] and "held-back test" in pull.review_comments[-1].body
    assert "share + left" in app.prompts("Explanation")[0]
    assert "no open review thread" in app.say(pull, "/mab fix")


@pytest.mark.slow
def test_a_question_that_we_answered_in_a_thread_leaves_its_request_open(app):
    _, pull = app.pull_request(ONE_ARM)
    app.script.answers["Explanation"] = {"answer": "It is shorter."}
    request = pull.review_comment("bills.py", 6, "Write this as a loop.")
    pull.reply(request, "/mab explain why is it not one?")
    app.settle(pull.repo)
    app.script.work["superpowers"] = {"bills.py": LOOP}
    app.say(pull, "/mab fix")
    assert "Write this as a loop." in app.prompts(None)[-1] and len(pull.commits) == 2
    assert "no open review thread" in app.say(pull, "/mab fix")


@pytest.mark.slow
def test_a_rerun_of_one_arm_replaces_the_content(app):
    issue, pull = app.pull_request()
    app.script.work["ralph"] = {"bills.py": LOOP}
    assert "`ralph` passed the gates" in app.say(pull, "/mab rerun ralph")
    assert issue.repo.read("bills.py", pull.head) == LOOP and len(issue.repo.pulls) == len(pull.commits) == 1
    assert ("superpowers", "closed") in app.outcomes(issue.repo)


@pytest.mark.slow
def test_a_review_that_comes_during_a_fix_is_taken_up_after_it(app):
    issue, pull = app.pull_request(ONE_ARM)
    app.script.work["superpowers"] = lambda asked: {
        "bills.py": LOOP.replace("shares", "parts" if "Rename" in asked.text else "shares")
    }
    pull.comment("/mab fix use a loop")
    pull.review("changes_requested", "Rename it too.")
    app.reach(issue, "in-review")
    assert len(pull.commits) == 3 and "parts" in issue.repo.read("bills.py", pull.head)


@pytest.mark.slow
def test_a_rebase_moves_the_pull_request_or_reports_the_conflict(app):
    issue, pull = app.pull_request(ONE_ARM)
    assert "already" in app.say(pull, "/mab rebase")
    moved = issue.repo.commit({"README.md": "Bills\n"})
    pull.edit(body="A maintainer's own words.")
    assert "Rebased" in app.say(pull, "/mab rebase") and pull.body == "A maintainer's own words."
    assert pull.fork_point == moved and issue.repo.read("bills.py", pull.head) == story.RIGHT

    head = pull.head_sha
    issue.repo.commit({"bills.py": story.PLAUSIBLE})
    assert "conflicts" in app.say(pull, "/mab rebase") and pull.head_sha == head


@pytest.mark.slow
def test_a_persons_push_to_our_branch_is_never_overwritten(app):
    issue, pull = app.pull_request(ONE_ARM)
    theirs = issue.repo.commit({"NOTES.md": "mine\n"}, branch=pull.head)
    issue.repo.commit({"README.md": "Bills\n"})
    spent = len(app.model.requests)
    assert "never overwrite" in app.say(pull, "/mab rebase") and "never overwrite" in app.say(
        pull, "/mab rerun"
    )
    issue.repo.check(pull.commits[1].sha, "lint", "failure")
    app.settle(issue.repo)
    assert pull.head_sha == theirs and len(app.model.requests) == spent

    app.script.work["superpowers"] = {"bills.py": LOOP}
    app.say(pull, "/mab fix use a loop")
    assert pull.commits[0].parents == [theirs]
    assert "never overwrite" in app.say(pull, "/mab rerun")
    pull.close()
    app.reach(issue, "closed")
    assert pull.head in issue.repo.branches


@pytest.mark.slow
def test_a_push_that_comes_during_a_rerun_is_not_overwritten_either(app):
    issue, pull = app.pull_request(ONE_ARM)

    def work_while_a_person_pushes(_):
        issue.repo.commit({"NOTES.md": "mine\n"}, branch=pull.head)
        return {"bills.py": LOOP}

    app.script.work["superpowers"] = work_while_a_person_pushes
    assert "Someone else has pushed" in app.say(pull, "/mab rerun")
    assert issue.repo.read("NOTES.md", pull.head) == "mine\n"


@pytest.mark.slow
def test_ci_that_our_change_broke_is_repaired_twice_at_most(app):
    issue, pull = app.pull_request(ONE_ARM)
    app.script.answers["Diagnosis"] = {"cause": "this-change", "explanation": "The linter objects."}
    note = {"path": "bills.py", "start_line": 6, "message": "line too clever"}
    for number in range(3):
        app.script.work["superpowers"] = {"bills.py": LOOP.replace("shares", f"shares{number}")}
        issue.repo.check(pull.head_sha, "lint", "failure", log="E999 in bills.py", annotations=[note])
        app.reach(issue, "in-review")
    assert "E999" in app.prompts(None)[-1] and "bills.py:6: line too clever" in app.prompts(None)[-1]
    assert len(pull.commits) == 3 and "two repairs already" in said(pull)[-1]
    pull.merge()
    app.reach(issue, "merged")
    assert app.outcomes(issue.repo).count(("superpowers", "merged")) == 1


@pytest.mark.slow
def test_ci_that_code_cannot_mend_or_that_fails_on_the_base_gets_no_repair(app):
    issue, pull = app.pull_request(ONE_ARM)
    repo, attempts = issue.repo, len(app.prompts(None))
    app.script.answers["Diagnosis"] = {"cause": "not-code", "explanation": "The title lacks a ticket."}
    repo.status(pull.head_sha, "title", "failure", "No ticket in the title")
    app.settle(repo)
    assert "lacks a ticket" in said(pull)[-1]
    repo.check(repo.branches["main"], "docs", "failure")
    repo.check(pull.head_sha, "docs", "failure")
    app.settle(repo)
    assert "in the base" in said(pull)[-1]
    assert (len(app.prompts(None)), len(app.prompts("Diagnosis")), len(pull.commits)) == (attempts, 1, 1)


@pytest.mark.slow
def test_a_merge_and_then_a_revert_each_correct_the_record_once(app):
    issue, pull = app.pull_request()
    app.github.hooks.duplicate("pull_request.closed")
    pull.merge()
    app.reach(issue, "merged")
    assert pull.head not in issue.repo.branches and issue.labels == ["mab-run"]
    pull.revert()
    app.reach(issue, "reverted")
    kinds = [kind for arm, kind in app.outcomes(issue.repo) if arm == "superpowers"]
    assert kinds == ["merged", "passed", "reverted", "shipped"]


@pytest.mark.slow
def test_taking_back_a_later_commit_is_no_revert_of_the_fix(app):
    issue, pull = app.pull_request(ONE_ARM)
    repo, ours = issue.repo, pull.head_sha
    later = repo.commit({"NOTES.md": "mine\n"}, branch=pull.head)
    repo.commit({"NOTES.md": None}, message=f"Revert\n\nThis reverts commit {later}.", branch=pull.head)
    pull.merge("merge")
    app.reach(issue, "merged")
    repo.commit({"bills.py": story.FILES["bills.py"]}, message=f"Revert\n\nThis reverts commit {ours}.")
    app.reach(issue, "reverted")


@pytest.mark.slow
def test_a_reopened_pull_request_is_followed_again(app):
    issue, pull = app.pull_request(ONE_ARM)
    pull.close()
    app.reach(issue, "closed")
    issue.repo.move(pull.head, pull.head_sha, app.github.maintainer)
    pull.reopen()
    app.reach(issue, "in-review")
    app.script.work["superpowers"] = {"bills.py": LOOP}
    app.say(pull, "/mab fix use a loop")
    assert issue.repo.read("bills.py", pull.head) == LOOP


@pytest.mark.slow
def test_closing_the_pull_request_counts_against_its_arm_and_removes_our_branch(app):
    issue, pull = app.pull_request(ONE_ARM)
    pull.close()
    app.reach(issue, "closed")
    assert ("superpowers", "closed") in app.outcomes(issue.repo) and pull.head not in issue.repo.branches


def test_a_command_on_a_pull_request_from_a_fork_says_why_not(app):
    repo = app.repo()
    fork = repo.fork(app.github.person("contributor"))
    fork.commit({"bills.py": story.RIGHT}, branch="mab/1-fix")
    pull = repo.open_pull("mab/1-fix", "Fix it", fork=fork)
    assert "there is no run here" in app.say(pull, "/mab fix")
    assert "someone else's pull request" in app.say(pull, "/mab race")
    assert not app.model.requests


@pytest.mark.slow
def test_the_pull_request_fills_in_the_repositorys_template(app):
    app.script.answers["PullDescription"] = {"markdown": "## What\n\nSpreads the cents.\n\n- [x] Tests added"}
    _, pull = app.pull_request(
        ONE_ARM, files={".github/PULL_REQUEST_TEMPLATE.md": "## What\n\n- [ ] Tests added\n"}
    )
    assert "- [ ] Tests added" in app.prompts("PullDescription")[0]
    assert "## What\n\nSpreads the cents." in pull.body and "- [x] Tests added" in pull.body


@pytest.mark.slow
def test_after_a_rebase_merge_only_the_winners_copy_is_the_fix(app):
    issue, pull = app.pull_request(ONE_ARM)
    repo = issue.repo
    repo.commit({"NOTES.md": "mine\n"}, branch=pull.head)
    repo.commit({"README.md": "Bills\n"})
    pull.merge("rebase")
    ours, later = pull.rebased
    repo.commit({"NOTES.md": None}, message=f"Revert\n\nThis reverts commit {later}.")
    app.reach(issue, "merged")
    repo.commit({"bills.py": story.FILES["bills.py"]}, message=f"Revert\n\nThis reverts commit {ours}.")
    app.reach(issue, "reverted")
