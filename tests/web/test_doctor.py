"""`mab doctor` finds each fault, and says how to mend it."""

import os
import shutil
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from bot.cli import doctor
from bot.demo.service import free_port, own_environment
from tests.support.app import running_app

CHECKS = ["credentials", "permissions", "webhook", "database", "model", "sandbox", "broker", "disk"]


@pytest.fixture
def app(tmp_path):
    with running_app(tmp_path, None) as app:
        app.repo()
        app.github.hooks.wait()
        app.github.hooks.deliveries.clear()
        app.github.hooks.url = "https://mab.example.test/webhook"
        yield app


@pytest.fixture
def examine(app, monkeypatch):
    def run(**settings):
        monkeypatch.setattr(os, "environ", own_environment(app.settings | settings))
        done = CliRunner().invoke(doctor.app, catch_exceptions=False)
        failed = {line.split()[1] for line in done.output.splitlines() if line.startswith("FAIL")}
        assert done.exit_code == bool(failed)
        assert all(f" {check} " in done.output for check in CHECKS)
        return failed, done.output

    return run


def test_a_sound_installation_passes_and_the_model_is_really_called(app, examine):
    failed, output = examine()
    assert not failed and "skip" not in output
    assert "Installed on account0" in output and len(app.model.requests) == 1


def test_a_new_machine_is_sent_to_set_up(examine):
    failed, output = examine(MAB_APP_ID="", MAB_PRIVATE_KEY="", MAB_WEBHOOK_SECRET="", MAB_MODEL="")
    assert failed == {"credentials", "model"} and "Run `mab serve`" in output


@pytest.mark.parametrize(
    ("settings", "check", "advice"),
    [
        ({"MAB_APP_ID": "1"}, "credentials", "must be one App's"),
        ({"MAB_PRIVATE_KEY": "key.pem"}, "credentials", "not the text of the App's private key"),
        ({"MAB_PUBLIC_URL": "https://moved.example.test"}, "webhook", "https://moved.example.test/webhook"),
        ({"ANTHROPIC_API_KEY": "a-key-that-is-wrong"}, "model", "Invalid API key"),
        ({"MAB_MONTH_USD": "0"}, "model", "Raise MAB_MONTH_USD"),
        ({"MAB_DATABASE_URL": "nonsense"}, "database", "Check MAB_DATABASE_URL"),
        (
            {"MAB_BROKER_URL": f"redis://:a-password@127.0.0.1:{free_port()}"},
            "broker",
            "Check MAB_BROKER_URL",
        ),
        ({"PATH": "/nowhere"}, "sandbox", "bubblewrap"),
    ],
)
def test_one_wrong_setting_fails_one_check(examine, settings, check, advice):
    failed, output = examine(**settings)
    assert failed == {check} and advice in output
    assert "a-key-that-is-wrong" not in output and "a-password" not in output


def test_what_is_wrong_on_github_is_named(app, examine):
    github = app.github
    github.app.permissions |= {"contents": "read", "statuses": "write"}
    github.app.events.remove("push")
    github.hooks.url = ""
    app.repo(account="freeloader")
    github.hooks.wait()
    failed, output = examine()
    assert failed == {"permissions", "webhook"}
    assert "The App lacks contents: write, the event push." in output
    assert "freeloader, which is not served" in output and "has no webhook" in output

    github.hooks.url = "https://mab.example.test/webhook"
    assert "latest delivery failed (no answer)" in examine()[1]
    github.hooks.deliveries[-1].status_code = 401
    assert "Make MAB_WEBHOOK_SECRET the same" in examine()[1]


def test_a_full_disk_and_secrets_that_others_can_read_are_failures(app, examine, monkeypatch):
    stored = app.folder / "data/secrets.json"
    stored.parent.mkdir(exist_ok=True)
    stored.write_text("{}")
    stored.chmod(0o644)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
    failed, output = examine()
    assert failed == {"credentials", "disk"} and f"chmod 600 {stored}" in output and "0.1 GB free" in output
