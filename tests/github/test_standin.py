"""The stand-in refuses what GitHub refuses, asked without the adapter."""

import time

import httpx
import jwt
import pytest

from bot.adapters.github import load_manifest
from bot.demo.github.world import signing_key

GRANTED = load_manifest()["default_permissions"]
NOTHING = "0" * 40
# What GitHub's reference says that each endpoint needs. Number 1 is an issue, and 2 a pull request.
NEEDS = [
    ("contents:read", "GET /contents/app.py", None),
    ("contents:read", "GET /git/ref/heads/trunk", None),
    ("contents:write", "POST /git/blobs", {"content": "a"}),
    ("contents:write", "POST /git/commits", {"message": "a", "tree": NOTHING}),
    ("contents:write", "PATCH /git/refs/heads/mab/1", {"sha": NOTHING}),
    ("contents:write", "PUT /pulls/2/merge", {"sha": NOTHING}),
    ("issues:read", "GET /issues/1", None),
    ("issues:write", "POST /issues", {"title": "a"}),
    ("issues:write", "POST /issues/1/comments", {"body": "a"}),
    ("issues:write", "POST /issues/1/reactions", {"content": "eyes"}),
    ("pull_requests:read", "GET /pulls/2/reviews", None),
    ("pull_requests:write", "PATCH /pulls/2", {"title": "a"}),
    ("pull_requests:write", "POST /issues/2/comments", {"body": "a"}),
    ("checks:read", "GET /commits/trunk/check-runs", None),
    ("checks:write", "PATCH /check-runs/{check}", {"conclusion": "success"}),
    ("statuses:read", "GET /commits/trunk/status", None),
    ("actions:read", "GET /actions/jobs/{check}/logs", None),
]


@pytest.fixture
def client(github):
    with httpx.Client(base_url=github.url, verify=False) as client:
        yield client


@pytest.fixture
def mint(github, hosted, client):
    def mint(permissions, lifetime=60):
        claims = {"iss": str(github.app.id), "iat": int(time.time()), "exp": int(time.time()) + lifetime}
        signed = {"authorization": f"Bearer {jwt.encode(claims, signing_key(), 'RS256')}"}
        path = f"/app/installations/{hosted.installation_id}/access_tokens"
        return client.post(path, headers=signed, json={"permissions": permissions})

    return mint


def test_each_endpoint_takes_its_permission_and_no_other_will_do(hosted, issue, pull, repo, client, mint):
    check = repo.checks.publish(pull.head_sha, "gates", "neutral", "Gates", "None yet").id
    for need, line, body in NEEDS:
        (name, level), (method, path) = need.split(":"), line.format(check=check).split()
        others = {key: value for key, value in GRANTED.items() if key != name}
        too_little = others | ({name: "read"} if level == "write" else {})
        for permissions, refused in ((too_little, True), ({name: level}, False)):
            headers = {"authorization": f"Bearer {mint(permissions).json()['token']}"}
            reply = client.request(method, f"/repos/{hosted.full_name}{path}", headers=headers, json=body)
            assert (reply.status_code in (403, 404)) == refused, (line, permissions)


def test_the_manifest_asks_for_no_permission_that_goes_unused():
    needed = {tuple(need.split(":")) for need, _, _ in NEEDS}
    assert set(GRANTED.items()) - needed == {("metadata", "read")}


@pytest.mark.parametrize(
    "beyond", [{"workflows": "write"}, {"statuses": "write"}, {"administration": "read"}]
)
def test_no_token_exceeds_the_manifest(mint, beyond):
    assert mint(beyond).status_code == 422


def test_a_signed_token_that_lasts_over_ten_minutes_is_refused(mint):
    assert mint(GRANTED, lifetime=700).status_code == 401
