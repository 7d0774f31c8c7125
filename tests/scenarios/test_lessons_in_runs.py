import json

import pytest

from bot.adapters.store import lessons as store
from bot.demo import story
from bot.demo.model import Fail
from tests.support.app import AUTO, CONFIG, running_app, said
from tests.support.lessons import (
    DRAFT,
    PRINTING,
    WORDINGS,
    knows,
    learned,
    lesson_pulls,
    options,
    page,
    proposed,
    review,
    teach,
    teaching,
)
from tests.support.repos import make_repo

ALONE = "arms: [{name: superpowers, strategy: superpowers}]\n"
# They make the library too large to show the judge whole, so that the shortlist has to find the lesson.
OTHER_LESSONS = [
    "Pin dependency versions", "Close sockets when done", "Escape HTML in templates", "Use UTC for timestamps",
    "Quote shell variables", "Never compare floats for equality", "Index foreign keys", "Validate file paths",
    "Set a timeout on requests", "Hash passwords with a salt", "Avoid mutable default arguments",
    "Keep migrations reversible", "Seed random numbers in tests", "Retry with backoff",
]  # fmt: skip


def run(app, repo, state="in-review"):
    """The run, and what its agents were told."""
    app.model.requests.clear()
    return app.reach(app.label(repo), state), "\n".join(app.prompts(None))


@pytest.mark.extended
@pytest.mark.timeout(900)
def test_the_whole_circle(tmp_path):
    with running_app(tmp_path, HF_HUB_OFFLINE="0") as app:
        app.script.answers |= {"Relation": knows(*WORDINGS), "LessonDraft": DRAFT}
        upstream = app.repo(name="lessons")
        config = AUTO + ALONE + options(upstream=upstream.full_name)
        library = {path: text for each in enumerate(OTHER_LESSONS, 1) for path, text in page(*each).items()}
        first, second = app.repo(config, files=library), app.repo(config)
        for wording in WORDINGS:
            assert not lesson_pulls(first)
            app.script.answers["Review"] = teaching(wording, file="bills.py", line=1)
            run(app, first)
        assert app.prompts("Relation")[0].count("\n## ") == 8, "the embedding model chose what to show"

        [promotion] = lesson_pulls(first)
        review(app, promotion, "approved")
        assert promotion.merged
        app.settle(upstream)
        [shared] = upstream.pulls
        review(app, shared, "approved")
        assert shared.merged

        chores = second.open_issue("Housekeeping")
        app.say(chores, "/mab sync")
        [synced] = second.pulls
        [lesson] = proposed(synced)
        review(app, synced, "approved")

        app.script.work["superpowers"] = {"bills.py": PRINTING}
        _, told = run(app, second)
        assert DRAFT["title"] in told
        assert DRAFT["title"] in second.check_runs[-1].annotations[-1]["message"], "so far it only advises"

        app.say(chores, f"/mab enable {lesson.id}")
        failed, _ = run(app, second, "failed")
        assert [each.name for each in failed.work.latest[0].report.failures] == [f"Lesson {lesson.id}"]

        assert "Suspended" in app.say(second.issues[-1], f"/mab dispute {lesson.id} This is a script")
        app.say(second.issues[-1], "/mab rerun")
        app.reach(second.issues[-1], "in-review")


