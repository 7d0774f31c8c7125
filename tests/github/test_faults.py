"""Single replies that the stand-in never gives, and GitHubs at other addresses."""

import time

import httpx
import pytest
import respx

from bot.adapters.github import GitHubApp, Rejected, Uninstalled
from bot.adapters.github.models import CheckRun
from bot.core.errors import BadInput, Fault, RetryLater

SERVER = "https://git.example.test"
API = f"{SERVER}/api/v3"
INFO = {"id": 2, "node_id": "R", "full_name": "acme/widgets", "default_branch": "main", "private": True}
INFO |= dict.fromkeys(("clone_url", "html_url"), f"{SERVER}/acme/widgets")
REF = f"{API}/repos/acme/widgets/git/ref/heads/topic"
HEAD = {"object": {"sha": "1" * 40}}


@pytest.fixture
def server():
    with respx.mock(assert_all_called=False) as server:
        token = {"token": "ghs_secret", "expires_at": "2099-01-01T00:00:00Z"}
        server.post(f"{API}/app/installations/1/access_tokens", name="mint").respond(201, json=token)
        server.get(f"{API}/installation/repositories").respond(json={"repositories": [INFO]})
        yield server


@pytest.fixture
def repo(github, server):
    app = GitHubApp(github.app.id, github.app.private_key, SERVER)
    yield app.repo(1, 2)
    app.close()


@pytest.mark.parametrize(
    ("given", "api", "graphql", "web"),
    [
        (
            "https://github.com/",
            "https://api.github.com",
            "https://api.github.com/graphql",
            "https://github.com",
        ),
        (SERVER, API, f"{SERVER}/api/graphql", SERVER),
        (f" {API}/\n", API, f"{SERVER}/api/graphql", SERVER),
        (
            "https://acme.ghe.com",
            "https://api.acme.ghe.com",
            "https://api.acme.ghe.com/graphql",
            "https://acme.ghe.com",
        ),
    ],
)
def test_either_address_of_a_github_leads_to_the_others(given, api, graphql, web):
    connection = GitHubApp(1, "", given).site.connection
    assert (connection.api_url, connection.graphql_url, connection.web_url) == (api, graphql, web)


def test_an_address_without_a_scheme_is_named():
    with pytest.raises(BadInput, match="MAB_GITHUB_URL"):
        GitHubApp(1, "", "git.example.test")


def test_an_enterprise_server_gets_rest_and_graphql_at_its_own_paths(repo, server):
    server.get(REF).respond(json=HEAD)
    graphql = server.post(f"{SERVER}/api/graphql").respond(json={"data": {}})
    assert repo.branches.delete("topic", "1" * 40)
    headers = graphql.calls.last.request.headers
    assert (headers["user-agent"], headers["x-github-api-version"]) == ("mab-bot", "2022-11-28")


@pytest.mark.parametrize(
    ("status", "headers", "message", "seconds"),
    [
        (403, {"x-ratelimit-remaining": "0"}, "API rate limit exceeded", 900),
        (429, {"x-ratelimit-remaining": "0", "retry-after": "5"}, "", 5),
        (429, {}, "", 60),
        (503, {"retry-after": "30"}, "", 30),
        (422, {}, "was submitted too quickly", 60),
    ],
)
def test_each_kind_of_limit_names_its_wait(repo, server, status, headers, message, seconds):
    headers = headers | {"x-ratelimit-reset": str(int(time.time()) + 900)}
    route = server.get(REF).respond(status, headers=headers, json={"message": message})
    with pytest.raises(RetryLater) as wait:
        repo.branches.head("topic")
    assert wait.value.seconds == pytest.approx(seconds, rel=0.05)
    assert route.call_count == 1


@pytest.mark.parametrize(
    ("message", "error"),
    [
        ("API rate limit already exceeded", RetryLater),
        ("was submitted too quickly", RetryLater),
        ("Something went wrong while executing your query", Fault),
        ("Resource not accessible by integration", Rejected),
    ],
)
def test_graphql_errors_come_with_status_200(repo, server, message, error):
    server.get(REF).respond(json=HEAD)
    server.post(f"{SERVER}/api/graphql").respond(json={"data": None, "errors": [{"message": message}]})
    with pytest.raises(error, match=message) as raised:
        repo.branches.delete("topic", "1" * 40)
    assert isinstance(raised.value, RetryLater) == (error is RetryLater)


def test_a_read_that_times_out_is_tried_once_more_and_a_write_is_not(repo, server):
    server.get(REF).side_effect = [httpx.ReadTimeout("slow"), httpx.Response(200, json=HEAD)]
    write = server.post(url__regex="/labels$").mock(side_effect=httpx.ReadTimeout("slow"))
    assert repo.branches.head("topic") == "1" * 40
    with pytest.raises(Fault, match="did not answer"):
        repo.labels.add(1, "done")
    assert write.call_count == 1


@pytest.mark.parametrize(
    ("status", "text"), [(200, ""), (200, "<h1>Sign in</h1>"), (200, "{}"), (502, "<h1>Unicorn")]
)
def test_an_empty_or_foreign_reply_is_a_passing_fault(repo, server, status, text):
    server.get(url__regex="/issues/1$").respond(status, text=text)
    with pytest.raises(Fault):
        repo.issues.get(1)


def test_a_new_token_that_github_does_not_know_yet_is_a_passing_fault(repo, server):
    server.get(REF).respond(401, json={"message": "Bad credentials"})
    with pytest.raises(Fault, match="Bad credentials"):
        repo.branches.head("topic")


def test_a_suspended_installation_stops_the_work(repo, server):
    server["mint"].respond(403, json={"message": "This installation has been suspended"})
    with pytest.raises(Uninstalled, match="suspended"):
        repo.info()


def test_the_token_follows_neither_a_link_nor_a_redirect_to_another_host(repo, server):
    link = {"link": '<https://storage.example.test/next?page=2>; rel="next"'}
    comments = server.get(f"{API}/repos/acme/widgets/issues/1/comments")
    comments.side_effect = [httpx.Response(200, json=[], headers=link), httpx.Response(200, json=[])]
    server.get(url__regex="/logs$").respond(302, headers={"location": "https://storage.example.test/log"})
    storage = server.get(host="storage.example.test").respond(text="1 failed")
    assert repo.comments.on(1) == []
    assert comments.calls.last.request.url.params["page"] == "2"
    assert (
        repo.checks.log(CheckRun(id=3, name="CI", status="completed", app_slug="github-actions"))
        == "1 failed"
    )
    assert ["authorization" in call.request.headers for call in storage.calls] == [False]
