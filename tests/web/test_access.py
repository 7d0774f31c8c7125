"""Who may see what."""

import pytest
from starlette.testclient import TestClient

from bot.adapters.store import outcomes, queue, runs
from bot.adapters.store.spend import Cap, Meter
from bot.core.research import LatentIssue, Research
from bot.core.routing import Outcome
from bot.core.spend import Usage
from bot.settings import Settings
from bot.web import signin
from bot.web.dashboard import PAGES, create_dashboard
from tests.web.site import Form

HOLE = Research(latent_issues=[LatentIssue("auth.py", 3, "any password works", "critical", security=True)])


def every_page(repo, run):
    return [path.format(repo=repo.id, run=run, attempt=1) for path in PAGES]


def test_nobody_sees_a_page_without_signing_in(site):
    repo = site.repo(private=False)
    run, client = site.run(repo, "A telling title"), site.client()
    for cookie in ("", "forged", "gAAAAAB%E2"):
        client.cookies.set(signin.SESSION, cookie)
        for path in every_page(repo, run):
            page = client.get(path)
            assert page.status_code == 401 and "Sign in with GitHub" in page.text
            assert "telling" not in page.text and repo.name not in page.text


def test_a_private_repository_looks_to_a_stranger_as_if_it_did_not_exist(site):
    repo = site.repo()
    run, stranger = site.run(repo, "A telling title"), site.client("stranger")
    nothing = stranger.get("/runs/999999")
    for path in every_page(repo, run)[1:]:
        page = stranger.get(path)
        assert (page.status_code, page.text) == (404, nothing.text)
    assert "telling" not in stranger.get("/").text and repo.name not in stranger.get("/").text
    assert all(site.client("maintainer").get(path).status_code == 200 for path in every_page(repo, run))


@pytest.mark.parametrize("role", ["read", "triage", "write"])
def test_transcripts_and_spend_need_write_access(site, role):
    repo = site.repo(**{role: role})
    run = site.run(repo, state="attempting")
    meter = Meter(site.database, [Cap("month", str(repo.id), 100)], str(repo.id), "attempt", run)
    meter.reserve(Usage(model="m", usd=4.56))
    with site.database.write() as connection:
        step = queue.new_step("attempt", "attempt", str(repo.id), '{"arm": "ralph"}', run=run)
        queue.add(connection, step | {"status": "running"})
        runs.put_artifact(connection, run, "live/ralph", b"the agent is saying")
        facts = (str(repo.id), str(run), "1", "integration", f"{run}-1", "ralph", "1")
        outcomes.append(connection, [Outcome(*facts, "passed", 1e9, 8.91), Outcome(*facts, "merged", 1e9)])

    client = site.client(role)
    seen = "".join(client.get(path).text for path in every_page(repo, run))

    assert "log: Mend the split" in seen and "+Mend the split" in seen and "Posterior" in seen
    for words in ("the agent said", "the agent is saying", "$1.23", "$4.56", "$7.77", "$8.91"):
        assert (words in seen) == (role == "write"), words
    assert client.get(f"/repos/{repo.id}/spend").status_code == (200 if role == "write" else 403)


def test_the_operators_total_is_for_those_who_may_write_everywhere(site):
    repo, _ = site.repo(local="write"), site.repo()
    assert "MAB_MONTH_USD" not in site.client("local").get(f"/repos/{repo.id}/spend").text
    assert "MAB_MONTH_USD" in site.client("maintainer").get(f"/repos/{repo.id}/spend").text


def test_anyone_follows_a_link_to_a_public_run_but_sees_no_security_finding(site):
    run = site.run(site.repo(private=False), research=HOLE)
    page = site.client("passer-by").get(f"/runs/{run}")
    assert page.status_code == 200 and "1 security finding" in page.text
    assert "any password" not in page.text and "auth.py" not in page.text
    assert "auth.py:3: any password works" in site.client("maintainer").get(f"/runs/{run}").text


def test_a_change_of_visibility_counts_although_no_event_tells_of_it(site):
    closing, opening = site.repo(private=False), site.repo(reader="read")
    closed, opened = site.run(closing), site.run(opening, research=HOLE)
    assert "any password works" in site.client("reader").get(f"/runs/{opened}").text
    closing.private, opening.private = True, False
    assert site.client("passer-by").get(f"/runs/{closed}").status_code == 404
    assert "any password works" not in site.client("reader").get(f"/runs/{opened}").text


def test_a_public_repository_that_takes_an_old_name_opens_nothing(site):
    repo = site.repo(private=False)
    run, name = site.run(repo), repo.full_name
    repo.private, repo.name = True, "hidden"
    site.github.create_repo(name, {})
    assert site.client("passer-by").get(f"/runs/{run}").status_code == 404


def test_access_that_github_takes_away_ends_here(site, monkeypatch):
    """In this process, so that the minute need not be waited for."""
    repo = site.repo(leaver="write")
    run, leaver = site.run(repo), site.github.person("leaver")
    app = site.github.app
    settings = Settings(github_url=site.github.url, client_id=app.client_id, client_secret=app.client_secret)
    another_process = TestClient(
        create_dashboard(settings, site.database), cookies=dict(site.client("leaver").cookies)
    )
    monkeypatch.setattr(signin, "ACCESS_SECONDS", 0)

    assert another_process.get(f"/runs/{run}").status_code == 200
    del repo.roles[leaver]
    assert another_process.get(f"/runs/{run}").status_code == 404
    repo.roles[leaver] = "read"
    monkeypatch.setitem(signin.SECONDS, signin.SESSION, -1)
    assert another_process.get(f"/runs/{run}").status_code == 401
    monkeypatch.setitem(signin.SECONDS, signin.SESSION, 600)
    site.github.user_tokens.clear()
    assert another_process.get(f"/runs/{run}").status_code == 401


def test_signing_in_returns_to_the_page_that_was_asked_for_and_never_to_another_site(site):
    run = site.run(site.repo())
    assert site.client().sign_in("maintainer", f"/runs/{run}").url == f"{site.url}/runs/{run}"
    for elsewhere in (site.github.url, site.github.url.removeprefix("http:"), "/\\127.0.0.1", "/runs/1\n"):
        assert site.client().sign_in("maintainer", elsewhere).url == f"{site.url}/"


def test_a_sign_in_that_another_browser_began_is_refused(site):
    theirs, ours = site.client(), site.client()
    approval = theirs.get("/login")
    assert ours.submit(approval, login="maintainer").status_code == 401
    ours.get("/login")
    assert ours.submit(approval, login="maintainer").status_code == 401
    assert signin.SESSION not in ours.cookies


def test_the_session_hides_its_token_and_ends_only_by_our_own_form(site):
    client = site.client()
    landed = client.sign_in("maintainer")
    [cookie] = [c for c in landed.history[-1].headers.get_list("set-cookie") if c.startswith(signin.SESSION)]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie
    assert not any(token in cookie + landed.text for token in site.github.user_tokens)

    assert client.post("/logout", data={"csrf": "guessed"}).status_code == 403
    assert client.get("/").status_code == 200
    assert client.post("/logout", data=Form(landed).fields).status_code == 401


def test_signing_out_ends_a_copy_of_the_cookie_and_no_other_session(site):
    client, copy, other = site.client(), site.client(), site.client("maintainer")
    landed = client.sign_in("maintainer")
    copy.cookies.update(client.cookies)
    assert copy.get("/").status_code == 200
    client.post("/logout", data=Form(landed).fields)
    assert (copy.get("/").status_code, other.get("/").status_code) == (401, 200)
