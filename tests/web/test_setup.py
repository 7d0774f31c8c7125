"""From no credentials to a working App."""

import json

import pytest

from bot import settings
from bot.core.errors import BadInput
from bot.demo import story
from bot.web.setup import manifest
from tests.support.repos import mab
from tests.web.newcomer import newcomer
from tests.web.site import Client, Form


@pytest.mark.slow
def test_the_link_sets_up_one_app_for_one_browser_and_then_closes_for_good(tmp_path):
    # Compose files pass unset variables on as empty ones.
    with (
        newcomer(tmp_path, MAB_APP_ID="") as new,
        Client(new.service.url) as ours,
        Client(ours.base_url) as other,
    ):
        [link] = new.links()
        assert [other.get(path).status_code for path in ("/setup", "/setup?token=", "/setup?token=é")] == [
            403
        ] * 3
        assert other.post("/webhook").status_code == 503
        form = ours.get(link)
        assert other.get(link).status_code == other.submit(form, **new.typed).status_code == 403
        assert ours.post("/setup", data=new.typed).status_code == 403, (
            "a form on another site lacks the token"
        )
        assert not new.model.requests

        for typed, cause in [
            ({"key": "a-wrong-key"}, "Invalid API key"),
            ({"key": "two words"}, "The key has a space"),
            ({"model": "sonnet"}, "anthropic:NAME"),
            ({"organisation": "github.com/acme"}, "such as acme"),
        ]:
            refusal = ours.submit(form, **new.typed | typed)
            assert refusal.status_code == 400 and cause in refusal.text
            assert "a-wrong-key" not in refusal.text and new.model.key not in refusal.text
        assert not new.stored.exists()

        offer = ours.submit(form, **new.typed | {"key": f" {new.model.key}\n"})
        assert Form(offer).action.path == "/organizations/acme/settings/apps/new"
        at_github = Form(ours.submit(offer))
        back = ours.post(at_github.action, data=at_github.fields, follow_redirects=False).next_request.url
        assert other.get(back).status_code == ours.get(back.copy_set_param("state", "x")).status_code == 403
        assert ours.get(back.copy_set_param("code", "expired")).status_code == 502
        cookies = dict(ours.cookies)
        assert "The App is installed" in ours.submit(ours.get(back)).text

        assert new.stored.stat().st_mode & 0o777 == 0o600
        assert json.loads(new.stored.read_text())["ANTHROPIC_API_KEY"] == new.model.key
        assert ours.sign_in("maintainer").status_code == 200
        for restart in (False, True):
            if restart:
                new.service.stop()
                new.service.start()
            assert new.links() == [link]
            ours.cookies.update(cookies)
            assert {
                ours.get(link).status_code,
                ours.get(back).status_code,
                ours.submit(form).status_code,
            } == {404}
        assert not any(each in new.service.log.read_text() for each in (new.model.key, "PRIVATE KEY"))


@pytest.mark.extended
def test_a_key_in_the_environment_is_used_and_neither_copied_nor_replaced(tmp_path):
    with (
        newcomer(tmp_path, ANTHROPIC_API_KEY="the-operators-own-key") as new,
        Client(new.service.url) as client,
    ):
        form = client.get(new.links()[0])
        assert "ANTHROPIC_API_KEY has another value" in client.submit(form, **new.typed).text
        new.model.key = "the-operators-own-key"
        assert client.submit(form, **new.typed | {"key": ""}).status_code == 200
        assert set(json.loads(new.stored.read_text())) == {"MAB_MODEL", "ANTHROPIC_BASE_URL"}
        new.service.stop()
        assert new.service.process.returncode == 0


def test_with_some_credentials_all_the_missing_ones_are_named_and_no_link_is_given(tmp_path):
    done = mab("serve", env={"MAB_DATA_DIR": str(tmp_path), "MAB_APP_ID": "1", "MAB_MODEL": story.MODEL})
    assert (done.returncode, done.stdout) == (2, "")
    assert "MAB_PRIVATE_KEY, MAB_WEBHOOK_SECRET, ANTHROPIC_API_KEY" in done.stderr


def test_the_app_is_private_and_its_webhook_is_ours_or_nobodys():
    hosted = manifest("https://mab.example.test", "https://mab.example.test/")
    assert hosted["hook_attributes"] == {"url": "https://mab.example.test/webhook", "active": True}
    assert hosted["callback_urls"] == ["https://mab.example.test/login/callback"]
    laptop = manifest("http://127.0.0.1:8000", None)
    assert laptop["hook_attributes"] == {"url": "https://mab-bot.invalid/webhook", "active": True}
    assert "http://localhost:8000/login/callback" in laptop["callback_urls"]
    assert hosted["public"] is False and hosted["name"] != laptop["name"]


def test_stored_settings_that_were_edited_by_hand_read_the_same_or_name_their_file(tmp_path, monkeypatch):
    monkeypatch.setenv("MAB_DATA_DIR", str(tmp_path))
    file = tmp_path / settings.STORED_FILE
    file.write_bytes(b'\xef\xbb\xbf{\r\n"mab_app_id": 7\r\n}')
    assert settings.stored() == {"MAB_APP_ID": "7"}
    for broken in ("", "[]", '{"A": {}}', '{"A=B": "c"}', '{"A": "\\u0000"}', "[" * 100_000):
        file.write_text(broken)
        with pytest.raises(BadInput, match=r"secrets\.json"):
            settings.stored()
