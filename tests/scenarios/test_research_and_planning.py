import json
import re

import pytest

from bot.adapters.agents.session import NOTES_FILE
from bot.demo import story
from bot.demo.model import Output, Search
from bot.render.links import paths
from tests.support.app import AUTO, said, status_comments
from tests.support.candidates import ONE_ARM

BLOCKED = story.FINDINGS | {
    "design_changes": [{"change": "Keep whole cents", "rationale": "floats drift", "blocking": True}],
    "latent_issues": [
        {"file": "bills.py", "line": 5, "description": "Refunds round the wrong way", "severity": "critical"}
    ],
}


def record(repo, ending):
    [path] = [path for path in repo.files("mab/records") if path.endswith(ending)]
    return repo.read(path, "mab/records")


def blocked_issue(app, findings=BLOCKED):
    app.script.answers["CodeFindings"] = findings
    issue = app.label(app.repo())
    app.reach(issue, "blocked")
    return issue


def test_blockers_stop_the_run_until_each_is_resolved(app, tmp_path):
    issue = blocked_issue(app)
    assert "**1.** Keep whole cents" in said(issue)[0] and "**2.** bills.py:5" in said(issue)[0]
    (tmp_path / "research.json").write_text(record(issue.repo, "cents.json"))
    assert app.mab("research", "gate", tmp_path / "research.json").returncode == 1
    assert "does not apply" in app.say(issue, "/mab approve")
    assert "number 7" in app.say(issue, "/mab resolve 7 somehow")
    assert "Still open" in app.say(issue, "/mab resolve #1: use integers only")
    assert not app.prompts("Prd")

    issue.comment("/mab resolve 2 refuse negative bills")
    app.reach(issue, "needs-approval")
    assert (
        "use integers only" in app.prompts("Design")[1] and "refuse negative bills" in app.prompts("Prd")[0]
    )


@pytest.mark.slow
def test_an_override_goes_on_is_recorded_and_the_warning_reaches_the_agents(app):
    issue = blocked_issue(app)
    app.say(issue, "/mab override refunds are handled elsewhere")
    issue.comment("/mab approve")
    app.reach(issue, "in-review")
    assert "refunds are handled elsewhere" in said(issue.repo.pulls[0])[0]
    assert "refunds are handled elsewhere" in record(issue.repo, "cents.json")
    assert "Warning (critical): bills.py:5" in app.prompts(None)[-1]


def test_empty_research_never_clears_the_gate(app):
    app.script.answers["CodeFindings"] = Output({})
    issue = app.label(app.repo(AUTO))
    app.wait_for(lambda: len(app.prompts("CodeFindings")) >= 2)
    assert app.run_of(issue).state == "researching" and not app.prompts("Prd")
    issue.comment("/mab cancel")
    app.reach(issue, "cancelled")


@pytest.mark.slow
def test_a_security_finding_on_a_public_repository_is_only_counted(app):
    secret = {"file": "bills.py", "line": 1, "description": "HOLE", "severity": "critical", "security": True}
    issue = blocked_issue(app, story.FINDINGS | {"latent_issues": [secret]})
    app.say(issue, "/mab override known")
    issue.comment("/mab approve")
    app.reach(issue, "in-review")
    app.say(issue, "/mab explain what did the research find?")
    repo = issue.repo
    public = [each.body for post in repo.numbered for each in (post, *post.comments)]
    public += [repo.read(path, "mab/records") for path in repo.files("mab/records")]
    assert "1 security finding" in said(issue)[0]
    assert not any("HOLE" in text for text in public)
    assert not any("HOLE" in each.conversation.text for each in app.model.requests)


@pytest.mark.slow
def test_citations_are_checked_and_deferred_items_become_issues_on_approval(app):
    invented = {"file": "bills.py", "line": 900, "description": "Invented", "severity": "critical"}
    deferred = [{"title": f"Later {number}"} for number in range(7)]
    found = [
        {"title": title, "url": f"https://example.test/{title}", "finding": "."}
        for title in ("Real", "Imagined")
    ]
    app.script.answers = {
        "Design": story.DESIGN | {"outside_queries": ["largest remainder method"]},
        "CodeFindings": story.FINDINGS | {"latent_issues": [invented], "deferred_items": deferred},
        "OutsideFindings": [
            Search("largest remainder", ["https://example.test/Real"]),
            Output({"findings": found}),
        ],
    }
    issue = app.label(app.repo())
    app.reach(issue, "needs-approval")
    research = json.loads(record(issue.repo, "cents.json"))
    assert [each["title"] for each in research["external_findings"]] == ["Real"]
    assert "Web: largest remainder" in research["search_queries"] and "Dropped 2 citations" in said(issue)[0]
    assert len(issue.repo.issues) == 1
    app.say(issue, "/mab approve")
    assert [each.title for each in issue.repo.issues[1:]] == [f"Later {number}" for number in range(5)]


