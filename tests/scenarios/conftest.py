import pytest

from tests.support.app import running_app
from tests.support.openapi import check_traffic


@pytest.fixture(scope="session")
def shared_app(tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("app")) as app:
        yield app


@pytest.fixture
def app(shared_app):
    """One App serves all the stories of a test process, each in a repository of its own."""
    shared_app.reset()
    start = shared_app.service.log.stat().st_size
    yield shared_app
    log = shared_app.service.log.read_text()[start:]
    print(log)
    assert "Traceback" not in log
    errors, shared_app.model.errors = shared_app.model.errors, []
    assert not errors
    check_traffic(shared_app.github)
