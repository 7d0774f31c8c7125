import random
import re

import pytest

from bot.demo import story
from tests.support.app import AUTO, processes, said, status_comments


def test_a_labelled_issue_becomes_a_pull_request_with_the_right_fix(app):
    repo = app.repo(default_branch="trunk")
    base = repo.branches["trunk"]
    issue = app.label(repo)

    app.reach(issue, "needs-approval")
    assert issue.reactions == ["eyes"]
    assert "@maintainer" in said(issue)[0] and "/mab approve" in said(issue)[0]
    assert not app.prompts(None), "no attempt before the approval"

    issue.comment("/mab approve")
    app.reach(issue, "in-review")
    [pull] = repo.pulls
    assert (pull.base, repo.branches["trunk"]) == ("trunk", base)
    assert f"Closes #{issue.number}" in pull.body
    assert repo.read("bills.py", pull.head) == story.RIGHT
    assert set(repo.files(pull.head)) - set(repo.files("trunk")) == {"tests/test_remainder.py"}
    assert repo.is_verified(pull.head_sha)
    [verdict] = said(pull)
    assert "`superpowers` wins" in verdict and "Test a remainder larger than one" in verdict
    assert [each.conclusion for each in repo.check_runs] == ["success"]
    assert (len(status_comments(issue)), len(said(issue))) == (1, 1)
    assert len(app.github.content_creating()) <= 20


@pytest.mark.slow
def test_the_right_fix_wins_whichever_arm_has_it(app):
    app.script.work = {"superpowers": {"bills.py": story.PLAUSIBLE}, "ralph": {"bills.py": story.RIGHT}}
    issue, pull = app.pull_request()
    assert issue.repo.read("bills.py", pull.head) == story.RIGHT
    assert "`ralph` wins" in said(pull)[0]
    assert not pull.draft, "the judge compared nothing, so there is nothing to confirm"


@pytest.mark.slow
def test_every_arm_starts_from_the_same_brief_which_holds_no_held_back_test(app):
    app.pull_request(files={"AGENTS.md": "Prefer divmod to two divisions."})
    first, second = (
        text.partition("# How to work")[0] for text in app.prompts(None) if "# How to work" in text
    )
    assert first == second
    assert "Prefer divmod" in first and "test_example" in first
    assert "test_fairness" not in first and "103" not in first


@pytest.mark.slow
def test_records_are_kept_on_their_own_branch_and_every_link_leads_to_one(app):
    issue, pull = app.pull_request()
    kept = issue.repo.files("mab/records")
    linked = re.findall(r"/blob/mab/records/([^)]+)\)", said(pull)[0])
    assert len(linked) == 7 and set(linked) <= set(kept)
    [loser] = [path for path in kept if "/patches/ralph" in path]
    assert "share + left" in issue.repo.read(loser, "mab/records")
    assert set(issue.repo.branches) == {"main", "mab/records", pull.head}
    assert "[skip ci]" in issue.repo.git.log("-1", issue.repo.branches["mab/records"])[0].message


@pytest.mark.slow
def test_a_setting_puts_the_records_in_the_pull_request(app):
    issue, pull = app.pull_request("records: pull-request\n")
    assert {"tasks/prd.json", "tasks/research-splitting-a-bill-loses-cents.json"} <= set(pull.changed)
    assert not any(path.endswith(".patch") for path in pull.changed)
    assert "103" not in issue.repo.read("tasks/prd.json", pull.head)


@pytest.mark.slow
def test_when_nobody_passes_the_issue_gets_the_reasons_and_a_retry_works(app):
    app.script.work = {"superpowers": "true", "ralph": "true"}
    issue = app.label(app.repo(AUTO))
    app.reach(issue, "failed")
    [reasons] = said(issue)
    assert reasons.count("changes nothing") >= 2 and "/mab retry" in reasons and "@maintainer" in reasons
    assert not issue.repo.pulls and "mab:failed" in issue.labels

    app.script.work = {}
    issue.comment("/mab retry")
    app.reach(issue, "in-review")
    assert issue.labels == ["mab-run", "mab:in-review"]


def test_a_bad_configuration_is_named_by_key_and_line_and_costs_nothing(app):
    issue = app.label(app.repo("budget:\n  run_usd: plenty\n"))
    app.reach(issue, "failed")
    assert re.search(r"mab\.yml.*5.*run_usd", said(issue)[0])
    assert not app.model.requests


@pytest.mark.slow
def test_an_organisations_defaults_apply_where_the_repository_is_silent(app):
    repo = app.repo()
    app.repo(AUTO, name=".github", account=repo.owner.login)
    app.reach(app.label(repo), "in-review")


@pytest.mark.parametrize("how", ["command", "label", "close"])
def test_a_cancel_ends_the_agents_processes(app, how):
    mark = f"3600.{random.randrange(10**9)}"
    app.script.work = dict.fromkeys(["superpowers", "ralph"], f"sleep {mark} & wait")
    issue = app.label(app.repo(AUTO))
    app.wait_for(lambda: len(processes(f"sleep\0{mark}")) == 2)
    {"command": lambda: issue.comment("/mab cancel"), "label": issue.unlabel, "close": issue.close}[how]()
    app.reach(issue, "cancelled")
    app.wait_for(lambda: not processes(f"sleep\0{mark}"), 5)
    assert "cancelled" in status_comments(issue)[0].body and not app.outcomes(issue.repo)
