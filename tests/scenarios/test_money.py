import pytest

from bot.adapters.store import outcomes, spend
from bot.demo import story
from bot.demo.model import Call, Fail
from tests.support.app import AUTO, said, status_comments
from tests.support.candidates import ONE_ARM
from tests.support.models import list_price


@pytest.mark.slow
def test_the_bill_is_what_the_provider_charged_and_the_route_is_explained(app):
    issue, pull = app.pull_request()
    with app.database.read() as connection:
        bill = spend.bill(connection, app.run_of(issue).id)
    assert bill.usd == pytest.approx(list_price(app.model.requests))
    assert f"cost ${bill.usd:.2f}" in said(pull)[0]
    assert "Racing superpowers and ralph, because" in status_comments(issue)[0].body


@pytest.mark.slow
def test_a_run_at_its_cap_pauses_with_its_work_kept_and_continues(app):
    issue = app.label(app.repo(AUTO + "budget: {run_usd: 0.001}\n"))
    app.reach(issue, "paused")
    assert "/mab continue" in said(issue)[0] and not app.model.requests
    assert "such as 5" in app.say(issue, "/mab continue 1,5")
    issue.comment("/mab continue $5")
    app.reach(issue, "in-review")
    assert len(app.prompts("Design")) == 1


def test_the_months_budget_holds_however_much_a_run_is_granted(app):
    issue = app.label(app.repo(AUTO + "budget: {month_usd: 0.001}\n"))
    app.reach(issue, "paused")
    assert "The operator allows a run $50.00" in app.say(issue, "/mab continue 900")
    app.reach(issue, "paused")
    assert not app.model.requests


@pytest.mark.slow
def test_an_attempt_that_runs_out_of_time_is_gated_on_what_it_had_done(app):
    app.script.work["superpowers"] = story.writing({"bills.py": story.RIGHT}) + "; sleep 600"
    _, pull = app.pull_request("budget: {attempt_minutes: 0.06}\n")
    assert "passed (out of time)" in said(pull)[0]


@pytest.mark.slow
def test_what_an_arm_spent_before_an_outage_is_part_of_its_price(app):
    def script(asked):
        return Fail(401) if asked.output is None and asked.turn == 2 else app.script(asked)

    app.script.work["superpowers"], app.model.script = {"bills.py": story.PLAUSIBLE}, script
    issue = app.label(app.repo(AUTO + ONE_ARM))
    app.reach(issue, "stuck")
    app.script.work, app.model.script = {"superpowers": {"bills.py": story.RIGHT}}, app.script
    issue.comment("/mab retry")
    run = app.reach(issue, "in-review")
    before, after = (each.usage.usd for each in run.work.attempts)
    with app.database.read() as connection:
        [price] = {row.usd for row in outcomes.recent(connection, run.repo)}
    assert before > 0 and price == pytest.approx(before + after)


@pytest.mark.slow
def test_a_provider_outage_is_nobodys_loss(app):
    app.script.work = dict.fromkeys(["superpowers", "ralph"], Fail(401))
    issue = app.label(app.repo(AUTO))
    app.reach(issue, "stuck")
    assert not app.outcomes(issue.repo)
    app.script.work = {}
    issue.comment("/mab retry")
    app.reach(issue, "in-review")
    assert app.outcomes(issue.repo) == [
        ("ralph", "failed"),
        ("superpowers", "passed"),
        ("superpowers", "shipped"),
    ]
    assert len(app.prompts("Prd")) == 1


@pytest.mark.slow
def test_race_starts_a_run_in_which_every_arm_competes(app):
    repo = app.repo(files={".github/mab.yml": "setup: []\ngate: [python3 -m unittest]\n" + AUTO})
    issue = repo.open_issue(story.TITLE, story.BODY)
    issue.comment("/mab race")
    run = app.reach(issue, "in-review")
    assert "a race was asked for" in run.work.route_reason and "mab-run" in issue.labels


@pytest.mark.slow
def test_one_arms_outage_holds_up_no_candidate_that_passed_and_is_no_loss(app):
    app.script.work["ralph"] = Fail(401)
    issue, pull = app.pull_request()
    assert "provider fault" in said(pull)[0]
    assert app.outcomes(issue.repo) == [("superpowers", "passed"), ("superpowers", "shipped")]


@pytest.mark.slow
def test_research_that_meets_a_rate_limit_is_not_paid_for_again(app):
    replies = iter([Call("read_file", {"path": "bills.py"}), Fail(429, retry_after=21), story.FINDINGS])
    app.script.answers["CodeFindings"] = lambda _: next(replies)
    app.reach(app.label(app.repo()), "needs-approval")
    assert len(app.prompts("CodeFindings")) == 1
