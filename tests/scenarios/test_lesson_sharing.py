import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest

from bot.adapters.store import outcomes
from bot.core.lessons import read_lesson
from bot.core.routing import Score
from tests.support.app import running_app, said
from tests.support.lessons import DRAFT, WORDINGS, knows, options, page, promotion, proposed, review, teach

PERF = {"logs/strategy-perf.json": json.dumps({"new-file": {"ralph": {"wins": 7, "losses": 3}}})}


def upstream_of(app, files=(), **how):
    upstream = app.repo(name="lessons", files=files, **how)
    return upstream, upstream.owner.login


def sync(app, repo, argument="", **how):
    return app.say(repo.open_issue("Housekeeping"), f"/mab sync {argument}", **how)


def test_syncing_again_adds_no_duplicate_overwrites_no_edit_and_counts_the_community_once(app):
    rule = page(1, "Never floor-divide money", severity="blocker", regex="cents // ", bad="cents // 2")
    upstream, _ = upstream_of(app, rule | page(2, "Unwanted") | PERF | {"docs/lessons/0003-x.md": "---\n"})
    repo = app.repo(options(upstream=upstream.full_name), files=page(1, "Ours"))
    sync(app, repo)
    upstream.commit(page(7, "Close sockets"))
    sync(app, repo)

    [pull] = repo.pulls
    lessons = {each.title: each for each in proposed(pull)}
    assert len({"1", *(each.id for each in lessons.values())}) == 4
    assert not any(each.enabled for each in lessons.values())
    assert "`bills.py:5`" in pull.body and "0003-x.md" in pull.body

    edited = lessons["Close sockets"].path
    text = repo.read(edited, pull.head).replace("Close sockets", "Close our sockets")
    repo.commit({lessons["Unwanted"].path: None, edited: text}, branch=pull.head)
    review(app, pull, "approved")
    assert "no new lessons" in sync(app, repo)
    assert repo.pulls == [pull] and repo.read(edited) == text
    with app.database.read() as connection:
        assert [each for each in outcomes.community(connection, str(repo.id)) if each.wins] == [
            Score("new-file", "ralph", 7, 3)
        ]
        assert not outcomes.recent(connection, str(repo.id))


def test_a_private_repository_shares_only_the_text_that_a_maintainer_confirmed(app):
    upstream, _ = upstream_of(app)
    config = options(upstream=upstream.full_name, promote_after=1)
    repo, pull = promotion(app, config, private=True, name="moonshot")
    review(app, pull, "approved")
    [offer] = said(pull)
    assert DRAFT["advice"] in offer and not upstream.pulls
    command = re.search(r"`(/mab submit-lesson (\S+) \w+)`", offer)

    app.say(pull, command[1], by=repo.person("reader", "read"))
    repo.commit({command[2]: repo.read(command[2]).replace("logging module", "moonshot logger")})
    assert "moonshot logger" in app.say(pull, command[1]), "other text is shown again, not sent"
    assert list(upstream.branches) == ["main"]

    repo.commit({command[2]: repo.read(command[2]).replace("moonshot logger", "logging module")})
    app.say(pull, command[1])
    app.settle(upstream)
    [shared] = upstream.pulls
    assert upstream.read(proposed(shared)[0].path, shared.head) in offer
    assert "moonshot" not in f"{shared.title} {shared.body} {shared.head} {shared.diff()} {shared.commits}"


def test_recurrence_counts_across_the_owners_repositories_and_a_private_one_is_never_quoted(app):
    app.script.answers |= {"Relation": knows(*WORDINGS), "LessonDraft": DRAFT}
    upstream, owner = upstream_of(app)
    config = options(upstream=upstream.full_name)
    secret, first, second = (app.repo(config, name=name, account=owner) for name in ("moonshot", "a", "b"))
    teach(app, first, WORDINGS[0])
    teach(app, secret, f"{WORDINGS[1]}\nMoonshot launches in May.")
    secret.private = True
    assert not upstream.pulls
    app.model.requests.clear()

    teach(app, second, WORDINGS[2])
    app.settle(upstream)
    [pull] = upstream.pulls
    assert first.full_name in pull.body and second.full_name in pull.body
    everything = "\n".join([pull.body, pull.diff(), *(each.conversation.text for each in app.model.requests)])
    assert "moonshot" not in everything.lower() and WORDINGS[1] not in everything
    assert not first.pulls and not second.pulls
    assert "already" in app.say(first.issues[0], "/mab submit-lesson 1")


@pytest.mark.extended
def test_without_the_app_upstream_there_is_a_prefilled_link_and_a_projects_own_lesson_stays(app):
    upstream, _ = upstream_of(app, page(4, "Close sockets"), installed=False)
    files = page(1, "Quote & escape #1", fix="100%") | page(2, "Ours", scope=("project:bills",))
    repo = app.repo(options(upstream=upstream.full_name), files=files)
    issue = repo.open_issue("Housekeeping")
    link = urlsplit(re.search(r"\]\((http\S+)\)", app.say(issue, "/mab submit-lesson 1"))[1])
    fields = {name: value for name, [value] in parse_qs(link.query).items()}
    assert link.path == f"/{upstream.full_name}/new/main"
    lesson = read_lesson(fields["filename"], fields["value"].encode())
    assert (lesson.id, lesson.title, lesson.fix) == ("5", "Quote & escape #1", "100%")
    assert "specific to this project" in app.say(issue, "/mab submit-lesson 2")
    sync(app, repo)
    assert [each.title for each in proposed(repo.pulls[0])] == ["Close sockets"]


@pytest.mark.extended
def test_a_private_upstream_is_synced_only_once_its_own_maintainer_confirms_a_commit(app):
    upstream, owner = upstream_of(app, page(1, "Moonshot launches in May"), private=True)
    config = options(upstream=upstream.full_name)
    repo, strangers = app.repo(config, account=owner), app.repo(config)
    digits = upstream.branches["main"][:12]
    assert "missing or private" in sync(app, strangers, digits)
    assert "missing or private" in sync(app, repo, digits, by=repo.person("contractor"))
    question = sync(app, repo)
    assert f"/mab sync {digits}" in question and "Moonshot" not in question
    assert not repo.pulls and not strangers.pulls
    sync(app, repo, digits)
    assert len(repo.pulls) == 1


@pytest.mark.extended
def test_the_daily_job_syncs_without_being_asked(tmp_path):
    with running_app(tmp_path) as app:
        upstream, _ = upstream_of(app, page(1, "Close sockets"))
        repo = app.repo(options(upstream=upstream.full_name))
        app.wait_for(lambda: repo.labels)
        app.settle(repo)
        app.service.stop()
        app.service.start()
        [pull] = app.wait_for(lambda: repo.pulls)
        assert [each.title for each in proposed(pull)] == ["Close sockets"]
