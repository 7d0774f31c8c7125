"""What `serve`, `web` and `worker` share."""

import socket
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from bot import logs
from bot.adapters.model import missing_settings
from bot.core.errors import BadInput
from bot.core.redact import redact
from bot.settings import APP_SETTINGS, Settings, load, require, secrets

if TYPE_CHECKING:
    import uvicorn
    from starlette.types import ASGIApp

Port = Annotated[int, typer.Option(envvar="PORT", min=0, max=65535, help="The port to listen on.")]
Host = Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 for all of them.")]
DEFAULT_PORT = 8000
DEFAULT_HOST = "127.0.0.1"


def start_up() -> Settings:
    settings = load(Settings)
    logs.configure(partial(redact, known_secrets=secrets()))
    return settings


def require_for_work(settings: Settings) -> None:
    models = [model for model in (settings.model, settings.cheap_model) if model]
    require(
        [
            *settings.missing(*APP_SETTINGS, "model"),
            *(name for model in models for name in missing_settings(model)),
        ]
    )


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise BadInput(f"cannot listen on {host}:{port}: {error.strerror}") from error


def http_server(app: "ASGIApp") -> "uvicorn.Server":
    import uvicorn

    config = uvicorn.Config(
        app, log_config=None, access_log=False, server_header=False, timeout_graceful_shutdown=10
    )
    return uvicorn.Server(config)


def serve_http(app: "ASGIApp", listener: socket.socket) -> None:
    """Until SIGINT or SIGTERM, which uvicorn raises again once it has stopped."""
    http_server(app).run([listener])
