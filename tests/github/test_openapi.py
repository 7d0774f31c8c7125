"""The check against GitHub's descriptions can fail, and the stand-in's webhooks pass it."""

import json
import os

import httpx
import pytest

from tests.support.openapi import VARIABLE, check_traffic, violations

pytestmark = pytest.mark.extended


@pytest.fixture(autouse=True)
def description():
    assert os.environ.get(VARIABLE), f"{VARIABLE} must name the description: see tests/support/openapi.py"


def with_body(call, **fields):
    return call._replace(body=json.dumps(json.loads(call.body) | fields).encode())


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda call: call._replace(path=f"{call.path}s"), "no such operation"),
        (lambda call: call._replace(query={"page": "2"}), "unknown parameter page"),
        (lambda call: call._replace(body=b""), "the body is missing"),
        (lambda call: with_body(call, body=7), "7 is not of type 'string'"),
        (lambda call: with_body(call, text="Hello"), "unknown field text"),
        (lambda call: call._replace(status=200), "status 200 is not described"),
        (lambda call: call._replace(reply=call.reply | {"id": None}), r"reply 201 \$.id"),
        (lambda call: call._replace(reply=call.reply | {"user": {}}), r"reply 201 \$.user"),
    ],
)
def test_a_wrong_request_or_reply_fails_the_test(github, repo, issue, spoil, complaint):
    repo.comments.post_once(issue.number, "status", "Hello")
    check_traffic(github)
    github.calls.append(spoil(github.calls[-1]))
    with pytest.raises(AssertionError, match=complaint):
        check_traffic(github)
    github.calls.pop()


def test_a_wrong_graphql_query_or_reply_is_found(github, repo, pull):
    pull.draft = True
    repo.pulls.mark_ready(pull.number)
    call = github.calls.pop()
    for spoilt, complaint in [
        (call._replace(body=call.body.replace(b"isDraft", b"draft")), "Cannot query field 'draft'"),
        (with_body(call, variables={}), "$id"),
        (call._replace(reply={"data": call.reply["data"] | {"extra": 1}}), "the query asks for"),
    ]:
        github.calls.append(spoilt)
        assert complaint in violations(github)[0]
        github.calls.pop()


def test_a_wrong_webhook_is_found(github, issue):
    github.hooks.wait()
    del github.hooks.deliveries[-1].payload["sender"]
    assert violations(github) == ["webhook issues: issues/opened $: 'sender' is a required property"]
    github.hooks.deliveries.pop()


def test_all_that_people_do_is_announced_as_github_describes(github, hosted, issue, pull):
    other = github.create_repo("acme/other", {"a": "a"})
    for thread in (issue, pull):
        thread.label()
        comment = thread.comment("Hello")
        comment.edit("Hello again")
        comment.delete()
        thread.edit(title="New", body="Text")
        thread.close()
        thread.reopen()
        thread.unlabel()
    hosted.commit({"more.py": ""}, branch=pull.head)
    pull.mark_ready()
    pull.reply(pull.review_comment("app.py", 1, "Why?"), "Because")
    pull.review("approved")
    hosted.check(pull.head_sha, "tests", "failure")
    hosted.status(pull.head_sha, "ci", "failure")
    pull.merge()
    pull.revert()
    hosted.delete_branch(pull.head)
    issue.transfer(other).delete()
    other.uninstall()
    hosted.uninstall()
    github.hooks.wait()
    assert {each.event for each in github.hooks.deliveries} >= set(github.app.events)
    assert violations(github) == []


def test_what_a_maintainers_rest_client_reads_is_as_github_describes(github, hosted, issue, pull):
    issue.label()
    paths = (
        "/branches /branches/trunk /commits /commits/trunk /git/trees/trunk /contents/docs /labels /issues "
        "/issues/1/labels /issues/1/reactions /pulls /pulls/2/commits"
    )
    with httpx.Client(headers={"Authorization": f"Bearer {github.maintainer.token}"}) as client:
        for path in ("", *paths.split()):
            client.get(f"{github.url}/repos/{hosted.full_name}{path}").raise_for_status()
    assert violations(github) == []
