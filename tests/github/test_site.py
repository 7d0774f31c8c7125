"""Creating the App, signing in, and deliveries."""

import html
import json
import re

import httpx
import pytest

from bot.adapters.github import GitHubApp, NotFound, load_manifest
from bot.core.errors import Refused

HERE = "https://mab.example.test"


def press(page, **button):
    """Submit the page's form, and return the query with which GitHub sends the browser back."""
    fields = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page.text)
    action = page.url.join(re.search(r'action="([^"]+)"', page.text)[1])
    reply = httpx.post(action, data={name: html.unescape(value) for name, value in fields} | button)
    return httpx.URL(reply.headers["location"]).params


def offer_manifest(app):
    manifest = load_manifest() | {"name": "Acme mab", "url": HERE, "redirect_url": f"{HERE}/setup"}
    return press(httpx.post(app.site.new_app_url("s&1", "acme"), data={"manifest": json.dumps(manifest)}))


def test_the_manifest_becomes_an_app_whose_key_works(github, app):
    back = offer_manifest(app)
    new = app.site.convert_manifest(back["code"])
    identity = GitHubApp(new.id, new.pem, github.url).identity()
    assert back["state"] == "s&1"
    assert (identity.bot_login, identity.owner.login) == ("acme-mab[bot]", "acme")
    assert identity.permissions == load_manifest()["default_permissions"]
    assert "PRIVATE KEY" not in repr(new)
    with pytest.raises(NotFound):
        app.site.convert_manifest(back["code"])


def test_a_manifest_code_lasts_an_hour(github, app):
    code = offer_manifest(app)["code"]
    github.advance(3601)
    with pytest.raises(NotFound):
        app.site.convert_manifest(code)


def test_a_person_signs_in_and_sees_only_their_repositories(github, app, hosted):
    site, client = app.site, (github.app.client_id, github.app.client_secret)
    hosted.person("reader", "read")
    github.create_repo("acme/tools", {}).person("reader", "write")
    github.create_repo("acme/secrets", {}, private=True)
    back = press(httpx.get(site.sign_in_url(client[0], f"{HERE}/back", "state")), login="reader")
    token = site.exchange_code(*client, back["code"])
    assert site.user(token).login == "reader"
    seen = {each.full_name: each.can_write for each in site.user_repositories(token)}
    assert seen == {"acme/widgets": False, "acme/tools": True}
    with pytest.raises(Refused, match="incorrect or expired"):
        site.exchange_code(*client, back["code"])


def test_missed_deliveries_are_listed_newest_first_and_read(github, app, issue):
    for number in range(101):
        issue.comment(f"Number {number}")
    github.hooks.wait()
    deliveries = [each for each in app.deliveries() if each.event == "issue_comment"]
    assert len({each.guid for each in deliveries}) == 101
    oldest = app.delivery(deliveries[-1].id)
    assert (oldest.status_code, oldest.payload["comment"]["body"]) == (0, "Number 0")


def test_deliveries_are_kept_for_three_days(github, app, issue):
    github.hooks.wait()
    github.advance(73 * 3600)
    assert list(app.deliveries()) == []


def test_the_webhooks_address_is_read(github, app):
    assert app.hook_config().url == ""
    github.hooks.url = f"{github.url}/webhook"
    assert app.hook_config().url == github.hooks.url
