"""The operator's settings, from `MAB_*` variables and from what the set-up page stored."""

import json
import os
import tempfile
from pathlib import Path
from typing import TypeVar

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot import folders
from bot.core.errors import BadInput

STORED_FILE = "secrets.json"
APP_SETTINGS = ("app_id", "private_key", "webhook_secret")


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MAB_", env_ignore_empty=True, extra="ignore")

    data_dir: Path = Field(
        default_factory=folders.data_dir,
        description="Holds the SQLite database, stored secrets, mirrors and caches.",
    )


class Settings(Environment):
    app_id: int | None = Field(None, description="The GitHub App's id.")
    private_key: SecretStr | None = Field(None, description="The App's private key, as PEM text.")
    webhook_secret: SecretStr | None = Field(None, description="The App's webhook secret.")
    client_id: str | None = Field(None, description="The App's client id, for signing in to the dashboard.")
    client_secret: SecretStr | None = Field(None, description="The App's client secret, likewise.")
    github_url: str = Field(
        "https://api.github.com", description="The REST API; `https://HOST/api/v3` for Enterprise Server."
    )
    public_url: str | None = Field(
        None, description="The App's public address, for the webhook, sign-in and links."
    )
    accounts: str = Field("", description="Accounts to serve beside the App's owner, separated by commas.")
    database_url: str | None = Field(None, description="PostgreSQL, in place of SQLite in the data folder.")
    broker_url: str = Field("memory://localhost", description="Redis, to wake workers on other machines.")
    model: str | None = Field(None, description="The default model, as `provider:name`.")
    cheap_model: str | None = Field(None, description="A cheaper model that joins the default arms.")
    month_usd: float = Field(200, ge=0, description="A monthly ceiling on every model call together.")
    max_run_usd: float = Field(50, gt=0, description="The most that a repository may set as `run_usd`.")
    max_attempt_minutes: float = Field(120, gt=0, description="The most for `attempt_minutes`.")
    slots: int = Field(4, ge=1, description="Attempts that one worker runs at once, and as many other steps.")
    lease_seconds: float = Field(20, ge=2, description="How long a silent worker keeps its steps.")
    drain_seconds: float = Field(25, ge=0, description="How long a stopping worker lets its steps finish.")
    wait_days: float = Field(14, gt=0, description="How long a run waits for a person before it expires.")
    retention_days: float = Field(90, gt=0, description="How long an ended run keeps transcripts and logs.")
    notify: SecretStr | None = Field(
        None, description="Apprise URLs, told when a run needs a person or ends."
    )

    @property
    def database(self) -> str:
        return self.database_url or f"sqlite:///{self.data_dir.absolute()}/mab.db"

    def serves(self, account: str, app_owner: str) -> bool:
        """The operator pays, so only the App's owner and the accounts that they list are served."""
        return account.lower() in f"{app_owner} {self.accounts}".lower().replace(",", " ").split()

    def missing(self, *names: str) -> list[str]:
        return [f"MAB_{name.upper()}" for name in names if getattr(self, name) is None]


E = TypeVar("E", bound=Environment)


def stored() -> dict[str, str]:
    path = Environment().data_dir / STORED_FILE
    try:
        values = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"{path}: {error}") from error
    if isinstance(values, dict) and all(isinstance(each, str | int | float) for each in values.values()):
        variables = {name.strip().upper(): str(value) for name, value in values.items()}
        if all(name.isidentifier() and "\0" not in value for name, value in variables.items()):
            return variables
    raise BadInput(f'{path}: should be one object of variables, such as {{"MAB_APP_ID": "1"}}')


def store(variables: dict[str, str]) -> None:
    """Add to the stored values, in one step, in a file that only its owner can read."""
    path = Environment().data_dir / STORED_FILE
    text = json.dumps(stored() | variables, indent=2)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=STORED_FILE, delete=False) as file:
            print(text, file=file, flush=True)
            os.fsync(file)
        Path(file.name).replace(path)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error


def load(kind: type[E]) -> E:
    """Stored values go into the environment, where the providers' libraries look for their keys too."""
    os.environ.update({name: value for name, value in stored().items() if not os.environ.get(name)})
    try:
        return kind()
    except ValidationError as error:
        causes = [f"MAB_{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors()]
        raise BadInput("\n".join(causes)) from None


def require(missing: list[str]) -> None:
    if missing:
        raise BadInput(f"these settings are missing: {', '.join(missing)}. See docs/operation.md.")


def secrets() -> list[str]:
    """Values that must never appear in anything we write."""
    marks = ("KEY", "SECRET", "TOKEN", "PASSWORD")
    return [value for name, value in os.environ.items() if name.endswith(marks) and len(value) >= 12]