def test_a_private_repository_searches_nothing_outside(app):
    app.script.answers["Design"] = story.DESIGN | {"outside_queries": ["our secret plan"]}
    app.reach(app.label(app.repo(private=True)), "needs-approval")
    assert not app.prompts("OutsideFindings") and not any(
        "/search/" in each.path for each in app.github.calls
    )


@pytest.mark.slow
def test_a_repository_that_turns_private_while_the_run_waits_searches_nothing_more(app):
    issue = app.label(app.repo())
    app.reach(issue, "needs-approval")
    issue.repo.private = True
    app.script.answers["Design"] = story.DESIGN | {"outside_queries": ["our secret plan"]}
    app.say(issue, "/mab revise round half to even")
    assert len(app.prompts("CodeFindings")) == 2 and not app.prompts("OutsideFindings")


def test_research_alone_makes_no_attempt(app):
    issue = app.repo().open_issue(story.TITLE, story.BODY)
    assert "the gate is clear" in app.say(issue, "/mab research")
    app.reach(issue, "done")
    assert not app.prompts("Prd")


def test_an_unclear_issue_gets_questions_and_a_maintainers_reply_resumes_it(app):
    app.script.answers["Design"] = lambda asked: (
        None if "first person" in asked.text else story.DESIGN | {"questions": ["Who pays the odd cent?"]}
    )
    issue = app.label(app.repo())
    app.reach(issue, "needs-answers")
    assert "Who pays the odd cent?" in said(issue)[0]
    issue.comment("The first person does.", by=issue.repo.person("reporter", "read"))
    app.reach(issue, "needs-answers")
    issue.comment("CANARY", by=issue.repo.person("stranger", "read"))
    issue.comment("> The first person does.\n\nAs they say.")
    app.reach(issue, "needs-approval")
    assert "CANARY" not in app.prompts("Design")[-1]


@pytest.mark.slow
def test_a_revision_changes_the_criteria_and_asks_again(app):
    revised = story.PRD | {"tasks": [story.PRD["tasks"][0] | {"title": "Also for a party of one"}]}
    app.script.answers["Prd"] = lambda asked: revised if "cover a single diner" in asked.text else None
    issue = app.label(app.repo())
    app.reach(issue, "needs-approval")
    assert "Also for a party of one" in app.say(issue, "/mab revise cover a single diner")
    app.reach(issue, "needs-approval")
    assert len(app.prompts("CodeFindings")) == 1

    app.script.answers = {"Design": story.DESIGN | {"summary": "Use floats."}, "CodeFindings": BLOCKED}
    quoted = "\n".join(f"> {line}" for line in said(issue)[-1].splitlines())
    issue.comment(f"/mab revise use floats\n\nOn Monday, mab-bot wrote:\n{quoted}")
    app.reach(issue, "blocked")
    assert "test_fairness" in quoted and "test_fairness" not in app.prompts("Design")[-1]


def test_criteria_that_cannot_fail_are_rewritten_or_refused(app):
    def vacuous(line):
        return {"tasks": [story.PRD["tasks"][0] | {"criteria": [line]}]}

    app.script.answers["Prd"] = lambda asked: None if "in draft 2" in asked.text else vacuous("true")
    app.reach(app.label(app.repo()), "needs-approval")

    app.script.answers["Prd"] = vacuous("test -f bills.py")
    issue = app.label(app.repo(AUTO))
    app.reach(issue, "failed")
    assert "No attempt was made" in said(issue)[0] and not app.prompts(None)


def file_task(name, *needs):
    return {
        "id": name,
        "title": f"Create {name}",
        "criteria": [f"grep -q ok {name}.txt"],
        "blocked_by": needs,
        "files": [f"{name}.txt"],
    }


