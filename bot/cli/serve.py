import logging
import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import typer

# Loaded ahead of the worker's threads, which import the same modules and could meet half-made ones.
import bot.web.dashboard  # noqa: F401
from bot.adapters.broker import Broker
from bot.cli import serving
from bot.cli.common import new_app
from bot.pipeline.services import Services
from bot.settings import APP_SETTINGS, Settings
from bot.web.app import create_app
from bot.web.setup import Setup
from bot.worker import Worker

app = new_app()
log = logging.getLogger(__name__)
SIGNALS = (signal.SIGINT, signal.SIGTERM)


@app.command()
def serve(port: serving.Port = serving.DEFAULT_PORT, host: serving.Host = serving.DEFAULT_HOST) -> None:
    """Run the web process and a worker together. SIGTERM drains them. With no App yet, set one up first."""
    settings = serving.start_up()
    is_new = len(settings.missing(*APP_SETTINGS)) == len(APP_SETTINGS)
    if not is_new:
        serving.require_for_work(settings)
    listener = serving.listen(host, port)
    if is_new:
        if not _set_up(settings, listener):
            return
        settings = serving.start_up()
        serving.require_for_work(settings)
    services, broker = Services(settings), Broker(settings.broker_url)
    worker = Worker(services, broker)
    for number in SIGNALS:
        signal.signal(number, lambda *_: worker.stop())
    with ThreadPoolExecutor() as pool:
        working = pool.submit(worker.run)
        # A web process whose worker has died must not look healthy.
        working.add_done_callback(
            lambda _: os.kill(os.getpid(), signal.SIGTERM) if working.exception() else None
        )
        log.info("listening on %s", _address(listener))
        try:
            serving.serve_http(create_app(settings, services.database, broker.wake), listener)
        finally:
            worker.stop()
        working.result()


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}"


def _set_up(settings: Settings, listener: socket.socket) -> bool:
    """False if a signal came first. The port stays open, so requests wait for the App to start."""
    services = Services(settings)
    services.sandboxes.check()
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        server.should_exit = True

    def finish() -> None:
        """Holds the last reply back until no request after it can reach the set-up page."""
        server.should_exit = True
        while any(each.is_serving() for each in server.servers):
            time.sleep(0.02)

    setup = Setup(settings, services.database, finish)
    server = serving.http_server(setup.app())
    for number in SIGNALS:
        signal.signal(number, interrupt)
    site = (settings.public_url or _address(listener)).rstrip("/")
    typer.echo(
        f"There is no GitHub App yet. To create one, open this link, which works once:\n\n  {site}{setup.path}\n"
    )
    server.run([listener.dup()])
    for number in SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    services.database.engine.dispose()
    return not interrupted.is_set()
