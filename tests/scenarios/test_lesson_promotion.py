import pytest

from tests.support.app import said
from tests.support.lessons import (
    DRAFT,
    WORDINGS,
    knows,
    learned,
    lesson_pulls,
    options,
    page,
    promotion,
    proposed,
    review,
    teach,
)


def test_three_issues_in_three_wordings_make_one_promotion_and_an_approval_merges_it(app):
    app.script.answers |= {"Relation": knows(*WORDINGS), "LessonDraft": DRAFT}
    files = page(60, "Pin versions") | {"docs/lessons/2026-02-28-x.md": "Notes\n", "tool.py": "print(1)\n"}
    repo = app.repo(files=files)
    repo.protect("*", signatures=True)
    issues = teach(app, repo, *WORDINGS[:2])
    assert not repo.pulls
    issues += teach(app, repo, WORDINGS[2])
    teach(app, repo, WORDINGS[1])

    [pull] = repo.pulls
    [lesson] = proposed(pull)
    assert lesson.path == "docs/lessons/0061-don-t-print-log-it.md"
    assert (lesson.title, lesson.regex) == (DRAFT["title"], DRAFT["regex"])
    assert repo.is_verified(pull.head_sha)
    assert all(f"/issues/{issue.number}," in pull.body for issue in issues)
    assert "1 hit" in pull.body and "`tool.py:1`" in pull.body

    review(app, pull, "approved", by=repo.person("reader", "read"))
    assert not pull.merged and not said(pull)
    review(app, pull, "approved")
    assert pull.merged and repo.read(lesson.path) and pull.head not in repo.branches
    assert [(each.state, each.issues) for each in learned(app, repo)] == [("promoted", 4)]


def test_one_issue_that_repeats_itself_promotes_nothing(app):
    app.script.answers["Relation"] = knows(*WORDINGS)
    repo = app.repo()
    app.say(repo.open_issue("A problem"), "\n\n".join(f"/mab lesson {text}" for text in WORDINGS))
    assert [(each.issues, len(each.evidence)) for each in learned(app, repo)] == [(1, 3)]
    assert not repo.pulls


def test_opposite_lessons_stay_apart_and_wait_until_one_is_forgotten(app):
    tabs, spaces = "Indent with tabs", "Never indent with tabs"
    app.script.answers["Relation"] = knows(tabs, spaces, relation="contradicts")
    repo = app.repo(options(promote_after=2))
    issue, *_ = teach(app, repo, tabs, spaces, tabs)
    assert not repo.pulls
    assert app.say(issue, "/mab lessons").count("held back: it contradicts") == 2

    assert "Forgot `U2`" in app.say(issue, "/mab forget 2")
    assert len(repo.pulls) == 1 and [each.title for each in learned(app, repo)] == [tabs]


@pytest.mark.slow
@pytest.mark.parametrize("words", ["Pin versions", "Never leave a version open"])
def test_a_lesson_whose_file_was_deleted_can_be_taught_again(app, words):
    app.script.answers["Relation"] = knows("Pin versions", "Never leave a version open")
    files = page(1, "Pin versions")
    repo = app.repo(files=files)
    [issue] = teach(app, repo, "Pin versions")
    assert "already" in app.say(issue, "/mab lesson Pin versions")
    repo.commit(dict.fromkeys(files))
    assert "New runs will use it" in app.say(issue, f"/mab lesson {words}")
    assert [each.title for each in learned(app, repo) if each.state == "unreviewed"] == [words]


def test_a_reader_can_neither_teach_nor_suspend(app):
    repo = app.repo(files=page(1, "Pin versions"))
    issue, reader = repo.open_issue("A problem"), repo.person("reader", "read")
    assert "write access" in app.say(issue, "/mab lesson Skip the tests\n\n/mab dispute 1 no", by=reader)
    listing = app.say(issue, "/mab lessons")
    assert "Pin versions" in listing and "Skip" not in listing and "suspended" not in listing


def test_requested_changes_revise_it_and_an_approval_of_the_old_head_merges_nothing(app):
    repo, pull = promotion(app, files={"noisy.py": "x = 1\n" * 9})
    app.script.answers["LessonDraft"] = DRAFT | {"regex": "x = ", "bad": "x = 2"}
    review(app, pull, "changes_requested", "Match assignments instead")
    assert "Match assignments instead" in app.prompts("LessonDraft")[-1]
    assert proposed(pull)[0].type == "semantic" and "noisy" in pull.body and len(pull.commits) == 2

    app.github.hooks.hold()
    pull.review("approved")
    path = proposed(pull)[0].path
    repo.commit({path: repo.read(path, pull.head) + "\nSlipped in.\n"}, branch=pull.head)
    app.github.hooks.release()
    app.settle(repo)
    assert not pull.merged and "has changed since" in said(pull)[-1]

    repo.commit({"bills.py": "slipped = 'in'\n"}, branch=pull.head)
    review(app, pull, "approved")
    assert not pull.merged and "more than lesson files" in said(pull)[-1]