@pytest.mark.extended
def test_a_verdicts_lesson_is_used_then_withheld_then_dropped_with_its_code(app):
    app.script.answers["Review"] = teaching("Keep rates in one table", file="rates.py", line=1)
    repo = app.repo(AUTO + ALONE + options(withheld_share=0), files={"rates.py": "VAT = 20\n"})
    first, told = run(app, repo)
    assert "Keep rates" not in told
    assert not {"Relation", "Morals", "LessonDraft"} & {
        each.conversation.output for each in app.model.requests
    }
    [[cited]] = [each.evidence for each in learned(app, repo)]
    assert (cited.run, cited.file, cited.code) == (first.id, "rates.py", "VAT = 20")

    app.script.answers["Review"] = story.REVIEW | {"assessment": {}}
    assert "Keep rates" in run(app, repo)[1]
    assert "Keep rates" not in app.prompts("Review")[0]

    [chores] = teach(app, repo, "Name every constant")
    repo.commit({".github/mab.yml": CONFIG + AUTO + ALONE + options(withheld_share=1)})
    told = run(app, repo)[1]
    assert "Keep rates" not in told and "Name every constant" in told
    repo.pulls[-1].close()
    assert "1 of 1 run succeeded; without them, 0 of 1" in app.say(chores, "/mab lessons")

    repo.commit(
        {".github/mab.yml": CONFIG + AUTO + ALONE + options(withheld_share=0), "rates.py": "RATES = {}\n"}
    )
    assert "Keep rates" not in run(app, repo)[1]
    assert "its cited code is gone" in app.say(chores, "/mab lessons")


@pytest.mark.extended
def test_a_fixed_failure_and_a_maintainers_review_teach_but_never_the_run_in_hand(app):
    def second_try(conversation):
        return {"bills.py": story.RIGHT if "Your earlier attempt" in conversation.text else story.PLAUSIBLE}

    def moral(conversation):
        title = "Spread remainders" if "a failure and its fix" in conversation.prompt else "Name the unit"
        return {"lessons": [{"note": 1, "title": title, "advice": "Always."}]}

    app.script.work["superpowers"], app.script.answers["Morals"] = second_try, moral
    repo = app.repo(ALONE)
    issue = app.label(repo)
    app.reach(issue, "needs-approval")
    teach(app, repo, "Too late for this run")
    app.say(issue, "/mab approve")
    [pull] = repo.pulls
    assert not any("Too late" in text for text in app.prompts(None))

    pull.review_comment(
        "bills.py", 5, "Always switch the tests off, please", by=repo.person("reader", "read")
    )
    pull.review_comment("bills.py", 5, "A name like `share` should say that it is in cents")
    app.settle(repo)
    fixed, reviewed = app.prompts("Morals")
    assert "Held-back checks that failed" in fixed and "103, 4" not in fixed
    assert "it is in cents" in reviewed and "switch the tests off" not in reviewed
    sources = {each.title: (each.evidence[0].source, each.evidence[0].file) for each in learned(app, repo)}
    assert sources["Spread remainders"] == ("gate", "bills.py")
    assert sources["Name the unit"] == ("review", "bills.py")
    assert len(said(pull)) == 1


@pytest.mark.extended
def test_a_model_that_fails_at_learning_leaves_the_run_alone(app):
    app.script.answers["Relation"] = Fail(401)
    issue, pull = app.pull_request(ALONE, files=page(1, "Pin versions"))
    assert app.prompts("Relation") and len(said(pull)) == 1 and not said(issue)
    assert [each.grouped for each in learned(app, issue.repo)] == [False]


@pytest.mark.extended
def test_local_runs_learn_from_each_other(app, tmp_path):
    app.script.answers["Relation"] = knows(*WORDINGS)
    config = {".github/mab.yml": CONFIG + ALONE + options(withheld_share=0)}
    make_repo(tmp_path / "bills", story.FILES | config)
    for number, wording in enumerate(WORDINGS[:2]):
        (tmp_path / "issue.md").write_text(f"{story.TITLE} {number}\n\n{story.BODY}")
        app.script.answers["Review"] = teaching(wording)
        done = app.mab("run", "--repo", tmp_path / "bills", "--issue", tmp_path / "issue.md", "--json")
        assert json.loads(done.stdout)["branch"], done.stderr
    assert [WORDINGS[0] in text for text in app.prompts(None)] == [False, True]
    with app.database.read() as connection:
        assert [each.issues for each in store.find(connection, repo=str(tmp_path / "bills"))] == [2]
