"""Each check yields findings, and one that fails never keeps the others from running."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

import sqlalchemy as sa
import typer

from bot.adapters.broker import Broker
from bot.adapters.github import GitHubApp, Rejected, load_manifest
from bot.adapters.github.manifest import UNREACHABLE_WEBHOOK, webhook_url
from bot.adapters.github.models import Installation
from bot.adapters.model import missing_settings, ping
from bot.adapters.sandbox import Sandboxes, SandboxSettings
from bot.adapters.store import queue
from bot.adapters.store.database import Database, open_database
from bot.adapters.store.spend import Cap, Meter
from bot.adapters.store.tables import notes
from bot.cli.common import new_app
from bot.core.errors import BadInput, Fault, OverBudget, Refused
from bot.core.redact import redact
from bot.render.text import count
from bot.settings import APP_SETTINGS, STORED_FILE, Settings, load, secrets

app = new_app()
GIB = 2**30
LEAST_FREE_GB = 1


class Finding(NamedTuple):
    level: Literal["ok", "warn", "FAIL", "skip"]
    text: str
    fix: str = ""


Findings = Iterator[Finding]


class Doctor:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # Set by the checks that find them in order, for those that follow.
        self._github: GitHubApp | None = None
        self._database: Database | None = None

    @cached_property
    def _sandbox_settings(self) -> SandboxSettings:
        return load(SandboxSettings)

    def credentials(self) -> Findings:
        settings, stored = self._settings, self._settings.data_dir / STORED_FILE
        if stored.exists() and stored.stat().st_mode & 0o077:
            yield Finding("FAIL", f"Other users can reach {stored}.", f"chmod 600 {stored}")
        if missing := settings.missing(*APP_SETTINGS):
            is_new = len(missing) == len(APP_SETTINGS)
            fix = (
                "Run `mab serve` and open its link." if is_new else "Set them from the App's page on GitHub."
            )
            yield Finding("FAIL", f"Missing: {', '.join(missing)}.", fix)
            return
        assert settings.app_id and settings.private_key
        github = GitHubApp(settings.app_id, settings.private_key.get_secret_value(), settings.github_url)
        try:
            identity = github.identity()
        except Rejected as error:
            fix = "MAB_APP_ID and MAB_PRIVATE_KEY must be one App's, and this machine's clock must be right."
            yield Finding("FAIL", str(error), fix)
            return
        self._github = github
        yield Finding("ok", f"The App is {identity.slug}, owned by {identity.owner.login}.")
        if missing := settings.missing("client_id", "client_secret"):
            fix = f"Set {' and '.join(missing)} from the App's page on GitHub."
            yield Finding("warn", "Nobody can sign in to the dashboard.", fix)

    def permissions(self) -> Findings:
        if not self._github:
            yield Finding("skip", "Needs working credentials.")
            return
        identity, manifest = self._github.identity(), load_manifest()
        needed = manifest["default_permissions"]
        events = [f"the event {each}" for each in manifest["default_events"] if each not in identity.events]
        if lacking := _lacking(needed, identity.permissions) + events:
            fix = "Add them under Permissions & events, in the App's settings on GitHub."
            yield Finding("FAIL", f"The App lacks {', '.join(lacking)}.", fix)
        installations = self._github.installations()
        if not installations:
            yield Finding(
                "FAIL", "The App is installed nowhere.", f"Open {identity.html_url}/installations/new"
            )
        for installation in installations:
            yield self._installation(installation, needed, identity.owner.login)

    def _installation(self, installation: Installation, needed: Mapping[str, str], owner: str) -> Finding:
        account = installation.account.login
        if not self._settings.serves(account, owner):
            return Finding(
                "warn",
                f"Installed on {account}, which is not served.",
                "To pay for its runs, add it to MAB_ACCOUNTS.",
            )
        if installation.suspended_at:
            return Finding("FAIL", f"Suspended on {account}.", "Unsuspend it in that account's settings.")
        if lacking := _lacking(needed, installation.permissions):
            fix = "An owner must accept the new permissions in that account's settings."
            return Finding("FAIL", f"{account} has not granted {', '.join(lacking)}.", fix)
        return Finding("ok", f"Installed on {account}.")

    def webhook(self) -> Findings:
        if not self._github:
            yield Finding("skip", "Needs working credentials.")
            return
        hook, public_url = self._github.hook_config(), self._settings.public_url
        expected = webhook_url(public_url)
        fix = f"In the App's settings on GitHub, make the webhook active, with the address {expected}"
        if not hook.url:
            yield Finding("FAIL", "The App has no webhook, so GitHub records no events for it.", fix)
        elif hook.url != expected:
            either = fix if public_url else f"Set MAB_PUBLIC_URL if that is this App. Otherwise: {fix}"
            yield Finding("FAIL" if public_url else "warn", f"GitHub sends events to {hook.url}.", either)
        else:
            latest = list(islice(self._github.deliveries(), 1))
            if hook.url == UNREACHABLE_WEBHOOK:
                yield Finding("ok", "There is no public address, so events are fetched from GitHub's log.")
            elif not latest:
                yield Finding("ok", f"{hook.url}, with no delivery in the last three days.")
            elif 200 <= latest[0].status_code < 300:
                yield Finding("ok", f"The latest delivery reached {hook.url}.")
            elif latest[0].status_code == 401:
                fix = (
                    "Make MAB_WEBHOOK_SECRET the same as the App's webhook secret, then redeliver on GitHub."
                )
                yield Finding("FAIL", "The latest delivery's signature was refused.", fix)
            else:
                fix = f"Make {hook.url} reach this App from the internet, then redeliver on GitHub."
                yield Finding(
                    "FAIL", f"The latest delivery failed ({latest[0].status_code or 'no answer'}).", fix
                )

    def database(self) -> Findings:
        database = open_database(self._settings.database)
        with database.write() as connection:
            # Changes nothing, but needs the right to write.
            connection.execute(notes.delete().where(sa.false()))
            parked = len(queue.parked(connection))
        self._database = database
        yield Finding(
            "ok",
            f"{'SQLite' if database.is_sqlite else 'PostgreSQL'} takes writes, and its schema is current.",
        )
        if parked:
            yield Finding(
                "warn", f"{count(parked, 'step')} parked after a fault.", "`mab status` gives each cause."
            )

    def model(self) -> Findings:
        settings = self._settings
        if not settings.model:
            yield Finding("FAIL", "No model is set.", "Set MAB_MODEL to anthropic:NAME or openai:NAME.")
        for model in filter(None, (settings.model, settings.cheap_model)):
            if missing := missing_settings(model):
                yield Finding("FAIL", f"{model} cannot be called.", f"Set {', '.join(missing)}.")
            elif not self._database:
                yield Finding("skip", "Needs the database, where each call is counted.")
            else:
                try:
                    ping(
                        model, Meter(self._database, [Cap("operator", "", settings.month_usd)], "", "doctor")
                    )
                except OverBudget as error:
                    yield Finding("FAIL", str(error), "Raise MAB_MONTH_USD, or wait for next month.")
                else:
                    yield Finding("ok", f"{model} answers.")

    def sandbox(self) -> Findings:
        Sandboxes(self._sandbox_settings).check()
        yield Finding("ok", f"{self._sandbox_settings.sandbox} works.")

    def broker(self) -> Findings:
        Broker(self._settings.broker_url).check()
        in_memory = self._settings.broker_url.startswith("memory:")
        yield Finding("ok", "In memory; workers in other processes poll." if in_memory else "It answers.")

    def disk(self) -> Findings:
        data = self._settings.data_dir.absolute()
        folder = next(each for each in (data, *data.parents) if each.exists())
        free, one_attempt = shutil.disk_usage(folder).free / GIB, self._sandbox_settings.sandbox_disk_gb
        text, fix = (
            f"{free:,.1f} GB free in {data}",
            "Free some space, lower MAB_CACHE_GB or move MAB_DATA_DIR.",
        )
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            yield Finding(
                "FAIL", f"{folder} is not a folder that this user can write.", "Set MAB_DATA_DIR to one."
            )
        elif free < LEAST_FREE_GB:
            yield Finding("FAIL", f"{text}.", fix)
        elif free < one_attempt:
            yield Finding("warn", f"{text}, and one attempt may write {one_attempt:,g} GB.", fix)
        else:
            yield Finding("ok", f"{text}.")


def _lacking(needed: Mapping[str, str], granted: Mapping[str, str]) -> list[str]:
    return [f"{name}: {level}" for name, level in needed.items() if granted.get(name) not in (level, "write")]


_REACH_GITHUB = "Check MAB_GITHUB_URL, and that this machine reaches it."
# In order, each with the fix for an error that it does not foresee.
CHECKS: dict[Callable[[Doctor], Findings], str] = {
    Doctor.credentials: "Check MAB_PRIVATE_KEY and MAB_GITHUB_URL, and that this machine reaches GitHub.",
    Doctor.permissions: _REACH_GITHUB,
    Doctor.webhook: _REACH_GITHUB,
    Doctor.database: "Check MAB_DATABASE_URL, that its server is up, and that this user may write to it.",
    Doctor.model: "Check the model's name, and the provider's key, credit and base URL.",
    Doctor.sandbox: "",
    Doctor.broker: 'Check MAB_BROKER_URL, and that its server is up. Redis needs: pip install ".[scale]"',
    Doctor.disk: "Check MAB_DATA_DIR.",
}


@app.command()
def doctor() -> None:
    """Check the installation, and say how to fix it. Each model gets one tiny call. Exits 1 on a failure."""
    examination, failed = Doctor(load(Settings)), False
    for check, fallback in CHECKS.items():
        findings: list[Finding] = []
        try:
            findings.extend(check(examination))
        except Exception as error:  # drivers raise kinds of their own
            ours = isinstance(error, BadInput | Refused | Fault)
            findings.append(
                Finding("FAIL", str(error) if ours else f"{type(error).__name__}: {error}", fallback)
            )
        for level, text, fix in findings:
            lines = redact(f"{text}\nFix: {fix}" if fix else text, secrets()).splitlines()
            typer.echo(f"{level:<5} {check.__name__:<12} " + f"\n{'':19}".join(lines))
            failed |= level == "FAIL"
    raise typer.Exit(1 if failed else 0)