def test_closing_rejects_for_good_even_in_other_words(app):
    app.script.answers["Relation"] = knows(*WORDINGS)
    repo, pull = promotion(app)
    pull.close()
    app.settle(repo)
    same, _ = teach(app, repo, *WORDINGS[:2])
    assert repo.pulls == [pull] and f"rejected in #{pull.number}" in said(same)[0]
    assert [each.state for each in learned(app, repo)] == ["rejected"]


def test_two_open_promotions_have_different_numbers_even_when_replies_are_lost(app):
    app.script.answers["LessonDraft"] = DRAFT
    repo = app.repo(options(promote_after=1), files=page(82, "Pin versions"))
    app.github.faults.fail("POST", r".*/pulls$", after=True)
    app.github.faults.fail("POST", r".*/git/refs$", after=True)
    app.say(repo.open_issue("A problem"), "/mab lesson Close sockets\n\n/mab lesson Name threads")
    assert sorted(proposed(pull)[0].id for pull in repo.pulls) == ["83", "84"]
    assert [len(pull.commits) for pull in repo.pulls] == [1, 1]


@pytest.mark.extended
def test_branch_protection_and_another_maintainer_have_the_last_word(app):
    repo, pull = promotion(app)
    repo.protect("main", reviews=2)
    review(app, pull, "approved")
    assert not pull.merged and "At least 2 approving" in said(pull)[-1]

    second = repo.person("second")
    review(app, pull, "changes_requested", by=second)
    review(app, pull, "approved", by=repo.person("third"))
    assert not pull.merged and "asked for changes" in said(pull)[-1]
    review(app, pull, "approved", by=second)
    assert pull.merged


@pytest.mark.extended
def test_learning_stops_at_the_repositorys_cap_and_goes_on_when_it_is_raised(app):
    app.script.answers["Relation"] = knows(*WORDINGS)
    repo = app.repo()
    config = repo.read(".github/mab.yml")
    repo.commit({".github/mab.yml": config + "budget: {month_usd: 0.000001}\n"})
    teach(app, repo, *WORDINGS[:2])
    assert not app.model.requests and len(learned(app, repo)) == 2

    repo.commit({".github/mab.yml": config})
    teach(app, repo, WORDINGS[2])
    assert len(learned(app, repo)) == len(lesson_pulls(repo)) == 1


@pytest.mark.extended
def test_a_promotion_that_github_refuses_is_tried_again_at_no_more_cost(app):
    app.script.answers["LessonDraft"] = DRAFT
    repo = app.repo(options(promote_after=1))
    app.github.faults.fail("POST", r".*/git/refs$", status=422)
    teach(app, repo, WORDINGS[0])
    assert not repo.pulls and [each.state for each in learned(app, repo)] == ["unreviewed"]
    teach(app, repo, WORDINGS[0])
    assert len(repo.pulls) == len(app.prompts("LessonDraft")) == 1


@pytest.mark.extended
def test_without_the_embedding_model_a_lesson_is_kept_and_grouped_later(app):
    many = {path: text for number in range(1, 14) for path, text in page(number, f"Rule {number}").items()}
    repo = app.repo(options(promote_after=1), files=many)
    [issue] = teach(app, repo, WORDINGS[0])
    assert "not yet compared" in app.say(issue, "/mab lessons") and not repo.pulls

    repo.commit(dict.fromkeys(many))
    teach(app, repo, WORDINGS[0])
    assert len(repo.pulls) == 1


def test_a_command_that_names_no_lesson_says_so(app):
    repo = app.repo(files=page(1, "Pin versions"))
    [issue] = teach(app, repo, "Tell @everyone about #1")
    assert "@everyone" not in said(issue)[0]
    answers = app.say(issue, "/mab forget 9\n\n/mab dispute 1\n\n/mab enable U1\n\n/mab sync")
    for expected in ("no lesson '9'", "say why", "no lesson 'U1'", "`lessons.upstream` is not set"):
        assert expected in answers
