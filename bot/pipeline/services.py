"""What the steps of one process share."""

import hashlib
from functools import cached_property
from typing import TYPE_CHECKING

from bot import settings as environment
from bot.adapters.git import Mirror
from bot.adapters.sandbox import Sandboxes, SandboxSettings
from bot.adapters.store import counters, queue
from bot.adapters.store.database import open_database
from bot.core.errors import RetryLater
from bot.core.redact import redact, redact_keys
from bot.settings import APP_SETTINGS, Settings

if TYPE_CHECKING:
    from bot.adapters.github import GitHubApp

# Just under GitHub's secondary limits on content-creating requests: (seconds, writes).
WRITE_LIMITS = ((60, 75), (3600, 480))


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = open_database(settings.database)
        self.sandboxes = Sandboxes(environment.load(SandboxSettings))
        self._secrets = environment.secrets()

    @cached_property
    def github(self) -> "GitHubApp":
        from bot.adapters.github import GitHubApp

        settings = self.settings
        environment.require(settings.missing(*APP_SETTINGS))
        assert settings.app_id and settings.private_key
        return GitHubApp(
            settings.app_id, settings.private_key.get_secret_value(), settings.github_url, self._pace
        )

    def _pace(self, installation: int) -> None:
        with self.database.write() as connection:
            queue.fence(connection, self.settings.lease_seconds)
            for seconds, limit in WRITE_LIMITS:
                writes, remaining = counters.tick(connection, f"writes:{installation}", seconds)
                if writes > limit:
                    raise RetryLater(f"{limit} writes to GitHub in {seconds} s is the limit", remaining)

    def serves(self, account: str) -> bool:
        return self.settings.serves(account, self.github.identity().owner.login)

    def mirror(self, repo: str) -> Mirror:
        name = hashlib.sha256(repo.encode()).hexdigest()[:20]
        return Mirror(self.settings.data_dir.absolute() / "mirrors" / name)

    def redact(self, text: str) -> str:
        return redact(text, self._secrets)

    def redact_keys(self, text: str) -> str:
        return redact_keys(text, self._secrets)
