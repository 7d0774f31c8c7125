from contextlib import ExitStack

import pytest

from bot.adapters.store.database import open_database
from bot.demo.service import Service
from tests.support import servers
from tests.support.app import running_app, shared_services
from tests.support.operation import SECRET
from tests.support.repos import mab


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def settings(tmp_path, stack):
    """Of a new database: SQLite, or PostgreSQL where MAB_TEST_POSTGRES is set."""
    return {"MAB_DATA_DIR": str(tmp_path / "data")} | stack.enter_context(shared_services())


@pytest.fixture
def database(settings, stack):
    database = open_database(settings.get("MAB_DATABASE_URL", f"sqlite:///{settings['MAB_DATA_DIR']}/mab.db"))
    stack.callback(database.engine.dispose)
    return database


@pytest.fixture
def own_servers(stack):
    """A PostgreSQL and a Redis that the test may stop, and the settings that name them."""
    postgres, redis = (
        stack.enter_context(servers.running(kind)) for kind in (servers.Postgres, servers.Redis)
    )
    settings = {"MAB_DATABASE_URL": postgres.url, "MAB_BROKER_URL": redis.url}
    assert mab("migrate", env=settings).returncode == 0
    return postgres, redis, settings


@pytest.fixture
def start_web(tmp_path, stack):
    def start(settings):
        usual = {"MAB_WEBHOOK_SECRET": SECRET, "MAB_DATA_DIR": str(tmp_path / "data")}
        service = Service("web", usual | settings, tmp_path / "web.log")
        stack.callback(service.kill)
        service.wait_until_ready()
        return service

    return start


@pytest.fixture
def new_app(tmp_path, stack):
    """An App of the test's own. `app.run(command)` starts one more process, which ends with the test."""

    def show_logs():
        for log in sorted(tmp_path.glob("*.log")):
            print(f"--- {log.name}\n{log.read_text()[-8000:]}")

    def new_app(command="serve", **settings):
        stack.callback(show_logs)
        app = stack.enter_context(running_app(tmp_path, command, **settings))

        def run(command, **settings):
            service = app.start(command, **settings)
            stack.callback(service.kill)
            return service

        app.run = run
        return app

    return new_app
