import functools

import pytest

from tests.gates.project import Project
from tests.support.sandbox import make_sandboxes


@pytest.fixture(scope="session")
def sandboxes(tmp_path_factory):
    return make_sandboxes(tmp_path_factory.mktemp("data"))


@pytest.fixture
def project(sandboxes, tmp_path):
    return functools.partial(Project, sandboxes, tmp_path)