def make_the_files(asked):
    names = re.findall(r"Must exit 0: grep -q ok (\w+)\.txt", asked.text)
    return (
        story.writing({f"{name}.txt": "ok\n" for name in names}) + f"; echo 'Made {names[0]}' > {NOTES_FILE}"
    )


@pytest.mark.slow
def test_a_three_unit_plan_builds_on_each_winner_and_opens_one_pull_request(app):
    tasks = [file_task(f"t{n}", *([f"t{n - 1}"] if n else [])) for n in range(9)]
    app.script.answers["Prd"] = {"tasks": tasks}
    app.script.work = dict.fromkeys(["superpowers", "ralph"], make_the_files)
    issue, pull = app.pull_request()
    assert len(app.run_of(issue).works) == 3 and len(issue.repo.pulls) == 1
    assert set(pull.changed) == {f"t{n}.txt" for n in range(9)}
    assert "9/9 criteria" in said(pull)[0]
    assert "Made t0" in app.prompts(None)[-1] and "Made t4" in app.prompts(None)[-1]
    assert record(issue.repo, paths(app.run_of(issue)).plan).count("## Batch") == 3


@pytest.mark.slow
def test_units_whose_work_is_done_already_are_nobodys_loss_and_the_whole_is_still_gated(app):
    app.script.answers["Prd"] = {
        "tasks": [file_task(f"t{n}", *([f"t{n - 1}"] if n else [])) for n in range(9)]
    }
    app.script.work["superpowers"] = {f"t{n}.txt": "ok\n" for n in range(9)}
    issue, pull = app.pull_request(ONE_ARM)
    assert "9/9 criteria" in said(pull)[0] and "2 planned units needed no change" in said(pull)[0]
    assert app.outcomes(issue.repo) == [("superpowers", "passed"), ("superpowers", "shipped")]


@pytest.mark.slow
def test_a_three_feature_roadmap_starts_each_feature_when_its_needs_have_merged(app):
    features = [
        {"number": number, "title": name, "description": f"Build FEATURE {name}.", "depends_on": needs}
        for number, (name, needs) in enumerate([("alpha", []), ("beta", [1]), ("gamma", [2])], 1)
    ]

    def name(asked):
        return re.search(r"FEATURE (\w+)", asked.text)

    app.script.answers = {
        "Design": lambda asked: story.DESIGN | {"several_features": not name(asked)},
        "Roadmap": {"theme": "Bills", "features": features},
        "Prd": lambda asked: {"tasks": [file_task(name(asked)[1])]},
    }
    app.script.work = dict.fromkeys(["superpowers", "ralph"], make_the_files)
    repo = app.repo(AUTO + "arms: [{name: superpowers, strategy: superpowers}]\n")
    parent = app.label(repo, "Three things", "Alpha, beta and gamma, please.")
    app.reach(parent, "needs-roadmap-approval")
    assert "```mermaid" in said(parent)[0] and len(repo.issues) == 1

    app.say(parent, "/mab approve")
    alpha, beta, gamma = repo.issues[1:]
    for current, later in ((alpha, [beta, gamma]), (beta, [gamma]), (gamma, [])):
        run = app.reach(current, "in-review")
        assert not any(map(app.run_of, later))
        repo.numbered[run.pull - 1].merge()
    app.reach(parent, "done")
    assert status_comments(parent)[0].body.count("| merged |") == 3
    assert record(repo, "roadmap-bills.md").count("| merged |") == 3


@pytest.mark.slow
def test_a_roadmap_whose_first_feature_is_dropped_ends_and_says_what_is_left(app):
    table = "| # | Feature | Depends On |\n|---|---|---|\n| 1 | Alpha | none |\n| 2 | Beta | #1 |\n"
    parent = app.label(app.repo(), "Two things", f"# Roadmap\n\n{table}\nAlpha must round half to even.")
    app.reach(parent, "needs-roadmap-approval")
    app.say(parent, "/mab approve")
    alpha, beta = parent.repo.issues[1:]
    [design] = app.prompts("Design")
    assert 'only feature 1, "Alpha"' in design and "Alpha must round half to even." in design
    alpha.close("not_planned")
    app.reach(parent, "done")
    assert f"#{beta.number} waited" in said(parent)[-1] and app.run_of(beta) is None
